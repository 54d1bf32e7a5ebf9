//! What `-g` writes, as GDB, addr2line, Valgrind and LLVM's verifier read it.

mod formats;
mod optimized;
mod stepping;
mod writer;

use gantry_test_support::{Platform, Run, Scratch, repository, tool};
use object::{Object, ObjectSymbol};
use std::fs;

/// A test program, built as `a.exe` in a folder of its own.
struct Program {
    scratch: Scratch,
    source: String,
}

impl Program {
    fn new(name: &str) -> Program {
        let source = fs::read_to_string(repository().join("tests/debugging").join(name)).unwrap();
        let scratch = Scratch::new();
        scratch.write("a.c", &source);
        Program { scratch, source }
    }

    fn build(self, platform: Platform, flags: &[&str]) -> Program {
        self.scratch.inside(platform.gantry()).args(["-g", "a.c", "-o", "a.exe"]).args(flags).succeeds();
        self
    }

    /// `a.c:N`, for the line that ends with this comment.
    fn line(&self, comment: &str) -> String {
        format!("a.c:{}", 1 + self.source.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap())
    }

    /// Runs each command, and checks that it prints the text beside it.
    #[track_caller]
    fn debug(&self, session: &[(&str, &str)]) {
        let mut gdb = self.scratch.inside(tool("gdb", "gdb"));
        gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "a.exe"]);
        for (command, _) in session {
            gdb.args(["-ex", "echo @@@", "-ex", command]);
        }
        let finished = gdb.finish();
        let answers: Vec<_> = finished.stdout.split("@@@").skip(1).collect();
        assert_eq!(answers.len(), session.len(), "{}", finished.stderr);
        for ((command, expected), answer) in session.iter().zip(answers) {
            assert!(answer.contains(expected), "'{command}' gave\n{answer}\nand not\n{expected}\n{}", finished.stderr);
        }
    }
}

fn inspect_and_change_variables(program: &Program) {
    let breaks = ["inner", "arrays"].map(|comment| format!("break {}", program.line(comment)));
    program.debug(&[
        (&breaks[0], "Breakpoint 1"),
        (&breaks[1], "Breakpoint 2"),
        ("break leaf", "Breakpoint 3"),
        ("run", "// inner"),
        ("print shadowed", "= 2"),
        ("print *first.next", "next = 0x0, small = 5, negative = -7, {real = 1.5, halves = {0, 16320}}}"),
        ("print first.name", "\"first\""),
        ("print colour", "= GREEN"),
        ("print (int)BLUE", "= -1"),
        ("print flag", "= true"),
        ("print vector", "= {1, 2, 3, 4}"),
        ("print point", "= 1 + 2i"),
        ("print function", "(int (*)(int, int))"),
        ("print table", "= {{1, 2}, {3, 4.5}}"),
        ("print per_thread", "= 7"),
        ("next", "// outer"),
        ("print shadowed", "= 1"),
        ("set var shadowed = 100", ""),
        ("set var last.negative = -100", ""),
        ("continue", "leaf (value=10, copy=..., wide=2.5)"),
        ("print copy.negative", "= -100"),
        ("print calls", "= 40"),
        ("set var value = 1000", ""),
        ("backtrace", "in main () at a.c:"),
        ("finish", " = 1007"),
        ("continue", "arrays (rows=2, columns=3)"),
        ("print grid", "= {{0, 1, 2}, {10, 11, 12}}"),
        ("print aligned", "= \"abc\""),
        ("set var grid[1][2] = 20", ""),
        ("up", "sum += function(2, 3);"),
        ("print sum", "= 1007"),
        ("continue", "1027 105 -100 11.5"),
    ]);
}

#[test]
fn gdb_prints_and_sets_variables() {
    inspect_and_change_variables(&Program::new("program.c").build(Platform::Linux, &[]));
}

#[test]
fn the_level_for_debugging_shows_a_variable_length_array() {
    let program = Program::new("program.c").build(Platform::Linux, &["-Og"]);
    program.debug(&[
        (&format!("break {}", program.line("arrays")), "Breakpoint 1"),
        ("run", "// arrays"),
        ("print grid", "= {{0, 1, 2}, {10, 11, 12}}"),
    ]);
}

#[test]
fn the_same_in_dwarf_4() {
    inspect_and_change_variables(&Program::new("program.c").build(Platform::Linux, &["-gdwarf-4"]));
}

#[test]
fn the_same_by_way_of_gnu_as() {
    let program = Program::new("program.c");
    program.scratch.gantry().args(["-g", "-S", "a.c"]).succeeds();
    program.scratch.inside(Platform::Linux.gcc()).args(["a.s", "-o", "a.exe"]).succeeds();
    inspect_and_change_variables(&program);
}

