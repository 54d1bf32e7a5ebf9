//! A MinGW sysroot that has been added, for both Windows triples. Debian's stands in for the packaged one.

use crate::support::{MSVC, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run, repository};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

fn debians_sysroot(project: &Project) -> PathBuf {
    let library = PathBuf::from(project.gcc("-print-file-name=libucrt.a").succeeds().trim());
    library.canonicalize().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// A link takes the place of the copy that `gantry sysroot add` would make.
fn with_added_sysroot() -> Project {
    let project = Project::new(Platform::Windows);
    project.write("store/sysroots/.lock", "");
    symlink(debians_sysroot(&project), project.folder.path("store/sysroots/x86_64-pc-windows-gnu")).unwrap();
    project
}

fn gantry(project: &Project, line: &str) -> Command {
    let mut command = project.subcommand(line);
    command.env("GANTRY_CACHE_DIR", project.folder.path("store")).env("PATH", "");
    command
}

#[test]
fn an_added_sysroot_serves_both_triples() {
    let project = with_added_sysroot().with_data(&["windows_api.c"]);
    project.write(
        "threads.c",
        "#include <pthread.h>\nstatic void *work(void *value) { return value; }\n\
         int main(void) { pthread_t thread; void *result;\n\
         return pthread_create(&thread, 0, work, &thread) || pthread_join(thread, &result) || result != &thread; }",
    );
    let libraries = project.folder.path("store/sysroots/x86_64-pc-windows-gnu/lib");
    for options in [
        &format!("--target=x86_64-w64-mingw32 {}", libraries.join("libpthread.dll.a").display()),
        &format!("--target=x86_64-w64-mingw32 -L{} -lpthread", libraries.display()),
        "--target=x86_64-w64-mingw32 -Wl,-lpthread",
        "--target=x86_64-w64-mingw32 -pthread",
        "--target=x86_64-w64-mingw32 -lwinpthread",
        "--target=x86_64-pc-windows-msvc -lpthread",
    ] {
        gantry(&project, &format!("threads.c {options}")).succeeds();
        assert_lacks(&project.subcommand("dump -p a.exe").succeeds(), &["libwinpthread"]);
        project.program("a.exe").succeeds();
    }

    project.write("second.c", "#include <windows.h>\nvoid *fiber(void) { return GetCurrentFiber(); }");
    for level in ["/Od", "/O2"] {
        let libraries = "ws2_32.lib Shlwapi.lib ole32.lib msvcrt.lib delayimp.lib /link /DELAYLOAD:shlwapi.dll";
        gantry(&project, &format!("cl /W4 /WX {level} windows_api.c second.c {libraries}")).succeeds();
        assert_eq!(project.program("windows_api.exe").succeeds(), "wide 2.5 done\n");
        assert_lacks(&project.subcommand("dump -p windows_api.exe").succeeds(), &["msvcrt.dll"]);
    }
    assert_has(&gantry(&project, &format!("{MSVC} --sysroot=builtin -c second.c")).fails(), &["sysroot add"]);
    assert_has(&gantry(&project, "sysroot add x86_64-pc-windows-msvc").succeeds(), &["x86_64-pc-windows-gnu"]);
}

#[test]
fn an_iso_c_program_means_the_same_with_a_sysroot() {
    let project = Project::new(Platform::Windows).with_data(&["wrappers.c"]);
    let sysroot = format!("--sysroot={}", debians_sysroot(&project).display());
    project.write("behaviour.c", std::fs::read(repository().join("tests/headers/data/behaviour.c")).unwrap());
    project.write(
        "types.c",
        "#include <inttypes.h>\n#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <wchar.h>\n\
         int main(void) { volatile long double two = strtold(\"2\", 0); wchar_t text[9]; swprintf(text, 9, L\"%s\", \"ab\");\n\
         printf(\"%zu %Lf %d %ls\", sizeof(int_fast16_t), powl(two, two), isnan(two), text); }",
    );
    for source in ["wrappers.c", "behaviour.c", "types.c"] {
        let alone = project.output_of(&format!("{MSVC} -w --sysroot=builtin {source}"));
        assert_eq!(project.output_of(&format!("{MSVC} -w {sysroot} {source}")), alone, "{source}");
    }
}

#[test]
fn microsofts_mathematics_has_the_triples_long_double_whatever_libraries_are_named() {
    let project = Project::new(Platform::Windows);
    let sysroot = format!("--sysroot={}", debians_sysroot(&project).display());
    project.write(
        "main.c",
        "#include <math.h>\n#include <stdio.h>\nint main(void) { volatile long double two = 2; char text[9];\n\
         sprintf(text, \"%Lg\", _chgsignl(powl(two, two)));\n\
         printf(\"%s %g %g %d %d\", text, _hypot(3, 4), j0(0), !_isnan(M_PI), _fpclass(-0.0) == _FPCLASS_NZ); }",
    );
    assert_eq!(project.output_of(&format!("{MSVC} {sysroot} -Werror main.c -lmingwex -lntdll")), "-4 5 1 1 1");
    assert_lacks(&project.subcommand("dump -p out.exe").succeeds(), &["ntdll"]);
}
