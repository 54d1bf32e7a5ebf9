use crate::HELLO;
use gantry_test_support::{Platform, Run, Scratch, gantry, gantry_path};
use std::os::unix::fs::symlink;
use std::process::Command;

fn macros(arguments: &[&str]) -> String {
    gantry().args(["-E", "-dM", "-"]).args(arguments).succeeds()
}

#[test]
fn values_are_joined_or_separate() {
    let defined = macros(&["-DA", "-D", "B=2", "-D", "C(x)=x y", "-DD", "-U", "D", "-Wp,-DE,-DF=6"]);
    for line in ["#define A 1\n", "#define B 2\n", "#define C(x) x y\n", "#define E 1\n", "#define F 6\n"] {
        assert!(defined.contains(line), "no {line}");
    }
    assert!(!defined.contains("#define D "));
    assert!(gantry().arg("-o").fails().contains("missing argument to '-o'"));
}

#[test]
fn the_last_of_two_options_wins() {
    assert!(macros(&["-fsigned-char", "-funsigned-char"]).contains("__CHAR_UNSIGNED__"));
    assert!(!macros(&["-funsigned-char", "-fno-unsigned-char"]).contains("__CHAR_UNSIGNED__"));
    assert!(!macros(&["-O2", "-O0"]).contains("__OPTIMIZE__"));
    assert!(!macros(&["-Ofast", "-O2"]).contains("__FAST_MATH__"));
    assert!(!macros(&["-mno-avx2", "-march=haswell"]).contains("__AVX2__"));
}

#[test]
fn an_option_that_cannot_be_honoured_is_an_error() {
    for (option, expected) in [
        ("-fwarpv", "did you mean '-fwrapv'?"),
        ("--taget=x", "did you mean '--target='?"),
        ("-fsanitize=thread", "not supported"),
        ("-Wunsued-variable", "did you mean '-Wunused-variable'?"),
        ("-Werror=nonsense", "no such warning"),
        ("-m32", "not supported"),
        ("-mavx9", "avx9"),
        ("-std=c14", "expected c89"),
        ("-O2x", "the levels are"),
        ("--target=z80-none", "x86_64-pc-windows-gnu"),
    ] {
        let said = gantry().args([option, "-E", "-"]).fails();
        assert!(said.contains(expected), "{option}: {said}");
    }
}

#[test]
fn inputs_that_are_not_c_are_named() {
    assert!(gantry().fails().contains("no input files"));
    assert!(gantry().arg("a.cpp").fails().contains("'a.cpp' is not C"));
    assert!(Scratch::new().gantry().args(["-c", "missing.c"]).fails().contains("missing.c"));
}

#[test]
fn response_files_nest_and_keep_spaces() {
    let scratch = Scratch::new();
    scratch.write("my file.c", "VALUE\n");
    scratch.write("outer", "\u{feff}-E -P\r\n@inner\r\n");
    scratch.write("inner", "'-DVALUE=\"a b\"' my\\ file.c");
    assert_eq!(scratch.gantry().arg("@outer").succeeds().trim(), "\"a b\"");
    scratch.write("endless", "@endless");
    assert!(scratch.gantry().arg("@endless").fails().contains("name itself"));
    assert!(scratch.gantry().arg("@missing").fails().contains("@missing"));
    scratch.write("@odd.c", "int odd;\n");
    scratch.gantry().args(["-c", "@odd.c", "-o", "@odd.o"]).succeeds();
    assert!(scratch.path("@odd.o").exists());
}

#[test]
fn a_link_named_for_a_target_compiles_for_it() {
    let scratch = Scratch::new();
    scratch.write("hello.c", HELLO);
    let link = scratch.path("x86_64-w64-mingw32-gcc");
    symlink(gantry_path(), &link).unwrap();
    assert_eq!(Command::new(&link).arg("-dumpmachine").succeeds(), "x86_64-w64-mingw32\n");
    scratch.inside(Command::new(&link)).args(["hello.c", "-o", "hello"]).succeeds();
    assert_eq!(Platform::Windows.program(scratch.path("hello.exe")).succeeds(), "hello\n");
}

#[test]
fn help_and_version_say_what_gantry_is() {
    let help = gantry().arg("--help").succeeds();
    for expected in ["--target=<triple>", "-f[no-]wrapv", "sysroot", "Refused: "] {
        assert!(help.contains(expected), "no {expected}");
    }
    assert!(gantry().arg("--version").succeeds().starts_with("gantry "));
    assert_eq!(gantry().arg("-dumpfullversion").succeeds(), "12.2.0\n");
}

#[test]
fn an_option_for_the_preprocessor_may_come_apart_from_its_value() {
    assert!(macros(&["-Xpreprocessor", "-D", "-O2", "-Xpreprocessor", "A=3"]).contains("#define A 3\n"));
}

#[test]
fn headers_are_listed_with_their_depth() {
    let scratch = Scratch::new();
    scratch.write("a.c", "#include \"outer.h\"\n");
    scratch.write("outer.h", "#include \"inner.h\"\n");
    scratch.write("inner.h", "");
    assert_eq!(scratch.gantry().args(["-H", "-c", "a.c"]).finish().stderr, ". outer.h\n.. inner.h\n");
    let listed = scratch.gantry().args(["cl", "/showIncludes", "/c", "a.c"]).succeeds();
    assert_eq!(listed, "Note: including file: outer.h\nNote: including file:  inner.h\n");
}

#[test]
fn functions_get_the_alignment_and_the_frame_pointers_asked_for() {
    let options = "-O2 -S -o- -falign-functions=64 -fno-omit-frame-pointer -momit-leaf-frame-pointer -";
    let source = b"int g(void); int f(void) { return g() + 1; }";
    let assembly = gantry().args(options.split(' ')).finish_with_input(source).stdout;
    assert!(assembly.contains(".p2align\t6") && assembly.contains("%rsp, %rbp"), "{assembly}");
}

#[test]
fn another_language_goes_to_the_compiler_that_the_user_names() {
    let scratch = Scratch::new();
    scratch
        .write("a.cc", "template <int N> int get() { return N; }\nextern \"C\" int seven() { return get<SEVEN>(); }\n");
    scratch.write("main.c", "int seven(void);\nint main(void) { return seven() - 7; }\n");
    let compile = |compiler: &std::ffi::OsStr| {
        let mut command = gantry();
        command.current_dir(scratch.path("")).env("GANTRY_CXX", compiler).args(["-DSEVEN=7", "-c", "a.cc"]);
        command
    };
    assert!(compile(gantry().get_program()).fails().contains("set GANTRY_CXX"));
    assert!(compile("absent".as_ref()).fails().contains("cannot run 'absent'"));
    assert!(compile("".as_ref()).fails().contains("set GANTRY_CXX"));
    compile(gantry_test_support::tool("g++", "g++").get_program()).succeeds();
    let mut named = scratch.inside(gantry());
    named.env("GANTRY_CXX", "g++").args(["-fcoroutines", "-dM", "-E", "-x", "c++", "main.c"]);
    assert!(named.succeeds().contains("__cpp_impl_coroutine"));
    gantry().current_dir(scratch.path("")).args(["main.c", "a.o", "-o", "both"]).succeeds();
    Command::new(scratch.path("both")).succeeds();
}
