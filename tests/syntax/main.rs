//! The parser and type checker, held against GCC on generated programs and against their own limits.

mod constants;
mod constraints;
mod initializers;
mod layout;
mod limits;
mod mutations;

use gantry_test_support::{Platform, Run, Scratch};
use std::process::Command;

/// Declares `dump(label, object)`, which prints an object's bytes.
const PRELUDE: &str = r#"
int printf(const char *, ...);
static void dump_bytes(const char *label, const void *object, int size) {
    printf("%s:", label);
    for (int i = 0; i < size; i++) printf(" %02x", ((const unsigned char *)object)[i]);
    printf("\n");
}
#define dump(label, object) dump_bytes(label, &(object), sizeof(object))
"#;

/// The seeds to try: a fixed few, or the range that `GANTRY_SEEDS=first..end` gives.
fn seeds() -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("GANTRY_SEEDS") else { return 0..2 };
    let (first, end) = range.split_once("..").expect("GANTRY_SEEDS is first..end");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Each line that the program prints starts with a label, which the source has on the lines that it is about.
#[track_caller]
fn prints_as_the_reference_does(platform: Platform, source: &str, flags: &[&str]) {
    let scratch = Scratch::new();
    let path = scratch.write("generated.c", format!("{PRELUDE}{source}"));
    let output_of = |mut compiler: Command, mut linker: Command| {
        let (object, program) = (scratch.path("generated.o"), scratch.path("generated.exe"));
        compiler.args(["-w", "-c"]).args(flags).arg(&path).arg("-o").arg(&object).succeeds();
        linker.arg(&object).args(flags).arg("-o").arg(&program).succeeds();
        platform.program(&program).succeeds()
    };
    let linker = if platform == Platform::Msvc { platform.gantry() } else { platform.gcc() };
    let expected = output_of(platform.reference_compiler(), linker);
    let actual = output_of(platform.gantry(), platform.gantry());
    assert_eq!(actual.lines().count(), expected.lines().count());
    if let Some((expected, actual)) = expected.lines().zip(actual.lines()).find(|(expected, actual)| expected != actual)
    {
        let label = format!("{} ", expected.split([':', ' ']).next().unwrap());
        let about: Vec<&str> = source.lines().filter(|line| line.contains(&label) && !line.starts_with(' ')).collect();
        panic!("on {}:\n{}\nwanted: {expected}\nGantry: {actual}", platform.name(), about.join("\n"));
    }
}

fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
