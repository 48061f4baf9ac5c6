//! The real binary on real ptys, around a fake agent.
//!
//! Ignored tests name the program that they need. Run them with `--include-ignored`.
#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

mod alerts;
mod channels;
mod detached;
mod diagnostics;
mod dialogs;
mod drafts;
mod endings;
mod events;
mod identity;
mod job_control;
mod learning;
mod misfits;
mod on_demand;
mod operator;
mod reading;
mod receipts;
mod restarts;
mod roles;
mod scheduling;
mod status;
mod strangers;
mod streams;
mod submitting;
mod supervision;
mod teams;
mod watch;
mod watching;
mod worktrees;
