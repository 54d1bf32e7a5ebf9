//! What one processor needs of a linker.

use super::HERE;
use crate::support::{Project, assert_has};
use gantry_test_support::{Platform, Run};
use object::{Object, ObjectSection};

#[test]
fn an_aarch64_call_reaches_beyond_its_range() {
    let project = Project::new(Platform::Aarch64);
    let source = "int printf(const char *, ...); int near(int n) { return n + 1; }\n\
        __attribute__((section(\".far\"), noinline)) int far(int n) { printf(\"far \"); return near(n * 2); }\n\
        int main(void) { printf(\"%d\", far(3)); }";
    project.objects("-O2 -fno-inline", &[("a.c", source)]);
    for kind in ["", "-static"] {
        assert_eq!(project.output_of(&format!("a.o {kind} -Wl,--section-start=.far=0x20000000")), "far 7");
    }
    project.objects("", &[("b.s", ".globl main\nmain: b.eq there\n.section .far,\"ax\"\nthere: ret\n")]);
    project.refused("b.o -Wl,--section-start=.far=0x20000000", &["CONDBR19", "out of range"]);
}

#[test]
fn the_cortex_a53_never_sees_its_erratum() {
    let project = Project::new(Platform::Aarch64);
    let code = ".globl value\n.balign 4096\n.skip 4096 - 8\nvalue: adrp x1, number\nldr x2, [sp]\nldr w0, [x1, :lo12:number]\nret\n\
        .balign 4096\n.skip 4096 - 8\n.word 0x90000001, 0xf94003e2, 0xb9400020\n.data\n.word 0\nnumber: .word 42\n";
    project.objects(
        "",
        &[
            ("a.s", code),
            ("main.c", "int printf(const char *, ...), value(void); int main(void) { printf(\"%d\", value()); }"),
        ],
    );
    let words = |options: &str| {
        assert_eq!(project.output_of(&format!("main.o a.o {options}")), "42");
        std::fs::copy(project.folder.path("out.exe"), project.folder.path("out")).unwrap();
        let (bytes, start) = (project.folder.read("out"), project.addresses()["value"]);
        let file = object::File::parse(&*bytes).unwrap();
        let word = |address| file.section_by_name(".text").unwrap().data_range(address, 4).unwrap().unwrap()[3];
        (word(start + 8), word(start + 8192 + 8))
    };
    // The load becomes a branch, and data that looks like it stays.
    assert_eq!(words("-Wl,--no-fix-cortex-a53-843419"), (0xb9, 0xb9));
    assert_eq!(words(""), (0x14, 0xb9));
}

#[test]
fn riscv_padding_is_trimmed_to_each_alignment() {
    let project = Project::new(Platform::Riscv64);
    let code = ".globl first, second, third, distance\n.type first, @function\n\
        first: li a0, 1\n.balign 16\nsecond: addi a0, a0, 2\nj 1f\nunimp\n.balign 64\nthird: 1: lla a1, distance\nret\n.size first, . - first\n\
        .data\ndistance: .word third - second\n";
    let main = "int printf(const char *, ...), first(void); extern char second[], third[]; extern int distance;\n\
        int main(void) { volatile long a = (long)second, b = (long)third; printf(\"%d %ld %ld %d\", first(), a % 16, b % 64, distance == b - a); }";
    project.objects("-g", &[("a.s", code), ("main.c", main)]);
    assert_eq!(project.agreed("main.o a.o", Project::printed), "3 0 0 1");
    assert_has(&project.binutil("nm", "-S out").succeeds(), &["000000000000004a T first"]);
    project.gantry("-r main.o a.o -o both.o").succeeds();
    assert_eq!(project.agreed("both.o", Project::printed), "3 0 0 1");
}

#[test]
fn riscv_objects_merge_their_extensions_but_not_their_abis() {
    let project = Project::new(Platform::Riscv64);
    project.objects("-march=rv64gc_zbb", &[("a.c", "int a(void) { return 0; }")]);
    project.objects("-march=rv64gc_zba", &[("b.c", "int b(void) { return 0; }")]);
    project.objects("-march=rv64imac -mabi=lp64", &[("soft.c", "int c(void) { return 0; }")]);
    let attributes = project.agreed("-r a.o b.o", |project| project.binutil("readelf", "-A out").succeeds());
    assert_has(&attributes, &["zba1p0_zbb1p0"]);
    project.refused("-r a.o soft.o", &["'a.o' and 'soft.o'", "-mabi"]);
}

/// Debian's loader for RISC-V has no descriptors, and a program needs none.
#[test]
fn riscv_descriptors_become_loads_in_a_program() {
    let project = Project::new(Platform::Riscv64);
    project.library("far", "_Thread_local int far = 4;", "");
    project.write(
        "a.c",
        "int printf(const char *, ...); _Thread_local int own = 3; extern _Thread_local int far;\n\
        int main(void) { printf(\"%d%d\", own, far); }",
    );
    project.command(project.platform.clang(), "-c -O1 -g -fPIC -mtls-dialect=desc a.c").succeeds();
    assert_eq!(project.output_of(&format!("a.o {HERE} -lfar")), "34");
}

#[test]
fn x86_64s_large_data_lies_beyond_the_rest() {
    let project = Project::new(Platform::Linux);
    let main = "int printf(const char *, ...); char huge[3ul << 30], later[1 << 20]; int small = 2;\n\
        int main(void) { huge[sizeof huge - 1] = later[9] = 1; printf(\"%d\", huge[sizeof huge - 1] + later[9] + small); }";
    project.objects("-mcmodel=medium -fPIC", &[("a.c", main)]);
    assert_eq!(project.output_of("a.o"), "4");
}
