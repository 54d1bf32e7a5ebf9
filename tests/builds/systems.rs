use crate::{GREETING, project};
use gantry_test_support::{Platform, Run, Scratch, gantry_path, tool};
use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The project, with `CC=gantry` for a native build and the output of `gantry cross` for Windows.
struct Build {
    platform: Platform,
    folder: Scratch,
}

const MINGW: &str = "x86_64-w64-mingw32";

impl Build {
    fn each() -> [Build; 2] {
        Platform::ALL.map(|platform| {
            let folder = project();
            if platform == Platform::Windows {
                folder.gantry().args(["cross", MINGW, "cross"]).succeeds();
                // The build systems start Wine themselves.
                drop(platform.program(""));
            }
            Build { platform, folder }
        })
    }

    fn pick<T>(&self, native: T, windows: T) -> T {
        if self.platform == Platform::Linux { native } else { windows }
    }

    fn compiler(&self) -> PathBuf {
        self.pick(gantry_path(), self.folder.path(format!("cross/{MINGW}-gcc")))
    }

    fn command(&self, command: Command) -> Command {
        let mut command = self.folder.inside(command);
        let path = env::var_os("PATH").unwrap();
        let folders = [self.folder.path("cross")].into_iter().chain(env::split_paths(&path));
        command.env("PATH", env::join_paths(folders).unwrap()).env("WINEDEBUG", "-all");
        // Left to find it, Meson would go through sccache, and so start a server.
        command.env("CC_FOR_BUILD", "gcc");
        if self.platform == Platform::Linux {
            command.env("CC", gantry_path());
        }
        command
    }

    fn tool(&self, name: &str) -> Command {
        self.command(tool(name, name))
    }

    fn assert_greets(&self, program: &str) {
        assert_eq!(self.folder.inside(self.platform.program(self.folder.path(program))).succeeds(), GREETING);
    }
}

#[test]
fn make_with_debians_flags() {
    for build in Build::each() {
        let mut make = build.tool("make");
        for variable in build.pick(&["CPPFLAGS", "CFLAGS", "LDFLAGS"][..], &["CFLAGS"]) {
            let mut flags = build.folder.inside(tool("dpkg-buildflags", "dpkg-dev"));
            flags.env("DEB_BUILD_MAINT_OPTIONS", "hardening=+all,-branch").args(["--get", variable]);
            make.env(variable, flags.succeeds().trim());
        }
        make.args(["-j2", "-f", "plain.mk"]).env("CC", build.compiler()).args(build.pick(
            ["SHARED_LIBRARY=libgreet.so", "RPATH=-Wl,-rpath,'$$ORIGIN'"],
            ["SHARED_LIBRARY=greet.dll", "AR=x86_64-w64-mingw32-ar"],
        ));
        make.succeeds();
        build.assert_greets("static.exe");
        build.assert_greets("shared.exe");
        assert!(make.args(["--dry-run", "--what-if=greet.h"]).succeeds().contains("-c check.c"));
    }
}

#[test]
fn autoconf_with_libtool() {
    for build in Build::each() {
        build.command(tool("autoreconf", "autoconf automake libtool")).arg("--install").succeeds();
        let mut configure = build.command(Command::new(build.folder.path("configure")));
        configure.arg(format!("--prefix={}", build.folder.path("installed").display()));
        let said = configure.args(build.pick(&[][..], &["--build=x86_64-linux-gnu", "--host", MINGW])).succeeds();
        assert!(said.contains("whether to build shared libraries... yes"), "{said}");
        let found = build.folder.read_text("config.h");
        for line in ["#define HAVE_SNPRINTF 1", "#undef HAVE_NO_SUCH_FUNCTION", "#undef HAVE_NO_SUCH_HEADER_H"] {
            assert!(found.contains(line), "no {line}");
        }
        assert!(found.contains(build.pick("SIZEOF_LONG 8", "SIZEOF_LONG 4")));
        build.tool("make").arg("install").succeeds();
        assert!(build.folder.path(build.pick("installed/lib/libgreet.so.1", "installed/bin/libgreet-1.dll")).exists());
        for name in ["static", "shared"] {
            build.assert_greets(&format!("installed/bin/{name}{}", build.pick("", ".exe")));
        }
    }
}

