//! Replays the real agents' output. A mark `label: Sight [Busy|Dialog]` says what must be seen there.

use scratchpad::host::prompt::{Context, Field, Prompt, Sight};
use scratchpad::host::{Host, Hosts, Signal};
use scratchpad::term::screen::Screen;
use std::time::Instant;

const LINE: &str = "scratchpad notification 'new activity — run: scratchpad pad read default-ab3k9x --since 12'";

fn context() -> Context<'static> {
    Context { line: Some(LINE), maybe_drafting: true, ..Context::default() }
}

/// Calls `check(host, expected, screen)` at each mark of each recording, and reports all complaints together.
fn at_every_mark(chunk: impl FnMut() -> usize, mut check: impl FnMut(&Host, &str, &Screen) -> Option<String>) {
    let hosts = Hosts::new(Default::default()).unwrap();
    let marks = replay("*", chunk, |agent, expected, screen| check(hosts.named(agent).unwrap(), expected, screen));
    assert!(marks > 250, "only {marks} marks");
}

/// Says how many marks there were.
fn replay(
    pattern: &str,
    mut chunk: impl FnMut() -> usize,
    mut check: impl FnMut(&str, &str, &Screen) -> Option<String>,
) -> usize {
    let (mut complaints, mut marks) = (Vec::new(), 0);
    for path in
        glob::glob(&format!("{}/tests/wake/recordings/{pattern}.cast", env!("CARGO_MANIFEST_DIR"))).unwrap().flatten()
    {
        let (name, text) = (path.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let agent = name.split('-').next().unwrap();
        let header: serde_json::Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
        let side = |key: &str| header[key].as_u64().unwrap() as u16;
        let mut screen = Screen::new(side("height"), side("width"), Instant::now());
        for line in text.lines().skip(1) {
            let (_, kind, data): (f64, String, String) = serde_json::from_str(line).unwrap();
            let mut rest = if kind == "o" { data.as_bytes() } else { &[] };
            while !rest.is_empty() {
                screen.feed(rest.split_off(..chunk().min(rest.len())).unwrap(), Instant::now());
            }
            if let Some((label, expected)) = data.rsplit_once(": ").filter(|_| kind == "m") {
                marks += 1;
                complaints
                    .extend(check(agent, expected, &screen).map(|complaint| format!("{name} at {label}: {complaint}")));
            }
        }
    }
    assert!(complaints.is_empty(), "of {marks} marks:\n{}", complaints.join("\n"));
    marks
}

fn judged_as_marked(host: &Host, expected: &str, screen: &Screen) -> Option<String> {
    let veto = Signal::on(screen, Some(host)).filter(|signal| *signal >= Signal::Busy);
    let veto = veto.map_or(String::new(), |signal| format!(" {signal:?}"));
    let judged = format!("{:?}{veto}", host.prompt.look(screen, context()));
    (judged != expected).then(|| format!("{judged}, not {expected}"))
}

#[test]
fn every_mark_is_judged_rightly_in_whole_chunks() {
    at_every_mark(|| usize::MAX, judged_as_marked);
}

#[test]
fn every_mark_is_judged_rightly_a_byte_at_a_time() {
    at_every_mark(|| 1, judged_as_marked);
}

#[test]
fn every_mark_is_judged_rightly_in_random_chunks() {
    let mut random = fastrand::Rng::with_seed(7);
    at_every_mark(|| random.usize(1..40), judged_as_marked);
}

#[test]
fn a_host_is_recognised_at_its_empty_prompt_and_never_taken_for_another() {
    let hosts = Hosts::new(Default::default()).unwrap();
    at_every_mark(
        || usize::MAX,
        |host, expected, screen| {
            let recognised: Vec<_> =
                hosts.iter().filter(|other| other.is_on(screen)).map(|other| &other.name).collect();
            // Copilot CLI's title is its own only until the first prompt.
            let has_lost_title = screen.signals().title().ends_with(" - GitHub Copilot");
            let right = if expected.starts_with("Empty") && !has_lost_title { vec![&host.name] } else { vec![] };
            (recognised != right).then(|| format!("recognised as {recognised:?}"))
        },
    );
}

/// As if the hosts had no table: a mark learned at any of their empty prompts must not pass a dialog or a draft.
#[test]
fn a_learned_mark_opens_no_gate_that_the_table_keeps_shut() {
    let mut learned = Vec::new();
    at_every_mark(
        || usize::MAX,
        |host, expected, screen| {
            let field =
                Field::on(screen).filter(|_| expected.starts_with("Empty")).map(|it| Prompt::from(vec![it.layout]));
            learned.extend(field.map(|field| (host.name.clone(), field)).filter(|pair| !learned.contains(pair)));
            None
        },
    );
    assert!(
        Hosts::new(Default::default()).unwrap().iter().all(|host| learned.iter().any(|(name, _)| *name == host.name))
    );
    at_every_mark(
        || usize::MAX,
        |host, expected, screen| {
            let sights =
                learned.iter().filter(|(name, _)| *name == host.name).map(|(_, prompt)| prompt.look(screen, context()));
            let mut open = sights.filter(|sight| matches!(sight, Sight::Empty | Sight::Ours));
            open.find(|sight| expected.split(' ').next() != Some(&format!("{sight:?}")))
                .map(|sight| format!("{sight:?}, not {expected}"))
        },
    );
}

#[test]
fn no_table_takes_another_hosts_dialog_or_field_for_its_own_box() {
    let hosts = Hosts::new(Default::default()).unwrap();
    at_every_mark(
        || usize::MAX,
        |host, _, screen| {
            let mut others = hosts.iter().filter(|other| other.name != host.name);
            let fooled = others.find(|other| {
                let sight = other.prompt.look(screen, context());
                // To a box without a mark, another's mark is text beside our line.
                // So is the wider gap behind the same bar.
                let is_mark = sight == Sight::OursBesideText && ["pi", "copilot"].contains(&&other.name[..]);
                sight == Sight::Empty || sight.holds_line() && !is_mark
            });
            fooled.map(|other| format!("{} sees {:?}", other.name, other.prompt.look(screen, context())))
        },
    );
}

#[test]
fn a_mark_that_is_learned_at_the_first_prompt_of_another_agent_fits_the_rest() {
    let mut learned = std::collections::BTreeMap::<String, Prompt>::new();
    let judge = |agent: &str, expected: &str, screen: &Screen| {
        let prompt = learned.entry(agent.into()).or_insert_with(|| vec![Field::on(screen).unwrap().layout].into());
        let judged = format!("{:?}", prompt.look(screen, Context { maybe_drafting: false, ..context() }));
        (judged != expected).then(|| format!("{judged}, not {expected}"))
    };
    assert!(replay("others/*", || usize::MAX, judge) > 12);
}
