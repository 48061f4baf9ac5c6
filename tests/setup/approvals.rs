//! The hook that approves pad commands, for hosts whose own rules cannot.

use crate::files_in;
use crate::support::{Home, assert_has};
use scratchpad::setup::runs_only_pad_commands;
use serde_json::json;

const POST: &str = "scratchpad pad post p";

fn answer(home: &Home, event: &str, tool: &str, command: &str) -> String {
    let input = json!({ "hook_event_name": event, "tool_name": tool, "tool_input": { "command": command } });
    home.write("input", input.to_string());
    home.sh("scratchpad inbox --hook copilot <input").ok()
}

#[test]
fn only_a_shell_tools_pad_command_is_approved_also_outside_exec() {
    let home = Home::with_default_timings();
    assert_eq!(answer(&home, "PreToolUse", "Bash", POST), "{\"permissionDecision\":\"allow\"}\n");
    assert_eq!(answer(&home, "PreToolUse", "Bash", "scratchpad exec -- sh"), "");
    assert_eq!(answer(&home, "PreToolUse", "remote-shell", POST), "");
    assert_eq!(answer(&home, "PostToolUse", "Bash", POST), "");
}

#[test]
fn quoted_text_is_approved_and_whatever_the_shell_would_act_on_is_not() {
    let approved = [
        "POST 'a `b` $(c) > d; é'",
        r#"POST "It's \"done\" & \$5""#,
        r"POST 'It'\''s'",
        "POST --to=a,b x && scratchpad inbox; scratchpad pad list\nscratchpad whoami\n",
        "POST - <<'EOF'\n`a` $(b)\n EOF\nEOF",
        "POST - << \"END\"\nEOF\nEND\n",
    ];
    let refused = [
        "",
        "scratchpad",
        "scratchpad pad delete p",
        "scratchpad pad postx",
        "scratchpad pad post'x'",
        "./POST",
        "PATH=x POST",
        "PATH=x; POST",
        "POST; touch x",
        "POST\ntouch x",
        "POST & POST",
        "POST | POST",
        "POST >x",
        "POST <x",
        "POST $x",
        "POST *",
        "POST ~",
        "POST \"`x`\"",
        "POST \"\\\\$(x)\"",
        "POST 'open",
        "POST # '\ntouch x #'",
        "POST - <<EOF\n`x`\nEOF",
        "POST - <<-'EOF'\n\tEOF\ntouch x\nEOF",
        "POST - <<<'EOF'\ntouch x\nEOF",
        "POST - <<'EOF' >x\nEOF",
        "POST - <<'EOF'\nEOF\ntouch x\nEOF",
        "POST - <<'EOF'\nEO\0F\ntouch x\nEOF",
        "POST - <<'E''F'\nEF\ntouch x\nE''F",
        "POST - <<'EOF'\nno end",
    ];
    let judge = |line: &&str| runs_only_pad_commands(&line.replace("POST", POST));
    assert_eq!(approved.into_iter().find(|line| !judge(line)), None);
    assert_eq!(refused.into_iter().find(judge), None);
}

#[test]
fn bash_runs_nothing_else_for_any_line_that_is_approved() {
    let pieces = [
        " ", "'", "\"", "\\", "\n", ";", "&&", "#", "$(", ")", "`", ">x", "=", ">x;", "touch x", POST, "<<'E'\n",
        "<<E\n", "\nE", "'", "\"",
    ];
    let (home, mut random) = (Home::with_default_timings(), fastrand::Rng::with_seed(1));
    let mut line =
        || (0..random.usize(2..10)).fold(format!("{POST} "), |line, _| line + pieces[random.usize(..pieces.len())]);
    let lines = std::iter::repeat_with(&mut line).filter(|line| runs_only_pad_commands(line) && line.contains('x'));
    home.write("lines", lines.take(3000).map(|line| line + "\0").collect::<String>());
    let script = r#"scratchpad() { ((++runs)); }
        while IFS= read -rd '' line; do
            before=$runs; eval "$line" </dev/null
            [[ -e x || $runs = "$before" ]] && { printf '%q' "$line"; exit; }
        done <lines
        echo fine"#;
    home.write("script", script);
    let ran = home.sh("bash script");
    assert_eq!((&*ran.out, &*ran.err), ("fine\n", ""));
}

#[test]
fn setup_follows_each_hosts_variables_and_its_undo_leaves_nothing() {
    for (variable, host, file) in [
        ("", "opencode", ".config/opencode/plugins/scratchpad.js"),
        ("XDG_CONFIG_HOME", "opencode", "moved/opencode/plugins/scratchpad.js"),
        ("OPENCODE_CONFIG_DIR", "opencode", "moved/plugins/scratchpad.js"),
        ("", "copilot", ".copilot/hooks/scratchpad.json"),
        ("COPILOT_HOME", "copilot", "moved/hooks/scratchpad.json"),
        ("", "pi", ".pi/agent/skills/scratchpad/SKILL.md"),
        ("PI_CODING_AGENT_DIR", "pi", "moved/skills/scratchpad/SKILL.md"),
    ] {
        let home = Home::with_default_timings();
        if !variable.is_empty() {
            home.export(variable, home.path("moved").display());
        }
        home.sh(&format!("scratchpad setup {host}")).ok();
        assert_has(&home.read(file), "scratchpad");
        assert_has(&home.sh(&format!("scratchpad setup {host}")).ok(), "nothing to change");
        home.sh(&format!("scratchpad setup {host} --undo")).ok();
        assert_eq!(files_in(&home), [""; 0], "{host}");
    }
}
