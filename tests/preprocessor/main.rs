//! The preprocessor, through `gantry -E` and beside GCC's.

mod beside_gcc;
mod diagnostics;
mod files;
mod limits;
mod output;

use gantry_test_support::{Run, Scratch};
use regex_lite::Regex;

/// Splits preprocessed text, so that white space does not count outside literals.
fn tokens(text: &str) -> Vec<&str> {
    let token = Regex::new(
        r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|<<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||##|[-+*/%&|^<>=!]=|\S"#,
    );
    token.unwrap().find_iter(text).map(|found| found.as_str()).collect()
}

/// What `-E -P` makes of `main.c`, with one space between tokens.
#[track_caller]
fn expansion(scratch: &Scratch, options: &[&str]) -> String {
    tokens(&scratch.gantry().args(["-E", "-P", "main.c"]).args(options).succeeds()).join(" ")
}

/// A folder that holds `main.c`.
fn project(source: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("main.c", source);
    scratch
}

/// Preprocessing the source fails with a message that holds `expected`.
#[track_caller]
fn check_error(source: impl AsRef<[u8]>, expected: &str) {
    let errors = project(source).gantry().args(["-E", "main.c"]).fails();
    assert!(errors.contains(expected), "expected {expected:?} in:\n{errors}");
}
