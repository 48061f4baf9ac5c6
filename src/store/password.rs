//! Protected pads. The password controls access through this program; nothing is encrypted.

use super::file::PadFile;
use crate::error::{Code, Error, Result};

const ALPHABET: &str = "abcdefghijkmnpqrstuvwxyzABCDEFGHJKMNPQRSTUVWXYZ23456789";
const COST: u32 = 10;

/// A new password and its hash.
pub(super) fn generate(repeatable: Option<[u8; 32]>) -> Result<(String, String)> {
    let password = super::random_text(ALPHABET, 16, repeatable)?;
    let hash =
        bcrypt::hash_with_result(&password, COST).map_err(|e| Error::plain(format!("cannot hash a password: {e}")))?;
    Ok((password, hash.format_for_version(bcrypt::Version::TwoA)))
}

impl PadFile {
    pub fn authorize(&self, password: Option<&str>) -> Result<()> {
        let Some(hash) = &self.header.password else { return Ok(()) };
        // The header is not trusted, and each step of cost doubles the time.
        let affordable = hash.parse::<bcrypt::HashParts>().is_ok_and(|parts| parts.get_cost() <= COST + 4);
        if affordable && password.is_some_and(|password| bcrypt::verify(password, hash).unwrap_or(false)) {
            return Ok(());
        }
        Err(Code::Unauthorized.error(format!(
            "pad {} is protected, and the password is missing or wrong; pass --password or set SCRATCHPAD_PASSWORD",
            self.pad
        )))
    }
}
