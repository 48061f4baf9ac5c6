//! What keeps other sites and other users away from a loopback port.

use std::net::IpAddr;
use std::str::FromStr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::error::{Error, Result};

pub const FOREIGN_HOST: &str = "the Host header is not a loopback address; connect to 127.0.0.1 or localhost";

/// A header that is absent, or else its text. Bytes that are not text read as an empty value, which matches nothing.
pub fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// The request's Host, if it names this machine. Any other name may be a site whose DNS now points here.
pub fn loopback_host(headers: &HeaderMap) -> Option<&str> {
    let host = header_text(headers, header::HOST).filter(|host| !host.contains('@'))?;
    let authority: Authority = host.parse().ok()?;
    let address = authority.host().trim_matches(['[', ']']).parse::<IpAddr>();
    (authority.host().eq_ignore_ascii_case("localhost") || address.is_ok_and(|ip| ip.is_loopback())).then_some(host)
}

/// The SHA-256 of a token, written `sha256:<64 hex digits>`.
#[derive(Clone, Debug)]
pub struct TokenDigest([u8; 32]);

impl TokenDigest {
    pub fn of(token: &str) -> Self {
        TokenDigest(Sha256::digest(token).into())
    }

    pub fn admits(&self, token: &str) -> bool {
        self.0.ct_eq(&Self::of(token).0).into()
    }
}

impl FromStr for TokenDigest {
    type Err = Error;

    /// The refusal does not repeat the text, which may be the token itself.
    fn from_str(text: &str) -> Result<Self> {
        let bytes = text.trim().strip_prefix("sha256:").and_then(|digits| hex::decode(digits).ok()?.try_into().ok());
        bytes.map(TokenDigest).ok_or_else(|| {
            Error::plain("a token digest is `sha256:` and 64 hex digits; `printf %s TOKEN | sha256sum` prints them")
        })
    }
}
