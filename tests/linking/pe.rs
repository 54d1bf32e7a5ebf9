//! PE programs: their headers, entry points and unwind tables.

use crate::support::{HELLO, MSVC, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

#[test]
fn a_program_is_relocatable_protected_and_has_no_timestamp() {
    let project = Project::new(Platform::Windows);
    project.write("hello.c", HELLO).gantry("hello.c").succeeds();
    let headers = project.binutil("objdump", "-p a.exe").succeeds();
    assert_has(&headers, &["DYNAMIC_BASE", "HIGH_ENTROPY_VA", "NX_COMPAT", "DIR64", "(Windows CUI)", "1970"]);
    assert_lacks(&project.subcommand("dump a.exe").succeeds(), &[".debug_info"]);
    let options =
        "--stack,0x800000,--disable-nxcompat,--image-base=0x150000000,--major-image-version,3,--insert-timestamp";
    project.gantry(&format!("hello.c -Wl,{options}")).env("SOURCE_DATE_EPOCH", "1000000000").succeeds();
    let headers = project.binutil("objdump", "-p a.exe").succeeds();
    assert_has(&headers, &["0000000000800000", "0000000150000000", "MajorImageVersion\t3", "2001"]);
    assert_lacks(&headers, &["NX_COMPAT"]);
    assert_eq!(project.program("a.exe").succeeds(), "hello\n");
}

#[test]
fn every_entry_point_gets_its_arguments() {
    let entries = [
        ("-mwindows", "int WinMain(void *a, void *b, char *line, int show) { return line[0]; }"),
        ("-mwindows", "int main(int count, char **words) { return words[1][0]; }"),
        ("-municode", "int wmain(int count, unsigned short **words) { return words[1][0]; }"),
        ("-mwindows -municode", "int wWinMain(void *a, void *b, unsigned short *line, int show) { return line[0]; }"),
    ];
    let project = Project::new(Platform::Windows);
    for (target, (options, source)) in ["", MSVC].iter().flat_map(|target| entries.map(|entry| (target, entry))) {
        project.write("main.c", source).gantry(&format!("{target} {options} main.c")).succeeds();
        assert_eq!(project.program("a.exe").arg("A").finish().status.code(), Some(65), "{target} {source}");
        let subsystem = if options.contains("-mwindows") { "windows" } else { "console" };
        assert_has(&project.subcommand("dump -p a.exe").succeeds(), &[&format!("Subsystem    {subsystem}")]);
    }
}

#[test]
fn an_entry_point_may_be_a_number() {
    let project = Project::new(Platform::Windows);
    project.write("a.c", "int f(void) { return 1; }");
    for (entry, relative) in [("0", "0000000000000000"), ("0x180001000", "0000000000001000")] {
        project.gantry(&format!("-shared -nostdlib a.c -Wl,-e,{entry} -o a.dll")).succeeds();
        assert_has(&project.binutil("objdump", "-p a.dll").succeeds(), &[&format!("AddressOfEntryPoint\t{relative}")]);
    }
}

#[test]
fn collection_drops_unused_code_and_imports_but_keeps_unwind_entries() {
    let project = Project::new(Platform::Windows);
    project.write(
        "main.c",
        "#include <windows.h>\nvoid missing(void);\n\
        void unused(void) { missing(); MessageBoxA(0, 0, 0, 0); }\n\
        int main(void) { DWORD64 base; PRUNTIME_FUNCTION entry = RtlLookupFunctionEntry((DWORD64)main + 1, &base, 0);\n\
        return base + entry->BeginAddress != (DWORD64)main; }",
    );
    project.gcc("-c -g -ffunction-sections main.c").succeeds();
    assert_has(&project.gantry("main.o").fails(), &["'missing'"]);
    project.output_of("main.o -Wl,--gc-sections");
    assert_lacks(&project.subcommand("dump -t -p out.exe").succeeds(), &["unused", "MessageBoxA", "USER32"]);
    let sections = project.binutil("objdump", "-h out.exe").succeeds();
    assert!(sections.find(".reloc").unwrap() < sections.find(".debug_").unwrap(), "{sections}");
    let symbols = project.binutil("nm", "out.exe").succeeds();
    let main = symbols.lines().find_map(|line| line.strip_suffix(" T main")).unwrap();
    assert_has(&project.binutil("addr2line", &format!("-e out.exe {main}")).succeeds(), &["main.c:4"]);
}

#[test]
fn libraries_are_found_in_any_letter_case_and_through_pragmas() {
    let project = Project::new(Platform::Windows);
    let source = "unsigned short htons(unsigned short); int main(void) { return htons(0x100) - 1; }";
    project.write("main.c", source).output_of("main.c -lWs2_32");
    project.output_of("main.c -lWs2_32 -fuse-ld=lld");
    project.write("main.c", format!("#pragma comment(lib, \"Ws2_32.lib\")\n{source}")).output_of("main.c");
}

#[test]
fn each_thread_gets_its_own_aligned_variables() {
    let project = Project::new(Platform::Windows);
    project.write("main.c", "#include <windows.h>\n_Thread_local _Alignas(16) int counter = 5; _Thread_local char zero[100];\n\
        static DWORD work(void *unused) { return ++counter + zero[99]++ + (size_t)&counter % 16; }\n\
        int main(void) { DWORD result; work(0); HANDLE thread = CreateThread(0, 0, work, 0, 0, 0);\n\
        WaitForSingleObject(thread, INFINITE); GetExitCodeThread(thread, &result); return result != 6 || work(0) != 8; }");
    project.output_of("main.c -Wl,--gc-sections");
    project.gcc("-c main.c").succeeds();
    project.output_of("main.o");
}
