//! Macros, compression and the older version of DWARF.

use crate::Program;
use gantry_test_support::{Platform, Run, Scratch, tool};
use object::{CompressionFormat, Object, ObjectSection};

fn with_macros(platform: Platform, flags: &[&str]) -> Program {
    let source = "#include \"limit.h\"\n\
        #define TWICE(x) (2 * (x))\n\
        int main(void) {\n\
        volatile int seen = TWICE(LIMIT); // before\n\
        #undef LIMIT\n\
        #define LIMIT 9\n\
        return seen - 2 * LIMIT + 4; // after\n\
        }\n";
    let scratch = Scratch::new();
    scratch.write("a.c", source);
    scratch.write("limit.h", "#include <stdio.h>\n#define LIMIT 7\n");
    Program { scratch, source: source.to_owned() }.build(platform, &[&["-DGIVEN=3"], flags].concat())
}

#[test]
fn gdb_expands_each_macro_as_it_is_on_the_line() {
    for flags in [&["-g3"][..], &["-g3", "-gdwarf-4", "-O2"], &["-ggdb3", "-g", "-gz"]] {
        let program = with_macros(Platform::Linux, flags);
        program.debug(&[
            ("start", "// before"),
            ("print TWICE(LIMIT) + GIVEN + EOF", "= 16"),
            ("info macro LIMIT", "limit.h:2"),
            ("print __x86_64__", "= 1"),
            ("next", "// after"),
            ("print LIMIT", "= 9"),
        ]);
    }
    let program = with_macros(Platform::Windows, &["-g3"]);
    program.debug(&[("list main", "// before"), ("info macro -a TWICE", "TWICE(x) (2 * (x))")]);
}

#[test]
fn only_the_third_level_has_macros() {
    for flags in [&["-g"][..], &["-g3", "-g2"]] {
        let bytes = with_macros(Platform::Linux, flags).scratch.read("a.exe");
        assert!(object::File::parse(&*bytes).unwrap().section_by_name(".debug_macro").is_none(), "{flags:?}");
    }
}

#[test]
fn objects_and_programs_are_compressed() {
    let methods = [
        ("-gz", CompressionFormat::Zlib),
        ("-gz=zstd", CompressionFormat::Zstandard),
        ("-gz=none", CompressionFormat::None),
    ];
    for (option, format) in methods {
        let program = Program::new("program.c").build(Platform::Linux, &["-O2", option]);
        program.scratch.gantry().args(["-g", "-O2", "-c", option, "a.c"]).succeeds();
        for name in ["a.o", "a.exe"] {
            let bytes = program.scratch.read(name);
            let file = object::File::parse(&*bytes).unwrap();
            let found = file.section_by_name(".debug_info").unwrap().compressed_file_range().unwrap().format;
            assert_eq!(found, format, "{name} with {option}");
        }
        program.scratch.inside(Platform::Linux.gcc()).args(["a.o", "-o", "a.exe"]).succeeds();
        program.debug(&[("ptype node", "unsigned int small : 3;")]);
    }
    assert!(Scratch::new().gantry().args(["-gz=lzma", "a.c"]).fails().contains("none, zlib and zstd"));
}

#[test]
fn elfutils_and_valgrind_read_each_version() {
    for version in ["4", "5"] {
        let program = Program::new("program.c").build(Platform::Linux, &["-O2", "-g3", &format!("-gdwarf-{version}")]);
        let mut readelf = program.scratch.inside(tool("eu-readelf", "elfutils"));
        let finished = readelf.args(["-w", "a.exe"]).finish();
        assert!(finished.status.success() && finished.stderr.is_empty(), "{}", finished.stderr);
        assert!(finished.stdout.contains(&format!(" Version: {version}, Abbreviation")));
        assert!(!finished.stdout.contains("???") && !finished.stdout.contains("INVALID"));
        let mut valgrind = program.scratch.inside(tool("valgrind", "valgrind"));
        let said = valgrind.args(["-q", "--read-inline-info=yes", "./a.exe"]).finish().stderr;
        assert!(!said.contains("debug info") && !said.contains("DWARF"), "{said}");
    }
}
