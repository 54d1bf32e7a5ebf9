//! The interface only grows. `frozen/` holds the headers of version 1.0, and never changes.

use crate::{Workspace, assert_mentions, data, messages, plugin, sample_output, with_sample};
use gantry_test_support::{Run, Scratch, repository, tool};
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

/// A folder that holds `old.so`, and these lines as `program.c`.
fn with_old_plugin(program: &str) -> Scratch {
    let scratch = Scratch::new();
    let mut build = scratch.inside(tool("gcc", "gcc"));
    build.args(["-shared", "-fPIC", "-o", "old.so", &data("sizes.c"), "-I"]);
    build.arg(repository().join("tests/plugins/frozen")).succeeds();
    scratch.write("program.c", program);
    scratch
}

#[test]
fn the_vectorizer_makes_only_what_an_old_plugin_can_read() {
    let scratch = with_old_plugin(
        "void keep(int *restrict to, int *from, int *flags, int n) {
             for (int i = 0; i < n; i++) if (flags[i]) to[i] = 1;
             for (int i = 0; i < n; i++) to[i] += from[i];
         }",
    );
    let sizes = |plugin: &str| {
        messages(&mut scratch.compile(&format!("-c program.c -march=x86-64-v3 {plugin} --passes=O3,sizes")))
    };
    assert_mentions(&sizes(&plugin("sizes.c")), &["[32 bytes]"]);
    assert_mentions(&sizes("-fplugin=old.so"), &["[16 bytes]"]);
}

#[test]
fn an_old_pass_is_refused_only_where_it_would_misread() {
    let scratch = with_old_plugin(
        "#include <immintrin.h>
         void narrow(__m128i *p) { *p = _mm_shuffle_epi8(*p, *p); }
         #ifdef MASKED
         void wide(float *p, __m128i mask, __m128 x) { _mm_maskstore_ps(p, mask, x); }
         #else
         void wide(__m256i *p) { *p += *p; }
         #endif",
    );
    let compile = |options: &str| scratch.compile(&format!("-c program.c -mavx2 -fplugin=old.so {options}"));
    assert_mentions(&messages(&mut compile("--passes=O1,narrow-sizes")), &["[16 bytes]"]);
    for (options, unknown) in [
        ("--passes=O1,sizes", "vectors of 256 or 512 bits"),
        ("--passes=O1,wide-sizes", "vectors of 256 or 512 bits"),
        ("--passes=O1,sizes -DMASKED", "intrinsics that load or store vectors"),
    ] {
        let finished = compile(options).finish();
        assert!(!finished.status.success());
        assert_mentions(&finished.stderr, &["'wide'", "version 1.0", unknown, "rebuild it"]);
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
