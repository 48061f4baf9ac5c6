//! A store on another machine. The system's `ssh` carries the frames, to `scratchpad remote` there.

pub mod call;
pub mod far_end;
mod transport;

pub use transport::{Failure, OPENING_PATIENCE, PING_EVERY, SILENCE_LIMIT, Ssh};
