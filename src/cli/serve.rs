use std::process::ExitCode;

use super::Global;
use super::output::note;
use crate::error::{Error, Result};
use crate::mcp::{self, HttpServer, Tcp};
use crate::server;
use crate::store::Config;

/// Serve the pads over MCP, for hosts without a shell
///
/// With --stdio it serves the host that starts it, and under `scratchpad exec` that agent is woken as if it had used
/// the command line. Otherwise it serves Streamable HTTP at /mcp on the store's socket, which only you can use.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad serve --stdio
  scratchpad serve
  scratchpad serve --tcp --tcp-port 0 --tcp-token-digest \"sha256:$(printf %s \"$TOKEN\" | sha256sum | cut -c1-64)\"")]
pub struct Serve {
    /// Serve one client on stdin and stdout
    #[arg(long, conflicts_with = "tcp")]
    stdio: bool,
    /// Also listen on 127.0.0.1, for clients with a bearer token
    #[arg(long)]
    tcp: bool,
    /// The port; 0 takes any free one [default: the config's tcp.port, or 6710]
    #[arg(long, requires = "tcp", value_name = "PORT")]
    tcp_port: Option<u16>,
    /// Admit the token with this digest, written sha256:HEX; repeatable [default: the config's tcp.token_digests]
    #[arg(long, requires = "tcp", value_name = "DIGEST")]
    tcp_token_digest: Vec<String>,
}

impl Serve {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let store = global.store()?;
        let tcp = self.tcp.then(|| self.tcp_options(store.config())).transpose()?;
        server::run(async {
            if self.stdio {
                note("serving MCP on stdin and stdout");
                return mcp::serve_stdio(store).await;
            }
            let server = HttpServer::bind(store, tcp).await?;
            server.addresses().iter().for_each(|address| note(format_args!("serving MCP on {address}")));
            server.serve().await
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn tcp_options(&self, config: &Config) -> Result<Tcp> {
        let digests = if self.tcp_token_digest.is_empty() { &config.tcp_token_digests } else { &self.tcp_token_digest };
        if digests.is_empty() {
            return Err(Error::plain("--tcp needs a token, since every user of this machine can reach the port")
                .with_advice("Pass --tcp-token-digest sha256:HEX, or list it in the config's tcp.token_digests.")
                .with_advice("`printf %s TOKEN | sha256sum` prints HEX."));
        }
        Ok(Tcp {
            port: self.tcp_port.unwrap_or(config.tcp_port),
            token_digests: digests.iter().map(|digest| digest.parse()).collect::<Result<_>>()?,
            allowed_origins: config.tcp_allowed_origins.clone(),
        })
    }
}
