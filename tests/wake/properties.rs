//! Random interleavings of keys, repaints, dialogs, posts, reads and time.
//!
//! The simulation itself checks, at every write, that Enter follows an exact look and that no key is late or erased.

use crate::simulation::{Simulation, is_pointer, ms};

fn run(seed: u64) -> usize {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut simulation = Simulation::new(Default::default());
    let with_dialogs = seed.is_multiple_of(2);
    simulation.agent.paint_lag = ms(random.choice([0, 5, 40, 300]).unwrap());
    for _ in 0..60 {
        match random.u8(0..12) {
            0..=2 => simulation.post(),
            3 => simulation.read(),
            4 => simulation.press(random.uppercase()),
            5 | 6 => simulation.press('\n'),
            7 => simulation.report("\x1b[<35;1;1M"),
            8 if with_dialogs => simulation.set_dialog(random.bool()),
            9 => simulation.agent.enters_to_drop = random.u32(0..5),
            _ => {}
        }
        let longest = random.choice([3, 30, 400, 2500, 8000]).unwrap();
        simulation.pass(ms(random.u64(0..longest)));
        let pending = simulation.waker.deadline().is_some()
            || simulation.waker.hold().is_some()
            || simulation.agent.is_about_to_paint();
        assert!(pending || simulation.waker.ledger.due().is_empty(), "an unread section has no wake pending");
    }

    simulation.agent.enters_to_drop = 0;
    simulation.set_dialog(false);
    simulation.pass(ms(10_000));
    simulation.press('\n');
    simulation.pass(ms(1000));
    simulation.post();
    let before = simulation.agent.prompts.len();
    simulation.pass(ms(3_700_000));
    assert!(simulation.agent.prompts[before..].iter().any(|prompt| is_pointer(prompt)), "the last post woke nobody");
    simulation.read();
    simulation.pass(ms(10_000));
    assert_eq!((simulation.agent.text.as_str(), simulation.waker.deadline()), ("", None), "something is left over");
    assert_eq!(simulation.agent.keys, simulation.typed);
    // A dialog that closes unpainted can bring our line back under a key; no look can see that.
    for prompt in simulation.agent.prompts.iter().filter(|_| !with_dialogs) {
        assert!(is_pointer(prompt) || prompt.chars().all(|key| key.is_ascii_uppercase()), "mixed: {prompt:?}");
    }
    simulation.agent.enters_from_relay.len()
}

#[test]
fn no_interleaving_presses_a_button_damages_a_draft_or_loses_a_wake() {
    let seeds = std::env::var("SEEDS").map_or(300, |count| count.parse().unwrap());
    let enters: usize =
        (0..seeds).map(|seed| std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| panic!("seed {seed}"))).sum();
    assert!(enters > 2 * seeds as usize, "only {enters} Enters were tried");
}
