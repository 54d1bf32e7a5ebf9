//! Requests that cannot be met, and damaged inputs.

use super::built;
use crate::support::{assert_has, mutate};
use gantry_dump::{Radix, SizeFormat, SizeTable, SymbolFormat, SymbolOptions, SymbolOrder};
use gantry_rewrite::{Compression, Edits, Format, Names, Strip};
use gantry_test_support::{Platform, Run};
use std::panic::{AssertUnwindSafe, catch_unwind};

const ROUNDS: usize = 600;

#[test]
fn a_refused_edit_leaves_the_input_as_it_was() {
    for platform in Platform::ALL {
        let project = built(platform);
        project.write("cut.o", &project.folder.read("a.o")[..400]);
        project.ours("ar rc cut.a main.o cut.o");
        project.ours("ar rcT thin.a main.o");
        let refusals = [
            ("objcopy -N puts", "a.o", "a relocation names it"),
            ("objcopy -R .data", "a.o", "a relocation refers to it"),
            ("objcopy --add-section .text=a.c", "a.o", "already"),
            ("objcopy --add-gnu-debuglink=absent", "gcc.exe", "'absent'"),
            ("objcopy --dump-section .absent=x", "a.o", "no section '.absent'"),
            ("objcopy --dump-section .text=a.o", "a.o", "is the same as"),
            ("objcopy -O elf64-littleriscv", "a.o", "only raw binaries can be converted"),
            ("objcopy -O srec", "a.o", "not supported"),
            ("objcopy --change-addresses 4", "a.o", "--change-addresses"),
            ("strip", "a.c", "not an ELF, COFF or PE file"),
            ("strip", "cut.o", "truncated"),
            ("strip", "cut.a", "'cut.o'"),
            ("strip", "thin.a", "thin archive"),
        ];
        for (command, input, message) in refusals {
            let before = (project.folder.names(), project.folder.read(input));
            let ended = project.subcommand(&format!("{command} {input}")).finish();
            assert!(!ended.status.success(), "{command} {input}");
            assert_has(&ended.stderr, &[message]);
            assert!(before == (project.folder.names(), project.folder.read(input)), "{command} {input}");
        }
    }
}

fn requests() -> [Edits; 4] {
    let mut varied = Edits { strip: Strip::Debug, ..Edits::default() };
    varied.sections.removed = Names::matching([".extra".to_owned(), ".note*".to_owned(), ".interp".to_owned()]);
    varied.sections.debug_link = Some((b"name".to_vec(), Vec::new()));
    varied.symbols.weaken_all = true;
    varied.symbols.localized = Names::matching(["r*".to_owned()]);
    let mut raw = Edits { output_format: Some(Format::Binary), ..Edits::default() };
    raw.sections.only = Names::matching([".text".to_owned()]);
    let debug = Edits { only_keep_debug: true, ..Edits::default() };
    [varied, raw, debug, Edits { compression: Some(Compression::None), strip: Strip::All, ..Edits::default() }]
}

/// The tools run in this process, so that thousands of runs take a second and a panic is seen.
#[test]
fn a_damaged_input_is_handled_without_a_panic() {
    let (mut random, requests) = (fastrand::Rng::with_seed(17), requests());
    let listing = SymbolOptions {
        format: SymbolFormat::SystemV,
        order: SymbolOrder::Address,
        radix: Radix::Octal,
        is_reversed: false,
        dynamic: false,
        locals: true,
        defined: true,
        undefined: true,
        weak: true,
        files_and_sections: true,
        versions: true,
        sizes: true,
        demangle: true,
        file_on_each_line: false,
        is_one_of_several: false,
    };
    for platform in Platform::ALL {
        let project = built(platform);
        project.gantry("-shared a.o -o a.dll").succeeds();
        for victim in ["a.o", "both.a", "a.dll"] {
            let whole = project.folder.read(victim);
            for round in 0..ROUNDS {
                // The headers are at the two ends.
                let (start, end) = whole.split_at(if round % 2 == 0 { 1000 } else { whole.len().saturating_sub(2500) });
                let parts = if round % 2 == 0 {
                    [mutate(&mut random, start, false), end.to_vec()]
                } else {
                    [start.to_vec(), mutate(&mut random, end, false)]
                };
                let (path, bytes) = (victim.as_ref(), parts.concat());
                let ended = catch_unwind(AssertUnwindSafe(|| {
                    requests.iter().for_each(|edits| drop(gantry_rewrite::edit(path, &bytes, edits)));
                    drop(gantry_dump::list_symbols(path, &bytes, &listing));
                    drop(SizeTable::new(SizeFormat::SystemV, Radix::Octal, true).add(path, &bytes));
                }));
                assert!(ended.is_ok(), "{platform:?}: round {round} on {victim}");
            }
        }
    }
}
