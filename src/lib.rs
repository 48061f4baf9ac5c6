//! Shared pads for coding agents, and the relay that wakes them.

pub mod cli;
pub mod control;
pub mod error;
pub mod host;
#[cfg(feature = "servers")]
pub mod mcp;
pub mod ops;
pub mod pad;
pub mod relay;
#[cfg(feature = "servers")]
pub mod server;
pub mod setup;
pub mod store;
pub mod sys;
pub mod term;
pub mod user_config;
pub mod wake;
#[cfg(feature = "servers")]
pub mod web;
