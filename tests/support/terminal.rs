//! The operator's terminal: a pty with one script as its session.

use super::{Home, eventually, until};
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::term::{Config, Term, test::TermSize};
use alacritty_terminal::vte::ansi::Processor;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{LocalFlags, Termios, tcgetattr};
use nix::{libc, pty};
use std::cell::RefCell;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::{fs::OpenOptionsExt, process::CommandExt};
use std::process::{Child, ExitStatus};
use std::sync::{Arc, Mutex};
use std::time::Duration;

nix::ioctl_write_ptr_bad!(set_size, libc::TIOCSWINSZ, libc::winsize);
nix::ioctl_write_int_bad!(take_control, libc::TIOCSCTTY);

/// Written behind a finished script's output, to know when all of that has been read.
const END: &[u8] = b"\0END\0";

#[derive(Default)]
struct Shared {
    master: Option<Arc<File>>,
    output: Vec<u8>,
    stalled: bool,
}

pub struct Terminal {
    shared: Arc<Mutex<Shared>>,
    /// The same open file as the script's standard streams.
    slave: File,
    child: RefCell<Child>,
    size: RefCell<(u16, u16)>,
    typed: RefCell<Vec<u8>>,
    pub initial_settings: Termios,
}

impl Terminal {
    /// 24 rows by 80 columns. Start the script with `exec` to make [`Terminal::pid`] that command's.
    pub fn run(home: &Home, script: &str) -> Self {
        Self::run_sized(home, script, 24, 80)
    }

    pub fn run_sized(home: &Home, script: &str, rows: u16, columns: u16) -> Self {
        // Close-on-exec from the start, or another test's children would hold it open.
        let master = pty::posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK).unwrap();
        pty::grantpt(&master).and(pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname_r(&master).unwrap();
        let slave = File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(name).unwrap();
        resize(&slave, [rows, columns, 0, 0]);
        let (initial_settings, mut command) = (tcgetattr(&slave).unwrap(), home.command(script));
        let stream = || slave.try_clone().unwrap();
        command.stdin(stream()).stdout(stream()).stderr(stream());
        // SAFETY: these calls are async-signal-safe.
        unsafe { command.pre_exec(start_session) };
        let master = Some(Arc::new(File::from(OwnedFd::from(master))));
        let shared = Arc::new(Mutex::new(Shared { master, ..Shared::default() }));
        let reader = shared.clone();
        std::thread::spawn(move || while read_once(&reader).is_some() {});
        let (child, size) = (command.spawn().unwrap().into(), (rows, columns).into());
        Self { shared, slave, child, size, typed: RefCell::default(), initial_settings }
    }

    /// A shell with job control, at its prompt `sh> `.
    pub fn shell(home: &Home) -> Self {
        let terminal = Self::run(home, "PS1='sh> ' exec sh -i");
        terminal.await_output("sh> ");
        terminal
    }

    pub fn pid(&self) -> u32 {
        self.child.borrow().id()
    }

    #[track_caller]
    pub fn press(&self, keys: impl AsRef<[u8]>) {
        let (master, mut left) = (self.shared.lock().unwrap().master.clone().unwrap(), keys.as_ref());
        self.typed.borrow_mut().extend(left);
        while !left.is_empty() {
            let write = || poll_for(&master, PollFlags::POLLOUT).then(|| (&*master).write(left).ok())?;
            left = &left[eventually("the terminal to take input", write)..];
        }
    }

    /// Types up to `limit` bytes, stopping once nothing takes any more.
    pub fn fill_input(&self, limit: usize) {
        let (master, mut sent) = (self.shared.lock().unwrap().master.clone().unwrap(), 0);
        while sent < limit && (0..10).any(|_| poll_for(&master, PollFlags::POLLOUT)) {
            sent += (&*master).write(&[b'x'; 1024]).unwrap_or(0);
        }
    }

    pub fn typed(&self) -> Vec<u8> {
        self.typed.borrow().clone()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.shared.lock().unwrap().output.clone()
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into()
    }

