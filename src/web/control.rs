//! One agent: its screen, and the orders that the operator can give its relay. The page never types into an agent.

use std::process::{Command, Stdio};

use askama::Template;
use axum::extract::{Form, Path};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use scratchpad_proto::{Reply, Request as RelayRequest};
use serde::Deserialize;

use super::agents::{Agent, by_ref};
use super::outcome::Outcome;
use super::overview::look;
use super::problem::Problem;
use super::show;
use super::visit::{Frame, Request, Visit, render};
use crate::control::fleet::launches::Launch;
use crate::control::fleet::{self, Row};
use crate::control::{self, RelayFiles};
use crate::error::{Error, Result};
use crate::pad::{keywords, printable_lines};
use crate::store::locate::DIR_VARIABLE;

keywords! {
    /// Each is a subcommand of `relay`.
    Order, "order" {
        Hold = "hold",
        Release = "release",
        Restart = "restart",
    }
}

#[derive(Template)]
#[template(path = "agent.html")]
struct AgentPage<'a> {
    frame: Frame,
    target: &'a str,
    /// `None` once its relay has gone.
    agent: Option<Agent<'a>>,
    needs: Vec<&'a Row>,
    /// Why this visitor gets no screen and gives no orders.
    refusal: Option<&'static str>,
}

pub async fn show(request: Request, Path(target): Path<String>) -> Response {
    request
        .answer(move |visit| {
            let (digests, picture) = look(visit)?;
            let (rows, pads) = (fleet::assess(&picture).rows, by_ref(&digests));
            let member = picture.members().find(|member| !member.is_gone() && member.target() == target);
            let needs: Vec<_> = rows.iter().filter(|row| row.relay.as_ref() == Some(&target)).collect();
            if member.is_none() && needs.is_empty() && Launch::named(&visit.store, &target).is_none() {
                return Ok(
                    Problem::new(StatusCode::NOT_FOUND, format!("no agent is called {target:?}")).into_response()
                );
            }
            let agent = member.map(|member| Agent::new(member, &rows, &pads));
            let (frame, refusal) = (visit.frame("overview", &*target), visit.standing().why_no_control());
            Ok(render(&AgentPage { frame, target: &target, agent, needs, refusal })?.into_response())
        })
        .await
}

/// As plain text. It is asked for every second, so the relay is named by its id and no other is disturbed.
pub async fn screen(request: Request, Path(id): Path<String>) -> Response {
    in_control(request, move |visit| {
        let files = RelayFiles::new(&visit.store, &id).filter(RelayFiles::is_alive);
        match control::ask(&files.ok_or_else(|| Error::plain("its relay has ended"))?, &RelayRequest::Screen)? {
            (Reply::Screen(screen), _) => Ok(printable_lines(screen.as_bytes())),
            _ => Err(Error::plain("its relay sent no screen")),
        }
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ordered {
    order: Order,
}

/// Runs the command itself, so that it makes the same checks, and can start a relay that outlives this server.
pub async fn order(request: Request, Path(target): Path<String>, Form(Ordered { order }): Form<Ordered>) -> Response {
    in_control(request, move |visit| {
        let mut relay = Command::new(crate::sys::spawn::own_program()?);
        relay.args(["relay", order.as_str(), "--", &target]).env(DIR_VARIABLE, visit.store.location());
        let ran =
            relay.stdin(Stdio::null()).output().map_err(|cause| Error::io("cannot run `scratchpad relay`", cause))?;
        let said = String::from_utf8_lossy(&ran.stderr);
        if !ran.status.success() {
            return Err(Error::plain(said.trim()));
        }
        Ok(Outcome::to(format!("/agents/{target}"))
            .noting(String::from_utf8_lossy(&ran.stdout).lines().chain(said.lines()).map(Into::into)))
    })
    .await
}

async fn in_control<R: IntoResponse>(
    request: Request,
    act: impl FnOnce(&Visit) -> Result<R> + Send + 'static,
) -> Response {
    request
        .answer(|visit| match visit.standing().why_no_control() {
            Some(refusal) => Ok(Problem::new(StatusCode::FORBIDDEN, refusal).into_response()),
            None => act(visit).map(IntoResponse::into_response),
        })
        .await
}
