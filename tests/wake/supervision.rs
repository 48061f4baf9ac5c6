//! The rules of supervision on the default timings, which are too long to wait for on a real clock.

use crate::simulation::{Simulation, is_pointer, is_prod, ms};
use scratchpad::host::Outcome;
use scratchpad::wake::{Event, Policy, Prodding, Viewer};
use scratchpad_proto::ssh::{Assignment, Progress, Scan};
use scratchpad_proto::{AgentState, Alert, Cause, Exit, Failure, Hold, TaskState, WaitingAt};
use std::time::{Duration, Instant};

fn minutes(count: u64) -> Duration {
    ms(count * 60_000)
}

fn task(task: u32, progress: Progress) -> Assignment {
    Assignment { task, opener: Some("lead".into()), progress, assigned_in: 1, assigned_at: 100, reported_in: None }
}

fn owner_of(tasks: &[Assignment]) -> Simulation {
    let mut simulation = Simulation::detached(true, Policy::default());
    simulation.view.assignments = tasks.into();
    simulation.scan();
    simulation
}

impl Simulation {
    fn prods(&self) -> usize {
        self.agent.prompts.iter().filter(|prompt| is_prod(prompt)).count()
    }

    fn causes(&self) -> Vec<Cause> {
        self.notices.iter().map(|notice| notice.cause).collect()
    }

    fn seconds_of_lines(&self, start: Instant) -> Vec<u64> {
        self.agent.enters_from_relay.iter().map(|at| (*at - start).as_secs()).collect()
    }

    fn report(&mut self, progress: Progress) {
        let first = &mut self.view.assignments[0];
        (first.progress, first.reported_in) = (progress, Some(first.reported_in.unwrap_or(1) + 1));
        self.scan();
    }

    fn have_turn_end(&mut self, outcomes: &[Outcome]) {
        self.outcomes.extend(outcomes);
        self.set_busy(true);
        self.set_busy(false);
        self.pass(ms(2000));
    }

    fn is_asleep(&self) -> bool {
        self.session.deadline().is_none()
    }
}

#[test]
fn an_agent_with_nothing_to_do_gets_no_line_and_sets_no_timer() {
    let mut simulation = owner_of(&[]);
    simulation.pass(ms(1));
    assert!(simulation.is_asleep());
    simulation.pass(minutes(24 * 60));
    assert_eq!((simulation.agent.prompts.len(), simulation.alerts.len(), simulation.asked_teammates), (0, 0, 0));
}

#[test]
fn a_stall_gets_two_prods_however_many_tasks_and_then_both_are_told_once() {
    let mut simulation = owner_of(&[task(1, Progress::Open), task(2, Progress::Wip), task(3, Progress::Open)]);
    let start = simulation.now;
    simulation.pass(minutes(600));
    assert_eq!(simulation.seconds_of_lines(start), [120, 241]);
    assert!(simulation.agent.prompts.iter().all(|prompt| prompt.ends_with("pad tasks p-a --task 2'")));
    assert_eq!(
        (simulation.causes(), &simulation.notices[0].tasks),
        (vec![Cause::Stalled { prods: 2 }], &vec![1, 2, 3])
    );
    assert_eq!(simulation.alerts, ["it has stopped short, at its prompt; it owns T1, T2, T3 on p-a, prodded twice"]);
    assert!(simulation.status().memberships[0].tasks.iter().all(|task| task.state == TaskState::Stalled));
    assert!(simulation.is_asleep());
}

#[test]
fn only_a_change_of_status_earns_more_prods_and_six_is_all() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    for _ in 0..10 {
        simulation.pass(minutes(10));
        simulation.report(Progress::Wip);
    }
    assert_eq!((simulation.prods(), simulation.notices.len()), (2, 3));
    for _ in 0..10 {
        simulation.report(Progress::Blocked);
        simulation.report(Progress::Wip);
        simulation.pass(minutes(10));
    }
    assert_eq!(simulation.prods(), 6);
}

#[test]
fn an_agent_with_someone_at_its_terminal_is_reported_and_not_prodded_unless_the_config_says_so() {
    for (prodding, viewer, prods) in [
        (Prodding::Unattended, Viewer::Terminal, 0),
        (Prodding::Always, Viewer::Terminal, 2),
        (Prodding::Never, Viewer::Nobody, 0),
    ] {
        let mut simulation = Simulation::detached(true, Policy { prodding, ..Policy::default() });
        simulation.send(Event::Viewed(viewer));
        simulation.view.assignments = vec![task(1, Progress::Wip)];
        simulation.scan();
        simulation.pass(minutes(60));
        assert_eq!((simulation.prods(), simulation.alerts.len()), (prods as usize, 1));
        assert_eq!(simulation.causes(), [Cause::Stalled { prods }]);
    }
}

