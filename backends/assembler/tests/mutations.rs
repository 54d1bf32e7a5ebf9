//! Damaged assembly gives an object or an error, and never a panic.

use fastrand::Rng;
use gantry_assembler::{Assembler, Options, assemble};
use gantry_machine::{Format, Object, Role, Syntax, print};
use gantry_targets::Target;
use gantry_test_support::{Platform, repository};
use std::fs;

const EXTREMES: [&str; 10] =
    ["0", "-1", "255", "65536", "0x7fffffffffffffff", "(1<<63)", "-0x80000000", ".", "1f", "\"\""];

/// `MUTATIONS=1000000` searches for longer.
#[test]
fn damaged_sources() {
    let mut paths: Vec<_> =
        fs::read_dir(repository().join("tests/assembly/sources")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "s"));
    paths.sort();
    let sources: Vec<String> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let targets = Platform::ALL.map(|platform| Target::find(platform.triple()).unwrap());
    let count = std::env::var("MUTATIONS").map_or(3000, |count| count.parse().unwrap());
    let mut written = 0;
    for seed in 0..count {
        let mut random = Rng::with_seed(seed);
        let text = mutate(random.choice(&sources).unwrap(), &mut random);
        let target = random.choice(&targets).unwrap();
        let outcome = std::panic::catch_unwind(|| run(&text, target));
        written += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} for {}:\n{text}", target.triple)));
    }
    assert!(written > count / 50, "only {written} inputs reached an object writer and passed");
}

/// The whole source or a few of its lines, with some words changed.
fn mutate(source: &str, random: &mut Rng) -> String {
    let lines: Vec<&str> = source.split_inclusive('\n').collect();
    let start = random.usize(..lines.len());
    let chosen =
        if random.u8(..4) == 0 { &lines[..] } else { &lines[start..lines.len().min(start + random.usize(1..12))] };
    let mut words: Vec<&str> = chosen.iter().flat_map(|line| words_of(line)).collect();
    let everything = words_of(source);
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..words.len());
        let number = words.iter().skip(at).position(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        match (random.u8(..4), number) {
            (0 | 1, Some(number)) => words[at + number] = random.choice(EXTREMES).unwrap(),
            (2, _) => words[at] = "",
            _ => words[at] = random.choice(&everything).unwrap(),
        }
    }
    let header = if source.contains(".intel_syntax") { ".intel_syntax noprefix\n" } else { "" };
    header.to_owned() + &words.concat()
}

fn words_of(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| gantry_machine::is_name_byte(*byte);
    text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).map(|word| std::str::from_utf8(word).unwrap()).collect()
}

/// As a file and as an `asm` statement. Gives whether the file became an object.
fn run(text: &str, target: &Target) -> bool {
    let write = match target.backend {
        Format::Elf => gantry_elf::write,
        Format::Coff => gantry_coff::write,
    };
    let mut object = Object::for_target(target, "inline.c");
    let section = object.standard_section(Role::Text);
    if let Ok(fragment) = Assembler::new(&Options::default()).fragment(&mut object, section, text) {
        object.push(fragment);
        let _ = (print(&object, Syntax::Att), print(&object, Syntax::Intel), write(object));
    }
    assemble("damaged.s", text.as_bytes(), target, &Options::default()).is_ok_and(|object| write(object).is_ok())
}
