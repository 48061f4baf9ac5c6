//! Boxes drawn by hand: those that repeat their mark on every row, and hints that could be drafts.

use scratchpad::host::Hosts;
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

#[test]
fn rows_that_enter_added_between_two_edges_are_a_draft() {
    let edge = "─".repeat(24);
    let prompt = learn(&[&edge, "> ^", &edge]);
    assert_eq!(look(&prompt, &[&edge, "> first line", "> ^", &edge], false), Sight::Draft);
    assert_eq!(look(&prompt, &["> submitted", &edge, "> ^", &edge], false), Sight::Empty);
}

#[test]
fn an_entry_of_the_history_is_a_draft_and_a_hint_of_any_colour_is_not() {
    let drawn = |style: &str, text: &str| {
        let mut screen = screen(&["> ^"]);
        screen.feed(format!("\x1b[{style}m{text}\x1b[0m\x1b[3G").as_bytes(), Instant::now());
        screen
    };
    let (hint, typed) = (drawn("32", "Ask me"), drawn("38;5;244", "x"));
    let prompt: Prompt = vec![Field::on(&hint).unwrap().layout].into();
    let after_keys =
        Context { maybe_drafting: true, ink: Some(&typed.row(0)[2]), hint: &hint.row(0)[2..], ..Context::default() };
    assert_eq!(prompt.look(&drawn("32", "Or ask this"), after_keys), Sight::Empty);
    assert_eq!(prompt.look(&drawn("38;5;244", "typed in grey"), after_keys), Sight::Draft);
    assert_eq!(prompt.look(&drawn("35", "[Pasted text]"), after_keys), Sight::Draft);
    assert_eq!(
        prompt.look(&drawn("35", "a suggestion"), Context { maybe_drafting: false, ..after_keys }),
        Sight::Empty
    );
}

#[test]
fn a_prompt_is_one_table_or_a_list_and_a_bad_key_is_named() {
    let stored =
        r#"{"marks":["> "],"bold":false,"style":"0","column":2,"cursor":"visible","placeholder":"faint","box":"open"}"#;
    let prompt: Prompt = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_string(&prompt).unwrap(), stored);
    let twice: Prompt = serde_json::from_str(&format!("[{stored},{stored}]")).unwrap();
    assert_eq!(look(&twice, &["> ^"], false), Sight::Empty);

    let refusal = |prompt: &str| Hosts::new(toml::from_str(&format!("mine.prompt = {prompt}")).unwrap()).unwrap_err();
    for (prompt, cause) in [
        ("[{ marks = ['>'], colum = 2 }]", "colum"),
        ("[]", "needs marks"),
        ("{ column = 2 }", "needs marks"),
        ("{ box = 'rules', bold = true }", "no mark"),
        ("{ marks = [' ┃'], column = 3, box = 'bar' }", "start at the bar"),
        ("{ marks = ['>'], column = 2, caption.has = 'x' }", "caption"),
    ] {
        assert!(refusal(prompt).contains(cause), "{prompt}: {}", refusal(prompt));
    }
}
