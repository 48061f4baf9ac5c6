//! Streamable HTTP at `/mcp`, on the store's socket and, behind a token, on loopback TCP.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header, request::Parts};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::sync::watch;

use super::Server;
use super::socket::Socket;
use crate::error::{Error, Result};
use crate::server::guard::{FOREIGN_HOST, TokenDigest, header_text, loopback_host};
use crate::server::{Loopback, request_limit};
use crate::store::Store;

/// As rare as clients allow: the common ones give up on a stream that is silent for five minutes.
const KEEP_ALIVE: Duration = Duration::from_secs(120);

pub struct Tcp {
    pub port: u16,
    pub token_digests: Vec<TokenDigest>,
    pub allowed_origins: Vec<String>,
}

/// Listening, and not yet serving.
pub struct HttpServer {
    store: Store,
    socket: Socket,
    tcp: Option<(Loopback, Tcp)>,
}

impl HttpServer {
    pub async fn bind(store: Store, tcp: Option<Tcp>) -> Result<Self> {
        let tcp = match tcp {
            Some(tcp) => Some((Loopback::bind(tcp.port, "--tcp-port").await?, tcp)),
            None => None,
        };
        Ok(HttpServer { socket: Socket::bind(&store).await?, store, tcp })
    }

    pub fn addresses(&self) -> Vec<String> {
        let tcp = self.tcp.iter().map(|(loopback, _)| format!("http://127.0.0.1:{}/mcp", loopback.port));
        tcp.chain([self.socket.path.display().to_string()]).collect()
    }

    pub async fn serve(self) -> Result<()> {
        let server = Server::new(self.store, None);
        let on_socket = axum::serve(self.socket, routes(server.clone()));
        let on_tcp = async {
            let Some((loopback, tcp)) = self.tcp else { return Ok(()) };
            loopback.serve(routes(server).layer(middleware::from_fn_with_state(Arc::new(tcp), admit))).await
        };
        let on_socket = async { on_socket.await.map_err(|cause| Error::io("the server stopped", cause)) };
        tokio::try_join!(on_socket, on_tcp).map(drop)
    }
}

fn routes(server: Server) -> Router {
    let config = StreamableHttpServerConfig::default()
        // A browser cannot reach the socket, whose clients make up a Host. On TCP, `admit` checks it.
        .disable_allowed_hosts()
        .with_sse_keep_alive(Some(KEEP_ALIVE))
        .with_max_request_body_bytes(request_limit(server.store.config()));
    let service = StreamableHttpService::new(move || Ok(server.clone()), Arc::<LocalSessionManager>::default(), config);
    Router::new().route_service("/mcp", service).layer(middleware::from_fn(track_connection))
}

async fn admit(State(tcp): State<Arc<Tcp>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let is_listed = |origin: &str| tcp.allowed_origins.iter().any(|listed| listed.eq_ignore_ascii_case(origin));
    let token = header_text(headers, header::AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .and_then(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then(|| token.trim()))
        .filter(|token| !token.is_empty());
    if loopback_host(headers).is_none() {
        (StatusCode::FORBIDDEN, FOREIGN_HOST).into_response()
    } else if !header_text(headers, header::ORIGIN).is_none_or(is_listed) {
        (StatusCode::FORBIDDEN, "this Origin is not in the config's tcp.allowed_origins").into_response()
    } else if !token.is_some_and(|token| tcp.token_digests.iter().any(|digest| digest.admits(token))) {
        let refusal = "the token is missing or wrong; send `Authorization: Bearer TOKEN`";
        (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
    } else {
        next.run(request).await
    }
}

/// Closes when a request's response is dropped.
#[derive(Clone)]
struct Connection(watch::Receiver<()>);

/// A session outlives its connections, so the SDK alone would let the wait of a client that died run on.
async fn track_connection(mut request: Request, next: Next) -> Response {
    let (open, connection) = watch::channel(());
    request.extensions_mut().insert(Connection(connection));
    let keep_open = move |_: &_| {
        let _held = &open;
    };
    next.run(request).await.map(|body| Body::from_stream(body.into_data_stream().inspect(keep_open)))
}

/// Resolves once the HTTP client that made this request has hung up. Never on stdio.
pub async fn client_gone(context: &RequestContext<RoleServer>) {
    match context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<Connection>()) {
        Some(Connection(connection)) => drop(connection.clone().changed().await),
        None => std::future::pending().await,
    }
}
