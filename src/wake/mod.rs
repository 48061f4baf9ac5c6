//! What to type into an agent, and when. No I/O: the time is passed in.
#![forbid(unsafe_code)]

pub mod brake;
mod delivery;
pub mod gate;
pub mod hold;
pub mod ledger;
mod operator;
pub mod pointer;
pub mod recogniser;
pub mod timings;
mod waker;

pub use waker::{Notice, Waker};
