//! alacritty's terminal, with bounds on what it stores and a note of the modes it does not keep.

use super::modes::Modes;
use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::{Config, Term};
use alacritty_terminal::vte::ansi::{self, Handler};
use std::{cell::RefCell, rc::Rc};

const LONGEST_RUN: usize = 256;
/// No terminal is larger; a size from a peer must not decide how much memory is taken.
const MAX_SIDE: usize = 1000;

/// What a terminal would send back to the agent's queries.
#[derive(Clone, Default)]
pub struct Answers(pub Rc<RefCell<Vec<u8>>>);

impl Answers {
    pub fn add(&self, answer: &str) {
        self.0.borrow_mut().extend_from_slice(answer.as_bytes());
    }
}

impl EventListener for Answers {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(answer) = event {
            self.add(&answer);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Extent {
    rows: usize,
    columns: usize,
}

impl Extent {
    /// The model panics below two columns.
    pub fn new(rows: u16, columns: u16) -> Self {
        Self { rows: usize::from(rows).clamp(1, MAX_SIDE), columns: usize::from(columns).clamp(2, MAX_SIDE) }
    }
}

impl Dimensions for Extent {
    fn total_lines(&self) -> usize {
        self.rows
    }
    fn screen_lines(&self) -> usize {
        self.rows
    }
    fn columns(&self) -> usize {
        self.columns
    }
}

/// Makes the parser apply a synchronized update as it arrives; `Model::in_frame` says when one is open.
#[derive(Default)]
pub struct Unbuffered;

impl ansi::Timeout for Unbuffered {
    fn set_timeout(&mut self, _: std::time::Duration) {}
    fn clear_timeout(&mut self) {}
    fn pending_timeout(&self) -> bool {
        false
    }
}

pub struct Model {
    pub term: Term<Answers>,
    /// Characters that are not in `term` yet.
    text: Vec<char>,
    pub answers: Answers,
    pub modes: Modes,
    pub in_frame: bool,
    pub draws_frames: bool,
    pub cleared: bool,
}

impl Model {
    pub fn new(extent: Extent, modes: Modes) -> Self {
        let answers = Answers::default();
        let term = Term::new(Config { scrolling_history: 0, ..Config::default() }, &extent, answers.clone());
        Self { term, text: Vec::new(), answers, modes, in_frame: false, draws_frames: false, cleared: false }
    }

    fn private_mode(&mut self, mode: ansi::PrivateMode, on: bool) {
        if mode == ansi::NamedPrivateMode::SyncUpdate.into() {
            (self.in_frame, self.draws_frames) = (on, true);
        }
        self.modes.set(mode.raw(), on);
    }

    /// The terminal, with all text so far in it.
    #[inline]
    pub fn settled(&mut self) -> &mut Term<Answers> {
        if !self.text.is_empty() {
            super::text::write(&mut self.term, &self.text);
            self.text.clear();
        }
        &mut self.term
    }

    pub fn resize(&mut self, extent: Extent) {
        self.modes.region = None;
        self.term.resize(extent);
        // Each of the two grids has just set a thousand rows aside for a history that we do not keep.
        self.term.grid_mut().truncate();
        let shown = self.term.grid().clone();
        self.term.swap_alt();
        self.term.grid_mut().truncate();
        self.term.swap_alt();
        *self.term.grid_mut() = shown;
    }
}

macro_rules! forward {
    ($($method:ident($($argument:ident: $kind:ty),*))*) => {$(
        #[inline]
        fn $method(&mut self, $($argument: $kind),*) {
            self.settled().$method($($argument),*)
        }
    )*};
}

impl Handler for Model {
    #[inline]
    fn input(&mut self, character: char) {
        self.text.push(character);
        if self.text.len() == LONGEST_RUN {
            self.settled();
        }
    }

    fn set_private_mode(&mut self, mode: ansi::PrivateMode) {
        self.private_mode(mode, true);
        self.settled().set_private_mode(mode);
    }

    fn unset_private_mode(&mut self, mode: ansi::PrivateMode) {
        self.private_mode(mode, false);
        self.settled().unset_private_mode(mode);
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        let whole = top <= 1 && bottom.is_none_or(|bottom| bottom >= self.term.screen_lines());
        self.modes.region = (!whole).then(|| (top, bottom.unwrap_or(self.term.screen_lines())));
        self.settled().set_scrolling_region(top, bottom);
    }

    fn set_keypad_application_mode(&mut self) {
        self.modes.keypad = true;
    }

    fn unset_keypad_application_mode(&mut self) {
        self.modes.keypad = false;
    }

    fn push_keyboard_mode(&mut self, flags: ansi::KeyboardModes) {
        self.modes.kitty().push(flags.bits());
    }

    fn pop_keyboard_modes(&mut self, count: u16) {
        self.modes.kitty().pop(count.into());
    }

    fn set_keyboard_mode(&mut self, flags: ansi::KeyboardModes, how: ansi::KeyboardModesApplyBehavior) {
        let current = self.modes.kitty().current();
        *current = match how {
            ansi::KeyboardModesApplyBehavior::Replace => flags.bits(),
            ansi::KeyboardModesApplyBehavior::Union => *current | flags.bits(),
            ansi::KeyboardModesApplyBehavior::Difference => *current & !flags.bits(),
        };
    }

    fn report_keyboard_mode(&mut self) {
        self.answers.add(&format!("\x1b[?{}u", self.modes.kitty().current()));
    }

    fn set_modify_other_keys(&mut self, mode: ansi::ModifyOtherKeys) {
        self.modes.modify_other_keys = match mode {
            ansi::ModifyOtherKeys::Reset => 0,
            ansi::ModifyOtherKeys::EnableExceptWellDefined => 1,
            ansi::ModifyOtherKeys::EnableAll => 2,
        };
    }

    fn clear_screen(&mut self, mode: ansi::ClearMode) {
        self.cleared |= matches!(mode, ansi::ClearMode::All | ansi::ClearMode::Below);
        self.settled().clear_screen(mode);
    }

    fn reset_state(&mut self) {
        (self.modes, self.in_frame, self.cleared) = (Modes::default(), false, true);
        self.settled().reset_state();
    }

    forward! {
        goto(line: i32, column: usize) goto_line(line: i32) goto_col(column: usize)
        move_up(n: usize) move_down(n: usize) move_forward(n: usize) move_backward(n: usize)
        move_down_and_cr(n: usize) move_up_and_cr(n: usize) save_cursor_position() restore_cursor_position()
        put_tab(n: u16) move_backward_tabs(n: u16) move_forward_tabs(n: u16) set_tabs(interval: u16)
        set_horizontal_tabstop() clear_tabs(mode: ansi::TabulationClearMode)
        backspace() carriage_return() linefeed() newline() reverse_index() substitute() decaln()
        scroll_up(n: usize) scroll_down(n: usize) insert_blank_lines(n: usize) delete_lines(n: usize)
        insert_blank(n: usize) erase_chars(n: usize) delete_chars(n: usize) clear_line(mode: ansi::LineClearMode)
        terminal_attribute(attribute: ansi::Attr) set_mode(mode: ansi::Mode) unset_mode(mode: ansi::Mode)
        set_active_charset(index: ansi::CharsetIndex)
        configure_charset(index: ansi::CharsetIndex, charset: ansi::StandardCharset)
        identify_terminal(intermediate: Option<char>) device_status(n: usize) text_area_size_chars()
        report_mode(mode: ansi::Mode) report_private_mode(mode: ansi::PrivateMode)
    }
}
