//! `arm_acle.h`, and the builtins of AArch64.

use crate::data;
use gantry_test_support::{PORT_LEVELS, Platform, Run, Scratch};
use std::process::Command;

const PLATFORM: Platform = Platform::Aarch64;
/// GCC declares their builtins only if the command line has the extension.
const MEMORY_TAGS: &str = "-march=armv8.5-a+memtag+nocrc";

#[test]
fn each_intrinsic_gives_what_it_gives_with_gcc() {
    let scratch = Scratch::new();
    let output = |compiler: Command, level: &str| {
        scratch.inside(compiler).arg(data("acle.c")).args([level, MEMORY_TAGS, "-lm", "-o", "acle"]).succeeds();
        PLATFORM.program(scratch.path("acle")).succeeds()
    };
    let expected = output(PLATFORM.gcc(), "-O0");
    for level in PORT_LEVELS {
        let ours = output(PLATFORM.gantry(), level);
        ours.lines().zip(expected.lines()).for_each(|(ours, expected)| assert_eq!(ours, expected, "{level}"));
        assert_eq!(ours.len(), expected.len());
    }
    scratch.inside(PLATFORM.gantry()).arg(data("acle.c")).args(["-O2", MEMORY_TAGS, "-S", "-o", "acle.s"]).succeeds();
    scratch.inside(PLATFORM.gcc()).args(["acle.s", "-lm", "-o", "acle"]).succeeds();
    assert_eq!(PLATFORM.program(scratch.path("acle")).succeeds(), expected);
}

/// QEMU lacks the first two groups, and the rest show nothing.
#[test]
fn those_that_cannot_be_observed_are_their_instructions() {
    let cases = [
        ("*p = __tstart()", "tstart\t"),
        ("*p = __ttest()", "ttest\t"),
        ("__tcommit()", "tcommit"),
        ("__tcancel(_TMFAILURE_RTRY | 5)", "tcancel\t#32773"),
        ("*data = __arm_ld64b(p)", "ld64b\tx2, [x0]"),
        ("__arm_st64b(p, *data)", "st64b\tx2, [x0]"),
        ("*p = __arm_st64bv(p, *data)", "st64bv\tx1, x2, [x0]"),
        ("*p = __arm_st64bv0(p, *data)", "st64bv0\tx1, x2, [x0]"),
        ("__nop()", "nop"),
        ("__yield()", "yield"),
        ("__wfe()", "wfe"),
        ("__wfi()", "wfi"),
        ("__sev()", "sev\n"),
        ("__sevl()", "sevl"),
        ("__dmb(11)", "dmb\tish\n"),
        ("__dsb(14)", "dsb\tst\n"),
        ("__isb(15)", "isb\n"),
        ("__pld(p)", "prfm\tpldl1keep"),
        ("__pldx(1, 2, 1, p)", "prfm\tpstl3strm"),
        ("__pli(p)", "prfm\tplil1keep"),
        ("*p = __arm_rsr64(\"cntvct_el0\")", ", cntvct_el0"),
        ("__arm_wsr(\"fpsr\", *p)", "msr\tfpsr, "),
    ];
    let function = |(index, (call, _))| format!("void f{index}(uint64_t *p, data512_t *data) {{ {call}; }}\n");
    let scratch = Scratch::new();
    scratch.write("a.c", format!("#include <arm_acle.h>\n{}", (0..).zip(cases).map(function).collect::<String>()));
    let options = "-march=armv8.7-a+tme -std=c99 -Wall -pedantic -Werror -O1 -c a.c";
    scratch.inside(PLATFORM.gantry()).args(options.split(' ')).succeeds();
    let code = scratch.inside(PLATFORM.binutil("objdump")).args(["-d", "a.o"]).succeeds();
    for (index, (call, instruction)) in cases.into_iter().enumerate() {
        let own = code.split("\n\n").find(|part| part.contains(&format!("<f{index}>:"))).unwrap();
        assert!(own.contains(instruction), "{call}: {own}");
    }
}
