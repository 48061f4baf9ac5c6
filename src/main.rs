//! Parses the command line, runs it, and turns an error into a message and an exit code.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use scratchpad::cli::{self, Cli, output::Stream};
use scratchpad::error::Error;
use scratchpad::pad::printable_lines;

fn main() -> ExitCode {
    cli::complete_if_asked();
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // The quick parse builds only the subcommands that it enters, so its help would lack the others' summaries.
        Err(usage) => return report_usage(&cli::command().try_get_matches().err().unwrap_or(usage)),
    };
    let json = cli.global.json;
    match cli.run() {
        Ok(code) => code,
        // Whoever was reading has all they wanted.
        Err(error) if error.io_kind() == Some(ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            let _ =
                Stream::Stderr.open().0.write_all(printable_lines(format!("error: {error}\n").as_bytes()).as_bytes());
            fail(&error, json)
        }
    }
}

/// Help and the version also arrive as errors.
fn report_usage(usage: &clap::Error) -> ExitCode {
    let _ = usage.print();
    if !usage.use_stderr() {
        return ExitCode::SUCCESS;
    }
    let json = std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json");
    fail(&Error::plain(usage.to_string().trim_start_matches("error: ").trim_end()), json)
}

fn fail(error: &Error, json: bool) -> ExitCode {
    if json {
        let _ = Stream::Stdout.open().0.write_all(format!("{}\n", serde_json::json!({ "error": error })).as_bytes());
    }
    error.exit_code().into()
}
