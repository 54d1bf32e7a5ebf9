//! The interface only grows. `frozen/` holds the headers of version 1.0, and never changes.

use crate::{Workspace, data, sample_output, with_sample};
use gantry_test_support::{Run, repository, tool};
use std::path::Path;

/// The only structs that may gain fields, at their ends.
const EXTENSIBLE: [&str; 2] = ["typedef struct GantryFunction {", "typedef struct GantryHost {"];

/// The header without its comments, and with single spaces.
fn code(path: &Path) -> String {
    let text = std::fs::read_to_string(repository().join(path)).unwrap();
    let mut parts = text.split("/*");
    let kept: String = parts.next().into_iter().chain(parts.map(|part| part.split_once("*/").unwrap().1)).collect();
    kept.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn every_frozen_declaration_is_unchanged() {
    let [frozen, current] =
        ["tests/plugins/frozen", "plugins/abi/include"].map(|folder| code(&Path::new(folder).join("gantry_abi.h")));
    let mut promises: Vec<&str> = Vec::new();
    for (start, _) in frozen.match_indices("typedef ") {
        let rest = &frozen[start..];
        let body_end = if rest.starts_with("typedef struct") { rest.find('}').unwrap() } else { 0 };
        let end = if EXTENSIBLE.iter().any(|head| rest.starts_with(head)) {
            body_end
        } else {
            body_end + rest[body_end..].find(';').unwrap() + 1
        };
        promises.push(&rest[..end]);
    }
    for enumeration in frozen.split("enum {").skip(1) {
        promises.extend(enumeration[..enumeration.find(" }").unwrap()].split_inclusive(','));
    }
    assert!(promises.len() > 400 && current.contains("#define GANTRY_MAJOR_VERSION 1 "));
    for promise in promises {
        assert!(current.contains(promise), "this has changed, which breaks plugins that are already built:\n{promise}");
    }
}

#[test]
fn plugins_that_gcc_and_clang_built_against_the_frozen_header_run() {
    let (scratch, expected) = (with_sample(), format!("one\n-5 -5.0\n{}", sample_output()));
    for compiler in ["gcc", "clang-19"] {
        let mut build = scratch.inside(tool(compiler, compiler));
        build
            .args(["-shared", "-fPIC", "-o", "old.so", &data("exercise.c"), "-I"])
            .arg(repository().join("tests/plugins/frozen"))
            .succeeds();
        scratch.compile("sample.c -fplugin=old.so --passes=everything").succeeds();
        assert_eq!(scratch.run(), expected);
    }
}

#[test]
fn the_header_is_strict_c99_and_also_cpp() {
    let scratch = with_sample();
    let folder = scratch.compile("--print-plugin-include-dir").succeeds();
    scratch.write("empty.c", "#include <gantry.h>\nGANTRY_PLUGIN(\"empty\") {}\n");
    for language in ["-std=c99", "-xc++"] {
        let strict = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror", "-fsyntax-only"];
        scratch
            .inside(tool("clang-19", "clang-19"))
            .args(strict)
            .args([language, "-I", folder.trim_end(), "empty.c"])
            .succeeds();
    }
}
