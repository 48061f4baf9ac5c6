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
fn the_scripts_in_the_package_are_those_that_the_binary_prints() {
    for shell in ["bash", "zsh", "fish"] {
        let kept = format!("{}/contrib/completions/scratchpad.{shell}", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(
            Home::new().sh(&format!("scratchpad completion {shell}")).ok(),
            std::fs::read_to_string(kept).unwrap()
        );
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
    completes_live_values(
        "zsh",
        "zsh -f",
        "scratchpad completion zsh >_scratchpad; fpath=($PWD $fpath); autoload compinit; compinit -u",
    );
}

#[test]
#[ignore = "needs fish"]
fn in_fish() {
    completes_live_values("fish", "fish --no-config", "scratchpad completion fish | source");
}
