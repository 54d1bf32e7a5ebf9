//! `gantry reduce`, and `gantry opt --extract`.

use crate::{assert_mentions, planted};
use gantry_test_support::{Run, Scratch, corpus, gantry_path, repository};
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

/// A folder with `in.clif`.
fn with_module(source: impl AsRef<[u8]>, options: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    scratch.gantry().args(["-O2", "--passes=none", "--emit=clif", "a.c", "-o", "in.clif"]).args(options).succeeds();
    scratch
}

fn reduce(scratch: &Scratch, test: &str) -> Command {
    let mut gantry = scratch.gantry();
    gantry.args(["reduce", "--test", test, "in.clif"]).env("CC", gantry_path());
    gantry
}

fn finds_planted_fault() -> String {
    let options = planted("one-more").join(" ");
    format!("$CC opt --passes=spoil --validate-passes {options} {{}} 2>&1 | grep -q 'changed the meaning'")
}

#[test]
fn a_planted_fault_shrinks_to_a_few_lines() {
    let scratch = with_module(std::fs::read(repository().join("tests/plugins/data/sample.c")).unwrap(), &["-g"]);
    let test = finds_planted_fault();
    let finished = reduce(&scratch, &test).args(["--timeout=60", "-o", "out.clif"]).finish();
    assert_mentions(&finished.stderr, &["lines (the input)", "lines (done)"]);
    let small = scratch.read_text("out.clif");
    assert!(small.lines().count() < 25 && small.contains("icmp"), "{small}");
    scratch
        .inside(Command::new("sh"))
        .args(["-c", &test.replace("{}", "out.clif")])
        .env("CC", gantry_path())
        .succeeds();
}

#[test]
fn a_fault_in_luas_interpreter_shrinks_to_under_thirty_lines() {
    let (scratch, lua) = (Scratch::new(), corpus::workload("lua"));
    let interpreter = lua.sources.iter().find(|source| source.ends_with("lvm.c")).unwrap();
    let mut lower = scratch.gantry();
    lower.args(["-O2", "--passes=none", "--emit=clif", "-o", "in.clif"]).args(&lua.flags).arg(interpreter).succeeds();
    reduce(&scratch, &finds_planted_fault()).args(["--timeout=120", "-o", "out.clif"]).succeeds();
    let small = scratch.read_text("out.clif");
    assert!(small.lines().count() < 30 && small.contains("icmp"), "{small}");
}

#[test]
fn a_program_shrinks_while_it_still_runs() {
    let source = "int puts(const char *); static const char *names[] = {\"zero\", \"one\"};
        static int twice(int x) { return 2 * x; }
        int main(int count, char **arguments) { for (int i = 0; i < twice(count); i++) puts(names[i]); puts(\"end\"); }";
    let scratch = with_module(source, &[]);
    reduce(&scratch, "$CC {} -o program && ./program | grep -q end")
        .args(["--timeout=10", "-o", "out.clif"])
        .succeeds();
    let small = scratch.read_text("out.clif");
    assert!(!small.contains("twice") && !small.contains("zero") && !small.contains("brif"), "{small}");
    scratch.gantry().arg("out.clif").succeeds();
    assert_eq!(scratch.inside(Command::new(scratch.path("a.out"))).finish().stdout, "end\n");
}

#[test]
fn a_reduction_that_cannot_start_writes_nothing() {
    let scratch = with_module("int f(void) { return 1; }", &[]);
    let input = scratch.read("in.clif");
    assert_mentions(&reduce(&scratch, "false {}").args(["-o", "out.clif"]).fails(), &["on 'in.clif' itself"]);
    assert_mentions(&reduce(&scratch, "true").args(["-o", "out.clif"]).fails(), &["needs '{}'"]);
    assert_mentions(&reduce(&scratch, "true {}").args(["-o", "in.clif"]).fails(), &["is the same as output"]);
    assert_eq!((scratch.path("out.clif").exists(), scratch.read("in.clif")), (false, input));
}

#[test]
fn an_interrupt_ends_the_test_and_keeps_the_smallest_module() {
    let scratch = with_module("int f(int x) { return x + 1; }", &[]);
    // The second test hangs. It holds the pipe to this one, which therefore closes only when it ends.
    let test = "test -e out.clif || exit 0; echo {} >&3; sleep 60; echo outlived >&3";
    let mut shell = scratch.inside(Command::new("sh"));
    shell.args(["-c", r#"exec "$0" reduce --timeout=100 --test "$1" in.clif -o out.clif 3>&1 2>log"#]);
    let mut reduction = shell.arg(gantry_path()).arg(test).stdout(Stdio::piped()).spawn().unwrap();
    let (mut pipe, mut rest) = (BufReader::new(reduction.stdout.take().unwrap()), String::new());
    assert_ne!(pipe.read_line(&mut String::new()).unwrap(), 0);
    Command::new("sh").args(["-c", &format!("kill {}", reduction.id())]).succeeds();
    assert!(!reduction.wait().unwrap().success());
    pipe.read_to_string(&mut rest).unwrap();
    assert_eq!(rest, "");
    assert_mentions(&scratch.read_text("out.clif"), &["iadd"]);
}

#[test]
fn an_extracted_function_links_with_what_it_calls() {
    let source = "static const char *const words[] = {\"a\", \"bcd\"}; int unrelated[9] = {1};
        static int length(const char *s) { return *s ? 1 + length(s + 1) : 0; }
        static int measure(int i) { static void *ways[] = {&&short_, &&long_}; goto *ways[i]; short_: return 1; long_: return length(words[i]); }
        int main(void) { return measure(1) + unrelated[0]; }";
    let scratch = with_module(source, &["-g"]);
    scratch.gantry().args(["opt", "--extract=measure", "in.clif", "-o", "one.clif"]).succeeds();
    let text = scratch.read_text("one.clif");
    assert_eq!(text.matches("\nfunction @").count(), 1);
    assert!(!text.contains("unrelated") && !text.contains("@main"), "{text}");
    scratch.write(
        "b.c",
        "int measure(int); int length(const char *s) { return s[2]; } int main(void) { return measure(1) - 'd'; }",
    );
    scratch.gantry().args(["-O2", "one.clif", "b.c"]).succeeds();
    scratch.inside(Command::new(scratch.path("a.out"))).succeeds();
    assert_mentions(&scratch.gantry().args(["opt", "--extract=words", "in.clif"]).fails(), &["cannot extract 'words'"]);
}
