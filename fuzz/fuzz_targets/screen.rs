//! Any output, with resizes: the model does not fail, chunking changes nothing, and the prompt rules cope.
#![no_main]

use scratchpad::host::Hosts;
use scratchpad::host::prompt::{Context, Field, Prompt};
use scratchpad::term::screen::Screen;
use std::sync::LazyLock;
use std::time::Instant;

static HOSTS: LazyLock<Hosts> = LazyLock::new(|| Hosts::new(Default::default()).unwrap());
/// Never part of a character. The byte after it is a new size.
const RESIZE: u8 = 0xff;

fn draw(output: &[u8], chunk: usize) -> Screen {
    let (now, mut parts) = (Instant::now(), output.split(|byte| *byte == RESIZE));
    let mut screen = Screen::new(6, 12, now);
    parts.next().unwrap_or_default().chunks(chunk).for_each(|bytes| screen.feed(bytes, now));
    for (size, part) in parts.filter_map(<[u8]>::split_first) {
        screen.resize((size >> 5).into(), (size & 31).into(), now);
        part.chunks(chunk).for_each(|bytes| screen.feed(bytes, now));
    }
    screen
}

libfuzzer_sys::fuzz_target!(|output: &[u8]| {
    let (screen, split) = (draw(output, usize::MAX), draw(output, 1 + output.len() % 5));
    assert!(!screen.is_lost());
    assert_eq!(screen.repaint(), split.repaint());
    assert_eq!(screen.between_sequences(), split.between_sequences());
    let learned = Field::on(&screen).map(|field| Prompt::from(vec![field.layout]));
    for prompt in HOSTS.iter().map(|host| &host.prompt).chain(&learned) {
        prompt.look(&screen, Context { line: Some("a b"), ..Context::default() });
    }
});
