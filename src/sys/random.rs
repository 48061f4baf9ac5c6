//! Secrets from the system's random numbers.

use crate::error::{Error, Result};

pub fn bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|cause| Error::plain(format!("no random numbers: {cause}")))?;
    Ok(bytes)
}

/// 128 bits, in hex.
pub fn new_secret() -> Result<String> {
    bytes::<16>().map(hex::encode)
}
