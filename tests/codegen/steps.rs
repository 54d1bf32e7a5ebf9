//! The steps over machine code. `steps/NAME.clif` is a function that `machine-NAME` changes, and `NAME.expected` has
//! the listings before and after. `GANTRY_UPDATE=1` rewrites those.

use gantry_test_support::{Platform, Run, Scratch, repository};
use std::fs;

fn listings(step: &str) -> String {
    let source = repository().join(format!("tests/codegen/steps/{step}.clif"));
    let goal = if fs::read_to_string(&source).unwrap().contains("; goal: size") { "size" } else { "speed" };
    let scratch = Scratch::new();
    let mut gantry = scratch.inside(Platform::Linux.gantry());
    gantry.args(["-c", "--verify-each", &format!("--passes=regalloc(kind=greedy),machine(goal={goal})")]).arg(source);
    let finished = gantry.args(["before", "after"].map(|when| format!("--print-{when}=machine-{step}"))).finish();
    assert!(finished.status.success(), "{}", finished.stderr);
    finished.stderr
}

#[test]
fn each_step_does_what_its_file_shows() {
    for step in gantry_codegen::MACHINE_STEPS.map(|name| name.trim_start_matches("machine-")) {
        let (printed, path) = (listings(step), repository().join(format!("tests/codegen/steps/{step}.expected")));
        let dumps: Vec<&str> = printed.split("; *** IR ").filter_map(|dump| Some(dump.split_once('\n')?.1)).collect();
        assert!(dumps.len() == 1 || dumps[0] != dumps[1], "'{step}' changes nothing in its file");
        if std::env::var_os("GANTRY_UPDATE").is_some() {
            fs::write(&path, &printed).unwrap();
        }
        let expected = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        assert!(printed == expected, "{step}:\n{}", similar::TextDiff::from_lines(&expected, &printed).unified_diff());
    }
}

const TWO_FUNCTIONS: &str = "int first(int *p) { return *p + 1; } int second(int x) { return x * 9; }";

fn messages(options: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", TWO_FUNCTIONS);
    scratch.inside(Platform::Linux.gantry()).args(["-c", "a.c"]).args(options).finish().stderr
}

#[test]
fn machine_stands_for_every_step() {
    let printed = messages(&["-O2", "--print-after=machine", "--filter-functions=second"]);
    let headings: Vec<&str> = printed.lines().filter(|line| line.starts_with("; ***")).collect();
    assert_eq!(headings[0], "; *** IR after machine-lift on second ***");
    assert!(headings.len() > 10 && headings.iter().all(|heading| heading.ends_with(" on second ***")), "{printed}");
    assert!(messages(&["--print-after=machine-combin"]).contains("'machine-combine'"));
    let on_port = messages(&["-O2", "--print-after=machine", "--target=aarch64-unknown-linux-gnu"]);
    assert!(on_port.contains("after machine-allocate on first") && !on_port.contains("warning"), "{on_port}");
}

#[test]
fn blame_finds_a_step_over_machine_code() {
    let scratch = Scratch::new();
    scratch.write("a.c", TWO_FUNCTIONS);
    let mut blame = scratch.gantry();
    let verdict = blame.args(["blame", "--test", "! grep -q ',8)' a.s", "--", "-O2", "-S", "a.c"]).succeeds();
    assert!(verdict.contains("The pass 'machine-combine' breaks the function 'second'"), "{verdict}");
    assert!(verdict.contains("\n-    imul.4") && verdict.contains("\n+    lea.4"), "{verdict}");
}

#[test]
fn a_program_runs_wherever_bisection_stops() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "int abs(int); static volatile int count = 9;
         int main(void) { if (count < 0) return 1; int sum = 0; while (count--) sum += abs(count - 4) * 1000003; return sum != 20000060; }",
    );
    let build = |limit: i64| {
        let options =
            ["-O2", "-fno-builtin", "--verify-each", &format!("--opt-bisect-limit={limit}"), "a.c", "-o", "a"];
        let finished = scratch.inside(Platform::Linux.gantry()).args(options).finish();
        assert!(finished.status.success(), "{}", finished.stderr);
        Platform::Linux.program(scratch.path("a")).succeeds();
        finished.stderr
    };
    let runs = build(-1);
    let limits: Vec<i64> =
        (0..).zip(runs.lines()).filter(|(_, run)| run.contains(") machine-")).map(|(before, _)| before).collect();
    assert!(limits.len() >= 10, "{runs}");
    limits.into_iter().for_each(|limit| _ = build(limit));
}
