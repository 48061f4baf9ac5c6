//! The terminal modes that an agent has changed, so that they can be undone or set up elsewhere.

pub const BRACKETED_PASTE: u16 = 2004;
pub const FOCUS_REPORTS: u16 = 1004;
pub const SHOW_CURSOR: u16 = 25;
const AUTO_WRAP: u16 = 7;
const ALTERNATE_SCREENS: [u16; 3] = [1049, 1047, 47];
/// Cursor keys, mouse reports and their encodings, frames, graphemes, theme and size reports.
const OTHERS: [u16; 13] = [1, 9, 1000, 1002, 1003, 1005, 1006, 1015, 1016, 2026, 2027, 2031, 2048];
const MAX_KITTY_DEPTH: usize = 16;

#[derive(Clone, Default)]
pub struct Modes {
    /// The private modes that differ from a fresh terminal's, in the order they were changed.
    changed: Vec<u16>,
    /// The main and the alternate screen each have their own.
    kitty: [KittyKeys; 2],
    pub modify_other_keys: u8,
    pub keypad: bool,
    pub region: Option<(usize, usize)>,
}

#[derive(Clone, Default)]
pub struct KittyKeys {
    base: u8,
    pushed: Vec<u8>,
}

impl KittyKeys {
    pub fn push(&mut self, flags: u8) {
        if self.pushed.len() == MAX_KITTY_DEPTH {
            self.pushed.remove(0);
        }
        self.pushed.push(flags);
    }

    pub fn pop(&mut self, count: usize) {
        self.pushed.truncate(self.pushed.len().saturating_sub(count));
    }

    pub fn current(&mut self) -> &mut u8 {
        self.pushed.last_mut().unwrap_or(&mut self.base)
    }

    fn setup(&self) -> String {
        let base = (self.base != 0).then(|| format!("\x1b[={};1u", self.base));
        base.into_iter().chain(self.pushed.iter().map(|flags| format!("\x1b[>{flags}u"))).collect()
    }

    fn undo(&self) -> String {
        let pop = (!self.pushed.is_empty()).then(|| format!("\x1b[<{}u", self.pushed.len()));
        pop.unwrap_or_default() + if self.base != 0 { "\x1b[=0;1u" } else { "" }
    }
}

fn starts_on(mode: u16) -> bool {
    [SHOW_CURSOR, AUTO_WRAP].contains(&mode)
}

fn switch(mode: u16, on: bool) -> String {
    format!("\x1b[?{mode}{}", if on { 'h' } else { 'l' })
}

impl Modes {
    pub fn set(&mut self, mode: u16, on: bool) {
        let named = [BRACKETED_PASTE, FOCUS_REPORTS, SHOW_CURSOR, AUTO_WRAP];
        if named.contains(&mode) || ALTERNATE_SCREENS.contains(&mode) || OTHERS.contains(&mode) {
            self.changed.retain(|&other| other != mode);
            self.changed.extend((on != starts_on(mode)).then_some(mode));
        }
    }

    pub fn is_on(&self, mode: u16) -> bool {
        self.changed.contains(&mode) != starts_on(mode)
    }

    fn alternate_screen(&self) -> Option<u16> {
        ALTERNATE_SCREENS.into_iter().find(|&mode| self.is_on(mode))
    }

    pub fn kitty(&mut self) -> &mut KittyKeys {
        &mut self.kitty[usize::from(self.alternate_screen().is_some())]
    }

    fn switches(&self, to_changed: bool) -> String {
        let modes = self.changed.iter().filter(|mode| !ALTERNATE_SCREENS.contains(mode));
        modes.map(|&mode| switch(mode, starts_on(mode) != to_changed)).collect()
    }

    /// Takes a fresh terminal to these modes, around `paint`, which draws on whichever screen is in use.
    pub fn setup(&self, paint: &str) -> String {
        let mut out = self.kitty[0].setup();
        if let Some(mode) = self.alternate_screen() {
            out += &(switch(mode, true) + &self.kitty[1].setup());
        }
        out += paint;
        out += &self.switches(true);
        if self.modify_other_keys != 0 {
            out += &format!("\x1b[>4;{}m", self.modify_other_keys);
        }
        if let Some((top, bottom)) = self.region {
            out += &format!("\x1b[{top};{bottom}r");
        }
        out + if self.keypad { "\x1b=" } else { "" }
    }

    /// Takes a terminal in these modes back to a fresh one's. Empty if nothing is changed.
    pub fn undo(&self) -> String {
        let mut out = self.switches(false);
        out += if self.modify_other_keys != 0 { "\x1b[>4;0m" } else { "" };
        out += if self.keypad { "\x1b>" } else { "" };
        // Resetting the region moves the cursor, hence the save and restore.
        out += if self.region.is_some() { "\x1b7\x1b[r\x1b8" } else { "" };
        if let Some(mode) = self.alternate_screen() {
            out += &(self.kitty[1].undo() + &switch(mode, false));
        }
        out + &self.kitty[0].undo()
    }
}
