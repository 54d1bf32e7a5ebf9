//! The standard passes: what each does to its `.clif` test, and that programs mean the same after any order of them.

mod budgets;
mod dependences;
#[cfg(target_os = "linux")]
mod growth;
mod licences;
mod orders;
mod ssa;
mod vectorizing;

use gantry_test_support::{LEVELS, Run, Scratch, gantry, repository};
use std::collections::BTreeSet;
use std::fs;

/// The optimizing passes that have a test, which is named after its pass.
fn tested_passes() -> BTreeSet<String> {
    const OTHER_TESTS: [&str; 2] = ["counts", "sanitize-address"];
    let files = fs::read_dir(repository().join("tests/optimizer/passes")).unwrap();
    let names = files.map(|file| file.unwrap().path().file_stem().unwrap().display().to_string());
    names.filter(|name| !OTHER_TESTS.contains(&name.as_str())).collect()
}

fn pipeline(level: &str) -> String {
    gantry().args([level, "--print-pipeline"]).succeeds()
}

/// `gantry plugin test --update tests/optimizer/passes` rewrites the expectations.
#[test]
fn each_pass_gives_the_expected_remarks_and_code() {
    gantry().args(["plugin", "test"]).arg(repository().join("tests/optimizer/passes")).succeeds();
}

#[test]
fn the_five_levels_differ() {
    assert_eq!(LEVELS.map(pipeline).into_iter().collect::<BTreeSet<_>>().len(), LEVELS.len());
}

#[test]
fn each_pass_of_a_level_is_tested_and_documented() {
    let (tested, manual) = (tested_passes(), fs::read_to_string(repository().join("docs/passes.md")).unwrap());
    let of_the_host = ["bottom-up", "repeat", "until-stable", "if-changed", "regalloc", "machine", "egraph"];
    let all = LEVELS.map(pipeline).join(",");
    let words = all.split(|c: char| c.is_whitespace() || ",()".contains(c));
    let is_pass =
        |word: &&str| word.starts_with(char::is_alphabetic) && !word.contains('=') && !of_the_host.contains(word);
    let only_at_link = ["specialize"];
    let used: BTreeSet<String> = words.filter(is_pass).chain(only_at_link).map(String::from).collect();
    assert_eq!(used, tested);
    for pass in used {
        assert!(manual.contains(&format!("| `{pass}` |")), "docs/passes.md does not describe '{pass}'");
    }
}

#[test]
fn unrolling_leaves_a_vector_of_bytes_to_the_vectorizer() {
    let scratch = Scratch::new();
    scratch.write("mix.c", "void mix(char *restrict a, char *b) { for (int i = 0; i < 16; i++) a[i] ^= b[i]; }");
    for level in ["-O2", "-O3"] {
        let remarks = scratch.gantry().args([level, "-c", "mix.c", "-Rpass=vectorize"]).finish().stderr;
        assert!(remarks.contains("16 iterations at a time"), "{level}: {remarks}");
    }
}

#[test]
fn a_loop_that_finishes_an_unrolled_one_is_unrolled_too() {
    let scratch = Scratch::new();
    scratch.write(
        "sums.c",
        "void sum(long *restrict sums, const long *restrict in, long rows) {
             for (; rows > 0; rows--, in += 5) {
                 unsigned long i = 0;
                 for (; i + 1 < 5; i += 2) sums[i] += in[i + 1], sums[i + 1] += in[i];
                 for (; i < 5; i++) sums[i] ^= in[i];
             }
         }",
    );
    let remarks = scratch.gantry().args(["-O2", "-c", "sums.c", "-Rpass=sink-stores"]).finish().stderr;
    assert_eq!(remarks.matches("kept memory in a register").count(), 5, "{remarks}");
}

#[test]
fn a_short_function_is_inlined_rather_than_given_its_long_branch() {
    let scratch = Scratch::new();
    let steps = "step(p[1]); step(p[2]); ".repeat(40);
    scratch.write(
        "count.c",
        format!(
            "void step(int);
             static void destroy(int *p) {{ {steps} }}
             static void release(int *p) {{ if (--*p == 0) destroy(p); }}
             void all(int **p) {{ release(p[0]); release(p[1]); release(p[2]); release(p[3]); }}"
        ),
    );
    let remarks = scratch.gantry().args(["-O2", "-c", "count.c", "-Rpass=inline"]).finish().stderr;
    assert_eq!(remarks.matches("inlined 'release'").count(), 4, "{remarks}");
    assert!(!remarks.contains("inlined 'destroy'"), "{remarks}");
}

#[test]
fn nests_are_reordered_where_that_pays() {
    let scratch = Scratch::new();
    let source = repository().join("tests/programs/optimizer/nests.c");
    let text = fs::read_to_string(&source).unwrap();
    let passes = "-Rpass=separate-arrays|interchange|unroll-and-jam";
    let include = repository().join("tests/programs");
    let remarks = scratch.gantry().args(["-O3", "-c", passes, "-I"]).args([include, source]).finish().stderr;
    let has = |nest: &str, remark: &str| {
        let line = text.lines().position(|line| line.starts_with(&format!("NEST({nest},"))).unwrap() + 1;
        remarks.lines().any(|said| said.contains(&format!("nests.c:{line}:")) && said.contains(remark))
    };
    for nest in ["product", "two_sweeps", "variable_length", "flat", "long_columns", "column_total", "norm"] {
        assert!(has(nest, "interchanged"), "{nest}: {remarks}");
    }
    for nest in ["rows_of_product", "row_sums", "filter"] {
        assert!(has(nest, "jammed") && !has(nest, "interchanged"), "{nest}: {remarks}");
    }
}
