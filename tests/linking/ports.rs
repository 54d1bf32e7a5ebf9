//! Linking for musl, AArch64 and RISC-V.

use crate::programs::{FEATURES, check_links};
use crate::support::{HELLO, Project, assert_has};
use gantry_test_support::{Platform, Run};

#[test]
fn objects_from_gcc_link_as_every_kind_of_program() {
    for platform in Platform::PORTS {
        let project = Project::new(platform).with_data(FEATURES);
        project.gcc("-c -O1 -g features.c other.c").succeeds();
        check_links(&project, &["", "-no-pie", "-static"]);
        project.gantry("-shared -fPIC other.c -o libother.so").succeeds();
        project.gantry("features.c libother.so -Wl,-rpath,$ORIGIN -o dynamic").succeeds();
        assert_has(&project.program("dynamic").succeeds(), &["1 3 -1 4\n42 "]);
    }
}

#[test]
fn the_runtime_computes_what_libgcc_computes() {
    for platform in [Platform::Aarch64, Platform::Riscv64] {
        let project = Project::new(platform).with_data(&["arithmetic.c", "atomics.c"]);
        project.gcc("-c -DROUNDS=1000 arithmetic.c atomics.c").succeeds();
        project.gcc("arithmetic.o -lm -o reference").succeeds();
        let (found, expected) = (project.output_of("arithmetic.o"), project.program("reference").succeeds());
        // libgcc's own complex arithmetic fuses multiplications with additions on these processors.
        let is_fused = |line: &str| line.contains("PAIR(any_float)") || line.contains("PAIR(any_double)");
        let wrong: Vec<_> =
            found.lines().zip(expected.lines()).filter(|(ours, theirs)| ours != theirs && !is_fused(ours)).collect();
        assert!(wrong.is_empty() && found.len() == expected.len(), "{platform:?}: {wrong:#?}");
        assert_eq!(project.output_of("atomics.o -static -pthread"), "80000 80000 80000 4\n");
    }
}

#[test]
fn an_object_for_another_processor_is_refused() {
    let project = Project::new(Platform::Aarch64);
    project.write("hello.c", HELLO).command(Platform::Riscv64.gantry(), "-c hello.c").succeeds();
    assert_has(&project.gantry("hello.o").fails(), &["'hello.o'", "another processor"]);
    assert_has(&project.subcommand("dump -t hello.o").succeeds(), &["elf64-littleriscv", "main"]);
}
