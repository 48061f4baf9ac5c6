//! The relay of the agent that runs this command.

use super::connection::{Connection, accepted, no_answer, unexpected_answer};
use super::files::{MAIL, RelayFiles};
use crate::pad::{PadRef, SectionNo};
use crate::store::Store;
use crate::sys::dir::Dir;
use scratchpad_proto::{Ack, HookOrigin, Listening, MAX_PAYLOAD, NativeWake, Origin, Reply, Report, Request, Vouched};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

pub const RELAY_VARIABLE: &str = "SCRATCHPAD_RELAY";
/// Names the variable in which the agent's host keeps its conversation's id.
pub const CONVERSATION_VARIABLE: &str = "SCRATCHPAD_CONVERSATION_FROM";
/// Lists the `command_variable` of every host, with commas between them.
pub const HOST_VARIABLES: &str = "SCRATCHPAD_HOST_VARIABLES";
const PATIENCE: Duration = Duration::from_secs(3);

pub struct OwnRelay {
    socket: PathBuf,
    secret: String,
    conversation: Option<String>,
    hook: Option<HookOrigin>,
    lineage: OnceLock<Origin>,
}

impl OwnRelay {
    /// `None` outside `exec`.
    pub fn from_env() -> Option<Self> {
        let address = std::env::var(RELAY_VARIABLE).ok().filter(|address| !address.is_empty())?;
        let (socket, secret) = address.rsplit_once('#').unwrap_or((&address, ""));
        let conversation = std::env::var(CONVERSATION_VARIABLE).and_then(std::env::var).ok();
        Some(Self { socket: socket.into(), secret: secret.into(), conversation, hook: None, lineage: OnceLock::new() })
    }

    pub fn in_hook(self, hook: HookOrigin, conversation: Option<String>) -> Self {
        Self { hook: Some(hook), conversation: conversation.or(self.conversation), ..self }
    }

    /// For a server, which outlives the conversation that its environment names.
    pub fn in_any_conversation(self) -> Self {
        Self { conversation: None, ..self }
    }

    /// Its files in `store`, if it is running there.
    pub fn files(&self, store: &Store) -> Option<RelayFiles> {
        RelayFiles::new(store, self.socket.file_stem()?.to_str()?).filter(RelayFiles::is_alive)
    }

    fn request(&self, report: Report, nonce: u64) -> Request {
        let lineage = self.lineage.get_or_init(super::lineage::of_this_command).clone();
        let origin = Origin { conversation: self.conversation.clone(), hook: self.hook.clone(), ..lineage };
        Request::Report(Vouched::new(&self.secret, report, origin, super::unix_time(), nonce))
    }

    /// Each wake as it comes, or `None` for the recall of one. It ends when the relay has no more use for this listener.
    pub fn listen(&self, listening: Listening) -> io::Result<impl Iterator<Item = Option<NativeWake>> + use<>> {
        let mut connection = Connection::open(&self.socket)?;
        connection.send(&self.request(Report::Listen(listening), getrandom::u64()?))?;
        Ok(std::iter::from_fn(
            move || if let Reply::Wake(wake) = connection.await_reply().ok()? { Some(wake) } else { None },
        ))
    }

    pub fn tell(&self, store: &Store, report: Report) -> io::Result<Ack> {
        let files = self.files(store).ok_or_else(|| {
            io::Error::other(format!("the relay in {RELAY_VARIABLE} has ended, or serves a store other than this one"))
        })?;
        let nonce = getrandom::u64()?;
        let request = self.request(report, nonce);
        let deadline = Instant::now() + PATIENCE;
        let reply = match Connection::open(&self.socket) {
            Ok(mut connection) => connection.send(&request).and_then(|()| connection.receive(deadline)),
            // The relay is alive, so something stands in between.
            Err(refusal) => by_mail(&files, &request, nonce, deadline).map_err(|error| match error.kind() {
                ErrorKind::Other | ErrorKind::TimedOut => error,
                _ => io::Error::other(format!(
                    "a sandbox is in the way: connecting failed ({refusal}) and so did writing a file ({error}); \
                     let the agent's commands write {}",
                    super::relays_dir(store).display()
                )),
            }),
        };
        match reply? {
            Reply::Ack(mut ack) => {
                ack.brief.take_if(|brief| !brief.is_sealed_with(&self.secret));
                Ok(ack)
            }
            _ => Err(unexpected_answer()),
        }
    }
}

/// The pads that an answer says are due. Refs are checked, since an answer that came as a file could be anyone's.
pub fn due_in(ack: &Ack) -> Vec<(PadRef, SectionNo)> {
    ack.due.iter().filter_map(|due| Some((due.pad.parse().ok()?, due.since))).collect()
}

fn by_mail(files: &RelayFiles, request: &Request, nonce: u64, deadline: Instant) -> io::Result<Reply> {
    let mail = files.folder()?.subdir(&files.file_name(MAIL))?;
    let [draft, sent, answer] = ["draft", "request", "reply"].map(|kind| format!("{nonce:016x}.{kind}"));
    super::replace_with_frame(&mail, &draft, &sent, request)?;
    // Answers take well under a millisecond, far less than it takes to give back a file watch.
    let mut nap = Duration::from_micros(100);
    loop {
        std::thread::sleep(nap);
        if let Some(reply) = take_reply(&mail, &answer)? {
            return accepted(reply);
        }
        if Instant::now() >= deadline {
            return mail.remove_if_present(&sent).and(Err(no_answer()));
        }
        nap = (nap * 2).min(Duration::from_millis(20));
    }
}

fn take_reply(mail: &Dir, name: &str) -> io::Result<Option<Reply>> {
    let frame = match mail.read(name, 2 * MAX_PAYLOAD as u64) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        frame => frame?,
    };
    mail.remove_if_present(name)?;
    let decoded = scratchpad_proto::decode(&frame).map_err(io::Error::other)?;
    decoded.map(|(reply, _)| Some(reply)).ok_or_else(unexpected_answer)
}
