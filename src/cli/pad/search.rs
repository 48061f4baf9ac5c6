use std::process::ExitCode;

use crate::cli::Global;
use crate::cli::args::{InProject, Password, parsed};
use crate::error::Result;
use crate::pad::time::parse_moment;
use crate::store::{Hit, SearchRequest, now};

/// Find text in the titles and bodies of pads
///
/// The pattern is literal and ignores case unless you say otherwise. It is found as the page shows it: across markup and
/// line breaks, with any kind of quote or accent encoding. A ref finds its pad. Protected pads are skipped, except with --pad.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  scratchpad pad search 'rate limit' --project shop --after 7d
  scratchpad pad search --regexp 'POST /(refunds|orders)' --oldest --limit 5")]
pub struct Search {
    /// What to look for
    pattern: String,
    #[command(flatten)]
    project: InProject,
    /// Only this pad
    #[arg(long, value_name = "REF")]
    pad: Option<String>,
    #[command(flatten)]
    password: Password,
    /// Not these pads
    #[arg(long, value_name = "REFS", value_delimiter = ',')]
    exclude_pad: Vec<String>,
    /// Only sections by this author
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only this kind: message, task, rules, continued or notice
    #[arg(long)]
    kind: Option<String>,
    /// Only sections before this: a duration ago, a local 2026-07-01[T10:30], or RFC 3339
    #[arg(long, value_name = "TIME", value_parser = moment)]
    before: Option<i64>,
    /// Only sections after this
    #[arg(long, value_name = "TIME", value_parser = moment)]
    after: Option<i64>,
    /// Sort all hits oldest first, instead of by pad
    #[arg(long)]
    oldest: bool,
    /// The pattern is a regular expression
    #[arg(long)]
    regexp: bool,
    /// Match whole words only
    #[arg(long)]
    word: bool,
    /// Tell upper case from lower
    #[arg(long)]
    case_sensitive: bool,
    /// Print at most N hits; 0 prints all
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: usize,
    /// Pass over the first N hits
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
}

fn moment(text: &str) -> Result<i64> {
    parse_moment(text.trim(), now(), jiff::tz::TimeZone::system)
}

impl Search {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let Search { pattern, before, after, oldest, regexp, word, case_sensitive, limit, offset, .. } = self;
        let request = SearchRequest {
            project: self.project.get()?,
            pad: parsed(self.pad.as_deref())?,
            password: self.password.get(),
            exclude_pads: self
                .exclude_pad
                .iter()
                .filter_map(|pad| parsed(Some(pad)).transpose())
                .collect::<Result<_>>()?,
            author: self.author.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()),
            kind: parsed(self.kind.as_deref())?,
            pattern,
            before,
            after,
            oldest,
            regexp,
            word,
            case_sensitive,
            limit,
            offset,
            ..SearchRequest::default()
        };
        let found = global.store()?.search(&request)?;
        let mut output = global.output();
        output.print(&found, |text| match found.hits.as_slice() {
            [] => Ok(()),
            hits => text.table(["REF", "SECTION", "WHERE", "AUTHOR", "MATCH"], hits.iter().map(row)),
        })?;
        output.aside(|text| {
            found.skipped.iter().try_for_each(|why| text.field("skipped", why))?;
            let (shown, total, pads) = (found.hits.len(), found.total_hits, found.pads_searched);
            text.line(format_args!("hits: {total}, shown: {shown}, pads searched: {pads}"))?;
            let next = offset.saturating_add(shown);
            if next < total { text.line(format_args!("for the next hits, add --offset {next}")) } else { Ok(()) }
        });
        Ok(ExitCode::SUCCESS)
    }
}

fn row(hit: &Hit) -> [String; 5] {
    let place = hit.line.map_or("title".into(), |line| format!("L{line}"));
    [hit.pad.to_string(), format!("§{}", hit.section), place, hit.author.to_string(), hit.text.clone()]
}
