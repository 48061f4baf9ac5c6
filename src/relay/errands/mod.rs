//! Work that can block, such as a glob, a walk through `/proc` or a post, and so is done outside the loop.

mod outcomes;
mod threads;

use super::child::Child;
use super::feed::post_notice;
use super::identity;
use super::launch::{Conversations, Owner};
use super::port::Asker;
use crate::control::standstill;
use crate::error::Result;
use crate::host::{Outcome, OutcomeRules};
use crate::store::Store;
use crate::sys::spawn::without_terminal;
use mio::{Registry, Token};
use outcomes::Outcomes;
use scratchpad_proto::{Notice, Order, Report};
use std::io;
use std::process::{Command, Stdio};
use threads::Threads;

/// What an errand brings back.
pub enum Found {
    Conversation(Option<String>),
    Outcome { conversation: Option<String>, outcome: Option<Outcome> },
    Order { order: Order, client: Token, is_from_agent: bool, conversation: Option<String> },
    Report { asker: Asker, report: Report, owner: Owner },
    IsStandstill(bool),
    Posted(Result<()>),
    ChannelTook(bool),
}

pub struct Errands {
    threads: Threads<Found>,
    outcomes: Outcomes,
}

impl Errands {
    pub fn new(registry: &Registry) -> io::Result<Self> {
        Ok(Self { threads: Threads::new(registry)?, outcomes: Outcomes::default() })
    }

    pub fn next_result(&mut self) -> Option<Found> {
        self.threads.next_result()
    }

    pub fn are_running(&self) -> bool {
        self.threads.are_running()
    }

    pub fn post(&mut self, store: Store, notice: Notice) {
        self.threads.start(move || Found::Posted(post_notice(&store, &notice)));
    }

    pub fn ask_teammates(&mut self, store: Store, pads: Vec<String>) {
        self.threads.start(move || Found::IsStandstill(standstill::is_mine_to_tell(&store, &pads)));
    }

    pub fn run_channel(&mut self, words: Vec<String>) {
        self.threads.start(move || {
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let status = without_terminal(&mut command).status();
            let has_taken = status.as_ref().is_ok_and(|status| status.success());
            if !has_taken {
                tracing::warn!("the native channel's command failed: {status:?}");
            }
            Found::ChannelTook(has_taken)
        });
    }

    pub fn find_conversation(&mut self, child: &Child) {
        let find = conversation_finder(child);
        self.threads.start(move || Found::Conversation(find()));
    }

    pub fn read_outcome(&mut self, child: &Child, rules: Option<OutcomeRules>) {
        let (launcher, find, outcomes) = (child.launcher(), conversation_finder(child), self.outcomes.clone());
        let (conversations, known) = (launcher.conversations(), launcher.conversation().map(str::to_owned));
        self.threads.start(move || {
            let conversation = find();
            let id = conversation.as_ref().or(known.as_ref());
            let outcome = id.and_then(|id| outcomes.latest(conversations.as_ref()?, id, rules.as_ref()?));
            Found::Outcome { conversation, outcome }
        });
    }

    /// `pid` gave the order.
    pub fn check_order(&mut self, child: &Child, order: Order, client: Token, pid: i32) {
        // After a restart's SIGTERM, it would be too late to see which file the agent has open.
        let find = conversation_finder(child);
        self.threads.start(move || Found::Order {
            order,
            client,
            is_from_agent: identity::is_inside_an_agent(pid),
            conversation: find(),
        });
    }

    /// The report came from conversation `id`, which the relay has not heard of.
    pub fn check_report(&mut self, asker: Asker, report: Report, id: String, among: Conversations, agent: Option<i32>) {
        self.threads.start(move || Found::Report {
            asker: asker.clone(),
            report: report.clone(),
            owner: among.owner_of(&id, agent),
        });
    }
}

fn conversation_finder(child: &Child) -> impl Fn() -> Option<String> + Send + Sync + use<> {
    let (conversations, pid) = (child.launcher().conversations(), child.running_pid());
    move || conversations.as_ref()?.open_in(pid?)
}
