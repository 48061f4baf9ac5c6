//! The pad commands, tested through the real binary.
#![cfg(target_os = "linux")]

mod commands;
mod continuation;
mod docs;
mod durability;
mod files;
mod links;
mod marks;
mod operator;
mod rules;
mod sample;
mod store;
mod support;
mod tail;
mod task_waits;
mod tasks;
mod usage;
mod waiting;
