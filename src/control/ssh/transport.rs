//! One `ssh` session, and what it means when one ends.

use crate::control::Frames;
use crate::control::files::{private_short_folder, short_root, store_key};
use crate::error::Error;
use crate::store::{Store, address::Address};
use crate::sys::spawn::without_terminal;
use scratchpad_proto::FrameError;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::time::Duration;

pub const PING_EVERY: Duration = Duration::from_secs(5);
/// A link that is cut without a word looks just like a quiet one, until this much silence.
pub const SILENCE_LIMIT: Duration = Duration::from_secs(15);
/// For the connection, the login and the remote shell's start-up.
pub const OPENING_PATIENCE: Duration = Duration::from_secs(30);

/// The only text that the remote shell sees, and it never varies. A login for a command often lacks these folders.
const REMOTE_COMMAND: &str = r#"sh -c 'PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin" exec scratchpad remote'"#;
const OPTIONS: [&str; 10] = [
    "BatchMode=yes",
    "RequestTTY=no",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    "ControlMaster=auto",
    "ControlPersist=60",
];
const SSH_FAILED: i32 = 255;
const NOT_FOUND: i32 = 127;

pub struct Failure {
    pub error: Error,
    /// Trying again may help.
    pub passing: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, passing: false }
    }
}

/// Ends the session when dropped.
pub struct Ssh {
    child: Child,
    address: Address,
    stream: UnixStream,
    complaints: UnixStream,
}

impl Ssh {
    pub fn start(store: &Store, address: &Address) -> Result<Self, Error> {
        let spawn = || -> io::Result<Self> {
            let ((stream, theirs), (complaints, stderr)) = (UnixStream::pair()?, UnixStream::pair()?);
            complaints.set_nonblocking(true)?;
            let mut ssh = Command::new("ssh");
            // Without a place for the shared connection's socket, each session makes a connection of its own.
            let shared = private_short_folder(&short_root())
                .map(|()| short_root().join(format!("ssh-{}", store_key(store.root()))));
            ssh.arg("-S").arg(shared.unwrap_or("none".into()));
            ssh.args(OPTIONS.map(|option| format!("-o{option}"))).env("SSH_ASKPASS_REQUIRE", "never");
            ssh.args(address.user.iter().map(|user| format!("-l{user}")))
                .args(address.port.map(|port| format!("-p{port}")));
            ssh.args(["--", &address.host, REMOTE_COMMAND]).env_remove(crate::control::RELAY_VARIABLE);
            ssh.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(OwnedFd::from(stderr));
            // A jump host's ssh does not get our options, and would ask for its password on the terminal.
            Ok(Self { child: without_terminal(&mut ssh).spawn()?, address: address.clone(), stream, complaints })
        };
        spawn().map_err(|cause| Error::io(format_args!("cannot run ssh, which {address} needs"), cause))
    }

    /// A handle on the remote command's stdin and stdout.
    pub fn frames(&self) -> Result<Frames<UnixStream>, Error> {
        self.stream.try_clone().map(Frames::new).map_err(|cause| Error::io("cannot talk to ssh", cause))
    }

    pub fn bad_frame(&self, fault: &FrameError) -> Failure {
        let host = &self.address.host;
        Error::plain(match fault {
            FrameError::NotAFrame => format!("{host} answered with something else than scratchpad's frames; its shell's start-up files must print nothing"),
            fault => format!("the scratchpad on {host} does not match this one: {fault}"),
        })
        .into()
    }

    pub fn silence(&self) -> Failure {
        let (host, seconds) = (&self.address.host, OPENING_PATIENCE.as_secs());
        Failure {
            error: Error::plain(format!(
                "{host} has not started scratchpad in {seconds} s; see what `ssh {host} true` does"
            )),
            passing: true,
        }
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Call when the stream has ended. `opened`: the other side had answered.
    pub fn exit_code(&mut self, opened: bool) -> Result<u8, Failure> {
        let code = self.child.wait().ok().and_then(|status| status.code()).unwrap_or(SSH_FAILED);
        if opened && code != SSH_FAILED {
            return Ok(code as u8);
        }
        let mut said = Vec::new();
        let _ = (&self.complaints).take(8192).read_to_end(&mut said);
        let (said, host) = (String::from_utf8_lossy(&said), &self.address.host);
        let (cause, passing) = match code {
            _ if opened => (format!("the link to {host} was lost"), true),
            NOT_FOUND => (
                format!(
                    "scratchpad is not installed on {host}; put it on the PATH that `ssh {host} env` shows, or in ~/.cargo/bin"
                ),
                false,
            ),
            SSH_FAILED if said.contains("Host key verification failed") => (
                format!("the host key of {host} is unknown or has changed; check it by logging in once with ssh"),
                false,
            ),
            SSH_FAILED if said.contains("Permission denied (") || said.contains("Too many authentication failures") => {
                (
                    format!(
                        "{host} refused the login; it takes a key that ssh can use without asking, such as one in ssh-agent"
                    ),
                    false,
                )
            }
            SSH_FAILED if said.contains("Operation not permitted") => (
                format!(
                    "cannot reach {host}: a sandbox forbids it; ask the operator to allow this command network access"
                ),
                false,
            ),
            SSH_FAILED => (format!("cannot reach {host}"), true),
            _ => (
                format!(
                    "the scratchpad on {host} does not match this one, as it has no `remote` command; install the same version on both"
                ),
                false,
            ),
        };
        let last_words = said
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map_or(String::new(), |line| format!(" (ssh: {})", line.trim()));
        Err(Failure { error: Error::plain(cause + &last_words), passing })
    }
}

impl Drop for Ssh {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
