//! The pad format and its rules: parsing, rendering, the turn, tasks, and who is woken. No I/O.

mod body;
mod draft;
mod head;
mod header;
mod mark;
mod names;
mod outline;
mod overruled;
mod owed;
mod questions;
pub mod rules;
mod scan;
mod seen;
mod successor;
mod tasks;
mod text;
pub mod time;
mod title;
mod wake;

pub use body::{Newline, Section};
pub use draft::Draft;
pub use head::{Carried, Head, Kind, Span, Status};
pub use header::Header;
pub use mark::{Mark, Marks};
pub use names::{Author, PadRef, Project};
pub use outline::{Addressed, Outline, Turn};
pub use owed::{Owed, Participant};
pub use questions::has_question_mark;
pub use scan::{Scanner, UNCOMMITTED};
pub use seen::Seen;
pub use tasks::{Owner, Task};
pub use text::{join, nearest, printable, printable_lines};
pub use wake::Selectors;

pub type SectionNo = u32;
pub type TaskNo = u32;

/// `2`, or `T2` as tasks are printed.
pub fn task_number(text: &str) -> Option<TaskNo> {
    text.strip_prefix(['T', 't']).unwrap_or(text).parse().ok()
}

/// Defines an enum whose variants are fixed words in files, flags and JSON.
macro_rules! keywords {
    ($(#[$attribute:meta])* $name:ident, $what:literal { $($(#[$mark:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$mark])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)+
                    _ => None,
                }
            }

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(word: &str) -> $crate::error::Result<Self> {
                Self::from_word(word.trim()).ok_or_else(|| {
                    let message = format!("{word:?} is not a {}; use one of {}", $what, Self::WORDS.join(", "));
                    $crate::error::Code::InvalidInput.error(message)
                })
            }
        }
    };
}
pub(crate) use keywords;

/// Serializes a type as its `Display` form and deserializes it through its validating `FromStr`.
macro_rules! serde_as_text {
    ($($name:ty),+) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}
pub(crate) use serde_as_text;

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}
