//! Requests and replies. The order of variants and fields is the wire format.

use crate::{Ack, Event, Status, Vouched};
use serde::{Deserialize, Serialize};

/// Section numbers, as inclusive ranges.
pub type Ranges = Vec<(u32, u32)>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    Report(Vouched),
    Status,
    Screen,
    Order(Order),
    /// Keys from an attached terminal.
    Input(Vec<u8>),
    /// An attached terminal's new size.
    Resize(Size),
    /// Asks for a `Reply::Event` now, and for one at each change until the relay ends.
    Subscribe,
}

/// What only the operator may ask.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    Attach(Size),
    Hold,
    Release,
    Restart,
    Stop,
    /// `up` has copied a new role.
    LoadBrief,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub rows: u16,
    pub columns: u16,
    pub pixel_width: u16,
    pub pixel_height: u16,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reply {
    Refused(String),
    Done,
    Ack(Ack),
    Status(Box<Status>),
    /// The agent's screen as text.
    Screen(String),
    /// Bytes for an attached terminal.
    Output(Vec<u8>),
    /// Why an attachment is over.
    Ended(String),
    /// The output that follows starts from a terminal in its default modes.
    Repaint,
    Event {
        /// Unix milliseconds.
        ts_ms: u64,
        event: Event,
        status: Box<Status>,
    },
    /// For a listener: the pointer to deliver, or `None` to keep back the last one.
    Wake(Option<NativeWake>),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NativeWake {
    /// A pointer that was recalled comes again under the same number, and must be delivered only once.
    pub number: u64,
    pub line: String,
}