#[test]
fn gdb_steps_by_lines() {
    Program::new("inlined.c").build(Platform::Linux, &[]).debug(&[
        ("start", "// main"),
        ("step", "middle (plain=4)"),
        ("next", "// middle"),
        ("step", "inner (doubled=8)"),
        ("next", "return input;"),
    ]);
}

#[test]
fn gdb_reads_a_windows_program() {
    let program = Program::new("program.c").build(Platform::Windows, &[]);
    program.debug(&[
        ("print table", "= {{1, 2}, {3, 4.5}}"),
        ("ptype node", "unsigned int small : 3;"),
        ("ptype leaf", "int (int, node, long double)"),
        (&format!("info line {}", program.line("leaf")), "<leaf+"),
        ("info scope leaf", "DW_OP_breg6"),
    ]);
}

fn check_inlined_chain(program: &Program, platform: Platform) {
    let bytes = program.scratch.read("a.exe");
    let main = object::File::parse(&*bytes).unwrap().symbol_by_name("main").unwrap().address();
    let mut addr2line = program.scratch.inside(platform.binutil("addr2line"));
    let said = addr2line.args(["-e", "a.exe", "-fisp"]).args((main..main + 64).map(|at| format!("{at:#x}"))).succeeds();
    let chain = ["inner", "middle", "main"].map(|name| format!("{name} at {}", program.line(name)));
    assert!(said.contains(&chain.join("\n (inlined by) ")), "{said}");
}

#[test]
fn addr2line_gives_inlined_frames() {
    for platform in Platform::ALL {
        check_inlined_chain(&Program::new("inlined.c").build(platform, &["-O2"]), platform);
    }
}

#[test]
fn elfutils_finds_the_unit_of_an_address() {
    let program = Program::new("program.c").build(Platform::Linux, &["-O2", "-ffunction-sections"]);
    let place = program.scratch.inside(tool("eu-addr2line", "elfutils")).args(["-e", "a.exe", "main"]).succeeds();
    assert!(place.contains("a.c:"), "{place}");
}

#[test]
fn valgrind_gives_source_lines() {
    let scratch = Scratch::new();
    scratch
        .write("a.c", "#include <stdlib.h>\nint main(void) {\nvolatile int *p = malloc(4);\np[1] = 0;\nreturn 0;\n}\n");
    scratch.gantry().args(["-g", "a.c", "-o", "a.exe"]).succeeds();
    let said = scratch.inside(tool("valgrind", "valgrind")).args(["-q", "./a.exe"]).finish().stderr;
    assert!(said.contains("main (a.c:4)") && !said.contains("debug info"), "{said}");
}

#[test]
fn assembly_gets_its_own_lines() {
    let scratch = Scratch::new();
    scratch.write("a.S", "#define ANSWER 0\n.globl main\nmain:\n\tmov $ANSWER, %eax\n\n\tret\n");
    scratch.gantry().args(["-g", "a.S", "-o", "a.exe"]).succeeds();
    Program { scratch, source: String::new() }.debug(&[
        ("break a.S:4", "line 4"),
        ("run", "mov $ANSWER"),
        ("stepi", "6\t\tret"),
    ]);
}

#[test]
fn the_other_targets_describe_the_same_program() {
    for platform in Platform::PORTS {
        let program = Program::new("inlined.c").build(platform, &["-O2"]);
        let said = program
            .scratch
            .inside(tool("llvm-dwarfdump-19", "llvm-19"))
            .args(["--verify", "--debug-info", "a.exe"])
            .succeeds();
        assert!(said.contains("No errors"), "{said}");
        check_inlined_chain(&program, platform);
    }
}

#[test]
fn the_text_of_a_module_keeps_it_all() {
    let program = Program::new("program.c");
    program.scratch.gantry().args(["-g", "--emit=clif", "a.c"]).succeeds();
    program.scratch.gantry().args(["-g", "a.clif", "-o", "a.exe"]).succeeds();
    inspect_and_change_variables(&program);
}

#[test]
fn a_prefix_map_changes_every_path() {
    let program = Program::new("inlined.c");
    let folder = program.scratch.root().to_str().unwrap();
    for option in ["-fdebug-prefix-map", "-ffile-prefix-map"] {
        let flags = ["-g", "-c", &format!("{option}={folder}=/elsewhere"), &format!("{folder}/a.c")];
        program.scratch.gantry().args(flags).succeeds();
        let object = String::from_utf8_lossy(&program.scratch.read("a.o")).into_owned();
        assert!(object.contains("/elsewhere/a.c") && !object.contains(folder), "{option}");
    }
}
