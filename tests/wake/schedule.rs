//! The default timings, which are too long to wait for on a real clock.

use crate::simulation::{POINTER, Simulation, ms};
use scratchpad::wake::Event;
use scratchpad_proto::Hold;

const MINUTE: u64 = 60_000;

fn simulation() -> Simulation {
    Simulation::attended(false)
}

#[test]
fn an_ignored_nudge_is_repeated_at_doubling_gaps_and_the_operator_is_told_once() {
    let mut simulation = simulation();
    let start = simulation.now;
    simulation.post();
    simulation.pass(ms(MINUTE));
    simulation.post();
    simulation.pass(ms(200 * MINUTE));
    let minutes: Vec<_> = simulation.agent.enters_from_relay.iter().map(|at| (*at - start).as_secs() / 60).collect();
    assert_eq!(minutes, [0, 5, 15, 35, 75, 135, 195]);
    assert_eq!(simulation.alerts.len(), 1);
    assert!(simulation.alerts[0].starts_with("lead waits for worker on p-a: it was nudged"), "{:?}", simulation.alerts);
}

#[test]
fn a_line_that_is_never_taken_gets_three_enters_then_is_taken_back_and_staged_later() {
    let mut simulation = simulation();
    let start = simulation.now;
    simulation.agent.enters_to_drop = 6;
    simulation.post();
    simulation.pass(ms(20_000));
    assert_eq!((simulation.agent.text.as_str(), simulation.status().hold), ("", Some(Hold::NotTaken)));
    simulation.pass(ms(4 * MINUTE));
    let seconds: Vec<_> = simulation.agent.enters_from_relay.iter().map(|at| (*at - start).as_secs()).collect();
    assert_eq!(seconds, [0, 3, 6, 69, 72, 75, 198]);
    assert_eq!(simulation.agent.prompts, [format!("{POINTER}0'")]);
}

#[test]
fn the_operator_is_told_once_after_thirty_seconds_at_a_dialog() {
    let mut simulation = simulation();
    simulation.set_dialog(true);
    simulation.post();
    simulation.pass(ms(29_000));
    assert_eq!(simulation.alerts.len(), 0);
    simulation.pass(ms(2000));
    assert_eq!(
        simulation.alerts,
        ["lead waits for worker on p-a: the empty prompt is not on screen: a dialog, a menu or an unknown layout"]
    );
    simulation.pass(ms(600 * MINUTE));
    assert_eq!((simulation.alerts.len(), simulation.session.deadline()), (1, None));
}

#[test]
fn a_ring_is_stopped_after_two_hundred_wakes_until_it_is_released() {
    let mut simulation = simulation();
    for _ in 0..210 {
        let before = simulation.agent.prompts.len();
        simulation.post();
        simulation.pass(ms(MINUTE));
        if simulation.agent.prompts.len() > before {
            simulation.read();
        }
    }
    assert_eq!((simulation.agent.prompts.len(), simulation.status().hold), (200, Some(Hold::BrakeStopped)));
    assert_eq!(simulation.alerts.len(), 1);
    simulation.send(Event::Released);
    simulation.post();
    simulation.pass(ms(1000));
    assert_eq!(simulation.agent.prompts[200..], [format!("{POINTER}200'")]);
}

#[test]
fn an_agent_that_was_frozen_gets_time_to_paint_what_it_had_not_read() {
    let mut simulation = Simulation::attended(true);
    simulation.agent.has_unread_input = true;
    simulation.post();
    simulation.pass(ms(8000));
    simulation.agent.has_unread_input = false;
    simulation.pass(ms(1200));
    assert_eq!((simulation.agent.text.as_str(), simulation.agent.prompts.len()), ("", 0));
    simulation.pass(ms(1000));
    assert_eq!(simulation.agent.prompts.len(), 1);
}
