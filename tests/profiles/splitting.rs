use super::*;
use object::{Object, ObjectSection, ObjectSymbol};

const LINUX: Platform = Platform::Linux;

/// The folder, and what the program prints on the paths that its training did not take.
fn trained() -> (Scratch, String) {
    let scratch = with_source("split.c");
    build(&scratch, LINUX, &["-O2"]);
    let expected = run(&scratch, LINUX, &["unusual"]);
    build(&scratch, LINUX, &["-O2", "-fprofile-generate"]);
    run(&scratch, LINUX, &[]);
    (scratch, expected)
}

/// Compiles `a.o`, and gives the section of each symbol.
fn sections(scratch: &Scratch, flags: &[&str]) -> BTreeMap<String, String> {
    scratch.gantry().args(["-O2", "-fprofile-use", "-c", "a.c"]).args(flags).succeeds();
    let bytes = scratch.read("a.o");
    let file = object::File::parse(&*bytes).unwrap();
    let place = |symbol: object::Symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        Some((symbol.name().ok()?.to_owned(), section.name().ok()?.to_owned()))
    };
    file.symbols().filter_map(place).collect()
}

#[test]
fn code_goes_to_the_section_of_its_temperature() {
    let (scratch, _) = trained();
    let found = sections(&scratch, &[]);
    for name in ["framed", "frameless", "dynamic", "tabled"] {
        assert_eq!((&*found[name], &*found[&format!("{name}.cold")]), (".text.hot", ".text.unlikely"));
    }
    assert_eq!(found["never_ran"], ".text.unlikely");
    assert_eq!(sections(&scratch, &["-ffunction-sections"])["framed.cold"], ".text.unlikely.framed");
    assert_eq!(sections(&scratch, &["-fprofile-partial-training"])["never_ran"], ".text");
    assert_eq!(sections(&scratch, &["-fno-reorder-functions"])["framed"], ".text");
    assert!(!sections(&scratch, &["-fno-reorder-blocks-and-partition"]).contains_key("framed.cold"));
}

#[test]
fn a_file_keeps_its_choice_of_splitting_at_the_link() {
    let (scratch, _) = trained();
    for (option, is_split) in [("-freorder-blocks-and-partition", true), ("-fno-reorder-blocks-and-partition", false)] {
        sections(&scratch, &["-flto", option]);
        scratch.gantry().args(["a.o", "-o", "a.exe"]).succeeds();
        let symbols = scratch.gantry().args(["nm", "a.exe"]).succeeds();
        assert_eq!(symbols.contains(".cold"), is_split, "{symbols}");
    }
}

#[test]
fn the_stack_unwinds_through_cold_parts() {
    let (scratch, expected) = trained();
    let variants: [&[&str]; 3] =
        [&[], &["-fno-omit-frame-pointer"], &["-ffunction-sections", "-Wl,--gc-sections", "-g"]];
    for flags in variants {
        build(&scratch, LINUX, &[&["-O2", "-fprofile-use"], flags].concat());
        assert_eq!(run(&scratch, LINUX, &["unusual"]), expected, "{flags:?}");
    }
    scratch.gantry().args(["-O2", "-g", "-fprofile-use", "-S", "a.c"]).succeeds();
    scratch.inside(LINUX.gcc()).args(["a.s", "-o", "a.exe"]).succeeds();
    assert_eq!(run(&scratch, LINUX, &["unusual"]), expected);
}

#[test]
fn a_debugger_knows_whose_a_cold_part_is() {
    let (scratch, _) = trained();
    build(&scratch, LINUX, &["-O2", "-g", "-fprofile-use"]);
    let mut gdb = scratch.inside(tool("gdb", "gdb"));
    let frames =
        gdb.args(["-batch", "-nx", "-ex", "break depth", "-ex", "run unusual", "-ex", "bt", "a.exe"]).succeeds();
    let callers = frames.lines().filter(|line| line.starts_with('#'));
    let callers: Vec<&str> = callers.filter_map(|line| line.split(" (").next()?.rsplit(' ').next()).collect();
    assert_eq!(callers, ["depth", "report", "framed", "main"], "{frames}");
    scratch.inside(tool("llvm-dwarfdump-19", "llvm-19")).args(["--verify", "a.exe"]).succeeds();
}
