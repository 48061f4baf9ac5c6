use super::*;

fn screen_of(output: &str) -> Screen {
    let mut screen = Screen::new(6, 20, Instant::now());
    screen.feed(output.as_bytes(), Instant::now());
    screen
}

#[test]
fn a_repaint_of_the_same_cells_is_no_change() {
    let start = Instant::now();
    let at = |seconds| start + Duration::from_secs(seconds);
    let mut screen = Screen::new(4, 20, start);
    screen.feed(b"top\x1b[4H12:00", at(1));
    screen.feed(b"\x1b[2J\x1b[Htop\x1b[4H12:01", at(2));
    screen.compare_rows(at(3));
    assert_eq!((screen.last_change(3), screen.last_change(4)), (at(1), at(2)));
}

#[test]
fn a_repaint_reproduces_cells_cursor_and_modes() {
    let modes = "\x1b[>1u\x1b[?1049h\x1b[>7u\x1b[?2004h\x1b[?1003h\x1b[?25l\x1b[>4;2m\x1b]0;t\x07\x1b[2;5r";
    let original = screen_of(&format!("{modes}\x1b[1;31mred\x1b[0;2;48;2;1;2;3m日本e\u{301}\r\n\x1b[0;94mx\x1b[3;4H"));
    let copy = screen_of(&original.repaint());
    assert!((0..6).all(|y| copy.row(y) == original.row(y)));
    assert_eq!((copy.cursor(), copy.signals().title(), copy.undo()), (original.cursor(), "t", original.undo()));
    assert_eq!(copy.text(), "red日本e\u{301}\nx");
    assert_eq!(screen_of(&(original.repaint() + &original.undo())).undo(), "");
}

#[test]
fn combining_marks_are_capped_per_cell() {
    let screen = screen_of(&"\u{301}".repeat(5000).replacen("", "e", 1));
    assert_eq!(screen.text().chars().count(), 9);
}

#[test]
fn a_failed_model_is_untrusted_until_a_redraw_and_keeps_its_modes() {
    let mut screen = screen_of("\x1b[?2004hhello");
    screen.change(Instant::now(), |_| panic!("the model failed"));
    screen.feed(b"more", Instant::now());
    assert!(screen.is_lost() && screen.takes_pastes());
    screen.feed(b"\x1b[2J\x1b[Hfresh", Instant::now());
    assert_eq!((screen.is_lost(), screen.text().as_str()), (false, "fresh"));
}

#[test]
fn random_output_and_sizes_never_escape_as_a_panic() {
    let pieces =
        ["\x1b[", "\x1b]", "\x1b", "9", ";", "H", "r", "@", "L", "b", "?6h", "4h", "日", "\u{301}", "\n", "\x07"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut screen = screen_of("");
    for _ in 0..3000 {
        let output: String = (0..30).map(|_| random.choice(pieces).unwrap()).collect();
        screen.feed(output.as_bytes(), Instant::now());
        screen.resize(random.u16(0..8), random.u16(0..12), Instant::now());
        assert!(screen.cursor().y < screen.rows() && !screen.repaint().is_empty());
    }
}

#[test]
fn the_model_ends_as_the_bare_library_does() {
    use alacritty_terminal::{Term, event::VoidListener, term::Config};
    let text = ["word ", "x", "日本", "🙂", "é", "\x7f", "\r\n", "\t", "\x08", "\x1b[3b"];
    let controls =
        ["4h", "4l", "?7l", "?7h", "?1049h", "?1049l", "1;31m", "58;5;1m", "m", "2D", "A", "H", "K", "2P", "2;4r"];
    let others = ["\x1b(0", "\x1b(B", "\x1b(B"].map(String::from);
    let pieces: Vec<_> = controls.map(|tail| format!("\x1b[{tail}")).into_iter().chain(others).collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..300 {
        let (mut screen, mut parser) = (screen_of(""), Processor::<Unbuffered>::new());
        let mut bare = Term::new(Config { scrolling_history: 0, ..Config::default() }, &screen.extent, VoidListener);
        for _ in 0..4 {
            let mut piece =
                || if random.u8(..4) == 0 { random.choice(&pieces).unwrap() } else { random.choice(text).unwrap() };
            let output: String = (0..40).map(|_| piece()).collect();
            screen.feed(output.as_bytes(), Instant::now());
            parser.advance(&mut bare, output.as_bytes());
            let ours = screen.model.term.grid();
            assert!(
                ours.display_iter().eq(bare.grid().display_iter()) && ours.cursor == bare.grid().cursor,
                "{output:?}"
            );
            screen.resize(random.u16(3..9), random.u16(8..30), Instant::now());
            bare.resize(screen.extent);
        }
    }
}

#[test]
fn the_end_of_a_turn_starts_the_rest_again() {
    let (mut screen, later) = (screen_of("still\x1b]7501;state=working\x07"), Instant::now() + Duration::from_secs(9));
    screen.feed(b"\x1b]7501;state=done\x07", later);
    screen.feed(b"\x1b]7501;state=done\x07", later + Duration::from_secs(1));
    screen.compare_rows(later);
    assert_eq!(screen.last_change(6), later);
}
