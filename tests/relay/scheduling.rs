//! Who is nudged, about what, and how often.

use crate::support::{Do::*, *};
use serde_json::json;

#[test]
fn several_sections_and_several_pads_make_one_line() {
    let scene = Scene::running(Layout::Codex);
    let mut pads = [scene.pad.clone(), scene.home.pad()];
    scene.agent.sh(&format!("scratchpad pad join {} --as me", pads[1])).ok();
    scene.agent.tell([Turn(true)]);
    pads.iter().chain(&pads).for_each(|pad| scene.home.post(pad));
    scene.expect_held("busy");
    scene.agent.tell([Turn(false)]);
    pads.sort_by_key(Pad::to_string);
    let [first, second] = pads.map(|pad| format!("scratchpad pad read {pad} --since 1"));
    scene.expect_prompts(&[&format!("scratchpad notification 'new activity — run: {first}; {second}'")]);
}

#[test]
fn pads_that_do_not_fit_in_a_line_are_left_to_the_inbox() {
    let scene = Scene::running(Layout::Bordered);
    scene.home.sh("scratchpad relay hold api").ok();
    let pads = [(); 3].map(|()| scene.home.pad());
    for pad in &pads {
        scene.agent.sh(&format!("scratchpad pad join {pad} --as me")).ok();
        scene.home.post(pad);
    }
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_prompts(&["scratchpad notification 'new activity — run: scratchpad inbox'"]);
    let inbox = scene.agent.sh("scratchpad inbox").ok();
    pads.iter().for_each(|pad| assert_has(&inbox, &format!("scratchpad pad read {pad} --since 1")));
}

#[test]
fn your_own_post_never_nudges_and_the_turn_rule_holds() {
    let scene = Scene::running(Layout::Claude);
    let post = format!("scratchpad pad post {} --as me --title Mine Text", scene.pad);
    scene.agent.sh(&post).ok();
    scene.expect_state("quiet", 2);
    assert_has(&scene.agent.sh(&post).exits(1), "not_your_turn");
    scene.post();
    scene.expect_wake(2);
}

#[test]
fn a_post_does_not_skip_the_unread_sections_before_it() {
    let scene = Scene::running(Layout::Codex);
    scene.agent.tell([Turn(true)]);
    scene.post();
    scene.agent.sh(&format!("scratchpad pad post {} --as me --title Mine Text", scene.pad)).ok();
    scene.agent.tell([Turn(false)]);
    scene.expect_wake(1);
}

#[test]
fn no_second_nudge_until_the_agent_acts() {
    let scene = Scene::running(Layout::Claude);
    scene.post();
    scene.expect_wake(1);
    scene.post();
    scene.expect_state("submitted", 3);
    scene.agent.sh(&format!("scratchpad pad read {} --section 2", scene.pad)).ok();
    scene.expect_wake(2);
}

#[test]
fn no_wake_for_what_the_agent_read_while_it_was_held() {
    let scene = Scene::running(Layout::Claude);
    scene.agent.tell([Open(Overlay::Menu)]);
    scene.post();
    scene.expect_held("dialog");
    scene.read();
    scene.agent.tell([Close]);
    scene.await_status("the prompt", |relay| relay["agent"] == "at_prompt");
    scene.expect_state("quiet", 2);
}

#[test]
fn an_agent_that_never_reads_is_reminded_and_the_operator_told() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("timings.reminder", "200ms");
    let scene = scene.launch("");
    scene.post();
    assert_eq!(scene.agent.await_prompts(4)[..4], [(); 4].map(|()| nudge(&scene.pad, 1)));
    assert_eq!(scene.terminal().await_output("usage limit").matches("\x1b]9;").count(), 1);
    assert_has(&scene.home.sh("scratchpad relay").ok(), "§2 from peer1");
}

