//! Gantry built for AArch64 Linux, under QEMU. Gantry starts itself to build its runtime or a `-fplugin=FILE.c`, which a
//! program under QEMU cannot do unless the kernel is set up for it, so these tests need neither.

use crate::{HELLO, build};
use gantry_test_support::corpus::workload;
use gantry_test_support::{Platform, Run, Scratch, gantry, repository};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| build("build-aarch64"));

fn emulated(scratch: &Scratch) -> Command {
    let mut command = scratch.inside(Platform::Aarch64.program(FOLDER.join("gantry")));
    command.env("GANTRY_CACHE_DIR", scratch.path("cache"));
    command
}

/// On that host, this machine's own C library is one that must be named.
fn options_for(platform: Platform) -> Vec<&'static str> {
    let sysroot = (platform == Platform::Linux).then_some("--sysroot=/");
    ["--target", platform.triple()].into_iter().chain(sysroot).collect()
}

#[test]
fn it_writes_the_same_objects() {
    let lua = workload("lua");
    let strings = lua.sources.iter().find(|source| source.ends_with("lstring.c")).unwrap();
    let numbers = repository().join("tests/hosts/numbers.c");
    let scratch = Scratch::new();
    for platform in Platform::ALL {
        for source in [strings, &numbers] {
            for (mut compiler, object) in [(scratch.inside(gantry()), "here.o"), (emulated(&scratch), "there.o")] {
                compiler.args(options_for(platform)).args(["-O2", "-g", "-c", "-o", object]).arg(source).succeeds();
            }
            assert!(scratch.read("here.o") == scratch.read("there.o"), "{platform:?}: {}", source.display());
        }
    }
}

#[test]
fn it_links_for_itself_and_for_x86_64() {
    let scratch = Scratch::new();
    scratch.write("hello.c", HELLO);
    emulated(&scratch).args(["hello.c", "-o", "own"]).succeeds();
    assert_eq!(Platform::Aarch64.program(scratch.path("own")).succeeds(), "hello\n");
    emulated(&scratch).args(options_for(Platform::Linux)).args(["hello.c", "-o", "other"]).succeeds();
    assert_eq!(Platform::Linux.program(scratch.path("other")).succeeds(), "hello\n");
}

#[test]
fn it_knows_its_own_processor() {
    let scratch = Scratch::new();
    let macros_on = |cpu: &str| {
        let mut compiler = emulated(&scratch);
        compiler.env("QEMU_CPU", cpu).args(["-march=native", "-dM", "-E", "-xc", "-"]).succeeds()
    };
    let (old, new) = (macros_on("cortex-a53"), macros_on("neoverse-n1"));
    assert!(old.contains("__ARM_FEATURE_CRC32") && !old.contains("__ARM_FEATURE_ATOMICS"), "{old}");
    assert!(new.contains("__ARM_FEATURE_ATOMICS") && new.contains("__ARM_FEATURE_DOTPROD"), "{new}");
}

fn compile_plugin(scratch: &Scratch, source: impl AsRef<Path>, library: &str) {
    let headers = emulated(scratch).arg("--print-plugin-include-dir").succeeds();
    let options = ["-g", "-shared", "-nostdlib", "-fPIC", "-I", headers.trim(), "-o", library];
    emulated(scratch).args(options).arg(source.as_ref()).succeeds();
}

#[test]
fn it_compiles_and_loads_a_c_plugin() {
    let scratch = Scratch::new();
    scratch.write("hello.c", HELLO);
    emulated(&scratch).args(["plugin", "new", "--lang", "c", "mine"]).succeeds();
    compile_plugin(&scratch, "mine/mine.c", "mine.so");
    let built = emulated(&scratch).args(["-O1", "-fplugin=./mine.so", "--print-after=mine", "hello.c"]).finish();
    assert!(built.status.success() && built.stderr.contains("function @main"), "{}", built.stderr);
    assert_eq!(Platform::Aarch64.program(scratch.path("a.out")).succeeds(), "hello\n");

    let data = repository().join("tests/plugins/data");
    compile_plugin(&scratch, data.join("faulty.c"), "faulty.so");
    let mut crash = emulated(&scratch);
    crash.args(["-fplugin=./faulty.so", "-fplugin-arg-faulty-fault=crash", "-c"]).arg(data.join("sample.c"));
    let said = crash.fails();
    assert!(said.contains("it crashed") && said.contains("faulty.c:"), "{said}");
}
