//! What the two musl targets have that the others lack.

use crate::programs::{FEATURES, check_links};
use crate::support::{HELLO, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run, tool};
use std::process::Command;

const AARCH64: &str = "--target=aarch64-linux-musl";
/// Each with a platform that can run its programs.
const TARGETS: [(Platform, &str); 2] = [(Platform::Musl, "--target=x86_64-linux-musl"), (Platform::Aarch64, AARCH64)];

/// The numbers of system calls differ between processors, so this runs only with the right `asm` folder.
const KERNEL: &str = "#include <asm/unistd.h>\n#include <linux/futex.h>\n#include <stdio.h>\n#include <unistd.h>\n\
    #if defined __GLIBC__ || __has_include(<execinfo.h>) || __has_include(<sys/cdefs.h>)\n#error glibc shows\n#endif\n\
    int main(void) { printf(\"%d %d\", syscall(__NR_getpid) == getpid(), FUTEX_WAKE); }\n";

fn aarch64_gcc(project: &Project, line: &str) -> Command {
    project.command(tool("aarch64-linux-musl-gcc", "musl-dev:arm64"), line)
}

#[test]
fn a_program_needs_no_loader() {
    for (platform, target) in TARGETS {
        let project = Project::new(platform);
        assert_eq!(project.write("hello.c", HELLO).output_of(&format!("{target} hello.c -lm -pthread")), "hello\n");
        assert_lacks(&project.subcommand("dump -p out.exe").succeeds(), &["Interpreter", "NEEDED"]);
    }
}

#[test]
fn objects_from_gcc_link_as_every_kind_of_program_for_aarch64() {
    let project = Project::new(Platform::Aarch64).with_data(FEATURES);
    aarch64_gcc(&project, "-c -O1 -g features.c other.c").succeeds();
    let kinds = ["", "-no-pie", "-static-pie", "-Wl,-Bdynamic"].map(|kind| format!("{AARCH64} {kind}"));
    check_links(&project, &kinds.each_ref().map(String::as_str));

    project.gantry(&format!("{AARCH64} -shared -fPIC other.c -o libother.so")).succeeds();
    let printed = project.output_of(&format!("{AARCH64} features.c libother.so -Wl,-rpath,$ORIGIN"));
    assert_has(&printed, &["1 3 -1 4\n42 "]);
    assert_has(&project.subcommand("dump -p out.exe").succeeds(), &["/lib/ld-musl-aarch64.so.1"]);
}

#[test]
fn the_compilers_types_are_the_librarys() {
    let same = |(ours, theirs)| format!("_Static_assert(__builtin_types_compatible_p({ours}, {theirs}), \"\");\n");
    let pairs = [
        ("__INT_FAST16_TYPE__", "int_fast16_t"),
        ("__UINT_FAST32_TYPE__", "uint_fast32_t"),
        ("__INT64_TYPE__", "int64_t"),
        ("__typeof__(L'x')", "wchar_t"),
        ("__WINT_TYPE__", "wint_t"),
    ];
    for (platform, target) in TARGETS {
        let project = Project::new(platform);
        project.write("types.c", format!("#include <wchar.h>\n#include <inttypes.h>\n{}", pairs.map(same).concat()));
        project.gantry(&format!("{target} -fsyntax-only types.c")).succeeds();
    }
}

#[test]
fn the_kernels_headers_are_found_and_none_of_glibcs() {
    for (platform, target) in TARGETS {
        let project = Project::new(platform);
        assert_eq!(project.write("kernel.c", KERNEL).output_of(&format!("{target} kernel.c")), "1 1");
        let described = project.gantry(&format!("{target} -v -fsyntax-only kernel.c")).finish().stderr;
        let (before, search_list) = described.split_once("search starts here").unwrap();
        assert_has(before, &["Kernel headers: "]);
        assert_lacks(search_list, &["-linux-gnu", " /usr/include\n"]);
    }
}

#[test]
fn cmake_finds_musls_files_and_none_of_the_hosts() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n\
        find_path(OWN stdio.h)\nfind_path(HOSTS execinfo.h)\nfind_library(MATH m)\n\
        message(STATUS \"${OWN} ${HOSTS} ${MATH}\")\n";
    for triple in ["x86_64-linux-musl", "aarch64-linux-musl"] {
        let project = Project::new(Platform::Musl);
        project.write("CMakeLists.txt", lists).subcommand(&format!("cross {triple} tools")).succeeds();
        let said = project.command(tool("cmake", "cmake"), "-B build --toolchain tools/toolchain.cmake").succeeds();
        assert_has(&said, &[&format!("/usr/include/{triple} HOSTS-NOTFOUND /usr/lib/{triple}/libm.a")]);
    }
}

#[test]
fn the_kernels_headers_come_from_the_library_itself_or_else_an_added_glibc() {
    let project = Project::new(Platform::Aarch64);
    let crt1 = std::fs::read("/usr/lib/aarch64-linux-musl/crt1.o").unwrap();
    for name in ["glibc", "bare", "whole"] {
        project.write(&format!("{name}/include/stdio.h"), "").write(&format!("{name}/lib/crt1.o"), &crt1);
    }
    project.write("glibc/include/asm/unistd.h", "lent").write("whole/include/asm/unistd.h", "own");
    project.write("uses.c", "#include <asm/unistd.h>\n");
    let isolated = |line: &str| {
        let mut command = project.subcommand(line);
        command.env("GANTRY_CACHE_DIR", project.folder.path("store"));
        command
    };
    let preprocess = format!("{AARCH64} -E -P uses.c");
    isolated("sysroot add aarch64-linux-gnu --from glibc").succeeds();
    for (library, expected) in [("whole", "own"), ("bare", "lent")] {
        isolated(&format!("sysroot add aarch64-linux-musl --from {library}")).succeeds();
        assert_eq!(isolated(&preprocess).succeeds().trim(), expected);
    }
    assert_has(&isolated(&format!("{preprocess} --sysroot=bare")).fails(), &["asm/unistd.h: No such file"]);

    isolated("sysroot add aarch64-linux-gnu --from bare").succeeds();
    assert_has(&isolated(&preprocess).fails(), &["`gantry sysroot add aarch64-unknown-linux-gnu` installs them"]);
    project.write("uses.c", "#include <zlib.h>\n");
    assert_lacks(&isolated(&preprocess).fails(), &["sysroot add"]);
}
