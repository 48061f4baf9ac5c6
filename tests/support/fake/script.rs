//! What a test and its fake agent say to each other, through files beside the agent's program.

use crate::support::Ran;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub const PLAN: &str = "fake-agent-plan";
pub const ORDERS: &str = "orders";
pub const LOG: &str = "log";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Layout {
    /// Between two rules, with a drawn cursor. It reports nothing.
    Claude,
    /// A band with a real cursor, marked frames and OSC 7501.
    Codex,
    /// A band whose cursor leaves when the terminal loses focus. Its title reports, and a hasty Enter is a newline.
    Gemini,
    Bordered,
    /// No box: a submitted line stays where it was, above the next prompt.
    Repl,
    /// Claude's mark between unfamiliar rules.
    Strange,
    /// A bar on every row of the box, and the spinner below it. It reports nothing.
    Gutter,
    /// Between two rules with no mark, and a drawn cursor. It reports nothing.
    Bare,
    /// Bordered, with a drawn cursor and the terminal's own left below the box.
    Parked,
}

impl Layout {
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Bordered, Self::Repl, Self::Strange, Self::Gutter];

    pub fn has_host_table(self) -> bool {
        matches!(self, Self::Claude | Self::Codex | Self::Gemini)
    }
}

/// What has the keyboard instead of the main box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Overlay {
    /// Any key answers it. It ignores a paste.
    Menu,
    /// The same, marked with the prompt's own glyph, the cursor behind that, and reported by no host.
    Picker,
    /// The same, quoting the last prompt behind the mark with the cursor at its end, and reported by no host.
    Quote,
    /// A text field that echoes a paste. Enter answers it.
    Question,
    /// The same inside the layout's own box, and reported by no host.
    SubAgent,
    /// A question in a box that is the prompt's own. Its answer goes into the transcript.
    Twin,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Enter {
    Dropped,
    Newline,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Do {
    Open(Overlay),
    Close,
    /// Text in the box that no key put there, with the cursor at its start.
    Prefill(String),
    /// A dim suggestion in the empty box.
    Hint(String),
    /// The hint's SGR parameters.
    HintStyle(String),
    /// The mark's SGR parameters.
    MarkStyle(String),
    /// The mark stands this far in, as on a start screen.
    Indent(usize),
    /// A `!` in the empty box recolours the mark, until the next one. It leaves no text.
    ShellMode(bool),
    /// A drawn cursor blinks.
    Blink(bool),
    Say(String),
    /// A spinner turns, and Esc would cancel it.
    Turn(bool),
    /// A clock ticks below the box.
    Clock(bool),
    /// While off, input is acted on and the screen stays as it was. Status reports still go out.
    Painting(bool),
    /// Paints now, in the middle of a list of steps.
    Paint,
    Sleep(u64),
    /// Milliseconds between any input and its paint.
    Lag(u64),
    /// Input is read and thrown away.
    Deaf(bool),
    Reading(bool),
    /// Input is written back as it is, and nothing is painted.
    Echo(bool),
    /// Letters are commands, and Enter and DEL do nothing. A paste still goes in.
    ViCommandMode(bool),
    /// What becomes of the next Enters.
    Enters(Vec<Enter>),
    /// Once, after the next paste has begun to arrive and before it is acted on.
    BeforePaste(Vec<Do>),
    /// Once, after the next paste is in the box and before it is painted.
    AfterPaste(Vec<Do>),
    /// Once, after the next Enter is acted on and before that is painted.
    AfterEnter(Vec<Do>),
    /// After each prompt, runs the commands that it points at and then this script.
    Obey(String),
    Run(String),
    /// From now on `connect` fails with EPERM, in its commands too.
    RefuseSockets,
    /// The signal that it sends itself on Ctrl-Z.
    StopWith(i32),
    Write(String),
    Exit(i32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub pid: u32,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    pub environment: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Started(Launch),
    /// In hex.
    Read(String),
    Submitted(String),
    Pressed(String),
    Size([u16; 4]),
    Ran(String, Ran),
    Done(u32),
}
