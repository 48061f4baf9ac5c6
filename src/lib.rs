//! Shared pads for coding agents, and the relay that wakes them.

pub mod cli;
pub mod error;
pub mod pad;
pub mod store;
pub mod sys;
