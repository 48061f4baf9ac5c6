//! Telling the operator through their own command.

use crate::pad::printable;
use std::process::{Child, Command, Stdio};

/// A command that never ends must not pile up.
const MAX_RUNNING: usize = 8;
const MAX_CHARACTERS: usize = 400;

pub struct Notifier {
    command: Option<String>,
    running: Vec<Child>,
    failure: Option<String>,
}

impl Notifier {
    pub fn new(command: Option<String>) -> Self {
        Self { command, running: Vec::new(), failure: None }
    }

    /// Returns the message, which is safe to print.
    pub fn notify(&mut self, relay: &str, text: &str) -> String {
        let message: String = printable(&format!("scratchpad {relay}: {text}")).chars().take(MAX_CHARACTERS).collect();
        tracing::warn!("telling the operator: {message}");
        let Some(script) = self.command.as_ref().filter(|_| self.running.len() < MAX_RUNNING) else { return message };
        // The message holds names that agents chose, so it travels as data and never as part of the script.
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", script, "scratchpad", &message])
            .env("SCRATCHPAD_MESSAGE", &message)
            .env("SCRATCHPAD_NAME", relay);
        match command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            Ok(child) => self.running.push(child),
            Err(error) => self.failure = Some(error.to_string()),
        }
        message
    }

    /// Of the latest run.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    pub fn reap(&mut self) {
        self.running.retain_mut(|child| match child.try_wait() {
            Ok(Some(status)) => {
                self.failure = (!status.success()).then(|| status.to_string());
                self.failure.iter().for_each(|failure| tracing::warn!("notify_command failed: {failure}"));
                false
            }
            outcome => matches!(outcome, Ok(None)),
        });
    }
}
