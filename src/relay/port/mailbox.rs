//! Frames that come as files, from commands whose sandbox refuses sockets.

use crate::control::replace_with_frame;
use crate::sys::dir::Dir;
use scratchpad_proto::{Reply, Request};

/// Far more than a report needs, and little enough to read in the pty loop.
const MAX_REQUEST: u64 = 64 * 1024;
const PER_TURN: usize = 32;

pub struct Mailbox {
    folder: Dir,
    /// There may be requests in the folder.
    has_mail: bool,
    answers: Vec<(String, Reply)>,
}

impl Mailbox {
    pub fn new(folder: Dir) -> Self {
        Self { folder, has_mail: true, answers: Vec::new() }
    }

    pub fn expect_mail(&mut self) {
        self.has_mail = true;
    }

    pub fn may_have_mail(&self) -> bool {
        self.has_mail
    }

    /// Some of the waiting requests, each with the name to answer under.
    pub fn collect(&mut self) -> Vec<(String, Result<Request, String>)> {
        let (mut letters, names) = (Vec::new(), self.has_mail.then(|| self.folder.names()));
        for name in names.into_iter().flatten().flatten() {
            let Some(sender) = name.strip_suffix(".request").filter(|_| letters.len() < PER_TURN) else { continue };
            let frame = self.folder.read(&name, MAX_REQUEST).unwrap_or_default();
            if self.folder.remove_if_present(&name).is_ok() {
                let decoded = scratchpad_proto::decode(&frame).map_err(|error| error.to_string());
                let request = decoded.and_then(|frame| frame.ok_or("the request is cut short or too long".into()));
                letters.push((sender.to_owned(), request.map(|(request, _)| request)));
            }
        }
        self.has_mail = letters.len() == PER_TURN;
        letters
    }

    /// Queues a reply until `flush`.
    pub fn answer(&mut self, sender: String, reply: Reply) {
        self.answers.push((sender, reply));
    }

    pub fn flush(&mut self) {
        for (sender, reply) in self.answers.drain(..) {
            if let Err(error) = replace_with_frame(&self.folder, "answer.draft", &format!("{sender}.reply"), &reply) {
                tracing::warn!("cannot answer by file: {error}");
            }
        }
    }
}