#[test]
fn a_ring_of_agents_stops_at_the_budget_and_keeps_every_post() {
    let home = Home::new();
    home.set("brake.limit", 3);
    home.set("notify_command", r#"echo "$SCRATCHPAD_MESSAGE" >> told"#);
    let pad = home.pad();
    let ring = [("a", "b"), ("b", "c"), ("c", "a")].map(|(name, next)| {
        let agent = Agent::new(&home, "fake", Layout::Claude);
        agent.at_start([Obey(format!("scratchpad pad post {pad} --as {name} --to {next} --title Ping Text"))]);
        home.sh(&format!("scratchpad pad read {pad} --as {name}")).ok();
        home.sh(&format!("scratchpad exec --detach --name {name} --join {pad} --as {name} -- {agent}")).ok();
        agent
    });
    let stops_after = |laps: usize| {
        let last = 2 + 3 * laps;
        let relay = home.await_relay("a", "the brake", |relay| relay["watching"][0]["unread"] == json!([[last, last]]));
        assert_has(relay["held"].as_str().unwrap(), "loop brake: 3 wakes");
        assert_eq!(ring.each_ref().map(|agent| agent.prompts().len()), [laps; 3]);
    };
    home.post_with(&pad, "--to a");
    stops_after(3);
    home.await_file("told", &format!("c waits for a on {pad}: loop brake"));
    home.sh("for name in c b a; do scratchpad relay release $name; done").ok();
    stops_after(6);
}

#[test]
fn a_spent_burst_slows_wakes_until_the_operator_presses_a_key() {
    let scene = Scene::new(Layout::Claude);
    scene.home.set("brake.burst", 1);
    scene.home.set("brake.refill", "1h");
    let scene = scene.launch("");
    scene.post();
    scene.expect_wake(1);
    scene.read();
    scene.post();
    scene.expect_held("the burst of wakes is spent");
    scene.terminal().press("\x1b[C");
    scene.expect_wake(2);
}

#[test]
fn hold_pauses_wakes_until_release() {
    let scene = Scene::running(Layout::Claude);
    scene.home.sh(&format!("scratchpad relay hold {}", scene.relay_pid())).ok();
    scene.post();
    scene.expect_state("held", 2);
    scene.expect_held("paused");
    scene.home.sh("scratchpad relay release api").ok();
    scene.expect_wake(1);
}

#[test]
fn wake_for_chooses_which_sections_count() {
    let scene = Scene::running(Layout::Claude);
    scene.home.post_with(&scene.pad, "--to other");
    scene.expect_state("quiet", 2);
    scene.home.post_with(&scene.pad, "--to me");
    scene.expect_wake(1);

    let scene = Scene::new(Layout::Claude).launch("--wake-for tasks");
    scene.home.post_with(&scene.pad, "--to me");
    scene.expect_state("quiet", 2);
    scene.home.post_with(&scene.pad, "--task-open --to other");
    scene.expect_wake(1);
    assert_has(&scene.home.sh("scratchpad exec --wake-for all -- true").exits(1), "not a wake selector");
}

#[test]
fn leaving_ends_wakes_and_joining_finds_the_backlog() {
    let scene = Scene::running(Layout::Claude);
    assert_has(&scene.agent.sh(&format!("scratchpad pad leave {}", scene.pad)).ok(), "left");
    scene.post();
    assert_eq!(scene.status()["watching"], json!([]));
    scene.expect_nothing_typed();
    assert_has(&scene.agent.sh(&format!("scratchpad pad join {} --as me", scene.pad)).ok(), "joined");
    scene.expect_wake(1);
}

#[test]
fn creating_a_pad_joins_it_and_a_newcomer_starts_at_their_post() {
    let scene = Scene::running(Layout::Claude);
    let created = scene.agent.sh("scratchpad pad create --as maker --title New --json Text").json();
    let own = Pad(created["ref"].as_str().unwrap().into());
    scene.home.post(&own);
    scene.expect_prompts(&[&nudge(&own, 1)]);

    let old = scene.home.pad();
    scene.home.post(&old);
    scene.agent.sh(&format!("scratchpad pad post {old} --as newcomer --title Hi Text")).ok();
    scene.home.post(&old);
    scene.expect_prompts(&[&nudge(&old, 3)]);
}

fn shell_only_prints_the_line(shell: &str) {
    let scene = Scene::running(Layout::Claude);
    scene.home.provide(shell);
    scene.post();
    scene.home.write("typed", scene.agent.await_prompts(1).concat());
    let ran = scene.home.sh(&format!("{shell} -i typed < /dev/null"));
    assert_eq!(ran.ok().trim(), format!("new activity — run: scratchpad pad read {} --since 1", scene.pad));
}

#[test]
fn the_line_is_harmless_in_sh() {
    shell_only_prints_the_line("sh");
}

#[test]
#[ignore = "needs bash, zsh and fish"]
fn the_line_is_harmless_in_bash_zsh_and_fish() {
    ["bash", "zsh", "fish"].into_iter().for_each(shell_only_prints_the_line);
}
