use gantry_test_support::corpus::workload;
use gantry_test_support::{Platform, Run, Scratch, gantry_path, tool};

#[test]
fn the_bytes_do_not_depend_on_the_thread_count() {
    let lua = workload("lua");
    for (platform, level) in [(Platform::Linux, "-O3"), (Platform::Windows, "-O2"), (Platform::Linux, "-O0")] {
        let [one, many] = ["1", "7"].map(|threads| {
            let scratch = Scratch::new();
            let mut build = scratch.inside(platform.gantry());
            build.env("GANTRY_THREADS", threads).arg(level).args(&lua.flags).args(&lua.sources);
            build.args(["-lm", "-o", "lua.exe"]).succeeds();
            scratch.read("lua.exe")
        });
        assert!(one == many, "{platform:?} {level}");
    }
}

#[test]
fn job_slots_go_back_to_make() {
    let scratch = Scratch::new();
    scratch.write("good.c", "int good;");
    scratch.write("bad.c", "int bad = ;");
    let gantry = gantry_path().display().to_string();
    scratch.write("Makefile", format!("all:\n\t+'{gantry}' -c good.c\n\t+! '{gantry}' -c bad.c 2>errors\n"));
    // Make counts its slots as it exits, and complains of any that are missing.
    let made = scratch.inside(tool("make", "make")).args(["-s", "-j4"]).env_remove("CARGO_MAKEFLAGS").finish();
    assert_eq!((made.status.success(), made.stderr.as_str()), (true, ""));
    assert!(scratch.path("good.o").exists());
}
