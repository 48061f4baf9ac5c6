//! Any file gives the same sections at any chunk size, and any body survives being stored.
#![no_main]

use scratchpad::pad::{Head, Header, Kind, Newline, Outline, Scanner, Section, Selectors};

fn scan(file: &[u8], newline: Newline, chunk: usize) -> Vec<Head> {
    let (mut scanner, mut size) = (Scanner::new(1, newline), chunk);
    loop {
        let from = scanner.position() as usize;
        let to = file.len().min(from + size);
        scanner.feed(&file[from..to], to == file.len());
        if to == file.len() {
            return scanner.finish();
        }
        size = if scanner.position() as usize == from { size * 2 } else { chunk };
    }
}

fn section(file: &[u8], head: &Head, newline: Newline) -> Section {
    Section::from_file(head.clone(), file[head.span.start as usize..head.span.end as usize].to_vec(), newline).unwrap()
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let header = Header::parse(file).unwrap_or_default();
    let (newline, heads) = (header.newline, scan(file, header.newline, file.len().max(2)));
    assert_eq!(heads, scan(file, newline, 2 + file.len() % 61));
    heads.iter().for_each(|head| drop(section(file, head, newline)));

    let outline = Outline { header, heads };
    drop((outline.tasks(), outline.owed(&Default::default()), outline.turn()));
    for head in &outline.heads {
        drop((outline.addressed(head), outline.waking(Some(&head.author), &Selectors::inbox(), 0)));
    }

    let posted = Section::new(Head::by_program(1, Kind::Message, "title", 9), [file, b".\n"].concat());
    let stored = posted.to_file(newline);
    let [head] = &scan(&stored, newline, stored.len())[..] else { panic!("a body split its post") };
    assert_eq!(section(&stored, head, newline).content, posted.content);
});
