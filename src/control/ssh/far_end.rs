//! The store's side of a session: frames on stdin and stdout.

use super::SILENCE_LIMIT;
use crate::sys::stdio::{Readiness, wait_for};
use scratchpad_proto::Decoder;
use scratchpad_proto::ssh::{Answer, Caller, FromStore, Question, ToStore};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

/// Set by `scratchpad remote` for the command that it turns into.
pub const CALLER_VARIABLE: &str = "SCRATCHPAD_CALLER";
/// Of output, or of a body, per frame.
pub const PIECE: usize = 64 * 1024;

pub fn send(frame: &FromStore) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(&scratchpad_proto::encode(frame).map_err(io::Error::other)?).and_then(|()| stdout.flush())
}

pub struct Incoming {
    decoder: Decoder,
    heard: Instant,
}

impl Default for Incoming {
    fn default() -> Self {
        Self { decoder: Decoder::default(), heard: Instant::now() }
    }
}

impl Incoming {
    /// When the other side counts as gone.
    pub fn gives_up_at(&self) -> Instant {
        self.heard + SILENCE_LIMIT
    }

    /// The next frame, if one comes within `patience`. An error is the end of the session.
    pub fn next_within(&mut self, patience: Duration) -> io::Result<Option<ToStore>> {
        if let Some(frame) = self.decoder.pop().map_err(io::Error::other)? {
            return Ok(Some(frame));
        }
        let patience = patience.min(self.gives_up_at().saturating_duration_since(Instant::now()));
        if !wait_for([(io::stdin().as_fd(), Some(Readiness::Read))], Some(patience))[0] {
            return if Instant::now() < self.gives_up_at() { Ok(None) } else { Err(ErrorKind::TimedOut.into()) };
        }
        let mut buffer = [0; 16 * 1024];
        match nix::unistd::read(io::stdin(), &mut buffer)? {
            0 => return Err(ErrorKind::UnexpectedEof.into()),
            count => self.decoder.push(&buffer[..count]),
        }
        self.heard = Instant::now();
        self.next_within(Duration::ZERO)
    }

    pub fn next_frame(&mut self) -> io::Result<ToStore> {
        loop {
            if let Some(frame) = self.next_within(SILENCE_LIMIT)? {
                return Ok(frame);
            }
        }
    }
}

/// The process on another machine for which this command runs.
#[derive(Clone)]
pub struct RemoteCaller {
    facts: Caller,
    answers: Arc<Mutex<mpsc::Receiver<Answer>>>,
}

/// With nobody to show it to, a wait must not count as listening nor a read as read. The code says "try again".
fn abandon() -> ! {
    std::process::exit(255)
}

impl RemoteCaller {
    /// `None` for a command that runs for itself. Otherwise this takes over stdin, so call it once.
    pub fn connect() -> Option<Self> {
        let facts = serde_json::from_str(&std::env::var(CALLER_VARIABLE).ok()?).ok()?;
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || {
            let mut incoming = Incoming::default();
            while let Ok(frame) = incoming.next_frame() {
                if let ToStore::Answer(answer) = frame {
                    let _ = sender.send(answer);
                }
            }
            abandon()
        });
        Some(RemoteCaller { facts, answers: Arc::new(Mutex::new(answers)) })
    }

    pub fn facts(&self) -> &Caller {
        &self.facts
    }

    pub fn ask(&self, question: Question) -> io::Result<Answer> {
        send(&FromStore::Question(question)).map_or_else(|_| abandon(), |()| self.answer())
    }

    fn answer(&self) -> io::Result<Answer> {
        match self.answers.lock().unwrap_or_else(PoisonError::into_inner).recv().map_err(io::Error::other)? {
            Answer::Failed(why) => Err(io::Error::other(why)),
            answer => Ok(answer),
        }
    }

    /// All of it or an error, never the part that came before a cut.
    pub fn stdin(&self, limit: u64) -> io::Result<Vec<u8>> {
        let (mut answer, mut bytes) = (self.ask(Question::Input(limit))?, Vec::new());
        loop {
            match answer {
                Answer::Input(piece) if piece.is_empty() => return Ok(bytes),
                Answer::Input(piece) if (bytes.len() + piece.len()) as u64 <= limit => bytes.extend(piece),
                _ => return Err(io::Error::other("the caller sent something else")),
            }
            answer = self.answer()?;
        }
    }
}

/// Writes to the caller's stdout or stderr, by the frame that it wraps bytes in.
pub struct Framed(pub fn(Vec<u8>) -> FromStore);

impl Write for Framed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE)];
        send(&self.0(piece.into())).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
