use crate::support::{Home, Terminal};

/// Types the start of a ref and of a relay's name in a real shell, and presses Tab.
fn completes_live_values(shell: &str, start: &str, load: &str) {
    let home = Home::new();
    home.provide(shell);
    let pad = home.pad();
    home.sh("scratchpad exec --detach --name lighthouse -- cat").ok();
    home.write("load", load);
    for (typed, completed) in [("pad read def", pad.0.as_str()), ("relay screen ligh", "lighthouse")] {
        let terminal = Terminal::run(&home, &format!("TERM=vt100 exec {start}"));
        terminal.press("source ./load; echo loaded'1'\n");
        terminal.await_output("loaded1");
        terminal.press(format!("scratchpad {typed}\t"));
        terminal.await_screen(completed);
    }
}

#[test]
#[ignore = "needs bash"]
fn in_bash() {
    completes_live_values("bash", "bash --norc", "source <(scratchpad completion bash)");
}

#[test]
#[ignore = "needs zsh"]
fn in_zsh() {
    completes_live_values("zsh", "zsh -f", "autoload compinit; compinit -u; source <(scratchpad completion zsh)");
}

#[test]
#[ignore = "needs fish"]
fn in_fish() {
    completes_live_values("fish", "fish --no-config", "scratchpad completion fish | source");
}
