//! Tells a file that some version of `setup` wrote from one that the user has edited.
//!
//! The file carries the digest of its own text, taken with `{stamp}` in the digest's place.

use sha2::{Digest, Sha256};

const PLACEHOLDER: &str = "{stamp}";
const LABEL: &str = "scratchpad-stamp:";
const DIGITS: usize = 16;
/// The skill and the rule files of version 0.1.0, which have no stamp.
const UNSTAMPED: [&str; 3] = ["52b4000b34037ab8", "506d4501647c3b01", "13333c68c26b0b7c"];

pub fn stamped(template: &str) -> String {
    template.replacen(PLACEHOLDER, &format!("{LABEL}{}", digest(template)), 1)
}

pub fn is_unedited(text: &str) -> bool {
    // A checkout of the user's dotfiles may have changed the line ends.
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    match text.rsplit_once(LABEL).and_then(|(before, rest)| Some((before, rest.split_at_checked(DIGITS)?))) {
        Some((before, (stamp, after))) => stamp == digest(&format!("{before}{PLACEHOLDER}{after}")),
        None => UNSTAMPED.contains(&digest(&text).as_str()),
    }
}

fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..DIGITS / 2])
}
