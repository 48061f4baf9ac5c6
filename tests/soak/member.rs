//! One relay of the soak, and what can go wrong with it.

use crate::support::process::{await_end, signal};
use crate::support::{Agent, Do, Enter, Home, Layout, Overlay, Pad, Terminal, until};
use nix::sys::signal::Signal::{SIGCONT, SIGKILL, SIGSTOP};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// What lasts until this member's next mishap.
#[derive(Clone, Copy)]
enum Trouble {
    None,
    Stopped(u32),
    Turn,
    Steps,
}

pub struct Member<'a> {
    pub name: String,
    home: &'a Home,
    agent: Agent,
    trouble: Trouble,
}

impl<'a> Member<'a> {
    pub fn start<'p>(home: &'a Home, name: String, layout: Layout, pads: impl Iterator<Item = &'p Pad>) -> Self {
        // What it reads goes to files, which outlive a kill between the read and the agent's log.
        let (real, wrapper) = (env!("CARGO_BIN_EXE_scratchpad"), format!("{name}/scratchpad"));
        let script =
            format!("#!/bin/sh\ncase $1 in inbox) {real} inbox | sh;; *) exec {real} \"$@\" >>{name}/read$$;; esac\n");
        home.write(&wrapper, script);
        fs::set_permissions(home.path(&wrapper), fs::Permissions::from_mode(0o755)).unwrap();
        let member = Self { agent: Agent::new(home, "fake", layout), name, home, trouble: Trouble::None };
        member.agent.at_start([Do::Obey(String::new())]);
        member.launch();
        for pad in pads {
            let join = || member.agent.sh(&format!("scratchpad pad join {pad} --as {}", member.name)).ok();
            let trusts = |(_, relay): &(_, Value)| relay["host"].is_string() || relay["learned_mark"].is_string();
            until("a trusted prompt", || (join(), member.status()), trusts);
        }
        member
    }

    fn launch(&self) {
        let (name, program) = (&self.name, env!("CARGO_BIN_EXE_scratchpad"));
        let options = "--detach --log --resume --restart on-failure --max-restarts 9999";
        self.home.sh(&format!("PATH=$PWD/{name}:$PATH {program} exec --name {name} {options} -- {}", self.agent)).ok();
        self.agent.tell([]);
    }

    fn status(&self) -> Value {
        self.home.await_relay(&self.name, "the relay", |relay| relay["problem"].is_null())
    }

    fn relay_pid(&self) -> u32 {
        let locks =
            glob::glob(&format!("{}/*.lock", self.home.path(".scratchpad/relays").display())).unwrap().flatten();
        let pids = locks.filter_map(|lock| lock.file_name()?.to_str()?.split('-').next()?.parse().ok());
        let is_mine = |pid: &u32| {
            fs::read_to_string(format!("/proc/{pid}/cmdline"))
                .is_ok_and(|line| line.contains(&format!("\0{}\0", self.name)))
        };
        pids.into_iter().find(is_mine).expect("the relay is running")
    }

    pub fn misbehave(&mut self, random: &mut fastrand::Rng, may_kill_relay: bool) {
        let overlay = random.choice([Overlay::Menu, Overlay::Picker, Overlay::Question]).unwrap();
        match self.trouble {
            // Real dialogs come out of a turn too; one out of the blue could beat any look.
            Trouble::Turn if random.bool() => return self.take([Do::Open(overlay), Do::Turn(false)]),
            Trouble::None => {}
            _ => return self.behave(),
        }
        let agent_pid = self.agent.launches().last().unwrap().pid;
        match random.u8(..12) {
            0 | 1 => {
                self.agent.tell([Do::Turn(true)]);
                self.trouble = Trouble::Turn;
            }
            2 => self.take([Do::AfterPaste(vec![Do::Open(overlay)])]),
            3 => self.take([Do::BeforePaste(vec![Do::Open(overlay)])]),
            4 => self
                .take([Do::Enters(vec![random.choice([Enter::Dropped, Enter::Newline]).unwrap(); random.usize(1..5)])]),
            5 => self.take([Do::Lag(random.u64(..200))]),
            6 => self.take([Do::Say("a flood of output 日本語\r\n".repeat(4000))]),
            7 => {
                let attach = format!("exec scratchpad relay attach {}", self.name);
                let (rows, columns) = (random.u16(20..60), random.u16(70..200));
                let terminal = Terminal::run_sized(self.home, &attach, rows, columns);
                self.agent.await_size([rows, columns, 0, 0]);
                terminal.hang_up();
            }
            8 | 9 => {
                let pid = if random.bool() { agent_pid } else { self.relay_pid() };
                signal(pid, SIGSTOP);
                self.trouble = Trouble::Stopped(pid);
            }
            10 if may_kill_relay => {
                let relay = self.relay_pid();
                signal(relay, SIGKILL);
                [relay, agent_pid].into_iter().for_each(await_end);
                self.launch();
            }
            _ => {
                signal(agent_pid, SIGKILL);
                await_end(agent_pid);
                self.home.sh(&format!("scratchpad relay restart {}", self.name)).ok();
                self.agent.tell([]);
            }
        }
    }

    fn take(&mut self, steps: impl Into<Vec<Do>>) {
        self.agent.tell(steps);
        self.trouble = Trouble::Steps;
    }

    pub fn behave(&mut self) {
        if let Trouble::Stopped(pid) = std::mem::replace(&mut self.trouble, Trouble::None) {
            signal(pid, SIGCONT);
        }
        self.agent.tell([Do::BeforePaste(vec![]), Do::AfterPaste(vec![]), Do::Close, Do::Turn(false), Do::Lag(0)]);
    }

    /// KiB of memory that no file backs, and the fewest open descriptors of a few looks.
    pub fn footprint(&mut self) -> (u64, usize) {
        self.behave();
        let folder = format!("/proc/{}", self.relay_pid());
        let status = fs::read_to_string(format!("{folder}/status")).unwrap();
        let memory =
            status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok());
        let count = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            fs::read_dir(format!("{folder}/fd")).unwrap().count()
        };
        (memory.unwrap(), (0..10).map(count).min().unwrap())
    }

    pub fn await_tokens(&self, owed: &BTreeSet<u64>) {
        let missing = || {
            let files = glob::glob(&format!("{}/read*", self.home.path(&self.name).display())).unwrap().flatten();
            let text: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
            let read = text.lines().filter_map(|line| line.strip_prefix("token-")?.parse().ok()).collect();
            (owed.difference(&read).take(10).copied().collect::<Vec<_>>(), self.status())
        };
        until(&format!("{} to read all", self.name), missing, |(missing, _)| missing.is_empty());
    }

    pub fn nudges(&self) -> usize {
        self.agent.prompts().len()
    }

    pub fn assert_only_nudges_were_typed(&self) {
        assert_eq!(self.agent.presses(), [""; 0], "{}", self.name);
        for prompt in self.agent.prompts() {
            assert!(prompt.starts_with("scratchpad notification '") && prompt.matches('\'').count() == 2, "{prompt:?}");
        }
    }
}
