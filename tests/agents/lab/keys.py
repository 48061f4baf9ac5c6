"""What a terminal sends."""

ENTER, ESC, TAB, DEL = "\r", "\x1b", "\t", "\x7f"
CTRL_A, CTRL_O, CTRL_P, CTRL_R = "\x01", "\x0f", "\x10", "\x12"
UP, DOWN, LEFT = "\x1b[A", "\x1b[B", "\x1b[D"
SHIFT_TAB, SHIFT_LEFT, F3 = "\x1b[Z", "\x1b[1;2D", "\x1bOR"
FOCUS_OUT = "\x1b[O"
DETACH = "\x1c"
