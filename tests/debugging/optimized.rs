//! The variables of optimized code.

use crate::Program;
use gantry_test_support::corpus::workload;
use gantry_test_support::{LEVELS, Platform, Run, Scratch, repository, tool};
use object::{Object, ObjectSection, SectionKind};
use std::collections::HashSet;
use std::path::PathBuf;

fn inspect_the_crash(program: &Program) {
    program.debug(&[
        ("run", "=47) at a.c"),
        ("print job->id", "= 4321"),
        ("up", &program.line("inlined")),
        ("print code + answer", "= 47"),
        ("up", "work (dead=dead@entry=15, live=live@entry=5, copy=...)"),
        ("print job", "= {id = 4321, out = 0x0}"),
        ("print split", "= {x = 6, y = 7}"),
        ("print doubled", "= 10"),
        ("print real", "= 2.5"),
        ("print copy", "= {a = 1, b = 2, c = 3, d = 4}"),
        ("up", &program.line("main")),
        ("print kept", "= 5"),
    ]);
}

#[test]
fn a_crash_shows_the_variables_of_every_frame() {
    for level in &LEVELS[1..] {
        inspect_the_crash(&Program::new("crash.c").build(Platform::Linux, &[level]));
    }
    for flags in [["-gdwarf-4"], ["-gz"], ["-flto"], ["-fno-omit-frame-pointer"]] {
        inspect_the_crash(&Program::new("crash.c").build(Platform::Linux, &["-O2", flags[0]]));
    }
}

#[test]
fn so_it_does_by_way_of_gnu_as_and_of_a_stored_module() {
    for version in ["-gdwarf-5", "-gdwarf-4"] {
        let program = Program::new("crash.c");
        program.scratch.gantry().args(["-O2", version, "-S", "a.c"]).succeeds();
        program.scratch.inside(Platform::Linux.gcc()).args(["a.s", "-o", "a.exe"]).succeeds();
        inspect_the_crash(&program);
    }
    let program = Program::new("crash.c");
    program.scratch.gantry().args(["-O1", "-g", "--emit=clif", "a.c"]).succeeds();
    program.scratch.gantry().args(["-O2", "-g", "a.clif", "-o", "a.exe"]).succeeds();
    inspect_the_crash(&program);
}

#[test]
fn lldb_reads_them_too() {
    let program = Program::new("crash.c").build(Platform::Linux, &["-O2"]);
    let mut lldb = program.scratch.inside(tool("lldb-19", "lldb-19"));
    lldb.args(["-x", "-b", "a.exe", "-o", "settings set target.disable-aslr false", "-o", "run"]);
    let said = lldb.args(["-k", "bt", "-k", "frame select 2", "-k", "frame variable", "-k", "kill"]).finish().stdout;
    for wanted in ["code=47", "[inlined]", "dead = 15", "id = 4321", "(x = 6, y = 7)", "doubled = 10", "real = 2.5"] {
        assert!(said.contains(wanted), "no '{wanted}' in\n{said}");
    }
}

#[test]
fn windows_programs_have_them() {
    Program::new("crash.c")
        .build(Platform::Windows, &["-O2"])
        .debug(&[("info scope finish", "a variable in $rcx"), ("info scope work", "DW_OP_entry_value")]);
}

fn optimize(source: &str) -> Program {
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    Program { scratch, source: source.to_owned() }.build(Platform::Linux, &["-O2"])
}

#[test]
fn the_results_of_alloca_and_of_asm_show() {
    let source = "__attribute__((noipa)) void fill(int *p, int n) { *p = n; }\n\
        int main(int count, char **arguments) {\n\
        int *room = __builtin_alloca(count * 8), array[count], sum;\n\
        __asm__(\"lea 40(%1), %0\" : \"=r\"(sum) : \"r\"(count));\n\
        fill(room, 5), fill(array, 6);\n\
        fill(&count, 0); // filled\n\
        fill(room, sum), fill(array, sum);\n\
        }\n";
    let program = optimize(source);
    program.debug(&[
        (&format!("break {}", program.line("filled")), "Breakpoint 1"),
        ("run", "// filled"),
        ("print *room", "= 5"),
        ("print array[0]", "= 6"),
        ("print sum", "= 41"),
    ]);
}

#[test]
fn a_slot_is_not_shown_once_a_store_to_it_is_gone() {
    let source = "__attribute__((noipa)) void see(void *p) {}\n\
        __attribute__((noipa, const)) int ignore(void *p) { return 0; }\n\
        int sink, ignored;\n\
        int main(void) {\n\
        struct { int kept, changed; } s = {1, 2};\n\
        see(&s);\n\
        s.changed = 3;\n\
        ignored = ignore(&s);\n\
        sink = 1; // stale\n\
        s.changed = 4;\n\
        see(&s); // current\n\
        }\n";
    let program = optimize(source);
    program.debug(&[
        (&format!("break {}", program.line("stale")), "Breakpoint 1"),
        (&format!("break {}", program.line("current")), "Breakpoint 2"),
        ("run", "// stale"),
        ("print s", "= {kept = 1, changed = <optimized out>}"),
        ("continue", "// current"),
        ("print s", "= {kept = 1, changed = 4}"),
    ]);
}

