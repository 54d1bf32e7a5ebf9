//! What goes wrong with plugins is reported with who and where, and leaves no output.

use crate::{Workspace, assert_mentions, data, messages, plugin, with_sample};
use gantry_test_support::{Run, Scratch, tool};

#[test]
fn a_failing_pass_is_named_with_its_plugin_and_function() {
    let scratch = with_sample();
    let faults = [
        ("crash", "it crashed with an invalid memory access"),
        ("overflow", "stack overflow"),
        ("abort", "SIGABRT"),
        ("fail", "it gave up"),
        ("stale", "move_inst: the handle inst"),
        ("out-of-range", "a handle is not one of this function's insts"),
        ("types", "has type i8, where i32 is needed"),
        ("dangling", "what it named was removed"),
        ("order", "left invalid IR"),
        ("no-terminator", "does not end in a branch"),
        ("other-function", "may edit only its own function"),
        ("module-edit", "only a module pass"),
        ("option", "declares no option 'missing'"),
    ];
    for (fault, reason) in faults {
        let error =
            scratch.compile(&format!("-c sample.c -fplugin-arg-faulty-fault={fault}")).arg(plugin("faulty.c")).fails();
        assert_mentions(
            &error,
            &["the pass 'saboteur'", "the plugin 'faulty'", "faulty.c", "the function 'checksum'", reason],
        );
        assert_eq!(scratch.names(), ["sample.c"], "{fault}");
    }
}

#[test]
fn a_failure_gives_the_plugins_lines() {
    let (scratch, source) = (with_sample(), std::fs::read_to_string(data("faulty.c")).unwrap());
    let line_of = |text: &str| source.lines().position(|line| line.contains(text)).unwrap() + 1;
    let with_fault = |fault: &str| scratch.compile(&format!("-c sample.c -fplugin-arg-faulty-fault={fault}"));
    for fault in ["crash", "abort", "stale", "out-of-range"] {
        let place = format!("note: at {}:{}, in 'run'", data("faulty.c"), line_of(&format!("is(\"{fault}\")")));
        assert_mentions(&with_fault(fault).arg(plugin("faulty.c")).fails(), &[&place]);
    }
    let caller = format!("note: called from {}:{}, in 'recurse'", data("faulty.c"), line_of("return recurse("));
    assert_mentions(&with_fault("overflow").arg(plugin("faulty.c")).fails(), &[&caller]);

    let crash = with_fault("crash");
    let mut gdb = scratch.inside(tool("gdb", "gdb"));
    gdb.args(["-batch", "-nx", "-ex", "run", "--args"]).arg(crash.get_program()).args(crash.get_args());
    assert_mentions(&gdb.arg(plugin("faulty.c")).finish().stdout, &["*(volatile int *)state = 1"]);
}

fn load_error(scratch: &Scratch, file: &str) -> String {
    let error = scratch.compile("-c sample.c").arg(format!("-fplugin={file}")).fails();
    assert!(!scratch.path("sample.o").exists());
    assert_mentions(&error, &[file]);
    error
}

#[test]
fn a_file_that_is_no_plugin_gets_its_name_and_the_cure() {
    let scratch = with_sample();
    assert_mentions(&load_error(&scratch, "missing.so"), &["no such file", "GANTRY_PLUGIN_PATH"]);
    scratch.write("notes.so", "This is not a library.");
    assert_mentions(&load_error(&scratch, "notes.so"), &["a shared library built for the machine"]);
    scratch.write("plain.c", "int answer(void) { return 42; }");
    scratch.inside(tool("gcc", "gcc")).args(["-shared", "-fPIC", "plain.c", "-o", "plain.so"]).succeeds();
    assert_mentions(&load_error(&scratch, "plain.so"), &["not a Gantry plugin", "GANTRY_PLUGIN"]);
    scratch.write("broken.c", "#include <gantry.h>\nint x = y;\n");
    assert_mentions(&load_error(&scratch, "broken.c"), &["broken.c:2:9", "cannot compile the plugin"]);
}

#[test]
fn a_plugin_that_registers_badly_is_refused() {
    let scratch = with_sample();
    let with_pass = |name: &str| {
        format!(r#"GANTRY_PLUGIN("mine") {{ gantry_add_pass(&(GantryPassInfo){{"{name}", .run = run}}); }}"#)
    };
    let with_version = |part: &str, number| {
        format!("#undef GANTRY_{part}_VERSION\n#define GANTRY_{part}_VERSION {number}\n{}", with_pass("a"))
    };
    let cases: [(String, &[&str]); 9] = [
        (with_version("MINOR", 99), &["version 1.99", "update Gantry"]),
        (with_version("MAJOR", 2), &["version 2.", "rebuild it"]),
        (with_pass("inline"), &["'inline' is already taken by the plugin 'standard'", "rename the pass"]),
        (with_pass("repeat"), &["'repeat' is Gantry's own"]),
        (with_pass("a b"), &["'a b' cannot be the name of a pass"]),
        (r#"GANTRY_PLUGIN("standard") {}"#.to_owned(), &["has the same name"]),
        (
            r#"GANTRY_PLUGIN("mine") { gantry_target(); }"#.to_owned(),
            &["while it was being loaded", "only by a running pass"],
        ),
        (r#"GANTRY_PLUGIN("mine") { __builtin_trap(); }"#.to_owned(), &["while it was being loaded", "crashed"]),
        (r#"void nowhere(void); GANTRY_PLUGIN("mine") { nowhere(); }"#.to_owned(), &["undefined symbol: nowhere"]),
    ];
    for (source, parts) in cases {
        scratch
            .write("mine.c", format!("#include <gantry.h>\nvoid run(GantryFunction *f, void *state) {{}}\n{source}\n"));
        assert_mentions(&load_error(&scratch, "mine.c"), parts);
    }
}

#[test]
fn nothing_is_loaded_from_the_working_folder_unless_it_is_named() {
    let scratch = with_sample();
    scratch.write("probe.c", std::fs::read(data("probe.c")).unwrap());
    let command = |search_path: &str| {
        let mut command = scratch.compile("-c -w sample.c -fplugin=probe --passes=whole");
        command.env("GANTRY_PLUGIN_PATH", search_path);
        command
    };
    assert_mentions(&command(":").fails(), &["cannot find the plugin 'probe'"]);
    assert_eq!(messages(&mut command(&format!("/nowhere:{}", data("")))), "whole ");
}

#[test]
fn a_c_plugin_is_compiled_again_only_when_its_text_changes() {
    let scratch = with_sample();
    let source = "#include <gantry.h>\n#include <stdio.h>\n#include \"word.h\"\nGANTRY_PLUGIN(\"mine\") { fputs(WORD, stderr); }\n";
    scratch.write("a földer/mine.c", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    for (word, cached) in [("one", 1), ("one", 1), ("two", 2)] {
        scratch.write("a földer/word.h", format!("#define WORD \"{word}\"\n"));
        let mut command = scratch.compile("-c sample.c");
        command.arg("-fplugin=a földer/mine.c").env("GANTRY_CACHE_DIR", scratch.path("cache")).env("PATH", "");
        assert_eq!(messages(&mut command), word);
        assert_eq!(scratch.path("cache/compiled-plugins").read_dir().unwrap().count(), cached);
    }
}
