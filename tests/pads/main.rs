//! The pad commands, tested through the real binary.
#![cfg(target_os = "linux")]

mod commands;
mod continuation;
mod docs;
mod durability;
mod files;
mod links;
mod marks;
mod rules;
mod sample;
mod store;
mod support;
mod tail;
mod tasks;
mod waiting;
