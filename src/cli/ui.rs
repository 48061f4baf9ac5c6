use std::process::ExitCode;

use super::Global;
use super::args::flag_or_variable;
use super::output::{note, warn};
use crate::error::{Error, Result};
use crate::server;
use crate::web::{Site, Standing};

/// Serve a live page: what needs you, each agent's screen, and each pad as a chat to post in
///
/// Listens on 127.0.0.1 only, and prints a link that logs you in until it is stopped.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad ui
  scratchpad ui --port 0")]
pub struct Ui {
    /// The port; 0 takes any free one [env: SCRATCHPAD_UI_PORT] [default: the config's ui.port, or 6711]
    #[arg(long)]
    port: Option<String>,
    /// Ask for no token. Every user and program on this machine can then read, post and set the rules.
    /// Agents' screens and controls are switched off
    #[arg(long)]
    no_auth: bool,
    /// Open the link in your browser
    #[arg(long)]
    open: bool,
}

impl Ui {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let store = global.store()?;
        let port = match flag_or_variable(self.port.as_deref(), "SCRATCHPAD_UI_PORT") {
            Some(port) => port.trim().parse().map_err(|_| {
                Error::plain(format!("{port:?} is not a port; give --port or SCRATCHPAD_UI_PORT a number up to 65535"))
            })?,
            None => store.config().ui_port,
        };
        let needs_token = !(self.no_auth || store.config().ui_no_auth);
        let standing = match needs_token {
            _ if crate::control::is_inside_agent(&store) => Standing::StartedByAgent,
            true => Standing::LoggedIn,
            false => Standing::Anyone,
        };
        server::run(async {
            let site = Site::bind(store, port, needs_token, standing).await?;
            let link = site.link.clone();
            global.output().print(&serde_json::json!({ "url": link }), |text| text.line(&link))?;
            match needs_token {
                true => note("open the link to log in; Ctrl-C stops the page"),
                false => warn("no token is asked for, so anyone on this machine can use the page"),
            }
            standing.why_no_control().into_iter().for_each(note);
            if self.open {
                // A text browser does not return until it is closed.
                std::thread::spawn(move || {
                    webbrowser::open(&link).inspect_err(|cause| warn(format_args!("cannot open a browser: {cause}")))
                });
            }
            site.serve().await
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
