#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod frame;
mod message;
pub mod ssh;
mod status;
mod voucher;

pub use frame::{Decoder, FrameError, MAX_PAYLOAD, VERSION, decode, encode};
pub use message::{Ack, Act, Due, Order, Ranges, Reply, Report, Request, Size};
pub use status::{AgentState, LastNudge, PadState, Status, Watching};
pub use voucher::Vouched;