#[test]
fn nor_is_one_that_a_lost_store_may_have_been_to() {
    let source = "__attribute__((noipa)) void see(void *p) {}\n\
        float sink;\n\
        int main(int count, char **arguments) {\n\
        int one = 1, other = 2;\n\
        see(&one), see(&other);\n\
        int *chosen = count == 1 ? &one : &other;\n\
        *chosen = 3;\n\
        sink = 1; // stale\n\
        *chosen = 4;\n\
        see(&one);\n\
        see(&other); // current\n\
        }\n";
    let program = optimize(source);
    program.debug(&[
        (&format!("break {}", program.line("stale")), "Breakpoint 1"),
        (&format!("break {}", program.line("current")), "Breakpoint 2"),
        ("run", "// stale"),
        ("print one", "= <optimized out>"),
        ("continue", "// current"),
        ("print one", "= 4"),
    ]);
}

#[test]
fn the_last_members_of_a_split_variable_may_have_no_value() {
    let source = "volatile int sink;\n\
        int main(int count, char **arguments) {\n\
        struct { int set, later, never; } s;\n\
        s.set = count;\n\
        sink = 1; // first\n\
        s.later = 5;\n\
        sink = 2; // second\n\
        return s.set + s.later;\n\
        }\n";
    let program = optimize(source);
    program.debug(&[
        (&format!("break {}", program.line("first")), "Breakpoint 1"),
        (&format!("break {}", program.line("second")), "Breakpoint 2"),
        ("run", "// first"),
        ("print s", "= {set = 1, later = <optimized out>, never = <optimized out>}"),
        ("continue", "// second"),
        ("print s", "= {set = 1, later = 5, never = <optimized out>}"),
    ]);
}

#[test]
fn the_level_for_debugging_steps_as_no_optimization_does() {
    let lines = |level| {
        let program = Program::new("program.c").build(Platform::Linux, &[level]);
        let mut gdb = program.scratch.inside(tool("gdb", "gdb"));
        gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "skip -rfu ^_*printf", "-ex", "start"]);
        let said = gdb.args(["-ex", "step"].repeat(30)).arg("a.exe").finish().stdout;
        let numbers = said.lines().filter_map(|line| line.split_once('\t')?.0.parse().ok());
        // Whether a debugger stops on a line again when a call has returned depends on the columns.
        let mut seen = HashSet::new();
        numbers.filter(|&number| seen.insert(number)).collect::<Vec<u32>>()
    };
    let unoptimized = lines("-O0");
    assert!(unoptimized.len() >= 20);
    assert_eq!(lines("-Og")[..20], unoptimized[..20]);
}

fn compile(
    scratch: &Scratch,
    platform: Platform,
    (source, flags): &(PathBuf, Vec<String>),
    options: [&str; 2],
) -> Vec<u8> {
    scratch.inside(platform.gantry()).args(["-c", "-o", "a.o"]).args(options).args(flags).arg(source).succeeds();
    let bytes = scratch.read("a.o");
    let file = object::File::parse(&*bytes).unwrap();
    let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
    code.flat_map(|section| section.data().unwrap().to_vec()).collect()
}

fn check_objects(sources: &[(PathBuf, Vec<String>)], builds: &[(Platform, &str)]) {
    let scratch = Scratch::new();
    for (source, &(platform, level)) in
        sources.iter().flat_map(|source| builds.iter().map(move |build| (source, build)))
    {
        let [without, with] = ["-g0", "-g"].map(|debug| compile(&scratch, platform, source, [level, debug]));
        assert!(without == with, "-g changes the code of {} for {} at {level}", source.0.display(), platform.name());
        let said = scratch.inside(tool("llvm-dwarfdump-19", "llvm-19")).args(["--verify", "a.o"]).succeeds();
        assert!(said.contains("No errors"), "{said}");
    }
}

fn sources_of(name: &str) -> Vec<(PathBuf, Vec<String>)> {
    let workload = workload(name);
    workload.sources.iter().map(|source| (source.clone(), workload.flags.clone())).collect()
}

#[test]
fn objects_verify_and_have_the_code_that_they_have_without_it() {
    let mut sources = sources_of("lua");
    sources.retain(|(source, _)| source.ends_with("lvm.c"));
    sources.push((repository().join("tests/debugging/program.c"), Vec::new()));
    let linux = LEVELS.into_iter().chain(["-Og"]).map(|level| (Platform::Linux, level));
    let others = [Platform::Windows, Platform::Aarch64, Platform::Riscv64].map(|platform| (platform, "-O2"));
    check_objects(&sources, &linux.chain(others).chain([(Platform::Windows, "-O0")]).collect::<Vec<_>>());
}

#[test]
fn so_do_those_of_the_corpus() {
    for (name, level) in [("lua", "-O2"), ("zlib", "-O3"), ("bzip2", "-Os")] {
        check_objects(&sources_of(name), &[(Platform::Linux, level)]);
    }
}

/// The bounds are a little below what GCC 12 reaches.
#[test]
fn most_of_each_scope_is_covered() {
    let (scratch, lua) = (Scratch::new(), workload("lua"));
    scratch.gantry().args(["-O2", "-g", "-r", "-o", "a.o"]).args(&lua.flags).args(&lua.sources).succeeds();
    let said = scratch.inside(tool("llvm-dwarfdump-19", "llvm-19")).args(["--statistics", "a.o"]).succeeds();
    let figure = |name: String| -> f64 {
        let (_, rest) = said.split_once(&format!("\"{name}\": ")).unwrap();
        rest.split(',').next().unwrap().parse().unwrap()
    };
    for (kind, least) in [("params", 0.85), ("local_vars", 0.6)] {
        let covered = figure(format!("sum_all_{kind}(#bytes in parent scope covered by DW_AT_location)"));
        let share = covered / figure(format!("sum_all_{kind}(#bytes in parent scope)"));
        assert!(share >= least, "{kind}: {share}");
    }
}