#[test]
fn after_the_operators_key_a_task_gets_no_prod_until_its_owner_reports() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    simulation.press('\n');
    simulation.pass(minutes(60));
    assert_eq!((simulation.prods(), simulation.causes()), (0, vec![Cause::Stalled { prods: 0 }]));
    simulation.report(Progress::Wip);
    simulation.pass(minutes(60));
    assert_eq!(simulation.prods(), 2);
}

#[test]
fn an_owner_that_is_blocked_or_waits_is_left_alone_and_its_teammates_are_asked_once() {
    let waits: [fn(&mut Simulation); 3] = [
        |simulation| simulation.view.assignments[0].progress = Progress::Blocked,
        |simulation| simulation.view.has_delegated = true,
        |simulation| simulation.view.asked_at = Some(100),
    ];
    for wait in waits {
        let mut simulation = owner_of(&[task(1, Progress::Wip)]);
        wait(&mut simulation);
        simulation.scan();
        simulation.pass(minutes(600));
        assert_eq!((simulation.prods(), simulation.notices.len(), simulation.asked_teammates), (0, 0, 1));
        assert_eq!((simulation.status().alerts, simulation.is_asleep()), (vec![Alert::Standstill], true));
    }
    let mut asked_long_ago = owner_of(&[task(1, Progress::Wip)]);
    asked_long_ago.view.asked_at = Some(99);
    asked_long_ago.scan();
    asked_long_ago.pass(minutes(60));
    assert_eq!(asked_long_ago.prods(), 2);
}

#[test]
fn a_server_error_is_retried_with_back_off_and_told_only_when_that_fails() {
    let failed = Outcome::Failed(Failure::Server);
    let mut mends = owner_of(&[]);
    mends.have_turn_end(&[failed; 2]);
    assert_eq!((mends.status().agent, mends.status().failure), (AgentState::Failed, Some(Failure::Server)));
    mends.pass(minutes(60));
    assert_eq!((mends.prods(), mends.alerts.len(), mends.status().agent), (2, 0, AgentState::AtPrompt));

    let mut lasts = owner_of(&[task(1, Progress::Wip)]);
    let start = lasts.now;
    lasts.have_turn_end(&[failed; 99]);
    lasts.pass(minutes(600));
    assert_eq!(lasts.seconds_of_lines(start), [31, 92, 213, 455, 936]);
    assert_eq!((lasts.causes(), lasts.alerts.len()), (vec![Cause::Failed(Failure::Server)], 1));
    assert!(lasts.is_asleep());
}

#[test]
fn a_full_context_is_tried_once_more_and_then_told() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    simulation.have_turn_end(&[Outcome::Failed(Failure::Context); 99]);
    simulation.pass(minutes(600));
    assert_eq!((simulation.prods(), simulation.causes()), (1, vec![Cause::Failed(Failure::Context)]));
}

#[test]
fn a_release_repeats_a_nudge_that_failed_after_the_retries_were_given_up() {
    let mut simulation = owner_of(&[]);
    simulation.have_turn_end(&[Outcome::Failed(Failure::Server); 7]);
    simulation.pass(minutes(60));
    simulation.post();
    simulation.pass(ms(10_000));
    simulation.send(Event::Released);
    simulation.pass(ms(10_000));
    assert_eq!(simulation.agent.prompts.iter().filter(|prompt| is_pointer(prompt)).count(), 2);
}

