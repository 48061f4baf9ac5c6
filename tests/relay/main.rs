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
mod on_demand;
mod reading;
mod receipts;
mod restarts;
mod scheduling;
mod status;
mod strangers;
mod streams;
mod submitting;
mod supervision;
mod watch;
mod watching;
