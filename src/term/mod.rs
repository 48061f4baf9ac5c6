//! Both directions of a terminal: the screen that an agent draws, and the keys that an operator presses. No I/O.
#![forbid(unsafe_code)]

pub mod keys;
pub mod screen;
mod submit_key;

pub use submit_key::SubmitKey;
