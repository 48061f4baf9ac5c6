//! The `[pad]` of a team file: made once, and followed into its successors.

use super::file::{PadTable, TeamFile};
use crate::cli::output::warn;
use crate::control::team::Team;
use crate::error::{Error, Result};
use crate::pad::{Author, Draft, PadRef, Seen, join};
use crate::store::{Shown, Store};
use std::collections::BTreeSet;

/// Brings what is remembered of the team up to date, and says whether that took a new pad.
pub fn update(team: &mut Team, file: &TeamFile, store: &Store) -> Result<bool> {
    team.members = file.members.iter().map(|member| member.name.clone()).collect();
    let Some(table) = &file.pad else {
        let mut listed: BTreeSet<_> = file.members.iter().flat_map(|member| member.pads()).map(|it| it.0).collect();
        team.pad = listed.pop_first().filter(|_| listed.is_empty()).cloned();
        return team.save(store, &file.path).map(|()| false);
    };
    if store.remote().is_some() {
        return Err(Error::plain(
            "`up` cannot make a [pad] in a store on another machine; take that table out, run `scratchpad pad create`, \
             and give each agent pads = [{ ref = \"…\" }]",
        ));
    }
    if team.members.iter().any(|name| name == store.operator().as_str()) {
        return Err(Error::plain(format!("{} is the operator's name; give that agent another", store.operator())));
    }
    let chain = team.made.last().map(|latest| store.chain_from(latest)).transpose()?.unwrap_or_default();
    let is_new = chain.is_empty();
    if is_new {
        let pad = create(table, &team.members, store)?;
        team.made.last().inspect(|old| warn(format_args!("the team's pad {old} was deleted, so it has a new one")));
        (team.made, team.brief) = (vec![pad], table.brief());
    } else if table.brief().is_some_and(|brief| Some(brief) != team.brief) {
        warn("the brief has changed, and is posted only when the pad is made; tell the team with `scratchpad say`");
        team.brief = table.brief();
    }
    team.made.extend(chain.into_iter().skip(1));
    team.pad = team.made.last().cloned();
    team.save(store, &file.path)?;
    enrol(team, store).map(|()| is_new)
}

fn create(table: &PadTable, members: &[String], store: &Store) -> Result<PadRef> {
    let content = table.brief().unwrap_or_else(|| format!("This is the pad of a team: {}.", join(members, ", ")));
    let draft = Draft { title: table.title.clone(), content: content.into(), ..Draft::default() };
    let created = store.create_as_operator(draft, table.project.clone(), false);
    Ok(created.map_err(|error| error.with_advice("That is about the [pad] of the team file."))?.pad)
}

/// Gives everyone a read mark. Without a brief the first section is no news, so it counts as read and wakes nobody.
fn enrol(team: &Team, store: &Store) -> Result<()> {
    let Some(pad) = &team.pad else { return Ok(()) };
    let is_news = team.brief.is_some() || team.made.len() > 1;
    let (marks, shown) = (store.marks(pad), Shown { sections: Seen::up_to((!is_news).into()), ..Shown::default() });
    for name in &team.members {
        let author: Author = name.parse()?;
        if !marks.contains_key(&author) {
            store.mark_read(pad, &author, &shown);
        }
    }
    Ok(())
}
