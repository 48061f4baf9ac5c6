//! The manual: a page per command from the clap tree, and the topics from `docs/`.

use super::markdown;
use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

const SOURCE: &str = concat!("scratchpad ", env!("CARGO_PKG_VERSION"));
const DATE: &str = "2027-01-02";
const MANUAL: &str = "Scratchpad Manual";

struct Topic {
    name: &'static str,
    section: &'static str,
    summary: &'static str,
    file: &'static str,
    text: &'static str,
}

macro_rules! topics {
    ($($name:literal($section:literal) $file:literal $summary:literal,)*) => {&[$(Topic {
        name: $name,
        section: stringify!($section),
        summary: $summary,
        file: $file,
        text: include_str!(concat!("../../../docs/", $file)),
    }),*]};
}

const TOPICS: &[Topic] = topics! {
    "scratchpad-pad"(5) "pad-format.md" "the pad file format",
    "scratchpad-config"(5) "config.md" "the store's and the user's configuration",
    "scratchpad-hosts"(5) "hosts.md" "tables that describe an agent's prompt",
    "scratchpad-team"(5) "team.md" "team files and detached agents",
    "scratchpad-pads"(7) "pads.md" "turns, tasks, rules and reading",
    "scratchpad-speaking"(7) "operator.md" "speaking to a team as its operator",
    "scratchpad-relay"(7) "relay.md" "how a wake works, and why nothing arrived",
    "scratchpad-supervision"(7) "supervision.md" "stalls, limits and crashes",
    "scratchpad-fleet"(7) "status.md" "what needs you, and scripting around agents",
    "scratchpad-ssh"(7) "ssh.md" "one store for several machines",
    "scratchpad-agents"(7) "agents.md" "the built-in agents under a relay",
    "scratchpad-mcp"(7) "mcp.md" "the MCP server",
    "scratchpad-page"(7) "page.md" "the live page",
    "scratchpad-trust"(7) "trust.md" "the trust model",
};

/// The manual's name for a page of `docs/`.
pub fn topic_of(file: &str) -> Option<String> {
    TOPICS.iter().find(|topic| topic.file == file).map(|topic| format!("{}({})", topic.name, topic.section))
}