#[test]
fn a_nudge_whose_turn_died_before_the_read_is_repeated_with_no_prod() {
    let mut simulation = owner_of(&[]);
    simulation.outcomes.push_back(Outcome::Failed(Failure::Server));
    simulation.post();
    simulation.pass(minutes(1));
    assert_eq!(simulation.agent.prompts.iter().map(|prompt| is_pointer(prompt)).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn a_usage_limit_holds_wakes_and_is_followed_by_one_prod_after_the_reset() {
    for (resumes_by_itself, prods) in [(false, 1), (true, 0)] {
        let mut simulation = owner_of(&[task(1, Progress::Blocked)]);
        let until = Some(simulation.unix_time() + 7200);
        simulation.have_turn_end(&[Outcome::Limited { until, resumes_by_itself }]);
        assert_eq!((simulation.causes(), simulation.alerts.len()), (vec![Cause::Limited { until }], 1));
        simulation.post();
        simulation.pass(minutes(119));
        let status = simulation.status();
        assert_eq!(
            (status.agent, status.limited_until, status.hold),
            (AgentState::Limited, until, Some(Hold::Limited))
        );
        assert_eq!(simulation.agent.prompts.len(), 0);
        simulation.pass(minutes(2));
        assert_eq!(simulation.prods(), prods);
        simulation.have_turn_end(&[]);
        assert_eq!((simulation.prods(), simulation.notices.len(), simulation.alerts.len()), (prods, 1, 1));
        assert!(is_pointer(simulation.agent.prompts.last().unwrap()));
    }
}

#[test]
fn a_report_in_the_turn_after_a_limit_brings_no_second_notice() {
    let mut simulation = owner_of(&[task(1, Progress::Open)]);
    simulation.have_turn_end(&[Outcome::Limited { until: Some(simulation.unix_time() + 60), resumes_by_itself: true }]);
    simulation.pass(minutes(2));
    simulation.set_busy(true);
    simulation.pass(ms(1000));
    simulation.report(Progress::Wip);
    simulation.pass(ms(1000));
    assert_eq!((simulation.status().agent, simulation.notices.len()), (AgentState::Working, 1));
}

#[test]
fn a_host_that_should_resume_by_itself_and_does_not_is_prodded_after_all() {
    let mut simulation = owner_of(&[]);
    simulation.have_turn_end(&[Outcome::Limited { until: Some(simulation.unix_time() + 60), resumes_by_itself: true }]);
    simulation.pass(minutes(7));
    assert_eq!(simulation.prods(), 1);
}

#[test]
fn a_limit_without_a_reset_time_is_tried_hourly_and_told_once() {
    let mut simulation = owner_of(&[task(1, Progress::Blocked)]);
    simulation.have_turn_end(&[Outcome::Limited { until: None, resumes_by_itself: false }; 99]);
    simulation.pass(minutes(5 * 60 + 30));
    assert_eq!((simulation.prods(), simulation.notices.len(), simulation.alerts.len()), (5, 1, 1));
}

#[test]
fn a_login_error_holds_until_a_key_or_a_release() {
    for (by_key, prods) in [(true, 0), (false, 1)] {
        let mut simulation = owner_of(&[task(1, Progress::Blocked)]);
        simulation.have_turn_end(&[Outcome::Failed(Failure::Login)]);
        simulation.post();
        simulation.pass(minutes(600));
        assert_eq!((simulation.agent.prompts.len(), simulation.causes()), (0, vec![Cause::Failed(Failure::Login)]));
        assert_eq!((simulation.alerts.len(), simulation.is_asleep()), (1, true));
        if by_key {
            simulation.press('\n')
        } else {
            simulation.send(Event::Released)
        }
        simulation.pass(ms(10_000));
        assert_eq!((simulation.prods(), simulation.agent.prompts.len()), (prods, prods + 1));
    }
}

#[test]
fn a_failure_that_may_not_be_retried_is_still_told() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    simulation.send(Event::Viewed(Viewer::Terminal));
    simulation.have_turn_end(&[Outcome::Failed(Failure::Server)]);
    simulation.pass(minutes(600));
    assert_eq!((simulation.prods(), simulation.causes()), (0, vec![Cause::Failed(Failure::Server)]));
    assert_eq!(simulation.status().alerts, [Alert::Failed]);
}

#[test]
fn only_a_crash_in_a_turn_is_followed_by_a_prod() {
    for (in_turn, prods) in [(true, 1), (false, 0)] {
        let mut simulation = owner_of(&[]);
        simulation.set_busy(in_turn);
        simulation.send(Event::Ending);
        simulation.send(Event::Restarted);
        simulation.pass(minutes(600));
        assert_eq!((simulation.prods(), simulation.alerts.len()), (prods, 0));
    }
}

#[test]
fn an_exit_is_told_at_once_also_to_the_opener_of_a_later_task() {
    let (mut simulation, exit) = (owner_of(&[task(1, Progress::Wip)]), Exit { code: None, signal: Some(9) });
    simulation.send(Event::Exited(exit));
    assert_eq!(simulation.alerts, ["exited: SIGKILL; it owns T1 on p-a"]);
    simulation.view.assignments.push(task(2, Progress::Open));
    simulation.post();
    simulation.pass(minutes(600));
    assert_eq!(simulation.notices.iter().map(|notice| notice.tasks.clone()).collect::<Vec<_>>(), [[1], [2]]);
    assert_eq!((simulation.causes(), simulation.alerts.len()), (vec![Cause::Exited(exit); 2], 1));
    assert!(simulation.is_asleep());
}

#[test]
fn an_unattended_dialog_is_told_once_with_or_without_a_wake() {
    for posts in [0, 1] {
        let mut simulation = owner_of(&[task(1, Progress::Wip)]);
        simulation.set_dialog(true);
        (0..posts).for_each(|_| simulation.post());
        simulation.pass(ms(29_000));
        assert_eq!(simulation.alerts.len(), 0);
        simulation.pass(minutes(600));
        assert_eq!((simulation.status().alerts, simulation.alerts.len()), (vec![Alert::Waiting], 1));
        assert_eq!(simulation.causes(), [Cause::Waiting(WaitingAt::Dialog)]);
    }
}

#[test]
fn a_still_screen_that_claims_to_work_is_reported() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    simulation.set_busy(true);
    simulation.pass(minutes(600));
    assert_eq!((simulation.status().alerts, simulation.causes()), (vec![Alert::StillScreen], vec![Cause::StillScreen]));
    assert_eq!((simulation.prods(), simulation.is_asleep()), (0, true));
}

