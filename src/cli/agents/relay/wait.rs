use crate::cli::{EXIT_TIMEOUT, Global, args::exit_on_interrupt};
use crate::control::fleet::{self, Member, Picture, Subscription};
use crate::control::{RelayInfo, is_called, no_such_relay, words};
use crate::error::{Error, Result};
use crate::pad::time::parse_duration;
use crate::store::Store;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use scratchpad_proto::{AgentState, Life, PadState, Status};
use std::process::ExitCode;
use std::time::{Duration, Instant};

const STATES: [&str; 8] = ["working", "at_prompt", "waiting", "limited", "failed", "dormant", "stopped", "exited"];

/// Sleep until an agent is in one of these states
///
/// Returns at once if it is already. `at_prompt` also means that no wake is pending, so after a post it waits for the
/// turn that the post starts. A relay that ends counts as `exited`; if that was not asked for, it is an error.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad relay wait api --until at_prompt,waiting,failed,exited --timeout 10m")]
pub struct Wait {
    #[command(flatten)]
    target: super::Target,
    /// The states that end the wait, separated by commas
    #[arg(long, required = true, value_name = "STATE", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(STATES).try_map(|name| serde_json::from_value::<AgentState>(name.into())))]
    until: Vec<AgentState>,
    /// Give up after this long, with exit code 3; 0 never does
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

impl Wait {
    pub fn run(self, store: &Store, global: &Global) -> Result<ExitCode> {
        let (deadline, name) = (global.deadline(self.timeout), &self.target.relay);
        exit_on_interrupt()?;
        let (mut subscription, present) = Subscription::start(store, None)?;
        let mut picture = Picture::of(store, present);
        let (id, mut updates) = (self.find(&picture)?.id.clone(), Vec::new().into_iter());
        loop {
            let lost = || {
                Error::plain(format!("lost sight of {name}: {}", picture.unreachable().unwrap_or("it was replaced")))
            };
            let member = picture.member(&id).ok_or_else(lost)?;
            let is_reached = self.is_reached(store, member)?;
            if is_reached || updates.len() == 0 && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return self.finish(global, member, is_reached);
            }
            if updates.len() == 0 {
                updates = subscription.next(&[], deadline)?.into_iter();
            }
            // One at a time, so that a state that passes quickly is not missed.
            picture.apply(updates.next());
        }
    }

    /// A running relay goes before a killed one, and this machine's before another's.
    fn find<'a>(&self, picture: &'a Picture) -> Result<&'a Member> {
        let called = picture.members().filter(|member| is_called(&member.status, &self.target.relay));
        called.min_by_key(|member| (member.is_gone(), member.files.is_none())).ok_or_else(|| {
            let running = picture.members().filter(|member| !member.is_gone()).map(Member::target);
            picture.unreachable().map_or_else(|| no_such_relay(&self.target.relay, running), Error::plain)
        })
    }

    fn is_reached(&self, store: &Store, member: &Member) -> Result<bool> {
        let name = &self.target.relay;
        match (&member.life, member.status.agent) {
            _ if member.is_gone() && self.until.contains(&AgentState::Exited) => Ok(true),
            (Life::Killed, _) => Err(Error::plain(format!("the relay of {name} was killed; see `scratchpad status`"))),
            (Life::Ended, _) => Err(Error::plain(format!("{name} has ended, and its relay with it"))),
            (_, state) if !self.until.contains(&state) => Ok(false),
            (life, AgentState::AtPrompt) => Ok(*life == Life::Running && has_no_wake_coming(store, &member.status)?),
            _ => Ok(true),
        }
    }

    fn finish(&self, global: &Global, member: &Member, is_reached: bool) -> Result<ExitCode> {
        let (name, RelayInfo { status, problem, .. }) = (&self.target.relay, member.info());
        let result =
            serde_json::json!({ "relay": name, "state": status.agent, "timed_out": !is_reached, "problem": problem });
        let line = match (&member.life, words::hold(&status)) {
            (Life::Silent(why), _) if !is_reached => format!("{name}: its relay: {why}"),
            (_, Some(hold)) if !is_reached => format!("{name}: {}; held: {hold}", words::state(&status)),
            _ => format!("{name}: {}", words::state(&status)),
        };
        global.output().print(&result, |text| if is_reached { text.line(&line) } else { Ok(()) })?;
        if is_reached {
            return Ok(ExitCode::SUCCESS);
        }
        global.output().aside(|text| text.line(format_args!("timed out; {line}")));
        Ok(EXIT_TIMEOUT.into())
    }
}

/// A relay learns of a post a moment after it is stored, so its own word is not enough.
fn has_no_wake_coming(store: &Store, status: &Status) -> Result<bool> {
    let pads = || status.memberships.iter().filter(|it| it.state != PadState::Missing);
    if status.wake_pending || pads().any(|it| !matches!(it.state, PadState::Quiet | PadState::Submitted)) {
        return Ok(false);
    }
    let boards = fleet::boards(store, pads().filter_map(|it| it.pad.parse().ok()))?;
    Ok(pads().all(|it| boards.iter().all(|board| board.pad != it.pad || board.last <= it.last)))
}
