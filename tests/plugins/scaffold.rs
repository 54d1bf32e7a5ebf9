//! From nothing to a tested pass, as the guide tells it.

use crate::{Workspace, assert_mentions, messages};
use gantry_test_support::{Finished, LEVELS, Run, Scratch, tool};

fn replace(scratch: &Scratch, file: &str, old: &str, new: &str) {
    let text = scratch.read_text(file);
    assert_mentions(&text, &[old]);
    scratch.write(file, text.replace(old, new));
}

#[test]
fn a_new_c_plugin_runs_at_every_level_with_no_other_tool() {
    let scratch = Scratch::new();
    assert_mentions(&scratch.compile("plugin new --lang c my-pass").succeeds(), &["gantry -fplugin=my-pass/my-pass.c"]);
    for level in LEVELS {
        let mut command =
            scratch.compile(&format!("{level} -fplugin=my-pass/my-pass.c -Rpass=my-pass my-pass/tests/program.c"));
        assert_mentions(&messages(command.env("PATH", "")), &["program.c:5:", "turned a multiplication into a shift"]);
        assert_eq!(scratch.run(), "45\n");
    }
    assert_mentions(&scratch.compile("plugin test my-pass").succeeds(), &["2 passed, 0 failed"]);
}

#[test]
fn a_failing_test_shows_a_diff_and_one_flag_updates_it() {
    let scratch = Scratch::new();
    scratch.compile("plugin new mine").succeeds();
    replace(&scratch, "mine/mine.c", "GANTRY_OP_ISHL", "GANTRY_OP_ROTL");
    let Finished { status, stdout, .. } = scratch.compile("plugin test").finish();
    assert_eq!(status.code(), Some(1));
    assert_mentions(
        &stdout,
        &["FAILED  ./mine/tests/shifts.clif", "-    v3 = ishl", "+    v3 = rotl", "1 passed, 1 failed"],
    );
    assert_mentions(&scratch.compile("plugin test --update").succeeds(), &["updated ./mine/tests/shifts.clif"]);
    for file in ["mine/tests/shifts.clif", "mine/tests/shifts.expected"] {
        scratch.write(file, format!("\u{feff}{}", scratch.read_text(file).replace('\n', "\r\n")));
    }
    assert_mentions(&scratch.compile("plugin test").succeeds(), &["2 passed"]);
}

#[test]
fn nothing_is_overwritten_and_no_name_is_taken_that_cannot_work() {
    let scratch = Scratch::new();
    scratch.write("mine/mine.c", "precious");
    for (name, reason) in [("mine", "already exists"), ("inline", "already taken"), ("a\"b", "cannot name a plugin")] {
        assert_mentions(&scratch.compile("plugin new").arg(name).fails(), &[reason]);
    }
    assert_eq!((scratch.names(), scratch.read_text("mine/mine.c")), (vec!["mine".to_owned()], "precious".to_owned()));
    assert_mentions(&scratch.compile("plugin test").fails(), &["no test at '.'"]);
}

#[test]
fn a_new_rust_plugin_builds_offline_and_its_panic_is_reported() {
    let scratch = Scratch::new();
    scratch.compile("plugin new --lang rust my-pass").succeeds();
    let build = || {
        let mut cargo = tool("cargo", "cargo");
        cargo
            .args(["build", "--release", "--offline"])
            .current_dir(scratch.path("my-pass"))
            .env_remove("CARGO_TARGET_DIR");
        assert!(!messages(&mut cargo).contains("warning"));
    };
    build();
    assert_mentions(&scratch.compile("plugin test my-pass").succeeds(), &["2 passed, 0 failed"]);

    replace(&scratch, "my-pass/src/lib.rs", "factor.ilog2()", "(factor - 9).ilog2()");
    build();
    let error = scratch.compile("-fplugin=my-pass/target/release/libmy_pass.so my-pass/tests/program.c").fails();
    assert_mentions(
        &error,
        &["the pass 'my-pass'", "libmy_pass.so", "in the function 'scale'", "panicked at src/lib.rs:"],
    );
    assert_eq!(scratch.names(), ["my-pass"]);
}
