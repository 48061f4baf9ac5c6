//! Answers to the control protocol.

use super::Relay;
use super::lifecycle::Then;
use crate::control::{OPERATOR_ONLY, RELAY_VARIABLE, from_ranges};
use crate::error::{Error, Result};
use crate::pad::{Author, PadRef, Seen};
use crate::sys::peer;
use mio::Token;
use scratchpad_proto::{Ack, Due, Order, Reply, Report, Request, Vouched};
use std::time::Instant;

/// Names on pads, per relay.
const MAX_MEMBERSHIPS: usize = 256;

impl Relay {
    pub(super) fn serve_clients(&mut self) {
        for client in self.server.ready(self.has_room_for_input()).collect::<Vec<_>>() {
            let answer = self.server.request(client).map(|request| self.answer(request, client));
            match answer {
                Some(Ok(Some(reply))) => self.server.send(client, &reply),
                Some(Err(error)) => self.server.finish(client, &refusal(&error)),
                Some(Ok(None)) | None => {}
            }
        }
    }

    pub(super) fn serve_mail(&mut self) {
        if !self.mailbox.has_mail {
            return;
        }
        for (sender, request) in self.mailbox.collect() {
            let reply = match request {
                Ok(Request::Report(vouched)) => self.register(&vouched),
                Ok(_) => Err(Error::plain("only an agent's reports may come as files")),
                Err(cause) => Err(Error::plain(cause)),
            };
            self.mailbox.answer(sender, reply.unwrap_or_else(|error| refusal(&error)));
        }
    }

    fn answer(&mut self, request: Request, client: Token) -> Result<Option<Reply>> {
        let attached = self.server.attached == Some(client);
        match request {
            Request::Report(vouched) => return self.register(&vouched).map(Some),
            Request::Status => return Ok(Some(Reply::Status(Box::new(self.status())))),
            Request::Screen => return Ok(Some(Reply::Screen(self.waker.view.screen.text()))),
            Request::Order(order) => return self.obey(order, client),
            Request::Input(bytes) if attached => {
                // There is no shell to say `fg`.
                self.agent.resume();
                self.type_keys(&bytes);
            }
            Request::Resize(size) if attached => self.resize(size),
            Request::Input(_) | Request::Resize(_) => return Err(Error::plain("attach first")),
        }
        Ok(None)
    }

    fn obey(&mut self, order: Order, client: Token) -> Result<Option<Reply>> {
        if self.server.pid_of(client).is_some_and(is_inside_an_agent) {
            return Err(Error::plain(OPERATOR_ONLY));
        }
        tracing::info!("the operator orders {order:?}");
        self.told.stale = true;
        match order {
            Order::Attach(size) => self.attach(client, size)?,
            Order::Hold => self.waker.pause(),
            Order::Release => self.waker.release(),
            Order::Restart if self.life.ends_for_good() => return Err(Error::plain("it is being stopped")),
            Order::Restart => self.end_agent(Then::Restart, client),
            Order::Stop => self.end_agent(Then::Exit, client),
        }
        Ok((!matches!(order, Order::Restart | Order::Stop)).then_some(Reply::Done))
    }

    fn register(&mut self, vouched: &Vouched) -> Result<Reply> {
        let ((report, origin), now) = (self.secret.open(vouched).map_err(Error::plain)?, Instant::now());
        origin.conversation.iter().for_each(|id| self.launcher.heard_conversation(id));
        self.told.stale = true;
        let (mut authors, mut asked_about) = (Vec::new(), None::<PadRef>);
        match report {
            Report::Used { pad, author, start, shown } => {
                let pad: PadRef = pad.parse()?;
                if let Some(author) = author {
                    self.join(&pad, author.parse()?, from_ranges(start))?;
                }
                self.waker.ledger.shown(&pad, &from_ranges(shown));
                if let Some(joined) = self.waker.ledger.pads().get(&pad) {
                    authors = joined.members.keys().map(ToString::to_string).collect();
                    self.pads.follow(&pad, &self.waker.ledger, now);
                }
                self.waker.registered(now);
                asked_about = Some(pad);
            }
            Report::Left { pad } => {
                let pad: PadRef = pad.parse()?;
                let left = self.waker.ledger.leave(&pad);
                authors = left.into_iter().map(|author| author.to_string()).collect();
                tracing::info!("left {pad}");
                self.pads.forget(&pad);
            }
            Report::Asked { pad } => asked_about = pad.as_deref().map(str::parse).transpose()?,
            Report::Hook(_) => {}
        }
        self.pads.step(&mut self.waker.ledger, self.poll.registry(), now);
        let due = self.waker.ledger.due().into_iter().map(|(pad, since)| Due { pad: pad.to_string(), since });
        let mut unread = Seen::default();
        if let Some(joined) = asked_about.and_then(|pad| self.waker.ledger.pads().get(&pad)) {
            authors = joined.members.keys().map(ToString::to_string).collect();
            unread = joined.members.values().flat_map(|member| &member.unread).map(|(n, _)| *n).collect();
        }
        let output = self.waker.view.recogniser.rules().unwrap_or(&Default::default()).output_limit();
        let (name, unread) = (self.author.as_ref().map(Author::to_string), crate::control::to_ranges(&unread));
        Ok(Reply::Ack(Ack { is_stranger: false, name, authors, unread, due: due.collect(), output }))
    }

    fn join(&mut self, pad: &PadRef, author: Author, start: Seen) -> Result<()> {
        let pads = self.waker.ledger.pads();
        if pads.get(pad).is_some_and(|joined| joined.members.contains_key(&author)) {
            return Ok(());
        }
        if pads.values().map(|joined| joined.members.len()).sum::<usize>() >= MAX_MEMBERSHIPS {
            return Err(Error::plain(format!(
                "this agent has joined {MAX_MEMBERSHIPS} pads; `scratchpad pad leave` one"
            )));
        }
        tracing::info!("joined {pad} as {author}, from §{}", start.through());
        self.waker.ledger.join(pad, author, start);
        Ok(())
    }
}

fn refusal(error: &Error) -> Reply {
    tracing::warn!("refused a request: {error}");
    Reply::Refused(error.to_string())
}

/// Looks at the ancestors too, since a command can unset its own variable.
fn is_inside_an_agent(pid: i32) -> bool {
    let is_address =
        |entry: &String| entry.split_once('=').is_some_and(|(name, value)| name == RELAY_VARIABLE && !value.is_empty());
    peer::lineage(pid).filter_map(peer::environment).any(|entries| entries.iter().any(is_address))
}
