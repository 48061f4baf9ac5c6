//! What an agent's input box holds, judged by position and attributes.

mod cells;
mod field;
mod hint;
mod layout;
mod line;
mod look;
mod pane;

pub use field::{Field, cells_at_caret, follows_question};
pub use layout::{Caption, Caret, Layout, Outline, Placeholder};

use crate::term::screen::Screen;
use alacritty_terminal::term::cell::Cell;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const MOST_LEARNED: usize = 8;

/// The ways in which one agent draws its input box. It is written as one table, or as a list of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt(Vec<Layout>);

/// Where several layouts fit, the first of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Empty,
    /// The box holds exactly our line.
    Ours,
    /// An Enter went in as a newline.
    OursAndNewline,
    /// Our line ends at the cursor, in the box but beside other text.
    OursBesideText,
    Draft,
    /// What shows of the box is empty, but its edges do not show and the operator has typed.
    PossibleDraft,
    /// The cursor is not in the box: a dialog, a menu, or a layout we do not know.
    Elsewhere,
}

impl Sight {
    /// Whether the box holds our line, with the cursor at its end.
    pub fn holds_line(self) -> bool {
        matches!(self, Self::Ours | Self::OursAndNewline | Self::OursBesideText)
    }
}

/// What the screen alone cannot tell.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The line we typed, if it may still be there.
    pub line: Option<&'a str>,
    /// The operator has pressed a key since their last Enter.
    pub maybe_drafting: bool,
    /// They have typed text into the box since then, and the screen is not as it was before.
    pub has_typed: bool,
    /// That text is of a kind that leaves the box looking empty.
    pub typed_nothing_visible: bool,
    /// A character that they typed, as the agent drew it.
    pub ink: Option<&'a Cell>,
    /// What the empty box showed before their first key since that Enter.
    pub hint: &'a [Cell],
    /// The agent was told to use no colours, so its hints look like text.
    pub unstyled: bool,
    /// Its window is unfocused, so a hidden cursor tells nothing.
    pub unfocused: bool,
}

impl Prompt {
    pub fn layouts(&self) -> &[Layout] {
        &self.0
    }

    pub fn check(&self) -> Result<(), &'static str> {
        if self.0.is_empty() { Layout::default().check() } else { self.0.iter().try_for_each(Layout::check) }
    }

    pub fn is_empty_on(&self, screen: &Screen) -> bool {
        self.look(screen, Context::default()) == Sight::Empty
    }

    pub fn look(&self, screen: &Screen, context: Context) -> Sight {
        self.0.iter().map(|layout| layout.look(screen, context)).min().unwrap_or(Sight::Elsewhere)
    }

    /// The text of the two rows that enclose our line. A menu that quotes the line has other rows around it.
    pub fn around(&self, screen: &Screen, line: &str) -> Option<String> {
        self.0.iter().find_map(|layout| layout.around(screen, line))
    }

    /// The mark of the newest layout, for people to read.
    pub fn mark(&self) -> String {
        self.0.last().map(|layout| layout.marks.concat()).unwrap_or_default()
    }

    /// Says whether the layout is new. The oldest makes way for it, once there are many.
    pub fn add(&mut self, layout: Layout) -> bool {
        let is_new = !self.0.contains(&layout);
        if is_new {
            self.0.drain(..self.0.len().saturating_sub(MOST_LEARNED - 1));
            self.0.push(layout);
        }
        is_new
    }
}

impl From<Vec<Layout>> for Prompt {
    fn from(layouts: Vec<Layout>) -> Self {
        Self(layouts)
    }
}

impl Serialize for Prompt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            several => several.serialize(serializer),
        }
    }
}

// An untagged enum would do, but its errors do not name the key at fault.
impl<'de> Deserialize<'de> for Prompt {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrSeveral).map(Self)
    }
}

struct OneOrSeveral;

impl<'de> de::Visitor<'de> for OneOrSeveral {
    type Value = Vec<Layout>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a table, or a list of tables")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, keys: A) -> Result<Self::Value, A::Error> {
        Layout::deserialize(MapAccessDeserializer::new(keys)).map(|layout| vec![layout])
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, tables: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(tables))
    }
}
