//! Random interleavings of keys, repaints, dialogs, turns, posts, reads and time.
//!
//! The simulation itself checks, at every write, that Enter and DELs follow an exact look, that no byte reaches a
//! dialog that was reported or painted, and that no key is late or erased.

use crate::simulation::{Agent, Simulation, is_pointer, ms};
use scratchpad::wake::Event;

fn run(seed: u64) -> Agent {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut simulation = Simulation::attended(seed.is_multiple_of(2));
    simulation.agent.paint_lag = ms(random.choice([0, 5, 40, 300]).unwrap());
    for _ in 0..60 {
        match random.u8(0..13) {
            0..=2 => simulation.post(),
            3 => simulation.read(),
            4 => simulation.press(random.uppercase()),
            5 | 6 => simulation.press('\n'),
            7 => simulation.send(Event::Input(b"\x1b[<35;1;1M")),
            8 => simulation.set_dialog(random.bool()),
            9 => simulation.agent.enters_to_drop = random.u32(0..5),
            10 => simulation.set_busy(random.u8(..3) == 0),
            11 => [Event::Paused, Event::Released].into_iter().for_each(|event| simulation.send(event)),
            _ => {}
        }
        let longest = random.choice([3, 30, 400, 2500, 8000]).unwrap();
        simulation.pass(ms(random.u64(0..longest)));
        let status = simulation.status();
        let is_pending =
            simulation.session.deadline().is_some() || status.hold.is_some() || simulation.agent.is_about_to_paint();
        assert!(is_pending || status.memberships[0].unread.is_empty(), "an unread section has no wake pending");
    }

    simulation.agent.enters_to_drop = 0;
    simulation.set_dialog(false);
    simulation.set_busy(false);
    simulation.pass(ms(10_000));
    simulation.press('\n');
    simulation.pass(ms(1000));
    simulation.post();
    let before = simulation.agent.prompts.len();
    simulation.pass(ms(3_700_000));
    assert!(simulation.agent.prompts[before..].iter().any(|prompt| is_pointer(prompt)), "the last post woke nobody");
    simulation.read();
    simulation.pass(ms(10_000));
    assert_eq!((simulation.agent.text.as_str(), simulation.session.deadline()), ("", None), "something is left over");
    assert_eq!(simulation.agent.keys, simulation.typed);
    let is_mixed = |prompt: &&String| !is_pointer(prompt) && !prompt.chars().all(|key| key.is_ascii_uppercase());
    let mixed = simulation.agent.prompts.iter().find(is_mixed);
    assert!(mixed.is_none() || simulation.agent.fell_into_a_gap(), "mixed: {mixed:?}");
    simulation.agent
}

#[test]
fn no_interleaving_presses_a_button_damages_a_draft_or_loses_a_wake() {
    let seeds = std::env::var("SEEDS").map_or(400, |count| count.parse().unwrap());
    let agents: Vec<_> = (0..seeds)
        .map(|seed| std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| panic!("seed {seed}")))
        .collect();
    let enters: usize = agents.iter().map(|agent| agent.enters_from_relay.len()).sum();
    assert!(enters > 2 * agents.len(), "only {enters} Enters were tried");
    // The two gaps that no look can close need a silent host that paints late, and even then they are rare.
    let hit_gap = agents.iter().filter(|agent| agent.fell_into_a_gap()).count();
    assert!(hit_gap * 20 < agents.len(), "{hit_gap} runs fell into a gap");
}