#[test]
fn cmake() {
    for build in Build::each() {
        let toolchain =
            build.pick(None, Some(format!("--toolchain={}", build.folder.path("cross/toolchain.cmake").display())));
        build.tool("cmake").args(["-B", "build", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"]).args(toolchain).succeeds();
        build.tool("cmake").args(["--build", "build"]).succeeds();
        let said = build.command(tool("ctest", "cmake")).args(["--test-dir", "build"]).succeeds();
        assert!(said.contains("0 tests failed out of 2"), "{said}");
        build.tool("cmake").args(["--install", "build", "--strip", "--prefix", "installed"]).succeeds();
        let program = build.pick("check_STATIC", "check_STATIC.exe");
        let [built, installed] = ["build", "installed/bin"].map(|folder| format!("{folder}/{program}"));
        assert!(build.folder.read(&installed).len() < build.folder.read(built).len());
        build.assert_greets(&installed);
        assert!(build.folder.path("installed/lib/libgreet_STATIC.a").exists());
    }
}

#[test]
fn cmake_finds_the_systems_libraries_and_openmp() {
    let scratch = Scratch::new();
    let project = "cmake_minimum_required(VERSION 3.18)\nproject(threads C)\nfind_package(OpenMP REQUIRED)\n\
        find_library(MATH m REQUIRED)\nadd_executable(threads a.c)\ntarget_link_libraries(threads OpenMP::OpenMP_C)\n";
    scratch.write("CMakeLists.txt", project);
    scratch.write(
        "a.c",
        "int main(void) {\nint n = 2;\n#pragma omp parallel num_threads(2) reduction(-: n)\nn--;\nreturn n;\n}\n",
    );
    scratch.inside(tool("cmake", "cmake")).env("CC", gantry_path()).args(["-B", "build"]).succeeds();
    scratch.inside(tool("cmake", "cmake")).args(["--build", "build"]).succeeds();
    Command::new(scratch.path("build/threads")).succeeds();
}

#[test]
fn meson() {
    for build in Build::each() {
        let cross_file = build.pick(None, Some("--cross-file=cross/meson.ini"));
        let found = build.tool("meson").args(["setup", "build"]).args(cross_file).succeeds();
        let linker = found.lines().find(|line| line.starts_with("C linker for the host"));
        assert!(linker.is_some_and(|line| line.ends_with("ld.bfd 2.40")), "{found}");
        let said = build.tool("meson").args(["test", "-C", "build"]).succeeds();
        assert_eq!(said.matches(" OK ").count(), 2, "{said}");
    }
}

#[test]
fn the_tests_of_another_processors_build_run_under_qemu() {
    let build = Build { platform: Platform::Aarch64, folder: project() };
    build.folder.gantry().args(["cross", "aarch64-linux-gnu", "cross"]).succeeds();
    let toolchain = format!("--toolchain={}", build.folder.path("cross/toolchain.cmake").display());
    build.tool("cmake").args(["-B", "by-cmake", &toolchain]).succeeds();
    build.tool("cmake").args(["--build", "by-cmake"]).succeeds();
    let said = build.command(tool("ctest", "cmake")).args(["--test-dir", "by-cmake"]).succeeds();
    assert!(said.contains("0 tests failed out of 2"), "{said}");
    build.tool("meson").args(["setup", "by-meson", "--cross-file=cross/meson.ini"]).succeeds();
    let said = build.tool("meson").args(["test", "-C", "by-meson"]).succeeds();
    assert_eq!(said.matches(" OK ").count(), 2, "{said}");
}

#[test]
fn cargos_cc_crate() {
    for build in Build::each() {
        let mut library = cc::Build::new();
        library.host(Platform::Linux.triple()).target(build.platform.triple()).opt_level(2).debug(true);
        library
            .cargo_metadata(false)
            .warnings_into_errors(true)
            .out_dir(build.folder.root())
            .compiler(build.compiler());
        assert!(library.get_compiler().is_like_gnu());
        assert!(
            !library.is_flag_supported("-fsanitize=thread").unwrap() && library.is_flag_supported("-mavx2").unwrap()
        );
        library.file(build.folder.path("greet.c")).compile("greet");
        build.command(Command::new(build.compiler())).args(["check.c", "-L.", "-lgreet", "-o", "check.exe"]).succeeds();
        build.assert_greets("check.exe");
    }
}
