//! Options that builds pass.

use crate::support::{HELLO, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run, tool};

#[test]
fn options_reach_the_dynamic_section() {
    let project = Project::new(Platform::Linux);
    project.objects("-fPIC", &[("a.c", HELLO)]);
    let lines = [
        "-Wl,-rpath /no/such/folder/ -Wl,-R,/b,-rpath=/b",
        "-Wl,--disable-new-dtags,-rpath,$ORIGIN,-z,origin,-z,nodelete",
        "-shared -Wl,-hx.so,-F,y.so,-z,initfirst,-z,nodlopen,-z,interpose,--audit,z.so",
    ];
    for line in lines {
        project.agreed(&format!("a.o {line}"), Project::loader_entries);
    }
}

#[test]
fn named_functions_run_when_a_library_loads_and_unloads() {
    let project = Project::new(Platform::Linux);
    let source = "int puts(const char *); void up(void) { puts(\"up\"); } void down(void) { puts(\"down\"); }";
    project.library("edges", source, "-Wl,-init,up,-fini=down,--gc-sections");
    assert_eq!(project.write("main.c", HELLO).output_of("main.c ./libedges.so"), "up\nhello\ndown\n");
}

#[test]
fn raw_files_and_symbols_come_from_the_command_line() {
    let project = Project::new(Platform::Linux);
    let main = "#include <stdio.h>\nextern char _binary_a_b_txt_start[], _binary_a_b_txt_end[], number[], second[];\n\
        char text[] = \"abc\", *numbers[] = {number, second};\n\
        int main(void) { fwrite(_binary_a_b_txt_start, 1, _binary_a_b_txt_end - _binary_a_b_txt_start, stdout); printf(\"%p%s\", numbers[0], numbers[1]); }";
    project.objects("", &[("main.c", main)]).write("a/b.txt", "\x01raw");
    let line =
        "main.o -no-pie -Wl,-z,noexecstack,-b,binary a/b.txt -Wl,-b,default,--defsym,number=6*7,--defsym=second=text+1";
    assert_eq!(project.agreed(line, Project::printed), "\x01raw0x2abc");
}

#[test]
fn sections_start_where_options_say() {
    let project = Project::new(Platform::Linux);
    project
        .objects("", &[("a.s", ".globl _start, value, room\n_start: ret\n.data\nvalue: .byte 1\n.bss\nroom: .zero 1")]);
    let addresses =
        project.agreed("-nostdlib -static a.o -Ttext=0x7c00 -Tdata=0x9000 -Wl,-Tbss,a000", Project::addresses);
    assert_eq!([addresses["_start"], addresses["value"], addresses["room"]], [0x7c00, 0x9000, 0xa000]);
}

#[test]
fn the_symbol_table_and_the_notes_are_as_asked() {
    let project = Project::new(Platform::Linux);
    project.objects("-g", &[("a.c", "static int inner(void) { return 0; } int main(void) { return inner(); }")]);
    let listing = |options: &str| {
        project.gantry(&format!("a.o -o out -Wl,{options}")).succeeds();
        project.printed();
        project.binutil("readelf", "-SsnW out").succeeds()
    };
    assert_has(&listing("-X"), &[" inner", ".debug_info"]);
    assert_lacks(&listing("-x,-S"), &[" inner", ".debug_info"]);
    assert_lacks(&listing("-s,--build-id=none"), &[".symtab", "build-id"]);
    assert_has(&listing("-q,--build-id=0xc0ffee00,--package-metadata={}"), &[".rela.text", "c0ffee00", "Metadata: {}"]);
    assert_has(&listing("--package-metadata=%7B%22a%[quot]:%225%%22%7d"), &[r#"Metadata: {"a":"5%"}"#]);
    let identity = |options| listing(options).split_once("Build ID: ").unwrap().1[..40].to_owned();
    assert_eq!(identity("-O1"), identity("-O2"));
    assert_ne!(identity("-O1"), identity("-z,now"));
    assert_has(&project.gantry("a.o -Wl,-z,unique-symbol").fails(), &["unique-symbol", "-fuse-ld=bfd"]);
    assert_has(&project.gantry("a.o -Wl,-Map=a.o").fails(), &["'a.o' is the same as output"]);
}

#[test]
fn debug_sections_are_expanded_merged_and_compressed() {
    let project = Project::new(Platform::Linux);
    let shared = "#define SHARED_MACRO 42\nstruct a_long_and_shared_name { int a_long_field; };\n";
    project.write("shared.h", shared);
    let first = "#include <stdio.h>\n#include \"shared.h\"\nstruct a_long_and_shared_name one = {1}; int f(void); int main(void) { return f(); }";
    let second = "#include <stdio.h>\n#include \"shared.h\"\nstruct a_long_and_shared_name two = {2}; void lost(void) {} int f(void) { return two.a_long_field - 2; }";
    project.objects("-g3 -gz", &[("a.c", first)]);
    project.objects("-g3 -ffunction-sections -Wa,--compress-debug-sections=zstd", &[("b.c", second)]);
    for format in ["none", "zlib", "zstd"] {
        project.gantry(&format!("a.o b.o -o out -Wl,--gc-sections,--compress-debug-sections={format}")).succeeds();
        assert_eq!(project.binutil("readelf", "-tW out").succeeds().contains("COMPRESSED"), format != "none");
        project.binutil("objcopy", "--decompress-debug-sections out").succeeds();
        assert_eq!(project.binutil("readelf", "-p .debug_str out").succeeds().matches("a_long_field").count(), 1);
        let mut gdb = project.command(tool("gdb", "gdb"), "-batch -nx out");
        gdb.args(["-ex", "break f", "-ex", "run", "-ex", "print two.a_long_field + SHARED_MACRO + EOF", "-ex", "bt"]);
        assert_has(&gdb.succeeds(), &["= 43", "main () at a.c:3"]);
    }
}

#[test]
fn an_object_that_needs_an_executable_stack_gets_one_and_a_warning() {
    let project = Project::new(Platform::Linux);
    project.objects("", &[("a.c", HELLO), ("bare.s", "nop\n")]);
    let is_executable = |project: &Project| project.binutil("readelf", "-lW out").succeeds().contains("RWE");
    assert!(project.agreed("a.o bare.o", is_executable));
    assert!(!project.agreed("a.o bare.o -Wl,-z,noexecstack", is_executable));
    assert_has(&project.gantry("a.o bare.o").finish().stderr, &["bare.o", "-z noexecstack"]);
}

#[test]
fn the_options_of_fedora_refuse_writable_code() {
    let project = Project::new(Platform::Linux);
    let mixed = ".section .mixed,\"awx\"\nnop\n.section .note.GNU-stack,\"\"\n";
    project.objects("", &[("a.c", HELLO), ("bare.s", "nop\n"), ("mixed.s", mixed)]);
    let link = |rest: &str| project.gantry(&format!("-Wl,--error-rwx-segments,--error-execstack a.o -o out {rest}"));
    link("").succeeds();
    assert_has(&link("bare.o").fails(), &["bare.o", "executable stack"]);
    assert_has(&link("mixed.o").fails(), &["writable and executable"]);
    link("bare.o mixed.o -Wl,--no-warn-rwx-segments,--no-error-execstack").succeeds();
}
