//! The keys of a `prompt` table.

use serde::{Deserialize, Serialize};

/// One look of an input box.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    /// What the box's first row begins with; any one of these. None, for a box that has only its edges.
    pub marks: Vec<String>,
    pub bold: bool,
    /// The exact attributes of the mark's last glyph in an empty box, as SGR parameters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<String>,
    /// Where text starts.
    pub column: usize,
    pub cursor: Caret,
    pub placeholder: Placeholder,
    #[serde(rename = "box")]
    pub outline: Outline,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caption: Option<Caption>,
}

/// The last row of a `Bar` box, where it names the mode and is no part of a draft.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caption {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub has: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lacks: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caret {
    #[default]
    Any,
    Visible,
    /// An inverse cell where the cursor is parked.
    Drawn,
    /// A drawn one, with the terminal's own hidden and left somewhere else.
    Apart,
}

/// How a hint in an empty box differs from a draft with the cursor at its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Placeholder {
    /// Dim or grey, if there is one.
    #[default]
    Faint,
    /// Dim, if there is one.
    Dim,
    /// There always is one, dim.
    AlwaysDim,
    /// There always is one, two cells in.
    Indented,
    /// There never is one. A hint belongs to another mode.
    None,
    /// In any colour or style but that of typed text.
    Untyped,
    /// It looks like typed text. Only the operator's keys tell the two apart.
    Plain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outline {
    /// No border at the right.
    #[default]
    Open,
    /// A border at the right.
    Sides,
    /// Between the last two full-width rules.
    Rules,
    /// No border at the right, and a row without text below.
    Band,
    /// The mark is a bar down the box's left side. The box may stand anywhere, and `column` counts from the bar.
    Bar,
}

impl Layout {
    pub fn check(&self) -> Result<(), &'static str> {
        let fits = |mark: &String| !mark.trim().is_empty() && mark.chars().count() <= self.column;
        if !self.marks.iter().all(fits) || self.marks.is_empty() && self.outline != Outline::Rules {
            Err("needs marks that are not blank and end by `column`, or no marks and `box = \"rules\"`; \
                 `scratchpad probe` prints one")
        } else if self.marks.is_empty() && (self.bold || self.style.is_some()) {
            Err("has `bold` or `style` and no mark for it to describe")
        } else if self.outline == Outline::Bar && self.marks.iter().any(|mark| mark.starts_with(' ')) {
            Err("has `box = \"bar\"`, so its marks and its `column` start at the bar, with no space before it")
        } else if self.caption.is_some() && self.outline != Outline::Bar {
            Err("has a `caption`, which needs `box = \"bar\"`")
        } else {
            Ok(())
        }
    }
}
