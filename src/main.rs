//! Parses the command line, runs it, and turns an error into a message and an exit code.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use scratchpad::cli::output::{Console, Stream};
use scratchpad::cli::{self, Cli};
use scratchpad::control::ssh::far_end::RemoteCaller;
use scratchpad::error::Error;
use scratchpad::pad::printable_lines;

fn main() -> ExitCode {
    cli::complete_if_asked();
    let (global, command) = match Cli::try_parse() {
        Ok(cli) => cli.into_parts(),
        Err(usage) => return report_usage(&cli::usage::explain(usage)),
    };
    let global = global.serving(RemoteCaller::connect());
    let code = match command.run(&global) {
        Ok(code) => code,
        // Whoever was reading has all they wanted.
        Err(error) if error.io_kind() == Some(ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            let message = printable_lines(format!("error: {error}\n").as_bytes());
            let _ = global.console().open(Stream::Stderr).write_all(message.as_bytes());
            fail(global.console(), &error, global.json)
        }
    };
    global.linger();
    code
}

/// Help and the version also arrive as errors.
fn report_usage(usage: &clap::Error) -> ExitCode {
    let _ = usage.print();
    if !usage.use_stderr() {
        return ExitCode::SUCCESS;
    }
    let json = std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json");
    fail(Console::Own, &Error::plain(usage.to_string().trim_start_matches("error: ").trim_end()), json)
}

fn fail(console: Console, error: &Error, json: bool) -> ExitCode {
    if json {
        let _ =
            console.open(Stream::Stdout).write_all(format!("{}\n", serde_json::json!({ "error": error })).as_bytes());
    }
    error.exit_code().into()
}
