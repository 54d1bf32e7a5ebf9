//! Seeded random pipelines, on the optimizer's own test programs and on Csmith's.

use crate::tested_passes;
use gantry_test_support::{LEVELS, Platform, Run, Scratch, gantry, repository, tool};
use std::path::Path;

/// Csmith programs that end quickly.
const CSMITH_SEEDS: [u32; 3] = [3, 4, 8];

/// Every pass once or twice, shuffled.
fn random_pipeline(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut passes: Vec<String> =
        tested_passes().into_iter().flat_map(|pass| vec![pass; random.usize(1..=2)]).collect();
    random.shuffle(&mut passes);
    format!("--passes={}", passes.join(","))
}

fn output(source: &Path, include: &Path, option: &str) -> String {
    let scratch = Scratch::new();
    let program = scratch.path("program");
    gantry()
        .args(["-w", "-O2", "--verify-each", option, "-I"])
        .args([include, source])
        .args(["-lm", "-o"])
        .arg(&program)
        .succeeds();
    let finished = Platform::Linux.program(&program).finish();
    assert!(finished.status.success(), "{} with {option}: {}\n{}", source.display(), finished.status, finished.stdout);
    finished.stdout
}

#[test]
fn test_programs_pass_after_any_order_of_passes() {
    let programs = repository().join("tests/programs");
    for (name, first_seed) in [
        "control.c",
        "memory.c",
        "vectors.c",
        "addresses.c",
        "arithmetic.c",
        "calls.c",
        "packing.c",
        "integer_addresses.c",
        "guarded_floats.c",
        "restrict.c",
        "crowded_label.c",
        "nests.c",
    ]
    .into_iter()
    .zip((0..).step_by(100))
    {
        for seed in first_seed..first_seed + 6 {
            assert_eq!(output(&programs.join("optimizer").join(name), &programs, &random_pipeline(seed)), "");
        }
    }
}

#[test]
fn the_egraph_raises_no_exception_either() {
    let programs = repository().join("tests/programs");
    assert_eq!(output(&programs.join("optimizer/guarded_floats.c"), &programs, "--passes=O2,egraph"), "");
}

#[test]
fn csmith_programs_agree_with_gcc_at_each_level_and_after_any_order_of_passes() {
    let include = Path::new("/usr/include/csmith");
    assert!(include.exists(), "this test needs Csmith's headers: install them with `apt-get install libcsmith-dev`");
    for seed in CSMITH_SEEDS {
        let scratch = Scratch::new();
        let text = scratch.inside(tool("csmith", "csmith")).args(["--seed", &seed.to_string()]).succeeds();
        let (source, reference) = (scratch.write("random.c", text), scratch.path("reference"));
        Platform::Linux.gcc().args(["-w", "-I"]).args([include, &source]).arg("-o").arg(&reference).succeeds();
        let expected = Platform::Linux.program(&reference).succeeds();
        let orders = [0, 1].map(|index| random_pipeline(u64::from(seed) * 2 + index));
        for option in LEVELS.into_iter().chain(orders.iter().map(String::as_str)) {
            assert_eq!(output(&source, include, option), expected, "Csmith's seed {seed} with {option}");
        }
    }
}
