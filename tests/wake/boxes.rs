//! Boxes that repeat their mark on every row, drawn as Copilot CLI and opencode draw them.

use scratchpad::host::prompt::{Context, Field, Prompt, Sight};
use scratchpad::term::screen::Screen;
use std::time::Instant;

const LINE: &str = "our line";

/// `^` stands for the cursor.
fn screen(rows: &[&str]) -> Screen {
    let (y, x) = rows.iter().enumerate().find_map(|(y, row)| Some((y, row.chars().position(|c| c == '^')?))).unwrap();
    let drawing = format!("\x1b[?2004h{}\x1b[{};{}H", rows.join("\r\n").replace('^', ""), y + 1, x + 1);
    let mut screen = Screen::new(12, 24, Instant::now());
    screen.feed(drawing.as_bytes(), Instant::now());
    screen
}

fn learn(rows: &[&str]) -> Prompt {
    vec![Field::on(&screen(rows)).unwrap().layout].into()
}

fn look(prompt: &Prompt, rows: &[&str], has_typed: bool) -> Sight {
    prompt.look(&screen(rows), Context { line: Some(LINE), maybe_drafting: has_typed, has_typed, ..Context::default() })
}

#[test]
fn a_box_with_edges_is_examined_from_one_to_the_other() {
    let (top, bottom) = (format!("╻{}", "▄".repeat(22)), format!("╹{}", "▀".repeat(22)));
    let boxed = |rows: &[&'static str]| [&["┃ an earlier prompt", &top], rows, &[&bottom, "footer"]].concat();
    let learned = learn(&boxed(&["┃ ^"]));
    for (rows, expected) in [
        (&["┃ ^"][..], Sight::Empty),
        (&["┃ first line", "┃ ^"], Sight::Draft),
        (&["┃ first line", "┃", "┃", "┃ ^"], Sight::Draft),
        (&["┃ ^", "┃ second line"], Sight::Draft),
        (&["┃ our line^"], Sight::Ours),
        (&["┃ first line", "┃ our line^"], Sight::OursBesideText),
    ] {
        for has_typed in [false, true] {
            assert_eq!(look(&learned, &boxed(rows), has_typed), expected, "{rows:?}");
        }
    }
    assert_eq!(look(&learned, &boxed(&["┃ ^", "┃", "┃ third line"]), true), Sight::Draft);
}

#[test]
fn a_box_without_edges_is_not_called_empty_once_the_operator_has_typed() {
    let table: Prompt = toml::from_str("marks = ['  ┃']\ncolumn = 5\ncursor = 'visible'\nbox = 'band'").unwrap();
    let boxed =
        |rows: &[&'static str]| [&["  ┃  an earlier prompt", "", "  ┃"], rows, &["  ┃", "  ┃  Build model"]].concat();
    assert_eq!(look(&table, &boxed(&["  ┃  ^"]), false), Sight::Empty);
    assert_eq!(look(&table, &boxed(&["  ┃  first line", "  ┃  ^"]), false), Sight::Draft);
    assert_eq!(look(&table, &boxed(&["  ┃  ^", "  ┃", "  ┃  third line"]), true), Sight::PossibleDraft);

    let repl = learn(&["> ^"]);
    assert_eq!(
        [false, true].map(|typed| look(&repl, &["> first line", "> ^"], typed)),
        [Sight::Empty, Sight::PossibleDraft]
    );
}

#[test]
fn a_newline_behind_a_line_that_fills_its_row_is_still_ours() {
    let table: Prompt = toml::from_str("marks = ['> ']\ncolumn = 2").unwrap();
    let sight = |line: &str| {
        let screen = screen(&[&format!("> {line}"), "", "  ^"]);
        table.look(&screen, Context { line: Some(line), ..Context::default() })
    };
    assert_eq!(sight(&"x".repeat(21)), Sight::OursAndNewline);
    assert_eq!(sight(LINE), Sight::Draft);
}
