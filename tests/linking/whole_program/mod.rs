//! `-flto`.

mod assembly;
mod objects;
mod options;
mod symbols;

use crate::support::{Project, assert_has, assert_lacks};
use gantry_test_support::{LEVELS, Platform, Run, tool};

const PRINTF: &str = "int printf(const char *, ...);\n";
const SLIM: &str = "-fno-fat-lto-objects";

/// Each file can call `printf`.
fn project(platform: Platform, files: &[(&str, &str)]) -> Project {
    let project = Project::new(platform);
    files.iter().for_each(|(name, text)| _ = project.write(name, format!("{PRINTF}{text}\n")));
    project
}

impl Project {
    /// Compiles with `-flto`, at `-O2` unless the line says otherwise.
    #[track_caller]
    fn compile_for_link(&self, line: &str) -> &Project {
        self.gantry(&format!("-O2 -flto --verify-each -c {line}")).succeeds();
        self
    }

    /// Each symbol of a file, as its letter and its name.
    fn symbols(&self, file: &str) -> String {
        let listing = self.subcommand(&format!("nm {file}")).succeeds();
        listing.lines().map(|line| format!("{}\n", &line[16..])).collect()
    }
}

const MAIN: &str = "
    struct pair { int a, b; };
    int sum(struct pair *), scaled(int, int);
    extern int calls, never_written;
    static int name(void) { return 1; }
    int main(int count, char **words) {
        struct pair pair = { count, 2 };
        int total = sum(&pair);
        printf(\"%d %d %d %d %d\\n\", total, calls, name(), scaled(count, 3), scaled(never_written, 3));
    }";
const LIBRARY: &str = "
    struct pair { int a, b; };
    int calls, never_written = 5, dead_table[100] = { 1 };
    static volatile int hidden = 10;
    static __attribute__((noinline)) int name(int x) { return x + hidden; }
    int sum(struct pair *pair) { calls++; return name(pair->a) + pair->b; }
    __attribute__((noinline)) int scaled(int x, int factor) { return x * factor; }
    int dead_function(int x) { return dead_table[x]; }";
const PRINTED: &str = "13 1 1 3 15\n";

fn sample(platform: Platform) -> Project {
    project(platform, &[("main.c", MAIN), ("library.c", LIBRARY)])
}

#[track_caller]
fn assert_optimized(project: &Project) {
    assert_lacks(&project.symbols("out.exe"), &[" sum\n", "dead_", "never_written", "T scaled", ".lto."]);
}

#[test]
fn every_target_inlines_across_files_and_drops_what_is_dead() {
    for platform in [&Platform::ALL[..], &Platform::PORTS].concat() {
        let project = sample(platform);
        for kind in ["-g", SLIM] {
            project.compile_for_link(&format!("{kind} main.c library.c"));
            assert_eq!(project.output_of("main.o library.o"), PRINTED, "{} {kind}", platform.name());
            assert_optimized(&project);
        }
    }
}

#[test]
fn every_level_and_spelling_works() {
    let project = sample(Platform::Linux);
    for (level, spelling) in LEVELS.into_iter().zip(["-flto", "-flto=auto", "-flto=4", "-flto=thin", "-flto=jobserver"])
    {
        assert_eq!(project.output_of(&format!("{level} {spelling} main.c library.c")), PRINTED);
        if level != "-O0" {
            assert_lacks(&project.symbols("out.exe"), &["dead_"]);
        }
    }
    assert_eq!(project.output_of("-O2 -flto -fno-lto main.c library.c"), PRINTED);
    assert_has(&project.symbols("out.exe"), &["T dead_function"]);
    assert_has(&project.gantry("-flto=sometimes main.c").fails(), &["expected auto"]);
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_folders() {
    let build = |threads| {
        let project = sample(Platform::Linux);
        let map = format!("-ffile-prefix-map={}=.", project.folder.root().display());
        project.gantry(&format!("-O2 -g -flto {map} -c main.c library.c")).env("GANTRY_THREADS", threads).succeeds();
        project.gantry("main.o library.o").env("GANTRY_THREADS", threads).succeeds();
        ["main.o", "a.out"].map(|name| project.folder.read(name))
    };
    assert!(build("1") == build("5"));
}

#[test]
fn a_debugger_sees_each_file_s_types_and_what_was_inlined_from_it() {
    let project = project(
        Platform::Linux,
        &[
            (
                "one/a.c",
                "struct shape { int sides; } shape = { 3 }; static int state = 1;
            int area(int); int main(int count, char **words) { return area(count + state++) + shape.sides++; }",
            ),
            (
                "two/a.c",
                "enum color { RED, BLUE }; struct shape { enum color color; double size; };
            static volatile struct shape other = { BLUE, 2.5 };
            int area(int scale) {
                printf(\"%d\", scale);
                return other.size * scale;
            }",
            ),
        ],
    );
    for folder in ["one", "two"] {
        project.gantry("-O2 -g -flto -c a.c").current_dir(project.folder.path(folder)).succeeds();
    }
    project.gantry("one/a.o two/a.o").succeeds();
    assert_lacks(&project.symbols("a.out"), &["area"]);
    project.command(tool("llvm-dwarfdump-19", "llvm-19"), "--verify a.out").succeeds();
    let mut gdb = project.command(tool("gdb", "gdb"), "-nx -batch a.out");
    for command in ["break area", "run", "bt", "print shape", "print other", "print state"] {
        gdb.args(["-ex", command]);
    }
    let expected =
        ["#0  area (scale=", "two/a.c:5", "#1  main (", "{sides = 3}", "{color = BLUE, size = 2.5}", "$3 = 2"];
    assert_has(&gdb.succeeds(), &expected);
}
