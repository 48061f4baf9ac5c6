//! What becomes of the files that an earlier `setup` wrote.

use crate::support::{Home, assert_has, assert_lacks};

const SKILL: &str = ".agents/skills/scratchpad/SKILL.md";
const GEMINI_RULES: &str = ".gemini/policies/scratchpad.toml";
const RELEASED_GEMINI_RULES: &str = include_str!("released/gemini.toml");

#[test]
fn the_released_files_are_replaced_without_force() {
    for (host, file, released) in [
        ("codex", SKILL, include_str!("released/skill.txt")),
        ("codex", ".codex/rules/scratchpad.rules", include_str!("released/codex.rules")),
        ("gemini", GEMINI_RULES, RELEASED_GEMINI_RULES),
        ("gemini", GEMINI_RULES, &RELEASED_GEMINI_RULES.replace('\n', "\r\n")),
    ] {
        let (home, setup) = (Home::with_default_timings(), format!("scratchpad setup {host}"));
        home.sh(&setup).ok();
        let current = home.read(file);
        home.write(file, released);
        assert_eq!((home.sh(&setup).exits(0), home.read(file)), (String::new(), current));
    }
}

#[test]
fn a_stamped_file_of_any_version_is_replaced_until_it_is_edited() {
    let home = Home::with_default_timings();
    let set_up_as = |version: &str| {
        let table = format!("setup.rules = {{ file = '~/rules', text = '{version} # {{stamp}}' }}");
        home.write(".config/scratchpad/hosts/codex.toml", table);
        home.sh("scratchpad setup codex").exits(0)
    };
    assert_eq!([set_up_as("one"), set_up_as("two")], ["", ""]);
    home.write("rules", home.read("rules").replace("two", "two, edited"));
    assert_has(&set_up_as("three"), "--force");
    assert_has(&home.read("rules"), "two, edited");
}

#[test]
fn setup_and_skills_install_accept_each_others_skill() {
    let home = Home::with_default_timings();
    for command in ["skills install --into ~/.agents/skills", "setup codex", "skills install --into ~/.agents/skills"] {
        assert_lacks(&home.sh(&format!("scratchpad {command}")).exits(0), "--force");
    }
}

#[test]
fn exec_and_doctor_warn_of_an_unsafe_rule_until_it_is_gone() {
    let edited = RELEASED_GEMINI_RULES.replace("(post|create)", "post");
    let first_rule_only = RELEASED_GEMINI_RULES.split("# A here-document").next().unwrap();
    for (rules, remedy) in [
        (RELEASED_GEMINI_RULES, "setup gemini"),
        (first_rule_only, "setup gemini --force"),
        (&edited, "setup gemini --force"),
    ] {
        let home = Home::with_default_timings();
        home.write(GEMINI_RULES, rules);
        let warnings =
            || [home.sh("scratchpad doctor").ok(), home.sh("scratchpad exec --host gemini -- true").exits(0)];
        for warning in warnings() {
            assert_has(&warning, &format!("{GEMINI_RULES} has an unsafe rule"));
            assert_has(&warning, &format!("`scratchpad {remedy}`"));
        }
        home.sh(&format!("scratchpad {remedy}")).ok();
        warnings().iter().for_each(|warning| assert_lacks(warning, "unsafe"));
    }
}
