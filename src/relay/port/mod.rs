//! The control port: requests that come over the socket or as files, their answers, and subscriptions.

mod client;
mod listener;
mod mailbox;
mod secret;
mod server;
mod subscribers;

pub use client::Client;
pub use secret::Secret;

use crate::sys::dir::Dir;
use listener::Listener;
use mailbox::Mailbox;
use mio::net::UnixListener;
use mio::{Registry, Token};
use scratchpad_proto::{
    Brief, Event, Listening, NativeWake, Order, Origin, Reply, Report, Request, SealedBrief, Status,
};
use server::Server;
use std::io;
use subscribers::Subscribers;

/// Whom to answer.
#[derive(Clone)]
pub enum Asker {
    Socket(Token),
    Mail(String),
}

/// A request that the port cannot answer by itself.
pub enum Call {
    /// It comes from a holder of the launch's secret.
    Report {
        report: Report,
        origin: Box<Origin>,
    },
    Status,
    Screen,
    Order {
        order: Order,
        client: Token,
        pid: i32,
    },
}

pub struct Port {
    server: Server,
    mailbox: Mailbox,
    subscribers: Subscribers,
    listener: Listener,
    secret: Secret,
    /// Those whose `stop` or `restart` is being carried out.
    waiting: Vec<Asker>,
}

impl Port {
    pub fn new(listener: UnixListener, mail: Dir, secret: Secret, registry: &Registry) -> io::Result<Self> {
        let (server, mailbox) = (Server::new(listener, registry)?, Mailbox::new(mail));
        let (subscribers, listener, waiting) = Default::default();
        Ok(Self { server, mailbox, subscribers, listener, secret, waiting })
    }

    pub fn accept(&mut self, registry: &Registry) {
        self.server.accept(registry);
    }

    pub fn wake(&mut self, token: Token) {
        self.server.client(token).into_iter().for_each(Client::wake);
        self.subscribers.wake(token);
        self.listener.wake(token);
    }

    pub fn expect_mail(&mut self) {
        self.mailbox.expect_mail();
    }

    pub fn has_calls(&self) -> bool {
        self.server.has_requests() || self.mailbox.may_have_mail()
    }

    /// A bounded number of the calls that are waiting.
    pub fn calls(&mut self) -> Vec<(Asker, Call)> {
        let by_socket = self.server.requests().into_iter().map(|(token, request)| (Asker::Socket(token), Ok(request)));
        let by_mail = self.mailbox.collect().into_iter().map(|(sender, request)| (Asker::Mail(sender), request));
        let mut calls = Vec::new();
        for (asker, request) in by_socket.chain(by_mail) {
            match request.and_then(|request| self.admit(&asker, request)) {
                Ok(call) => calls.extend(call.map(|call| (asker, call))),
                Err(why) => self.refuse(asker, why),
            }
        }
        calls
    }

    fn admit(&mut self, asker: &Asker, request: Request) -> Result<Option<Call>, String> {
        Ok(match (request, asker) {
            (Request::Report(vouched), _) => {
                let (report, origin) = self.secret.open(&vouched)?;
                Some(Call::Report { report: report.clone(), origin: origin.clone().into() })
            }
            (_, Asker::Mail(_)) => return Err("only an agent's reports may come as files".into()),
            (Request::Status, _) => Some(Call::Status),
            (Request::Screen, _) => Some(Call::Screen),
            (Request::Order(order), &Asker::Socket(client)) => {
                self.server.client(client).map(|it| Call::Order { order, client, pid: it.pid() })
            }
            (Request::Subscribe, &Asker::Socket(client)) => {
                let refused = self.server.release(client).and_then(|client| self.subscribers.add(client));
                self.see_off(refused);
                None
            }
            (Request::Input(_) | Request::Resize(_), _) => return Err("attach first".into()),
        })
    }

    pub fn seal(&self, brief: Brief) -> SealedBrief {
        self.secret.seal(brief)
    }

    /// Keeps a reply until `flush`.
    pub fn answer(&mut self, asker: Asker, reply: Reply) {
        match asker {
            Asker::Socket(token) => self.server.client(token).into_iter().for_each(|client| client.queue(&reply)),
            Asker::Mail(sender) => self.mailbox.answer(sender, reply),
        }
    }

    pub fn refuse(&mut self, asker: Asker, why: String) {
        tracing::warn!("refused a request: {why}");
        match asker {
            Asker::Socket(token) => {
                self.server.client(token).into_iter().for_each(|it| it.finish(&Reply::Refused(why.clone())))
            }
            Asker::Mail(sender) => self.mailbox.answer(sender, Reply::Refused(why)),
        }
    }

    pub fn answer_later(&mut self, asker: Asker) {
        self.waiting.push(asker);
    }

    pub fn answer_waiting(&mut self, reply: &Reply) {
        std::mem::take(&mut self.waiting).into_iter().for_each(|asker| self.answer(asker, reply.clone()));
    }

    /// Hands a connection over to the frontend.
    pub fn release(&mut self, client: Token) -> Option<Client> {
        self.server.release(client)
    }

    /// Keeps a client that is closing until its last reply is written.
    pub fn see_off(&mut self, client: Option<Client>) {
        client.into_iter().for_each(|client| self.server.adopt(client));
    }

    /// Makes this connection the native channel.
    pub fn keep_listener(&mut self, token: Token, listening: Listening) {
        if let Some(client) = self.server.release(token) {
            let earlier = self.listener.replace(Some((client, listening)));
            self.see_off(earlier);
            // It may have ended while its report was checked.
            self.listener.wake(token);
        }
    }

    pub fn dismiss_listener(&mut self) {
        let earlier = self.listener.replace(None);
        self.see_off(earlier);
    }

    pub fn listening(&self) -> Option<Listening> {
        self.listener.listening()
    }

    pub fn tell_listener(&mut self, wake: Option<NativeWake>) {
        let used = self.listener.tell(wake);
        self.see_off(used);
    }

    pub fn broadcast(&mut self, event: Event, status: &Status) {
        self.subscribers.tell(event, status);
    }

    /// `status` is the one last broadcast.
    pub fn flush(&mut self, status: &Status) {
        self.subscribers.flush(status);
        self.listener.flush();
        self.server.flush();
        self.mailbox.flush();
    }
}