    #[track_caller]
    pub fn await_output(&self, part: &str) -> String {
        until(&format!("{part:?} in the output"), || self.output(), |output| output.contains(part))
    }

    /// An emulator that has been fed all output, at the present size.
    pub fn emulator(&self) -> Term<VoidListener> {
        let (rows, columns) = *self.size.borrow();
        let config = Config { kitty_keyboard: true, scrolling_history: 0, ..Config::default() };
        let mut term = Term::new(config, &TermSize::new(columns.into(), rows.into()), VoidListener);
        <Processor>::new().advance(&mut term, &self.bytes());
        term
    }

    #[track_caller]
    pub fn await_screen(&self, part: &str) -> String {
        let text = || self.emulator().grid().display_iter().map(|cell| cell.c).collect::<String>();
        until(&format!("{part:?} on the screen"), text, |screen| screen.contains(part))
    }

    /// Rows, columns, and width and height in pixels.
    pub fn resize(&self, size: [u16; 4]) {
        self.size.replace((size[0], size[1]));
        resize(&self.slave, size);
    }

    /// While stalled it reads no output, like a frozen SSH window.
    pub fn stall(&self, stalled: bool) {
        self.shared.lock().unwrap().stalled = stalled;
    }

    pub fn hang_up(&self) {
        self.shared.lock().unwrap().master = None;
    }

    pub fn settings(&self) -> Termios {
        tcgetattr(&self.slave).unwrap()
    }

    pub fn is_raw(&self) -> bool {
        !self.settings().local_flags.contains(LocalFlags::ICANON)
    }

    #[track_caller]
    pub fn await_raw(&self) {
        until("raw mode", || self.is_raw(), |raw| *raw);
    }

    pub fn is_nonblocking(&self) -> bool {
        fcntl(&self.slave, FcntlArg::F_GETFL).unwrap() & libc::O_NONBLOCK != 0
    }

    /// Waits for the script to end, and for its last output unless the terminal is stalled or gone.
    #[track_caller]
    pub fn finish(&self) -> ExitStatus {
        let status = eventually("the script to end", || self.child.borrow_mut().try_wait().unwrap());
        let is_reading = |shared: &Shared| !shared.stalled && shared.master.is_some();
        if is_reading(&self.shared.lock().unwrap()) {
            (&self.slave).write_all(END).unwrap();
            eventually("the last output", || {
                let output = &mut self.shared.lock().unwrap().output;
                memchr::memmem::rfind(output, END).map(|at| drop(output.drain(at..at + END.len())))
            });
        }
        status
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.hang_up();
        let child = self.child.get_mut();
        let _ = (child.kill(), child.wait());
    }
}

fn start_session() -> std::io::Result<()> {
    nix::unistd::setsid()?;
    // SAFETY: descriptor 0 is the slave, and default actions run no code of ours.
    unsafe {
        take_control(0, 0)?;
        // A test runner started with `&` or `nohup` ignores some.
        (1..32).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
    }
    Ok(())
}

fn resize(terminal: &File, [ws_row, ws_col, ws_xpixel, ws_ypixel]: [u16; 4]) {
    // SAFETY: the descriptor is open, and the ioctl only reads the struct.
    unsafe { set_size(terminal.as_raw_fd(), &libc::winsize { ws_row, ws_col, ws_xpixel, ws_ypixel }) }.unwrap();
}

fn poll_for(file: &File, flags: PollFlags) -> bool {
    poll(&mut [PollFd::new(file.as_fd(), flags)], 20u8) == Ok(1)
}

/// `None` once the terminal has hung up.
fn read_once(shared: &Mutex<Shared>) -> Option<()> {
    let master = shared.lock().unwrap().master.clone()?;
    let mut buffer = [0; 4096];
    if shared.lock().unwrap().stalled {
        std::thread::sleep(Duration::from_millis(10));
    } else if poll_for(&master, PollFlags::POLLIN) {
        let count = (&*master).read(&mut buffer).unwrap_or(0);
        shared.lock().unwrap().output.extend_from_slice(&buffer[..count]);
    }
    Some(())
}
