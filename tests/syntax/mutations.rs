//! The test programs with tokens deleted, doubled and swapped: each result is compiled or refused, never a crash.

use crate::{pick, seeds};
use fastrand::Rng;
use gantry_test_support::{Run, Scratch, gantry, repository};

const MUTANTS: usize = 40;

fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut rest = line;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let length =
            if is_word(first) { rest.find(|next| !is_word(next)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

fn mutate(random: &mut Rng, source: &str) -> String {
    let mut all: Vec<&str> = tokens(source).collect();
    let solid: Vec<usize> = (0..all.len()).filter(|&index| !all[index].trim().is_empty()).collect();
    let words: Vec<usize> =
        solid.iter().copied().filter(|&index| all[index].starts_with(char::is_alphanumeric)).collect();
    for _ in 0..random.u32(1..4) {
        match random.u32(..6) {
            0 => all[pick(random, &solid)] = " ",
            1 => all[pick(random, &solid)] = all[pick(random, &solid)],
            _ => {
                // A word from nearby is more often in scope, so that the mutant gets further.
                let index = random.usize(..words.len());
                all[words[index]] = all[pick(random, &words[index.saturating_sub(40)..words.len().min(index + 40)])];
            }
        }
    }
    all.concat()
}

#[test]
fn damaged_programs_never_crash_the_compiler() {
    let programs = repository().join("tests/programs");
    let pattern = format!("{}/*/*.c", glob::Pattern::escape(programs.to_str().unwrap()));
    let sources: Vec<String> =
        glob::glob(&pattern).unwrap().filter_map(|path| std::fs::read_to_string(path.unwrap()).ok()).collect();
    let scratch = Scratch::new();
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        for _ in 0..MUTANTS {
            let source = &sources[random.usize(..sources.len())];
            let mutant = mutate(random, source);
            let mut compiler = gantry();
            compiler.args(["-c", "-w", "-I"]).arg(&programs).args(source.contains("-std=c23").then_some("-std=c23"));
            let result =
                compiler.arg(scratch.write("mutant.c", &mutant)).arg("-o").arg(scratch.path("mutant.o")).finish();
            let changed: Vec<&str> = mutant.lines().filter(|line| !source.contains(line)).collect();
            let is_clean = matches!(result.status.code(), Some(0 | 1)) && !result.stderr.contains("internal error");
            assert!(is_clean, "seed {seed}, with {changed:#?}:\n{}", result.stderr);
        }
    }
}
