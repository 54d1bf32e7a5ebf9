use crate::HELLO;
use gantry_test_support::{Platform, Run, Scratch, tool};
use std::fs;
use std::os::unix::fs::{FileTypeExt, symlink};

#[test]
fn a_failure_leaves_nothing_behind_and_keeps_the_old_output() {
    let scratch = Scratch::new();
    scratch.write("bad.c", "int main(void) { return missing; }\n");
    scratch.write("unlinked.c", "int missing(void);\nint main(void) { return missing(); }\n");
    scratch.write("old.exe", "old");
    for platform in Platform::ALL {
        for arguments in [&["-c", "bad.c"][..], &["-S", "bad.c"], &["-MD", "bad.c"], &["unlinked.c"]] {
            assert!(scratch.inside(platform.gantry()).args(arguments).fails().contains("missing"));
            scratch.inside(platform.gantry()).args(arguments).args(["-o", "old.exe"]).fails();
        }
    }
    assert_eq!(scratch.names(), ["bad.c", "old.exe", "unlinked.c"]);
    assert_eq!(scratch.read_text("old.exe"), "old");
}

#[test]
fn every_input_is_tried_and_reported_in_order() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int a = first;\n");
    scratch.write("b.c", "int b;\n");
    scratch.write("c.c", "int c = second;\n");
    let said = scratch.gantry().args(["-c", "a.c", "b.c", "c.c"]).fails();
    assert!(said.find("a.c:1:9: error").unwrap() < said.find("c.c:1:9: error").unwrap());
    assert!(said.contains("int a = first;"));
    assert_eq!(scratch.names(), ["a.c", "b.c", "b.o", "c.c"]);
    assert!(scratch.gantry().args(["-c", "a.c", "b.c", "-o", "x.o"]).fails().contains("several inputs"));
}

#[test]
fn no_output_overwrites_an_input() {
    let scratch = Scratch::new();
    let source = format!("#include \"own.h\"\n{HELLO}");
    scratch.write("a.c", &source);
    scratch.write("own.h", "int own;\n");
    symlink("a.c", scratch.path("link.o")).unwrap();
    for stage in ["-E", "-S", "-c", "-O0"] {
        for output in ["a.c", "./a.c", "link.o", "own.h"] {
            assert!(scratch.gantry().args([stage, "a.c", "-o", output]).fails().contains("is the same as output"));
        }
    }
    assert!(scratch.gantry().args(["-c", "a.c", "-MD", "-MF", "a.c"]).fails().contains("is the same as output"));
    for option in ["-Wl,-Map,a.c", "-Wl,-Map=own.h"] {
        assert!(scratch.gantry().args(["a.c", option]).fails().contains("is the same as output"));
    }
    assert_eq!((scratch.read_text("a.c"), scratch.read_text("own.h").as_str()), (source, "int own;\n"));
}

#[test]
fn a_pipe_is_written_in_place() {
    let scratch = Scratch::new();
    scratch.write("a.c", HELLO);
    let pipe = scratch.path("pipe");
    tool("mkfifo", "coreutils").arg(&pipe).succeeds();
    for stage in ["-c", "-O0"] {
        let reader = std::thread::spawn({
            let pipe = pipe.clone();
            || fs::read(pipe).unwrap()
        });
        scratch.gantry().args([stage, "a.c", "-o", "pipe"]).succeeds();
        assert!(reader.join().unwrap().starts_with(b"\x7fELF"));
    }
    scratch.write("bad.c", "int x = ;");
    scratch.gantry().args(["-c", "bad.c", "-o", "pipe"]).fails();
    assert!(fs::metadata(pipe).unwrap().file_type().is_fifo());
}

#[test]
fn devices_are_written_in_place() {
    let scratch = Scratch::new();
    scratch.write("a.c", HELLO);
    // Through links, so that a fault here could replace only the link.
    symlink("/dev/null", scratch.path("null")).unwrap();
    symlink("/dev/full", scratch.path("full")).unwrap();
    for (platform, stage) in Platform::ALL.into_iter().flat_map(|platform| [(platform, "-c"), (platform, "-O0")]) {
        scratch.inside(platform.gantry()).args([stage, "a.c", "-o", "null"]).succeeds();
        assert!(scratch.inside(platform.gantry()).args([stage, "a.c", "-o", "full"]).fails().contains("No space left"));
    }
    assert_eq!(scratch.names(), ["a.c", "full", "null"]);
    assert!(scratch.path("null").is_symlink() && scratch.path("full").is_symlink());
    for name in ["-", "/proc/self/fd/1"] {
        assert!(scratch.gantry().args(["-S", "a.c", "-o", name]).succeeds().contains("main:"));
    }
}

#[test]
fn an_output_that_cannot_be_made_is_named() {
    let scratch = Scratch::new();
    scratch.write("a.c", HELLO);
    fs::create_dir(scratch.path("folder")).unwrap();
    assert!(scratch.gantry().args(["-c", "a.c", "--stats=missing/s.json"]).fails().contains("No such file"));
    assert_eq!(scratch.names(), ["a.c", "folder"]);
    for output in ["missing/a.o", "folder"] {
        for stage in ["-c", "-O0"] {
            let said = scratch.gantry().args([stage, "a.c", "-o", output]).fails();
            assert!(said.contains(&format!("cannot write '{output}'")), "{said}");
        }
    }
}

#[test]
fn make_rules_are_named_and_worded_as_gcc_does() {
    for arguments in [
        &["-MM"][..],
        &["-MM", "-MP", "-o", "out/rule"],
        &["-c", "-MMD"],
        &["-c", "-MMD", "-o", "out/b.obj"],
        &["-c", "-MMD", "-MF", "out/x.dep", "-MT", "$(z)", "-MQ", "$x y"],
        &["-c", "-Wp,-MMD,out/x.dep"],
        &["-MMD", "-o", "out/program"],
        &["-MMD"],
    ] {
        let [ours, theirs] = [Platform::Linux.gantry(), Platform::Linux.gcc()].map(|compiler| {
            let scratch = Scratch::new();
            scratch.write("src/a b.c", format!("#include \"é#.h\"\n{HELLO}"));
            scratch.write("src/é#.h", "");
            fs::create_dir(scratch.path("out")).unwrap();
            let printed = scratch.inside(compiler).args(arguments).arg("src/a b.c").succeeds();
            let rules = ["out/rule", "a b.d", "out/b.d", "out/x.dep", "out/program.d", "a-a b.d"];
            (printed, rules.map(|name| fs::read_to_string(scratch.path(name)).ok()))
        });
        assert_eq!(ours, theirs, "{arguments:?}");
    }
}