#[test]
fn a_line_that_is_taken_back_while_an_outcome_is_read_is_typed_again_before_its_enter() {
    let mut simulation = owner_of(&[]);
    simulation.agent.paint_lag = ms(100);
    simulation.post();
    simulation.pass(ms(10));
    simulation.set_busy(true);
    simulation.set_dialog(true);
    simulation.pass(ms(2000));
    simulation.set_busy(false);
    simulation.set_dialog(false);
    simulation.pass(ms(10_000));
    assert!(matches!(&simulation.agent.prompts[..], [line] if is_pointer(line)), "{:?}", simulation.agent.prompts);
    assert_eq!(simulation.status().nudges, 1);
}

#[test]
fn a_turn_that_only_spins_is_told_after_an_hour_without_a_command_or_hook() {
    let mut simulation = owner_of(&[]);
    simulation.set_busy(true);
    let spin = |simulation: &mut Simulation, count| {
        for minute in 0..count {
            simulation.send(Event::Output(format!("\x1b7\x1b[H{minute}\x1b8").as_bytes()));
            simulation.pass(minutes(1));
        }
    };
    spin(&mut simulation, 50);
    simulation.send(Event::Heard);
    spin(&mut simulation, 50);
    assert_eq!(simulation.alerts.len(), 0);
    spin(&mut simulation, 100);
    assert_eq!(simulation.alerts, ["it has long been in one turn, with no sign of progress"]);
    simulation.set_busy(false);
    simulation.pass(minutes(1));
    assert_eq!((simulation.status().alerts, simulation.is_asleep()), (vec![], true));
}

#[test]
fn an_agent_that_crashes_in_every_turn_gets_three_prods_and_is_then_reported() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    simulation.set_busy(true);
    for _ in 0..10 {
        let prods = simulation.prods();
        simulation.send(Event::Ending);
        simulation.send(Event::Restarted);
        while simulation.prods() == prods && !simulation.is_asleep() {
            simulation.pass(ms(100));
        }
        simulation.set_busy(simulation.prods() > prods);
        simulation.pass(ms(62_000));
        if simulation.prods() == prods {
            break;
        }
    }
    assert_eq!((simulation.prods(), simulation.causes()), (3, vec![Cause::Failed(Failure::Crashes)]));
    assert_eq!((simulation.alerts.len(), simulation.is_asleep()), (1, true));
    simulation.send(Event::Released);
    simulation.pass(ms(10_000));
    assert_eq!(simulation.prods(), 4);
}

#[test]
fn reset_times_that_do_not_hold_give_way_to_hourly_tries() {
    let mut simulation = owner_of(&[task(1, Progress::Blocked)]);
    let start = simulation.unix_time();
    let limits = (1..99).map(|n| Outcome::Limited { until: Some(start + 20 * n), resumes_by_itself: false });
    simulation.have_turn_end(&limits.collect::<Vec<_>>());
    simulation.pass(minutes(5 * 60 + 30));
    assert_eq!((simulation.prods(), simulation.notices.len(), simulation.alerts.len()), (2 + 5, 3, 3));
}

#[test]
fn a_release_lets_prods_resume_after_the_operators_key() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    simulation.press('\n');
    simulation.send(Event::Released);
    simulation.pass(minutes(60));
    assert_eq!(simulation.prods(), 2);
}

#[test]
fn a_task_whose_pad_is_gone_gets_no_prod() {
    let mut simulation = owner_of(&[task(1, Progress::Wip)]);
    simulation.send(Event::Scanned(Scan { pad: "p-a".into(), ..Scan::default() }));
    simulation.pass(minutes(60));
    assert_eq!((simulation.prods(), simulation.alerts.len()), (0, 0));
}

#[test]
fn a_crash_in_a_terminal_is_told_unless_someone_has_just_pressed_a_key() {
    for (idle, code, alerts) in [(0, 130, 0), (10, 1, 1), (10, 0, 0)] {
        let mut simulation = Simulation::attended(true);
        simulation.press('\n');
        simulation.pass(minutes(idle));
        simulation.send(Event::Exited(Exit { code: Some(code), signal: None }));
        assert_eq!(simulation.alerts.len(), alerts);
    }
}
