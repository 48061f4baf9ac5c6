//! Whom a post from the page goes to.

use std::collections::BTreeSet;

use crate::error::{Code, Result};
use crate::pad::{Author, Head};

/// The names under To. A name may hold a space, so spaces part only names that are `known`.
pub fn parse(typed: &str, known: &BTreeSet<String>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in typed.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let words: Vec<_> = name.split_whitespace().collect();
        if words.len() == 1 || known.contains(name) {
            names.push(name.into());
        } else if words.iter().all(|word| known.contains(*word)) {
            names.extend(words.into_iter().map(String::from));
        } else if typed.trim_end().ends_with(',') {
            names.push(name.into());
        } else {
            return Err(Code::InvalidInput.error(format!(
                "nobody in this pad is called {name:?}, so nothing was posted; \
                 put commas between names, or end with a comma if it is one name"
            )));
        }
    }
    Ok(names)
}

/// Who gets a reply by `me` that names nobody. None means everyone.
pub fn of_reply(answered: &Head, me: &Author) -> Vec<String> {
    let asker = answered.asker();
    let names = if asker == me { &answered.to[..] } else { std::slice::from_ref(asker) };
    names.iter().filter(|name| *name != me && !name.is_program()).map(Author::to_string).collect()
}
