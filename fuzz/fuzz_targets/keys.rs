//! Input is classified the same however it is split, and a plain letter after a whole unit is always a key.
#![no_main]

use scratchpad::term::keys::{Key, Keys, Unit};
use std::time::Instant;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let classify = |size: usize| {
        let (mut keys, mut units) = (Keys::default(), Vec::new());
        input.chunks(size).for_each(|chunk| keys.feed(chunk, Instant::now(), |unit| units.push(unit)));
        (keys, units)
    };
    let (mut keys, units) = classify(usize::MAX);
    assert_eq!(units, classify(1 + input.len() % 7).1);
    assert!(keys.between_units() || keys.in_paste() || keys.gives_up_at().is_some(), "it would hold wakes for ever");
    if keys.between_units() {
        let mut last = None;
        keys.feed(b"a", Instant::now(), |unit| last = Some(unit));
        assert_eq!(last, Some(Unit::Key(Key::Text)));
    }
});
