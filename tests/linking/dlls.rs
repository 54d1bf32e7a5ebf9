//! DLLs, and every way of linking against one.

use crate::support::{MSVC, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

const LIBRARY: &str = "int table[3] = {1, 2, 3}; int *self = &table[1]; _Thread_local int calls = 4;\n\
    __attribute__((constructor)) static void start(void) { table[0] = 10; }\n\
    int sum(void) { return table[0] + *self + table[2] + calls++; }";

/// Uses a DLL's variable from code and from data, with no `dllimport`.
const USER: &str = "extern int table[]; int sum(void); int *last = &table[2]; int printf(const char *, ...);\n\
    int main(void) { table[1] = 20; *last = 30; printf(\"%d\\n\", sum()); }";

fn exports(project: &Project, dll: &str) -> Vec<String> {
    let listing = project.subcommand(&format!("dump -p {dll}")).succeeds();
    let lines = listing.split_once("Exports:\n").unwrap().1.lines();
    lines.map(|line| line.split_once(" = ").unwrap().0.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_dll_exports_everything_by_default_and_serves_every_linker() {
    let project = Project::new(Platform::Windows);
    project.write("lib.c", LIBRARY.replace("_Thread", "static _Thread")).write("main.c", USER);
    project.gantry("-shared lib.c -o sum.dll -Wl,--out-implib,libsum.dll.a,--output-def,sum.def").succeeds();
    assert_eq!(exports(&project, "sum.dll"), ["@1 self", "@2 sum", "@3 table"]);
    assert_has(&project.folder.read_text("sum.def"), &["sum @2\n", "table @3 DATA"]);
    project.write("other.lib", project.folder.read("libsum.dll.a")).gcc("-c main.c").succeeds();
    for line in [
        "main.c -L. -lsum",
        "main.o sum.dll",
        "main.o -L. -lOther -Wl,--gc-sections",
        "main.o libsum.dll.a -fuse-ld=lld",
    ] {
        assert_eq!(project.output_of(line), "64\n", "{line}");
    }
    project.gcc("main.o libsum.dll.a -o by-gcc.exe").succeeds();
    assert_eq!(project.program("by-gcc.exe").succeeds(), "64\n");
}

#[test]
fn a_dll_and_import_library_from_gcc_serve_gantry() {
    let project = Project::new(Platform::Windows);
    project.write("lib.c", LIBRARY.replace("_Thread_local", "")).write("main.c", USER);
    project.gcc("-shared lib.c -o sum.dll -Wl,--out-implib,libsum.dll.a").succeeds();
    assert_eq!(project.output_of("main.c libsum.dll.a"), "64\n");
    assert_eq!(project.output_of("main.c libsum.dll.a -Wl,--gc-sections"), "64\n");
    assert_has(&project.gantry("main.c libsum.dll.a -Wl,--disable-auto-import").fails(), &["'table'"]);
}

#[test]
fn dllexport_and_dllimport_work_on_both_windows_targets() {
    for target in ["", MSVC] {
        let project = Project::new(Platform::Windows);
        let marked = LIBRARY
            .replace("int sum", "__declspec(dllexport) int sum")
            .replace("int table", "__declspec(dllexport) int table");
        project.write("lib.c", marked);
        project.write(
            "main.c",
            USER.replace("extern", "__declspec(dllimport)")
                .replace("int *last = &table[2];", "")
                .replace("*last", "table[2]"),
        );
        project.gantry(&format!("{target} -shared lib.c -o sum.dll -Wl,--out-implib=sum.lib")).succeeds();
        assert_eq!(exports(&project, "sum.dll"), ["@1 sum", "@2 table"]);
        assert_eq!(project.output_of(&format!("{target} main.c sum.lib")), "64\n");
    }
}

#[test]
fn two_dlls_at_one_base_are_both_relocated() {
    let project = Project::new(Platform::Windows);
    project.write(
        "lib.c",
        "static int value = VALUE; static int *volatile pointer = &value; int NAME(void) { return *pointer; }",
    );
    project.gantry("-shared -DNAME=one -DVALUE=1 lib.c -o one.dll").succeeds();
    project.gantry("-shared -DNAME=two -DVALUE=2 lib.c -o two.dll").succeeds();
    project.write("main.c", "int one(void), two(void); int main(void) { return one() != 1 || two() != 2; }");
    project.output_of("main.c one.dll two.dll");
}

#[test]
fn a_definition_file_renames_numbers_hides_and_forwards() {
    let definitions = "; comment\r\nLIBRARY \"named\"\r\nEXPORTS\r\n  total = sum @7\r\n  sum @9 NONAME\r\n\
        table DATA\r\n  self PRIVATE\r\n  length = msvcrt.strlen\r\n";
    let utf16 = "\u{feff}".encode_utf16().chain(definitions.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let project = Project::new(Platform::Windows);
    project.write("lib.c", LIBRARY).gantry("-c lib.c").succeeds();
    for text in [definitions.into(), format!("\u{feff}{definitions}").into_bytes(), utf16] {
        project
            .write("lib.def", text)
            .gantry("-shared lib.o lib.def -o named.dll -Wl,--out-implib,libnamed.a")
            .succeeds();
        assert_eq!(exports(&project, "named.dll"), ["@1 length", "@2 self", "@3 table", "@7 total", "@9 (no name)"]);
    }
    assert_lacks(&project.subcommand("nm libnamed.a").succeeds(), &["self"]);
    project.write(
        "main.c",
        "int total(void), sum(void), length(const char *);\n\
        int main(void) { return total() != 19 || sum() != 20 || length(\"abc\") != 3; }",
    );
    project.output_of("main.c libnamed.a");
    assert_has(
        &project.write("lib.def", "EXPORTS\nsum\nnothing\n").gantry("-shared lib.o lib.def").fails(),
        &["'nothing'"],
    );
    assert_has(
        &project.write("lib.def", "EXPORTS\nsum @x\n").gantry("-shared lib.o lib.def").fails(),
        &["lib.def:2", "ordinal"],
    );
}

#[test]
fn a_dllimport_reference_finds_a_local_definition() {
    let project = Project::new(Platform::Windows);
    project
        .write("lib.c", LIBRARY)
        .write("main.c", "__declspec(dllimport) int sum(void); int main(void) { return sum() - 19; }");
    project.output_of("main.c lib.c");
}
