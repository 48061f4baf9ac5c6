//! Shared pads for coding agents, and the relay that wakes them.

pub mod cli;
pub mod control;
pub mod error;
pub mod pad;
pub mod relay;
pub mod setup;
pub mod store;
pub mod sys;
pub mod wake;