/// Each entry has the commands that it applies to; none means all.
type Entries = &'static [(&'static str, &'static str, &'static [&'static str])];

const EXIT_STATUS: Entries = &[
    ("0", "Success.", &[]),
    ("1", "An error, a usage error included.", &[]),
    ("3", "A wait ran out of time.", &["pad-wait", "relay-wait", "inbox"]),
    ("4", "With --confirm: the post is stored, but not everyone read it in time. Do not post it again.", &["pad-post"]),
    ("126, 127", "The agent's command could not be run, or was not found.", &["exec", "probe"]),
    ("other", "In the foreground, exec ends as its agent did: with the same code, or by the same signal.", &["exec"]),
];
const ENVIRONMENT: Entries = &[
    ("SCRATCHPAD_DIR", "The store: a folder, or ssh://[user@]host[:port]/path.", &[]),
    ("SCRATCHPAD_AUTHOR", "The default for --as.", &["pad", "inbox", "exec"]),
    ("SCRATCHPAD_PASSWORD", "The default for --password.", &["pad", "exec", "up"]),
    ("SCRATCHPAD_PROJECT_NAME", "The default project of a new pad.", &["pad-create"]),
    ("SCRATCHPAD_NONINTERACTIVE", "Never prompt.", &["pad-delete", "pad-purge", "init"]),
    (
        "SCRATCHPAD_RELAY",
        "Set by exec for its agent: where its commands register.",
        &["pad", "inbox", "exec", "relay", "serve"],
    ),
    ("SCRATCHPAD_SKILLS_DIR", "The default for --into.", &["skills"]),
    ("SCRATCHPAD_UI_PORT", "The default for --port.", &["ui"]),
    ("XDG_CONFIG_HOME, XDG_STATE_HOME", "Replace ~/.config and ~/.local/state.", &["exec", "probe", "up"]),
    ("NO_COLOR", "No colour on a terminal.", &[]),
];
const FILES: Entries = &[
    ("~/.scratchpad/", "The default store, with its scratchpad.config.json.", &[]),
    ("STORE/projects/PROJECT/ID.md", "The pad PROJECT-ID.", &["pad", "project", "inbox"]),
    ("STORE/_rules.md, STORE/projects/PROJECT/_rules.md", "Rules.", &["rules", "project", "pad-rules"]),
    ("STORE/relays/", "Each running relay's lock, socket and status.", &["exec", "relay", "doctor", "up", "down"]),
    ("STORE/relay.log", "Written with --log.", &["exec"]),
    ("~/.config/scratchpad/hosts/NAME.toml", "One host's table.", &["exec", "probe", "setup"]),
    (
        "~/.config/scratchpad/config.toml",
        "Timings, the loop brake, notify_command and host tables.",
        &["exec", "probe", "up"],
    ),
    (
        "~/.local/state/scratchpad/",
        "Launch records of named agents, each team's pad, and the journal.",
        &["exec", "up", "status"],
    ),
];

pub struct Page {
    /// Such as `scratchpad-exec.1`.
    pub file_name: String,
    pub roff: Vec<u8>,
}

pub fn all() -> std::io::Result<Vec<Page>> {
    let root = crate::cli::command();
    let mut pages = Vec::new();
    add_command(&root, None, &mut pages)?;
    for &Topic { name, section, summary, text, .. } in TOPICS {
        let mut page = Roff::new();
        page.control("TH", [&name.to_uppercase(), section, DATE, SOURCE, MANUAL]);
        page.control("SH", ["NAME"]).text([roman(format!("{name} - {summary}"))]);
        markdown::append(&mut page, text);
        see_also(&mut page, vec![("scratchpad".into(), "1")], Some(name));
        pages.push(Page { file_name: format!("{name}.{section}"), roff: page.render().into_bytes() });
    }
    Ok(pages)
}

fn page_name(command: &Command) -> &str {
    command.get_display_name().unwrap_or(command.get_name())
}

fn add_command(command: &Command, parent: Option<&Command>, pages: &mut Vec<Page>) -> std::io::Result<()> {
    let (name, mut roff) = (page_name(command), Vec::new());
    let children = || command.get_subcommands().filter(|child| !child.is_hide_set() && child.get_name() != "help");
    let man = Man::new(command.clone()).title(name.to_uppercase()).date(DATE).source(SOURCE).manual(MANUAL);
    man.render_title(&mut roff)?;
    man.render_name_section(&mut roff)?;
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    man.render_options_section(&mut roff)?;
    if children().next().is_some() {
        man.render_subcommands_section(&mut roff)?;
    }

    let mut rest = Roff::new();
    let examples = command.get_after_long_help().map(ToString::to_string).unwrap_or_default();
    markdown::verbatim(
        rest.control("SH", ["EXAMPLES"]),
        &crate::pad::join(examples.lines().skip(1).map(str::trim), "\n"),
    );
    let path = name.strip_prefix("scratchpad-");
    for (title, entries) in [("EXIT STATUS", EXIT_STATUS), ("ENVIRONMENT", ENVIRONMENT), ("FILES", FILES)] {
        rest.control("SH", [title]);
        let applies = |commands: &[&str]| {
            commands.is_empty() || path.is_none_or(|path| commands.iter().any(|own| path.starts_with(own)))
        };
        for (term, meaning, _) in entries.iter().filter(|(_, _, commands)| applies(commands)) {
            rest.control("TP", []).text([bold(*term)]).text([roman(*meaning)]);
        }
    }
    see_also(
        &mut rest,
        parent.into_iter().chain(children()).map(|other| (page_name(other).into(), "1")).collect(),
        None,
    );
    rest.to_writer(&mut roff)?;
    pages.push(Page { file_name: format!("{name}.1"), roff });
    children().try_for_each(|child| add_command(child, Some(command), pages))
}

fn see_also(page: &mut Roff, mut others: Vec<(String, &str)>, own_topic: Option<&str>) {
    others.extend(
        TOPICS.iter().filter(|topic| Some(topic.name) != own_topic).map(|topic| (topic.name.into(), topic.section)),
    );
    page.control("SH", ["SEE ALSO"]);
    for (index, (name, section)) in others.iter().enumerate() {
        page.text([bold(name), roman(format!("({section}){}", if index + 1 < others.len() { "," } else { "" }))]);
    }
}
