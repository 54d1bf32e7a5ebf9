//! What a PE link takes from scripts, from pragmas, and from the symbols and sections that Windows knows by name.

use crate::support::{HELLO, MSVC, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

fn status_of(project: &Project, line: &str) -> Option<i32> {
    project.gantry(line).args(["-o", "out.exe"]).succeeds();
    project.program("out.exe").finish().status.code()
}

#[test]
fn a_version_script_chooses_the_exports_as_in_gnu_ld() {
    let project = Project::new(Platform::Windows);
    project.write("a.c", "int api_open, api_inner, named, other; void api_call(void) {}");
    project.write("b.c", "__declspec(dllexport) int other; int named;");
    project.gantry("-c a.c b.c").succeeds();
    project.write("a.map", "V1 { global: api_*; local: api_inner; *; };\nV2 { global: named; } V1;");
    for (object, expected) in [("a.o", &["api_call", "api_open", "named"][..]), ("b.o", &["other"])] {
        let line = format!("-shared {object} -Wl,--version-script=a.map,--output-def,a.def -o a.dll");
        for mut linker in [project.gantry(&line), project.gcc(&line)] {
            linker.succeeds();
            let listed = project.folder.read_text("a.def");
            let names: Vec<_> = listed.lines().skip(1).filter_map(|line| line.split_whitespace().next()).collect();
            assert_eq!(names, expected, "{linker:?}");
        }
    }
    project.write("a.map", "{ global: a\n b };");
    assert_has(&project.gantry("-shared a.o -Wl,--version-script=a.map").fails(), &["a.map:2"]);
}

#[test]
fn a_script_names_inputs_and_inserts_sections() {
    let project = Project::new(Platform::Windows);
    project.write(
        "main.c",
        "#include <stdio.h>\n#define IN(name) __attribute__((used, section(name))) static int\n\
         IN(\".entry.2\") two = 2; IN(\".first\") zero = 7; IN(\".entry.1\") one = 1; IN(\".debug_note\") note = 1;\n\
         extern int table[], table_end[], extra;\n\
         int main(void) { for (int *volatile p = table; p != table_end; p++) printf(\"%d\", *p); printf(\" %d\", extra); }",
    );
    project.write("extra.c", "int extra = 9;").gantry("-c extra.c").succeeds();
    project.write(
        "a.ld",
        "INPUT(extra.o)\nSECTIONS { .table BLOCK(__section_alignment__) : {\n\
         . = ALIGN(8); table = .; KEEP(*(.first)) *(SORT(.entry.*)) PROVIDE(table_end = .); } } INSERT BEFORE .data;\n\
         SECTIONS { .debug_note BLOCK(__section_alignment__) (NOLOAD) : { *(.debug_note) } } INSERT AFTER .debug_types;",
    );
    assert_eq!(project.output_of("main.c -Wl,-T,a.ld,--gc-sections"), "712 9");
    let sections = project.binutil("objdump", "-h out.exe").succeeds();
    assert!(sections.find(".table").unwrap() < sections.find(".data").unwrap(), "{sections}");
    assert_has(&sections, &[".debug_note"]);

    project.write("hello.c", HELLO);
    for script in [
        "SECTIONS { .text : { *(.text) } }",
        "SECTIONS { .a 0x5000 : { *(.a) } } INSERT AFTER .text;",
        "SECTIONS { .a : { *(COMMON) } } INSERT AFTER .text;",
        "SECTIONS { .a : { LONG(1) } } INSERT AFTER .text;",
        "SECTIONS { .a : { b.o(.a) } } INSERT AFTER .text;",
    ] {
        assert_has(&project.write("a.ld", script).gantry("hello.c -T a.ld").fails(), &["a.ld", "-fuse-ld=bfd"]);
    }
}

#[test]
fn a_delayed_dll_is_loaded_at_its_first_call() {
    let project = Project::new(Platform::Windows);
    project.write(
        "late.c",
        "int puts(const char *), value; __attribute__((constructor)) static void loaded(void) { puts(\"loaded\"); }\n\
         double sum(int a, double b, int c, double d, int e) { return a + b + c + d + e; } int hidden(void) { return 4; }",
    );
    project.write("late.def", "LIBRARY late\nEXPORTS\nsum\nhidden @7 NONAME\nvalue DATA\n");
    project.write(
        "main.c",
        "#include <stdio.h>\n__declspec(dllimport) double sum(int, double, int, double, int); int hidden(void);\n\
         int main(int count, char **words) { puts(\"started\"); fflush(stdout); if (count > 1) return 0;\n\
         for (int i = 0; i < 2; i++) { double total = sum(1, 2.5, 3, 4.5, 5); printf(\"%g %d\\n\", total, hidden()); } }",
    );
    project.binutil("dlltool", "-d late.def -l long.a").succeeds();
    for (target, library) in [("", "long.a"), ("", "short.a"), (MSVC, "short.a")] {
        project.gantry(&format!("{target} -shared late.c late.def -Wl,--out-implib,short.a -o late.dll")).succeeds();
        let printed = project.output_of(&format!("{target} main.c {library} -Wl,--delayload=LATE.dll,--gc-sections"));
        assert_eq!(printed, "started\nloaded\n16 4\n16 4\n", "{target} {library}");
        std::fs::remove_file(project.folder.path("late.dll")).unwrap();
        assert_eq!(project.program("out.exe").arg("early").succeeds(), "started\n");
        assert!(!project.program("out.exe").finish().status.success());
    }
    let imports =
        project.command(gantry_test_support::tool("llvm-readobj-19", "llvm-19"), "--coff-imports out.exe").succeeds();
    assert_has(&imports, &["DelayImport {\n  Name: late.dll", "Symbol: sum"]);
    assert_lacks(&imports, &["\nImport {\n  Name: late.dll"]);

    project.write("data.c", "__declspec(dllimport) extern int value; int main(void) { return value; }");
    assert_has(&project.gantry("data.c long.a -Wl,--delayload=late.dll").fails(), &["'value'", "variable"]);
    assert_has(&project.gantry("main.c long.a -Wl,--delayload=typo.dll").finish().stderr, &["'typo.dll'"]);
    assert_has(&project.gantry("main.c long.a -Wl,--delayload=kernel32.dll").fails(), &["kernel32.dll is needed"]);
}

#[test]
fn the_load_configuration_is_in_the_directory() {
    let project = Project::new(Platform::Windows);
    project.write(
        "main.c",
        "#include <windows.h>\nconst IMAGE_LOAD_CONFIG_DIRECTORY _load_config_used = {STATED};\n\
         extern IMAGE_DOS_HEADER __ImageBase;\nint main(void) { char *volatile base = (char *)&__ImageBase;\n\
         IMAGE_NT_HEADERS *headers = (void *)(base + __ImageBase.e_lfanew);\n\
         IMAGE_DATA_DIRECTORY entry = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG];\n\
         return base + entry.VirtualAddress != (char *)&_load_config_used || entry.Size != STATED; }",
    );
    project.output_of("main.c -DSTATED=112 -fdata-sections -Wl,--gc-sections");
    project.write("config.c", "const unsigned _load_config_used[28] = {112};").gantry("-c config.c").succeeds();
    project.subcommand("ar rc config.a config.o").succeeds();
    project.write("hello.c", HELLO).output_of("hello.c config.a");
    assert_has(&project.binutil("objdump", "-p out.exe").succeeds(), &["00000070 Load Configuration"]);
    assert_has(&project.gantry("main.c -DSTATED=100000").fails(), &["does not start with its size"]);
}

#[test]
fn the_start_up_code_runs_each_table_in_order() {
    let project = Project::new(Platform::Windows);
    project.write(
        "main.c",
        "#include <stdio.h>\n#define IN(name, f) __attribute__((used, section(\".CRT$\" name))) static void *const f##_ = f;\n\
         static int attached; static void attach(void *module, unsigned reason) { attached |= reason == 1; } IN(\"XLC\", attach)\n\
         static void construct(void) { putchar('C'); } IN(\"XCU\", construct)\n\
         static int initialize(void) { putchar('I'); return STATUS; } IN(\"XIU\", initialize)\n\
         static void last(void) { putchar('T'); } IN(\"XTU\", last)\n\
         static void early(void) { putchar('P'); } IN(\"XPU\", early)\n\
         int main(void) { printf(\"%d\", *(volatile int *)&attached); }",
    );
    assert_eq!(project.output_of(&format!("{MSVC} main.c -DSTATUS=0 -Wl,--gc-sections")), "IC1PT");
    assert_eq!(status_of(&project, &format!("{MSVC} main.c -DSTATUS=1")), Some(255));
}

#[test]
fn an_alternate_name_is_a_last_resort() {
    let project = Project::new(Platform::Windows);
    project.write("real.c", "int chosen(void) { return 1; }").gantry("-c real.c").succeeds();
    project.subcommand("ar rc real.a real.o").succeeds();
    project.write(
        "main.c",
        "#pragma comment(linker, \"/alternatename:chosen=fallback /alternatename:unused=absent\")\n\
         int chosen(void); int fallback(void) { return 2; } int main(void) { return chosen(); }",
    );
    assert_eq!([status_of(&project, "main.c real.a"), status_of(&project, "main.c")], [Some(1), Some(2)]);
}

#[test]
fn collection_keeps_a_table_of_which_only_the_ends_are_named() {
    let project = Project::new(Platform::Windows);
    project.write(
        "main.c",
        "#pragma data_seg(\".list$a\")\nint first = 1;\n#pragma data_seg(\".list$m\")\nint middle = 2;\n\
         #pragma data_seg(\".list$z\")\nint last = 3;\nint main(void) { int *volatile start = &first; return start[1]; }",
    );
    assert_eq!(status_of(&project, "main.c -Wl,--gc-sections"), Some(2));
}

#[test]
fn a_shared_section_is_one_for_all_processes() {
    let project = Project::new(Platform::Windows);
    let main = "#include <process.h>\nint main(int count, char **words) {\n\
                if (count == 1) _spawnl(_P_WAIT, words[0], \"out\", \"child\", (char *)0); return ++runs; }";
    for declaration in [
        "#pragma data_seg(\".both\")\nvolatile int runs = 0;\n#pragma data_seg()\n#pragma comment(linker, \"/SECTION:.both,RWS\")",
        "#pragma section(\".both\", read, write, shared)\n__declspec(allocate(\".both\")) volatile int runs = 0;",
    ] {
        assert_eq!(
            status_of(project.write("main.c", format!("{declaration}\n{main}")), "main.c"),
            Some(2),
            "{declaration}"
        );
    }
    project.write("main.c", "#pragma comment(linker, \"/SECTION:.both,Q\")\nint main(void) {}");
    assert_has(&project.gantry("main.c").fails(), &["/SECTION:.both,Q", "not 'Q'"]);
}

#[test]
fn the_entry_and_the_subsystem_follow_the_main_function_and_the_directives() {
    let project = Project::new(Platform::Windows);
    let hidden_console =
        "#pragma comment(linker, \"/subsystem:windows /entry:mainCRTStartup\")\nint main(void) { return 5; }";
    for (target, source, subsystem) in [
        (MSVC, "int wmain(void) { return 5; }", "console"),
        (MSVC, "int WinMain(void *a, void *b, char *line, int show) { return 5; }", "windows"),
        (MSVC, "int wWinMain(void *a, void *b, short *line, int show) { return 5; }", "windows"),
        (MSVC, "__pragma(comment(linker, \"/entry:own\")) void exit(int); void own(void) { exit(5); }", "console"),
        (MSVC, hidden_console, "windows"),
        ("", hidden_console, "windows"),
    ] {
        assert_eq!(status_of(project.write("main.c", source), &format!("{target} main.c")), Some(5), "{source}");
        assert_has(&project.subcommand("dump -p out.exe").succeeds(), &[&format!("Subsystem    {subsystem}")]);
    }
}

#[test]
fn a_manifest_dependency_takes_effect() {
    let project = Project::new(Platform::Windows);
    project.write(
        "main.c",
        r#"#pragma comment(linker, "\"/manifestdependency:type='win32' name='Microsoft.Windows.Common-Controls' " \
           "version='6.0.0.0' processorArchitecture='*' publicKeyToken='6595b64144ccf1df' language='*'\"")
           #include <windows.h>
           int main(void) { ACTCTX_SECTION_KEYED_DATA found = {sizeof found};
           return !FindActCtxSectionStringA(0, 0, ACTIVATION_CONTEXT_SECTION_DLL_REDIRECTION, "comctl32.dll", &found); }"#,
    );
    project.output_of("main.c");
}
