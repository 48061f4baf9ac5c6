//! Why nothing is being typed.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hold {
    Paused,
    BrakeSlowed,
    BrakeStopped(u32),
    Exited,
    Stopped,
    ScreenLost,
    OutputStalled,
    LineMode,
    NoPaste,
    Typing,
    Pasting,
    Busy,
    Restless,
    Dialog,
    Draft,
    NoPrompt,
    NoMark,
    NotReading,
    NotTaken,
}

impl Hold {
    /// Whether it will last until a person does something.
    pub fn needs_operator(self) -> bool {
        !matches!(self, Self::Paused | Self::BrakeSlowed | Self::Exited | Self::Typing | Self::Busy | Self::Restless)
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Paused => "paused by `relay hold`; `relay release` resumes",
            Self::BrakeSlowed => "loop brake: the burst of wakes is spent, so they come slowly; a key refills it",
            Self::BrakeStopped(limit) => {
                return write!(out, "loop brake: {limit} wakes with no operator action; `relay release` resumes");
            }
            Self::Exited => "the agent has exited",
            Self::Stopped => "the agent is stopped",
            Self::ScreenLost => "the screen is unknown until the agent redraws it",
            Self::OutputStalled => "the terminal is not taking the agent's output",
            Self::LineMode => "the agent's terminal is in line mode",
            Self::NoPaste => "the agent has not switched on bracketed paste",
            Self::Typing => "the operator is typing",
            Self::Pasting => "a paste from the operator's terminal has begun and not ended",
            Self::Busy => "the agent is busy with a turn",
            Self::Restless => "the screen is still changing",
            Self::Dialog => "the agent shows a dialog",
            Self::Draft => "a draft is in the input box",
            Self::NoPrompt => "the empty prompt is not on screen: a dialog, a menu or an unknown layout",
            Self::NoMark => {
                "unknown layout: no host table fits and no prompt mark is learned; \
                 submit one line yourself, or see `scratchpad probe`"
            }
            Self::NotReading => "the agent is not reading its input",
            Self::NotTaken => {
                "not delivered: the agent did not take the line; it is in the inbox and will be tried again"
            }
        })
    }
}
