//! Gantry built for Windows, under Wine.

use crate::{HELLO, build};
use gantry_test_support::corpus::workload;
use gantry_test_support::{Platform, Run, Scratch, repository};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static GANTRY_EXE: LazyLock<PathBuf> = LazyLock::new(|| build("build-windows").join("gantry.exe"));
/// Shared, so that the runtime helpers are built once.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| GANTRY_EXE.with_file_name("cache"));

/// Wine shows the whole file system as drive Z.
fn windows_path(path: impl AsRef<Path>) -> String {
    format!("Z:{}", path.as_ref().display()).replace('/', "\\")
}

fn gantry_exe(scratch: &Scratch) -> Command {
    let mut command = scratch.inside(Platform::Windows.program(&*GANTRY_EXE));
    command.env("GANTRY_CACHE_DIR", windows_path(&*CACHE)).env("LC_ALL", "C.UTF-8");
    command
}

fn sysroot(platform: Platform) -> &'static str {
    if platform == Platform::Windows { "/usr/x86_64-w64-mingw32" } else { "/" }
}

#[test]
fn on_windows_it_builds_lua_for_both_systems_from_the_same_objects() {
    let lua = workload("lua");
    for (platform, level) in [(Platform::Windows, "-O2"), (Platform::Linux, "-O0")] {
        let [here, there] = [Scratch::new(), Scratch::new()];
        let mut names = vec!["driver.c".to_owned()];
        names.extend(lua.sources[1..].iter().map(|source| source.file_name().unwrap().display().to_string()));
        for scratch in [&here, &there] {
            let folders = [lua.root.as_path(), lua.sources[0].parent().unwrap()];
            for file in
                folders.into_iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path())
            {
                if file.extension().is_some_and(|extension| extension == "h") || lua.sources[1..].contains(&file) {
                    symlink(&file, scratch.path(file.file_name().unwrap())).unwrap();
                }
            }
            symlink(&lua.sources[0], scratch.path("driver.c")).unwrap();
        }
        let on_windows = || {
            let mut command = gantry_exe(&there);
            command.args(["--target", platform.triple(), "--sysroot", &windows_path(sysroot(platform))]);
            command
        };
        here.inside(platform.gantry())
            .args(["--sysroot", sysroot(platform), level, "-I.", "-c"])
            .args(&names)
            .succeeds();
        on_windows().args([level, "-I.", "-c"]).args(&names).succeeds();

        let objects: Vec<PathBuf> = names.iter().map(|name| Path::new(name).with_extension("o")).collect();
        objects
            .iter()
            .for_each(|object| assert!(here.read(object) == there.read(object), "{} differs", object.display()));
        on_windows().args(objects).args(["-lm", "-o", "lua.exe"]).succeeds();
        // Windows has no executable bit to set.
        Command::new("chmod").arg("+x").arg(there.path("lua.exe")).succeeds();
        assert_eq!(platform.program(there.path("lua.exe")).succeeds(), lua.expected_output(Platform::Linux));
    }
}

#[test]
fn on_windows_it_takes_windows_paths_and_needs_no_set_up() {
    let scratch = Scratch::new();
    scratch.write("Мой проект/include/Once.h", "#pragma once\nint defined_once = 1;\n");
    let source = scratch.write("Мой проект/源.c", format!("#include \"include\\once.h\"\n#include <ONCE.H>\n{HELLO}"));
    let (folder, program) =
        (windows_path(scratch.path("МОЙ ПРОЕКТ/INCLUDE")), windows_path(scratch.path("Мой проект/привет")));
    gantry_exe(&scratch).args(["-O2", &windows_path(&source), "-I", &folder, "-o", &program]).succeeds();
    assert_eq!(Platform::Windows.program(scratch.path("Мой проект/привет.exe")).succeeds(), "hello\n");
    let said = gantry_exe(&scratch).args(["-c", "Мой проект\\源.c", "-I", &folder, "-o", "мой проект/源.C"]).fails();
    assert!(said.contains("is the same as output"), "{said}");
}

#[test]
fn on_windows_it_compiles_and_loads_a_c_plugin() {
    let scratch = Scratch::new();
    scratch.write("hello.c", HELLO);
    gantry_exe(&scratch).args(["plugin", "new", "--lang", "c", "mine"]).succeeds();
    let built = gantry_exe(&scratch).args(["-O1", "-fplugin=mine\\mine.c", "--print-after=mine", "hello.c"]).finish();
    assert!(built.status.success() && built.stderr.contains("function @main"), "{}", built.stderr);
    assert_eq!(Platform::Windows.program(scratch.path("a.exe")).succeeds(), "hello\n");

    let data = repository().join("tests/plugins/data");
    let mut crash = gantry_exe(&scratch);
    crash.arg(format!("-fplugin={}", windows_path(data.join("faulty.c")))).arg("-fplugin-arg-faulty-fault=crash");
    assert!(crash.args(["-c", &windows_path(data.join("sample.c"))]).fails().contains("it crashed"));
}
