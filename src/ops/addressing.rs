//! The operator among the other names: which pad they mean, and who is on it.

use std::collections::BTreeSet;

use scratchpad_proto::{PadState, Status};

use super::Ops;
use crate::control::published;
use crate::error::{Code, Error, Result};
use crate::pad::{Author, PadRef, join, nearest};

/// A refusal lists at most this many pads or names.
const MOST_CHOICES: usize = 20;

#[derive(Default)]
pub struct Address {
    pub pad: Option<PadRef>,
    /// The pad of the team in the operator's folder.
    pub team_pad: Option<PadRef>,
    pub to: Vec<Author>,
    pub password: Option<String>,
}

/// A pad that takes posts, and who is on it.
struct Choice {
    pad: PadRef,
    members: BTreeSet<Author>,
    /// The names that a relay wakes there, each with that relay's own name.
    relayed: Vec<(Author, Option<String>)>,
}

impl Choice {
    /// A relay's name stands for its agent's.
    fn member_called(&self, name: &Author) -> Option<Author> {
        let by_relay = || self.relayed.iter().find(|(_, relay)| relay.as_deref() == Some(name.as_str()));
        self.members.get(name).or_else(|| by_relay().map(|(author, _)| author)).cloned()
    }

    fn addressees(&self, to: &[Author]) -> Option<Vec<Author>> {
        to.iter().map(|name| self.member_called(name)).collect()
    }

    fn has_relays_of(&self, to: &[Author]) -> bool {
        let is_relayed = |name: &Author| self.relayed.iter().any(|(author, _)| author == name);
        !self.relayed.is_empty() && self.addressees(to).is_some_and(|names| names.iter().all(is_relayed))
    }
}

impl Ops {
    pub fn name_operator(&self, name: &Author) -> Result<()> {
        self.check_operator_name(name.as_str())?;
        self.store.name_operator(name)
    }

    /// Nobody is woken by a post under their own name, so the operator cannot share one with an agent.
    pub fn check_operator_name(&self, name: &str) -> Result<()> {
        let relays = published(&self.store);
        let mut taken =
            relays.iter().flat_map(|(_, status)| status.memberships.iter().map(|it| &it.author).chain(&status.name));
        // An addressee means the operator in any case of letters.
        match taken.find(|taken| taken.to_lowercase() == name.to_lowercase()) {
            Some(name) => {
                Err(Code::InvalidInput.error(format!("a running agent goes by \"{name}\"; choose another name")))
            }
            None => Ok(()),
        }
    }

    /// The one pad that fits `address`, and its addressees by the names that they have there.
    ///
    /// The team's pad goes first, then those on which relays listen, then the rest of the store.
    pub fn resolve(&self, address: &Address) -> Result<(PadRef, Vec<Author>)> {
        let (to, operator) = (&address.to[..], self.store.operator());
        if to.contains(operator) {
            return Err(Code::InvalidInput.error(format!(
                "\"{operator}\" is your own name, and nobody is woken by a post under theirs; \
                 `scratchpad operator NAME` gives you another"
            )));
        }
        let relays: Vec<Status> = published(&self.store).into_iter().map(|(_, status)| status).collect();
        let choice = |pad: PadRef| self.choice(pad, &relays, address.password.as_deref());
        if let Some(pad) = address.pad.as_ref().or(address.team_pad.as_ref()) {
            let named = choice(self.store.latest_of(pad)?);
            if address.pad.is_some() || named.addressees(to).is_some() {
                self.store.authorize(&named.pad, address.password.as_deref())?;
                return self.only(vec![named], to);
            }
        }
        let memberships =
            relays.iter().flat_map(|status| &status.memberships).filter(|it| it.state != PadState::Missing);
        let live: BTreeSet<_> = memberships.filter_map(|it| self.store.latest_of(&it.pad.parse().ok()?).ok()).collect();
        let live: Vec<_> = live.into_iter().map(choice).filter(|it| it.has_relays_of(to)).collect();
        if !live.is_empty() {
            return self.only(live, to);
        }
        let all =
            self.store.list(None)?.pads.into_iter().filter(|it| it.continued_by.is_none() && it.unreadable.is_none());
        self.only(all.map(|it| choice(it.pad)).collect(), to)
    }

    /// Of a protected pad, only those who have a relay are known without its password.
    fn choice(&self, pad: PadRef, relays: &[Status], password: Option<&str>) -> Choice {
        let who = self.store.who(&pad, password).map(|who| who.participants).unwrap_or_default();
        let name = pad.to_string();
        let memberships = relays.iter().flat_map(|status| status.memberships.iter().map(move |it| (it, status)));
        let relayed: Vec<_> = memberships
            .filter(|(it, _)| it.pad == name)
            .map(|(it, status)| (Author::from_file(&it.author), status.name.clone()))
            .collect();
        let members = who.into_iter().map(|it| it.author).chain(relayed.iter().map(|(author, _)| author.clone()));
        Choice { pad, members: members.filter(|name| name != self.store.operator()).collect(), relayed }
    }

    fn only(&self, choices: Vec<Choice>, to: &[Author]) -> Result<(PadRef, Vec<Author>)> {
        let mut fitting: Vec<_> = choices.iter().filter_map(|it| Some((it, it.addressees(to)?))).collect();
        match fitting.len() {
            1 => Ok(fitting.pop().map(|(choice, to)| (choice.pad.clone(), to)).expect("there is one")),
            0 if choices.is_empty() => Err(Code::PadNotFound.error(
                "there is no pad to post in; start a team with `scratchpad up`, or see `scratchpad pad create`",
            )),
            0 => Err(strangers(&choices, to)),
            _ => {
                let line = |(it, _): &(&Choice, _)| format!("  --pad {}  {}", it.pad, some_of(&it.members, ", "));
                let refusal = Code::InvalidInput.error("several pads fit, so nothing was posted; add one of these:");
                Err(refusal.with_advice(some_of(fitting.iter().map(line), "\n")))
            }
        }
    }
}

/// Why none of `choices` has all of `to`.
fn strangers(choices: &[Choice], to: &[Author]) -> Error {
    let is_unknown = |name: &&Author| choices.iter().all(|it| it.member_called(name).is_none());
    let Some(name) = to.iter().find(is_unknown) else {
        return Code::InvalidInput.error(format!("no pad has all of {}; speak to them one at a time", join(to, ", ")));
    };
    let known: BTreeSet<_> = choices.iter().flat_map(|it| &it.members).collect();
    let place = if let [only] = choices { format!("pad {}", only.pad) } else { "any pad".into() };
    let hint = match nearest(name.as_str(), known.iter().map(|it| it.as_str())) {
        Some(meant) => format!("did you mean \"{meant}\"?"),
        None if known.is_empty() => "nobody else has joined yet".into(),
        None => format!("the names are {}", some_of(known, ", ")),
    };
    Code::InvalidInput.error(format!("\"{name}\" is not on {place}, so nothing was posted; {hint}"))
}

fn some_of(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let mut items = items.into_iter().map(|item| item.to_string());
    let shown: Vec<_> = items.by_ref().take(MOST_CHOICES).collect();
    let more = Some(items.count()).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    join(shown.into_iter().chain(more), separator)
}
