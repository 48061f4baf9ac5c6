//! A test's handle on one fake agent. It outlives the agent's process, so its log runs on across restarts.

use super::fake::script::{Do, Event, LOG, Launch, Layout, ORDERS, PLAN};
use super::{Home, Ran, eventually, until};
use std::cell::{Cell, RefCell};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;

pub struct Agent {
    /// The command that starts it. It takes any arguments.
    pub program: PathBuf,
    pub layout: Layout,
    orders: File,
    last_order: Cell<u32>,
    log: File,
    /// The events so far, and the start of the next one's line.
    logged: RefCell<(Vec<Event>, Vec<u8>)>,
}

impl Agent {
    /// `name` is the program's file name, which is what picks a host table.
    pub fn new(home: &Home, name: &str, layout: Layout) -> Self {
        let folder = tempfile::Builder::new().prefix("agent").tempdir_in(home.root()).unwrap().keep();
        std::os::unix::fs::symlink(std::env::current_exe().unwrap(), folder.join(name)).unwrap();
        nix::unistd::mkfifo(&folder.join(ORDERS), nix::sys::stat::Mode::S_IRWXU).unwrap();
        let agent = Self {
            program: folder.join(name),
            layout,
            orders: File::options().read(true).write(true).open(folder.join(ORDERS)).unwrap(),
            last_order: Cell::new(0),
            log: File::create_new(folder.join(LOG)).unwrap(),
            logged: RefCell::default(),
        };
        agent.at_start([]);
        agent
    }

    /// What it does before its first paint, at every launch from now on.
    pub fn at_start(&self, steps: impl Into<Vec<Do>>) {
        let plan = serde_json::to_vec(&(self.layout, steps.into())).unwrap();
        fs::write(self.program.with_file_name(PLAN), plan).unwrap();
    }

    /// Does not wait, so it suits steps that end or stop the agent.
    pub fn send(&self, steps: impl Into<Vec<Do>>) -> u32 {
        let order = self.last_order.get() + 1;
        self.last_order.set(order);
        (&self.orders).write_all(format!("{}\n", serde_json::json!([order, steps.into()])).as_bytes()).unwrap();
        order
    }

    /// Returns once the agent has read its pending input, taken these steps and painted.
    #[track_caller]
    pub fn tell(&self, steps: impl Into<Vec<Do>>) {
        let order = self.send(steps);
        let done = || self.select(|event| matches!(event, Event::Done(done) if *done == order).then_some(())).pop();
        eventually("the agent to follow an order", done);
    }

    /// Runs a script as the agent's child.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Ran {
        let script = format!("{script}\n# {}", self.last_order.get());
        self.send([Do::Run(script.clone())]);
        let result = |event: &Event| match event {
            Event::Ran(which, ran) if *which == script => Some(ran.clone()),
            _ => None,
        };
        eventually("the agent's command", || self.select(result).pop())
    }

    pub fn select<T>(&self, pick: impl FnMut(&Event) -> Option<T>) -> Vec<T> {
        let (events, partial) = &mut *self.logged.borrow_mut();
        (&self.log).read_to_end(partial).unwrap();
        let whole = memchr::memrchr(b'\n', partial).map_or(0, |end| end + 1);
        events.extend(serde_json::Deserializer::from_slice(&partial[..whole]).into_iter().map(Result::unwrap));
        partial.drain(..whole);
        events.iter().filter_map(pick).collect()
    }

    /// Waits for the `nth` launch, counting from 1.
    #[track_caller]
    pub fn launch(&self, nth: usize) -> Launch {
        eventually("the agent to start", || self.launches().into_iter().nth(nth - 1))
    }

    pub fn launches(&self) -> Vec<Launch> {
        self.select(|event| if let Event::Started(launch) = event { Some(launch.clone()) } else { None })
    }

    /// What each `read()` of its terminal returned.
    pub fn reads(&self) -> Vec<Vec<u8>> {
        self.select(|event| if let Event::Read(bytes) = event { hex::decode(bytes).ok() } else { None })
    }

    pub fn input(&self) -> String {
        String::from_utf8_lossy(&self.reads().concat()).into()
    }

    #[track_caller]
    pub fn await_input(&self, part: &str) -> String {
        until(&format!("{part:?} in the agent's input"), || self.input(), |input| input.contains(part))
    }

    pub fn prompts(&self) -> Vec<String> {
        self.select(|event| if let Event::Submitted(text) = event { Some(text.clone()) } else { None })
    }

    #[track_caller]
    pub fn await_prompts(&self, count: usize) -> Vec<String> {
        until(&format!("{count} prompts"), || self.prompts(), |prompts| prompts.len() >= count)
    }

    /// Every dialog answered, mode entered and control key obeyed.
    pub fn presses(&self) -> Vec<String> {
        self.select(|event| if let Event::Pressed(what) = event { Some(what.clone()) } else { None })
    }

    #[track_caller]
    pub fn await_size(&self, size: [u16; 4]) {
        let last = || self.select(|event| if let Event::Size(size) = event { Some(*size) } else { None }).pop();
        until(&format!("the size {size:?}"), last, |last| *last == Some(size));
    }
}

impl std::fmt::Display for Agent {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.program.display().fmt(out)
    }
}
