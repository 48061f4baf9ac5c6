//! When to wake an agent, how, and when to tell someone that it cannot be done. No I/O: the time is passed in.
//!
//! [`Session`] is the only way in. `docs/architecture.md` has the words and the reasons.
#![forbid(unsafe_code)]

mod activity;
mod channel;
mod gate;
mod keyboard;
mod learner;
mod message;
mod operator;
pub mod pointer;
mod policy;
mod recall;
mod recogniser;
mod scheduler;
mod session;
mod standstill;
mod status_query;
mod tally;
mod typed_line;
mod view;
mod watchdog;

pub use gate::{Pty, PtyState};
pub use message::{Action, Event, Opening, Viewer};
pub use policy::{Budget, OnDemand, Policy, Prodding, Timings};
pub use session::Session;
pub use view::Outset;
