//! Finding and reading files.

use crate::{check_error, expansion, project};
use gantry_test_support::{Run, Scratch};

#[test]
fn folders_are_searched_in_gccs_order() {
    let scratch = project("#include \"h.h\"\n#include <h.h>\n");
    scratch.write("h.h", "beside\n#include_next <h.h>\n");
    for folder in ["quote", "first", "second", "system"] {
        scratch.write(
            format!("{folder}/h.h"),
            format!("{folder}\n#if __has_include_next(<h.h>)\n#include_next <h.h>\n#endif\n"),
        );
    }
    scratch.write("after/h.h", "after __INCLUDE_LEVEL__\n");
    let options = "-idirafter after -Isystem -isystem system -Ifirst -Imissing -Isecond -I./first -iquote quote";
    let expected = "beside quote first second system after 6 first second system after 4";
    assert_eq!(expansion(&scratch, &options.split(' ').collect::<Vec<_>>()), expected);
}

#[test]
fn only_a_whole_file_guard_skips_a_file() {
    let cases = [
        ("#ifndef G\n#define G\na\n#endif\n", "a a"),
        ("/* c */\n#if !defined(G)\n#define G\na\n#endif // c\n", "a a"),
        ("#ifndef G\n#define G\na\n#endif\nb\n", "a b b a b"),
        ("b\n#ifndef G\n#define G\na\n#endif\n", "b a b b a"),
        ("#ifndef G\n#define G\na\n#else\nb\n#endif\n", "a b a"),
        ("#if !defined G || 1\n#define G\na\n#endif\n", "a a a"),
    ];
    for (header, expected) in cases {
        let scratch = project("#include \"h.h\"\n#include \"h.h\"\n#undef G\n#include \"h.h\"\n");
        scratch.write("h.h", header);
        assert_eq!(expansion(&scratch, &[]), expected, "{header}");
    }
}

#[test]
fn pragma_once_knows_a_file_by_any_path_but_not_its_copy() {
    let scratch = project("#include \"a/h.h\"\n#include \"b/../a/h.h\"\n#include <h.h>\n#include \"b/h.h\"\n");
    scratch.write("a/h.h", "#pragma once\n__FILE__\n");
    scratch.write("b/h.h", "#pragma once\n__FILE__\n");
    assert_eq!(expansion(&scratch, &["-Ia"]), r#""a/h.h" "b/h.h""#);
}

#[test]
fn header_names_come_from_macros_or_as_written() {
    let scratch = project(
        "#define NAME(x) <sub/x.h>\n#include NAME(a)\n#define Q \"sub/a.h\"\n#include Q\n#define a b\n#include <sub//a.h>\n",
    );
    scratch.write("sub/a.h", "found\n");
    assert_eq!(expansion(&scratch, &["-I."]), "found found found");
}

#[test]
fn letter_case_is_ignored_for_windows_only() {
    let scratch = project("#include \"Sub\\Mixed.H\"\n#include <name.h>\n");
    scratch.write("sub/mixed.h", "mixed\n");
    scratch.write("first/Name.h", "wrong\n");
    scratch.write("second/name.h", "exact\n");
    assert_eq!(expansion(&scratch, &["--target=x86_64-pc-windows-gnu", "-Ifirst", "-Isecond"]), "mixed exact");
    assert!(scratch.gantry().args(["-E", "main.c"]).fails().contains("No such file"));
}

#[test]
fn the_command_line_comes_before_the_file() {
    let scratch = project("A B C(1) D E F\n");
    scratch.write("macros.h", "#define E A\ndropped\n");
    scratch.write("forced.h", "forced E\n#define F 6\n");
    let options = ["-include", "forced.h", "-imacros", "macros.h", "-DA", "-DB=", "-DC(x)=x=x", "-DD", "-UD"];
    assert_eq!(expansion(&scratch, &options), "forced 1 1 1 = 1 D 1 6");
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let clean =
        "#define GREETING \\\n \"h\u{e9}\" // caf\u{e9}\n#if 0\n#else\nGREETING __LINE__ \u{5909}\u{6570}\n#endif\n";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let variants = [
        clean.into(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace("\\\n", "\\ \t\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        clean.trim_end().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in variants {
        let scratch = project("#include \"my folder/\u{444}\u{430}\u{439}\u{43b}.h\"\n");
        scratch.write("my folder/\u{444}\u{430}\u{439}\u{43b}.h", &bytes);
        assert_eq!(expansion(&scratch, &[]), "\"h\u{e9}\" 5 \u{5909} \u{6570}", "{}", bytes.escape_ascii());
    }
}

#[test]
fn latin1_passes_through_strings_and_comments_and_is_named_elsewhere() {
    let scratch = project(b"/* \xe9 */ \"\xe9\"\n");
    scratch.gantry().args(["-E", "-P", "main.c", "-o", "out.i"]).succeeds();
    assert_eq!(scratch.read("out.i").trim_ascii(), b"\"\xe9\"");
    assert!(project(b"int caf\xe9;").gantry().args(["-fsyntax-only", "main.c"]).fails().contains("not UTF-8"));
    let without_mark: Vec<u8> = "int x;".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(project(without_mark).gantry().args(["-fsyntax-only", "main.c"]).fails().contains("byte order mark"));
}

#[test]
fn embed_obeys_its_parameters() {
    let scratch = project(
        "#define TWO 1 + 1\n#embed \"data\" limit(TWO) prefix([) suffix(, (0)])\n#embed \"empty\" prefix(no) if_empty(none)\n\
         __has_embed(\"data\") __has_embed(\"empty\") __has_embed(\"data\" __limit__(0)) __has_embed(<absent>) \
         __has_embed(\"data\" vendor::other(1))\n",
    );
    scratch.write("data", b"\xff\r\n");
    scratch.write("empty", "");
    assert_eq!(expansion(&scratch, &[]), "[ 255 , 13 , ( 0 ) ] none 1 2 2 0 0");
    check_error("#embed \"main.c\" offset(1)\n", "unknown #embed parameter 'offset'");
    check_error("#embed \"main.c\" limit(-1)\n", "negative");
}

#[test]
fn a_large_embed_prints_every_byte() {
    let scratch = Scratch::new();
    let bytes: Vec<u8> = (0..=255).cycle().take(1000).collect();
    scratch.write("data", &bytes);
    scratch.write("main.c", "#embed \"data\"\n");
    assert_eq!(expansion(&scratch, &[]), bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(" , "));
}
