//! `gantry dump` and `gantry nm`.

use crate::support::{Project, assert_has};
use gantry_test_support::{Platform, Run};
use std::collections::BTreeSet;

const SOURCE: &str = "int puts(const char *); int counter = 1; const int limit = 2; int zero;\n\
    static int helper(void) { return counter; }\nint main(void) { puts(\"hi\"); return helper(); }";

/// What the calls in `main` are shown to go to.
fn callees(listing: &str) -> Vec<&str> {
    let body = listing.split_once("<main>:\n").unwrap().1.split("\n\n").next().unwrap();
    let calls = body.lines().filter(|line| line.contains("\tcall"));
    calls.map(|line| line.rsplit_once('<').unwrap().1.trim_end_matches('>')).filter(|name| *name != "__main").collect()
}

#[test]
fn disassembly_names_each_call_in_objects_and_programs() {
    for (platform, imported) in [(Platform::Linux, "puts@plt"), (Platform::Windows, "puts")] {
        let project = Project::new(platform);
        project.write("a.c", SOURCE);
        for options in ["", "-ffunction-sections"] {
            project.gcc(&format!("-c a.c {options}")).succeeds();
            let listing = project.subcommand("dump -d a.o").succeeds();
            assert_eq!(callees(&listing), ["puts", "helper"], "{listing}");
            assert_has(&listing, &["# <counter>", "push   %rbp"]);
        }
        project.gcc("a.o -o gcc.exe").succeeds();
        project.gantry("a.o -o gantry.exe").succeeds();
        project.gantry("a.o -s -o stripped.exe").succeeds();
        for program in ["gcc.exe", "gantry.exe"] {
            assert_eq!(callees(&project.subcommand(&format!("dump -d {program}")).succeeds()), [imported, "helper"]);
        }
        assert_has(
            &project.subcommand("dump -d -M intel stripped.exe").succeeds(),
            &[&format!(" <{imported}>\n"), "push   rbp"],
        );
    }
}

#[test]
fn the_ports_imports_and_relocations_have_gnus_names() {
    let names = |listing: &str| -> BTreeSet<String> {
        let is_name = |word: &&str| word.starts_with("R_") || word.starts_with("elf64-") || word.ends_with("@plt>:");
        listing.split_whitespace().filter(is_name).map(str::to_owned).collect()
    };
    for platform in [Platform::Aarch64, Platform::Riscv64] {
        let project = Project::new(platform);
        project.write("a.c", format!("{SOURCE} _Thread_local int own; int get(void) {{ return own; }}"));
        project.gcc("-c -g -fPIC a.c").succeeds();
        project.gcc("a.o -o gcc.exe").succeeds();
        project.gantry("a.o -o gantry.exe").succeeds();
        for arguments in ["-r a.o", "-d gcc.exe", "-d gantry.exe"] {
            let ours = names(&project.subcommand(&format!("dump {arguments}")).succeeds());
            assert_eq!(ours, names(&project.binutil("objdump", arguments).succeeds()), "{platform:?}: {arguments}");
            assert!(ours.len() > 2, "{ours:?}");
        }
    }
}

#[test]
fn the_tables_list_sections_symbols_relocations_and_imports() {
    let expectations = [
        (
            Platform::Linux,
            ["elf64-x86-64", "R_X86_64_PLT32           puts-0x4"],
            ["NEEDED       libc.so.6", "R_X86_64_RELATIVE"],
        ),
        (Platform::Windows, ["pe-x86-64", "IMAGE_REL_AMD64_REL32    puts"], ["DLL Name: msvcrt.dll", "DIR64"]),
    ];
    for (platform, in_object, in_program) in expectations {
        let project = Project::new(platform);
        project.write("a.c", SOURCE).gcc("-c a.c").succeeds();
        project.gcc("a.o -o a.exe").succeeds();
        project.subcommand("ar rc a.a a.o").succeeds();
        let listing = project.subcommand("dump -h -t -r a.a").succeeds();
        assert_has(&listing, &in_object);
        assert_has(
            &listing,
            &["a.a(a.o)", " r-x\n", "local  function .text            helper", "*UND*            puts"],
        );
        assert_has(&project.subcommand("dump -pr a.exe").succeeds(), &in_program);
        assert_eq!(
            project.subcommand("nm -g a.a").succeeds(),
            project.binutil("nm", "-g a.a").env("LC_ALL", "C").succeeds()
        );
        assert_has(&project.subcommand("dump a.c").fails(), &["'a.c'", "not an ELF, COFF or PE file"]);
        assert_has(
            &project.write("cut.o", &project.folder.read("a.o")[..300]).subcommand("dump cut.o").fails(),
            &["truncated"],
        );
    }
}
