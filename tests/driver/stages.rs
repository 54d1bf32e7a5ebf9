use crate::HELLO;
use gantry_test_support::corpus::workload;
use gantry_test_support::{Platform, Run, Scratch};

#[test]
fn a_program_can_go_through_every_stage_by_itself() {
    for platform in Platform::ALL {
        let (scratch, kernels) = (Scratch::new(), workload("kernels"));
        let step = |arguments: &[&str]| scratch.inside(platform.gantry()).arg("-O2").args(arguments).succeeds();
        step(&["-E", kernels.sources[0].to_str().unwrap(), "-o", "a.i"]);
        step(&["--emit=clif", "a.i"]);
        step(&["-S", "--passes=none", "a.clif"]);
        step(&["-c", "a.s"]);
        step(&["a.o", "-lm", "-o", "a.exe"]);
        assert_eq!(platform.program(scratch.path("a.exe")).succeeds(), kernels.expected_output(platform));
    }
}

#[test]
fn a_module_read_back_is_the_same_text() {
    let lua = workload("lua");
    for (platform, level) in [(Platform::Linux, "-O2"), (Platform::Windows, "-O0")] {
        let scratch = Scratch::new();
        let mut emit = scratch.inside(platform.gantry());
        emit.args([level, "--emit=clif"]).args(&lua.flags).args(&lua.sources).succeeds();
        for name in scratch.names() {
            let again =
                scratch.inside(platform.gantry()).args(["--passes=none", "--emit=clif", &name, "-o", "-"]).succeeds();
            assert!(again == scratch.read_text(&name), "{name} changed");
        }
        scratch.inside(platform.gantry()).args(scratch.names()).args(["-lm", "-o", "lua.exe"]).succeeds();
        assert_eq!(platform.program(scratch.path("lua.exe")).succeeds(), lua.expected_output(platform));
    }
}

#[test]
fn wide_constants_are_read_back() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "#include <stdio.h>
         int __attribute__((vector_size(32))) a = {1};
         short __attribute__((vector_size(64))) b = {1};
         int main(void) {
             a += (typeof(a)){1, 2, 3, 4, 5, 6, 7, -8};
             b += (typeof(b)){9, 8, 7, 6, 5, 4, 3, 2, 1} - 1;
             printf(\"%d %d %d %d %d %d\", a[0], a[4], a[7], b[0], b[5], b[31]);
         }",
    );
    let gantry = |arguments: &[&str]| scratch.inside(Platform::Linux.gantry()).args(arguments).succeeds();
    gantry(&["-O2", "--emit=clif", "a.c"]);
    let text = scratch.read_text("a.clif");
    assert!(text.contains("vconst.i32x8") && text.contains("vconst.i16x32"), "{text}");
    assert_eq!(gantry(&["--passes=none", "--emit=clif", "a.clif", "-o", "-"]), text);
    gantry(&["a.clif", "-o", "a.exe"]);
    assert_eq!(Platform::Linux.program(scratch.path("a.exe")).succeeds(), "2 5 -8 9 3 -1");
}

#[test]
fn a_module_for_another_target_or_with_a_fault_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a.c", HELLO);
    scratch.inside(Platform::Windows.gantry()).args(["--emit=clif", "a.c"]).succeeds();
    let said = scratch.inside(Platform::Linux.gantry()).args(["-c", "a.clif"]).fails();
    assert!(said.contains("--target=x86_64-pc-windows-gnu"), "{said}");
    scratch.write("b.clif", "gantry-clif 1\nnonsense\n");
    assert!(scratch.gantry().args(["-c", "b.clif"]).fails().starts_with("b.clif:2: error: unknown statement"));
}

#[test]
fn saved_stages_have_gccs_names() {
    for arguments in [&["-c"][..], &["-c", "-o", "b.o"], &["-S"], &[], &["-o", "hello"], &["-o", "program"]] {
        let [ours, theirs] = [Platform::Linux.gantry(), Platform::Linux.gcc()].map(|compiler| {
            let scratch = Scratch::new();
            scratch.write("hello.c", HELLO);
            scratch.inside(compiler).args(["--save-temps", "hello.c"]).args(arguments).succeeds();
            scratch.names()
        });
        assert_eq!(ours, theirs, "{arguments:?}");
    }
}

#[test]
fn standard_input_and_x_choose_the_language() {
    let scratch = Scratch::new();
    scratch.write("answer.txt", "#define N 42\n.data\n.globl answer\nanswer: .long N\n");
    let mut build = scratch.gantry();
    build.args(["-x", "c", "-", "-xassembler-with-cpp", "answer.txt", "-o", "program"]);
    let built = build.finish_with_input(b"extern int answer; int main(void) { return answer; }");
    assert!(built.status.success(), "{}", built.stderr);
    assert_eq!(Platform::Linux.program(scratch.path("program")).finish().status.code(), Some(42));
    assert!(
        scratch
            .gantry()
            .args(["-xc", "-c", "-"])
            .finish_with_input(b"\nint x = y;")
            .stderr
            .contains("<stdin>:2:9: error")
    );
}

#[test]
fn a_dry_run_shows_the_steps_and_writes_nothing() {
    let scratch = Scratch::new();
    scratch.write("a.c", HELLO);
    let shown = scratch.gantry().args(["-###", "-O2", "a.c", "-lm", "-o", "my program"]).finish();
    for expected in ["C library: ", "search starts here", "run the pipeline O2", "'my program'", " -lm"] {
        assert!(shown.stderr.contains(expected), "no {expected} in {}", shown.stderr);
    }
    assert!(shown.status.success());
    assert_eq!(scratch.names(), ["a.c"]);
}

#[test]
fn beginners_programs_build_as_under_mingw() {
    let scratch = Scratch::new();
    let prototype = "__declspec(dllimport) int __cdecl __attribute__((__nothrow__)) puts(const char *);";
    scratch.write("bare.c", "void main() { printf(\"x\"); }");
    scratch.write("prototype.c", format!("{prototype}\nint main() {{ puts(\"y\"); }}"));
    for (source, printed, warns) in [("bare.c", "x", true), ("prototype.c", "y\n", false)] {
        let built = scratch.inside(Platform::Windows.gantry()).arg(source).finish();
        assert!(built.status.success() && built.stderr.contains("warning") == warns, "{}", built.stderr);
        assert_eq!(Platform::Windows.program(scratch.path("a.exe")).finish().stdout, printed);
    }
}
