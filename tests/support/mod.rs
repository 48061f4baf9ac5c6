//! Black-box test support: a private home, a terminal, and a fake agent to run under the real binary.
//!
//! Include it with `#[path = "../support/mod.rs"] mod support;`. It needs Linux's `/proc`.
#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod agent;
mod fake;
mod home;
pub mod process;
mod scene;
mod terminal;
mod wait;

pub use agent::Agent;
pub use fake::script::{Do, Enter, Event, Launch, Layout, Overlay};
pub use home::{Home, Pad, Ran};
pub use scene::{Scene, nudge, paste};
pub use terminal::Terminal;
pub use wait::{eventually, until};

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in {text:?}");
}
