//! `ssh://[user@]host[:port]/path`: a store on another machine.

use crate::error::{Error, Result};
use std::fmt::{self, Display};
use std::str::FromStr;

pub const SCHEME: &str = "ssh://";

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub user: Option<String>,
    /// Without the brackets of an IPv6 address.
    pub host: String,
    pub port: Option<u16>,
    /// Absolute, or starting with `~/`.
    pub path: String,
    text: String,
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // `ssh` puts the user and the host into a ProxyCommand's shell line, and takes a leading dash for an option.
        let is_plain = |word: &str, extra: &str| {
            word.starts_with(|c: char| c != '-') && word.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
        };
        let parse = || {
            let rest = text.strip_prefix(SCHEME)?;
            let (authority, path) = rest.split_at(rest.find('/')?);
            let (user, place) =
                authority.rsplit_once('@').map_or((None, authority), |(user, place)| (Some(user), place));
            let (host, port) = match place.strip_prefix('[') {
                Some(bracketed) => bracketed.split_once(']')?,
                None => place.split_at(place.find(':').unwrap_or(place.len())),
            };
            let port = if port.is_empty() { None } else { Some(port.strip_prefix(':')?.parse().ok()?) };
            let path = if path.starts_with("/~/") { &path[1..] } else { path };
            (is_plain(host, "-._:") && user.is_none_or(|user| is_plain(user, "-._@")) && path.len() > 1).then(|| Self {
                user: user.map(Into::into),
                host: host.into(),
                port,
                path: path.into(),
                text: text.into(),
            })
        };
        parse().ok_or_else(|| {
            Error::plain(format!("{text:?} is not a store's address; write ssh://[user@]host[:port]/path"))
        })
    }
}

impl Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_found() {
        let parts = |text: &str| text.parse::<Address>().map(|at| (at.user, at.host, at.port, at.path)).unwrap();
        assert_eq!(parts("ssh://build/srv/a b"), (None, "build".into(), None, "/srv/a b".into()));
        assert_eq!(parts("ssh://me@[::1]:2222/~/s"), (Some("me".into()), "::1".into(), Some(2222), "~/s".into()));
    }

    #[test]
    fn nothing_that_ssh_or_a_shell_would_act_on_is_accepted() {
        for text in [
            "ssh://-oProxyCommand=x/s",
            "ssh://-l@h/s",
            "ssh://a$(x)/s",
            "ssh://h:x/s",
            "ssh://h",
            "ssh:///s",
            "ssh://h/",
        ] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
