#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod brief;
mod fleet;
mod frame;
mod message;
mod report;
pub mod ssh;
mod state;
mod status;
mod voucher;

pub use brief::{Brief, SealedBrief};
pub use fleet::{Board, BoardQuestion, BoardTask, Life, Update};
pub use frame::{Decoder, FrameError, MAX_PAYLOAD, VERSION, decode, encode};
pub use message::{NativeWake, Order, Ranges, Reply, Request, Size};
pub use report::{
    Ack, Due, HookEvent, HookOrigin, Listening, Origin, Outcome, OutputLimit, Process, Report, SessionStart, ToolChange,
};
pub use state::{AgentState, Alert, Cause, Channel, Event, Exit, Failure, Hold, Notice, WaitingAt};
pub use status::{Evidence, LastNudge, LatestWake, Membership, OwnedTask, PadState, Status, TaskState};
pub use voucher::Vouched;
