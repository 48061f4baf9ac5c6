//! What a person does to a pad. A reply is an ordinary post: relays see the file change, and the page types nothing.

use axum::extract::{Form, Path};
use axum::response::{Redirect, Response};
use serde::Deserialize;

use super::visit::{Request, typed};
use crate::error::{Code, Result};
use crate::ops::Ops;
use crate::pad::{Draft, PadRef};
use crate::store::PostRequest;

const TITLE_CHARS: usize = 72;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reply {
    author: String,
    title: String,
    content: String,
    to: String,
    re: String,
    ack_rules: Option<String>,
}

impl Reply {
    fn draft(&self) -> Result<Draft> {
        let content = typed(&self.content);
        let first_line = content.trim().lines().next().ok_or_else(|| Code::InvalidInput.error("the reply is blank"))?;
        let re = Some(self.re.trim().trim_start_matches('§')).filter(|re| !re.is_empty()).map(str::parse).transpose();
        Ok(Draft {
            title: if self.title.trim().is_empty() { title_from(first_line) } else { self.title.clone() },
            to: self.to.split(',').map(str::to_owned).collect(),
            re: re.map_err(|_| Code::InvalidInput.error(format!("{:?} is not a section's number", self.re)))?,
            content: content.into(),
            ..Draft::default()
        })
    }
}

fn title_from(line: &str) -> String {
    let line = line.replace('\r', " ");
    match line.char_indices().nth(TITLE_CHARS) {
        Some((end, _)) => format!("{}…", line[..end].rsplit_once(' ').map_or(&line[..end], |(words, _)| words)),
        None => line,
    }
}

pub fn to_pad(pad: &PadRef) -> Redirect {
    Redirect::to(&format!("/pads/{pad}"))
}

pub async fn reply(request: Request, Path(pad): Path<String>, Form(reply): Form<Reply>) -> Response {
    request
        .answer(move |visit| {
            let pad = pad.parse()?;
            let post = PostRequest {
                author: reply.author.trim().parse()?,
                draft: reply.draft()?,
                password: visit.unlocked.password(&pad),
                ack_rules: reply.ack_rules,
                rules_digest: None,
                pad,
            };
            let ops = Ops::without_relay(visit.store.clone());
            let posted = ops.post(&ops.identify(Some(&post.pad), Some(post.author.clone())), &post)?;
            Ok((visit.remember_name(&post.author), to_pad(&posted.post.pad)))
        })
        .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Password {
    password: String,
}

pub async fn unlock(request: Request, Path(pad): Path<String>, Form(form): Form<Password>) -> Response {
    request
        .answer(move |visit| {
            let pad = pad.parse()?;
            Ok((visit.remember_unlocked(visit.store.unlock(&pad, form.password.trim())?)?, to_pad(&pad)))
        })
        .await
}

pub async fn delete(request: Request, Path(pad): Path<String>) -> Response {
    request
        .answer(move |visit| {
            let pad = pad.parse()?;
            visit.store.authorize(&pad, visit.unlocked.password(&pad).as_deref())?;
            visit.store.delete(&pad).map(|_| Redirect::to("/pads"))
        })
        .await
}
