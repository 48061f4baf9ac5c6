//! `worktree = true`, with the real git.

use crate::support::*;
use crate::teams::{HELPER, PAD};

const WORKTREE: &str = "shop/.worktrees/helper";

fn shop(member: &str) -> Home {
    let home = Home::new();
    home.write(".gitconfig", "[user]\nname = A\nemail = a@example.org\n");
    home.write("shop/api/code", "");
    home.write("shop/team.toml", format!("{PAD}{member}worktree = true\n"));
    home.sh("cd shop; git init -q && git add . && git commit -qm first").ok();
    home
}

fn up(home: &Home) -> Ran {
    home.sh("scratchpad up shop/team.toml")
}

#[track_caller]
fn assert_fails(home: &Home, complaint: &str) {
    let ran = up(home);
    assert!(ran.code == Some(1) && ran.out.contains(complaint), "{ran:?}");
}

#[test]
fn a_member_runs_in_its_folder_of_its_own_worktree_and_the_checkout_stays_clean() {
    let home = shop(HELPER);
    let agent = Agent::new(&home, "claude", Layout::Claude);
    let member = format!("[[agent]]\nname = 'api'\ncommand = '{agent}'\nfolder = 'api'\nworktree = true\n");
    home.write("shop/team.toml", home.read("shop/team.toml") + &member);
    home.sh("git -C shop commit -qam team").ok();
    assert_eq!(up(&home).ok().matches("its new worktree").count(), 2);
    assert_eq!(agent.launch(1).folder, home.path("shop/.worktrees/api/api"));
    assert_eq!(agent.sh("git branch --show-current; ls").ok(), "scratchpad/api\ncode\n");
    assert_eq!(home.sh("git -C shop status --porcelain").ok(), "");
    assert_eq!(up(&home).ok().matches("already running\n").count(), 2);
}

#[test]
fn work_outlives_down_and_a_removed_worktree_comes_back_on_its_branch() {
    let home = shop(HELPER);
    home.sh("cd shop; git branch scratchpad/helper; git commit -q --allow-empty -m later").ok();
    up(&home).ok();
    home.sh(&format!("cd {WORKTREE}; git commit -q --allow-empty -m mine; echo half > draft")).ok();
    home.sh("scratchpad down shop/team.toml").ok();
    assert_lacks(&up(&home).ok(), "new worktree");
    assert_eq!(home.read(&format!("{WORKTREE}/draft")), "half\n");
    for removal in [
        "rm -r .worktrees",
        "git worktree remove .worktrees/helper",
        "rm -r .worktrees/helper/* .worktrees/helper/.git",
    ] {
        home.sh(&format!("cd shop; scratchpad down; {removal}")).ok();
        assert_has(&up(&home).ok(), "new worktree");
        assert_eq!(home.sh(&format!("git -C {WORKTREE} log --format=%s")).ok(), "mine\nfirst\n");
    }
    assert_eq!(home.read("shop/.git/info/exclude").matches(".worktrees").count(), 1);
}

#[test]
fn a_running_member_whose_worktree_was_removed_is_started_in_the_new_one() {
    let home = shop(HELPER);
    up(&home).ok();
    home.sh("rm -r shop/.worktrees").ok();
    assert_has(&up(&home).ok(), "helper: restarted");
}

#[test]
fn what_stands_in_the_way_is_named_and_kept() {
    for (obstacle, complaint) in [
        ("rm -rf .git", "needs a git repository"),
        ("rm -rf .git; git init -q", "needs a commit"),
        ("git switch -qc scratchpad/helper", "scratchpad/helper"),
        ("mkdir -p .worktrees/helper; echo > .worktrees/helper/notes", "already exists"),
        ("git init -q .worktrees/helper", "is no worktree of this repository"),
        ("ln -s api .worktrees", "is a symlink"),
        ("git worktree add -q --detach .worktrees/helper; rm -r .worktrees", "removed while on no branch"),
    ] {
        let home = shop(HELPER);
        let files = || home.sh("find shop -name .git -prune -o -type f -print | sort").ok();
        home.sh(&format!("cd shop; {obstacle}")).ok();
        let before = files();
        assert_fails(&home, complaint);
        assert_eq!((files(), home.relays()), (before, vec![]), "{obstacle}");
    }
}

#[test]
fn up_says_when_a_codex_cannot_commit() {
    for (arguments, why) in [
        ("", None),
        ("--yolo -c default_permissions=mine", None),
        ("-s read-only", Some("read-only")),
        ("-c default_permissions=mine", Some("a permissions profile of yours")),
        ("-c sandbox_workspace_write.exclude_slash_tmp=true", Some("exclude_slash_tmp is set")),
    ] {
        let home = shop(&format!("{}host = 'codex'\n", HELPER.replace("cat", &format!("cat {arguments}"))));
        let said = up(&home).ok();
        assert_eq!(said.contains("Codex cannot `git commit`"), why.is_some(), "{said}");
        why.iter().for_each(|why| assert_has(&said, why));
    }
}
