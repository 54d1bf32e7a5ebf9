//! AArch64's intrinsics have GCC's names and types, and give its results on seeded inputs.

use crate::data;
use gantry_intrinsics::neon::{self, Intrinsic, Kind, Type};
use gantry_test_support::{Platform, Run, Scratch};
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::process::Command;

/// Gantry's options for each build. With `LATE`, the instruction serves where a constant would have chosen the plain
/// operation.
const BUILDS: [&str; 3] = ["-O0", "-O2 -g", "-O1 -DLATE"];

/// The quick test takes one intrinsic in this many.
const SAMPLE: usize = 17;

/// What GCC wants for each feature.
fn target_attribute(intrinsic: &Intrinsic) -> String {
    let target = match intrinsic.features[..] {
        ["simd"] => return String::new(),
        ["aes" | "sha2"] => "+crypto".to_owned(),
        ["rdma"] => "+rdma".to_owned(),
        ["frintts"] => "arch=armv8.5-a".to_owned(),
        ["fcma"] => "arch=armv8.3-a".to_owned(),
        ["fcma", other] => format!("arch=armv8.3-a+{other}"),
        _ => format!("arch=armv8.2-a+{}", intrinsic.features.join("+")),
    };
    format!("__attribute__((target({target:?}))) ")
}

/// Successive calls take the least immediates, the greatest, and some between. After the first, they take 64-bit vectors from
/// where an instruction may find them without a move: high halves, copies of one lane, and constants.
fn argument(ty: &Type, position: usize, call: usize) -> String {
    let kind = match ty.lane().map(|lane| (lane.kind, lane.bits)) {
        Some((Kind::Brain, _)) => "brain",
        Some((Kind::Float, 16)) => "half",
        Some((Kind::Float, 32)) => "single",
        Some((Kind::Float, _)) => "twice",
        _ => "integer",
    };
    match ty {
        Type::Immediate(range) => {
            let (least, most) = (*range.start(), *range.end());
            let choices = [least, most, least.midpoint(most), most.min(least + 1)];
            format!("late({})", choices[(call + position / 2) % choices.len()])
        }
        Type::Pointer { to, .. } => format!("({ty})(memory[{call}] + {})", to.bits / 8),
        &Type::Vector { lane, bits: 64 } if call > 0 => match (call, position, lane.suffix()) {
            (2, 2.., suffix) => format!("vdup_n_{suffix}(INPUT({}, {position}, {kind}))", Type::Scalar(lane)),
            (3, 1.., suffix) => format!("vcreate_{suffix}(0x40c0817e40023c01)"),
            (.., suffix) => {
                format!("vget_high_{suffix}(INPUT({}, {position}, {kind}))", Type::Vector { lane, bits: 128 })
            }
        },
        _ => format!("INPUT({ty}, {position}, {kind})"),
    }
}

/// A function that calls the intrinsic, and the statement that runs that.
fn case(intrinsic: &Intrinsic) -> (String, String) {
    let Intrinsic { name, result, parameters, .. } = intrinsic;
    let call = |call: usize| {
        let arguments: Vec<String> = parameters.iter().enumerate().map(|(at, ty)| argument(ty, at, call)).collect();
        let value = format!("{name}({})", arguments.join(", "));
        match *result {
            Type::Void => format!("{value}; "),
            Type::Vector { lane, bits: 64 } if call > 0 => {
                let (whole, suffix) = (Type::Vector { lane, bits: 128 }, lane.suffix());
                format!("*({whole} *)results[{call}] = vcombine_{suffix}({}, {value}); ", argument(result, 0, call - 1))
            }
            _ => format!("*({result} *)results[{call}] = {value}; "),
        }
    };
    let varies = |ty: &Type| matches!(ty, Type::Immediate(_) | Type::Vector { bits: 64, .. });
    let count = if parameters.iter().chain([result]).any(varies) { 4 } else { 1 };
    let calls: String = (0..count).map(call).collect();
    let float_bits = result.lane().filter(|lane| lane.kind == Kind::Float).map_or(0, |lane| lane.bits);
    let function = format!("{}static void call_{name}(void) {{ {calls}}}\n", target_attribute(intrinsic));
    (function, format!("run({name:?}, call_{name}, {float_bits});\n"))
}

fn compare(intrinsics: impl Iterator<Item = Intrinsic>) {
    let (scratch, platform) = (Scratch::new(), Platform::Aarch64);
    let (functions, statements): (String, String) = intrinsics.map(|intrinsic| case(&intrinsic)).unzip();
    let includes = format!("#include <arm_neon.h>\n#include {:?}\n", data("neon.h"));
    scratch.write("calls.c", format!("{includes}{functions}int main(void) {{\n{statements}}}\n"));
    scratch.inside(platform.gcc()).args(["-O2", "-fno-strict-aliasing", "-c"]).arg(data("neon.c")).succeeds();

    let results = |compiler: Command, options: &str| {
        let common = ["-Werror", "-fno-strict-aliasing", "-ffp-contract=off", "calls.c", "neon.o", "-o", "calls"];
        scratch.inside(compiler).args(options.split(' ')).args(common).succeeds();
        platform.program(scratch.path("calls")).env("QEMU_CPU", "max").succeeds()
    };
    let expected = results(platform.gcc(), "-Og -DREFERENCE");
    assert_eq!(expected.lines().count(), statements.lines().count());
    for options in BUILDS {
        let ours = results(platform.gantry(), &format!("{options} --verify-each"));
        assert_eq!(ours.lines().count(), expected.lines().count());
        let wrong: Vec<&str> = ours.lines().zip(expected.lines()).filter(|(a, b)| a != b).map(|pair| pair.0).collect();
        assert!(wrong.is_empty(), "with {options} these differ from GCC: {wrong:#?}");
    }
}

#[test]
fn a_sample_of_the_intrinsics_agrees_with_gcc() {
    compare(neon::all().step_by(SAMPLE));
}

#[test]
#[ignore = "slow; run it after changing the table"]
fn every_intrinsic_agrees_with_gcc() {
    compare(neon::all());
}

/// Those of the functions that GCC's header defines.
fn prototypes_of_gcc() -> BTreeSet<String> {
    let scratch = Scratch::new();
    scratch.write("all.c", "#include <arm_neon.h>\n");
    scratch.inside(Platform::Aarch64.gcc()).args(["-aux-info", "list", "-fsyntax-only", "all.c"]).succeeds();
    let definition = Regex::new(r"\*/ \w+ (\w+) (v\w+) \((.*?)\);").unwrap();
    let parameter_type = |parameter: &str| {
        let ty = parameter.trim_end_matches(|letter| letter != ' ' && letter != '*').trim_end();
        if ty.ends_with('*') { ty.to_owned() } else { ty.replace("const ", "") }
    };
    let prototype = |line| {
        let [result, name, parameters] = definition.captures(line)?.extract().1;
        let parameters: Vec<String> = parameters.split(", ").map(parameter_type).collect();
        Some(format!("{result} {name}({})", parameters.join(", ")))
    };
    scratch.read_text("list").lines().filter_map(prototype).collect()
}

#[test]
fn the_table_has_exactly_the_prototypes_of_gcc() {
    let mut ours = BTreeSet::new();
    for Intrinsic { name, result, parameters, .. } in neon::all() {
        let parameters: Vec<String> = parameters.iter().map(Type::to_string).collect();
        assert!(ours.insert(format!("{result} {name}({})", parameters.join(", "))), "{name} is there twice");
    }
    let theirs = prototypes_of_gcc();
    let differences: Vec<&String> = ours.symmetric_difference(&theirs).collect();
    assert!(theirs.len() > 4000 && differences.is_empty(), "{differences:#?}");
}

#[test]
fn headers_compile_alone_in_every_standard() {
    for header in ["arm_neon.h", "arm_fp16.h", "arm_bf16.h"] {
        for standard in ["-std=c89", "-std=c23"] {
            let source = format!("#include <{header}>\n#include <{header}>\n");
            let options = [standard, "-pedantic", "-Wall", "-Wextra", "-fsyntax-only", "-xc", "-"];
            let finished = Platform::Aarch64.gantry().args(options).finish_with_input(source.as_bytes());
            assert!(finished.status.success() && finished.stderr.is_empty(), "{header}: {}", finished.stderr);
        }
    }
}

/// What Gantry says of a function that it refuses.
fn refusal(level: &str, function: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("a.c", format!("#include <arm_neon.h>\n{function}\n"));
    let finished = scratch.inside(Platform::Aarch64.gantry()).args([level, "-c", "a.c"]).finish();
    assert!(!finished.status.success() && finished.stderr.starts_with("a.c:2:"), "{function}: {}", finished.stderr);
    finished.stderr
}

#[test]
fn faults_are_errors_at_their_place() {
    let late = "static inline __attribute__((always_inline)) int8x8_t g(int8x8_t a, int n) { return vshr_n_s8(a, n); }";
    let cases = [
        ("int8x8_t f(int8x8_t a) { return vshr_n_s8(a, 0); }", "'vshr_n_s8' needs a constant from 1 to 8, not 0"),
        ("int f(int32x4_t a) { return vgetq_lane_s32(a, -1); }", "from 0 to 3, not -1"),
        (
            "void f(long *p, int64x1_t a, int n) { vst1_lane_s64(p, a, n); }",
            "'vst1_lane_s64' needs a constant from 0 to 0",
        ),
        (&format!("{late} int8x8_t f(int8x8_t a) {{ return g(a, 9); }}"), "'vshr_n_s8' needs a constant from 1 to 8"),
        ("uint8x16_t f(uint8x16_t a) { return vaesmcq_u8(a); }", "+aes"),
        ("float16x4_t f(float16x4_t a) { return vadd_f16(a, a); }", "+fp16"),
        ("int8x8_t f(int16x4_t a) { return vadd_s8(a, a); }", "incompatible types"),
        ("int16x4_t f(int8x8_t a) { return a; }", "incompatible types"),
        ("float16x4_t f(bfloat16x4_t a) { return a; }", "incompatible types"),
        ("float f(bfloat16_t a) { return a; }", "only intrinsics can convert"),
        ("void f(bfloat16x4_t a) { __builtin_convertvector(a, float32x4_t); }", "only intrinsics can convert"),
        ("void f(float16x4_t a) { __builtin_convertvector(a, bfloat16x4_t); }", "only intrinsics can convert"),
        ("bfloat16_t one = 1.0;", "only intrinsics can convert"),
        ("int f(bfloat16_t a) { return a == a; }", "only intrinsics can convert"),
        ("__attribute__((aarch64_vector_pcs)) void f(void) {}", "not supported"),
        ("__SVFloat32_t g(void); void f(void) { g(); }", "incomplete"),
        ("bfloat16x4_t f(bfloat16x4_t a) { return a + a; }", "invalid operands"),
    ];
    for (function, message) in cases {
        for level in ["-O0", "-O2"] {
            let said = refusal(level, function);
            assert!(said.contains(message), "{function} at {level}: {said}");
        }
    }
}

#[test]
fn lax_conversions_take_any_vector_of_the_same_size() {
    let source = b"#include <arm_neon.h>\nuint16x4_t f(uint8x8_t a) { return vadd_s8(a, a); }";
    let options = ["-flax-vector-conversions", "-fsyntax-only", "-xc", "-"];
    let finished = Platform::Aarch64.gantry().args(options).finish_with_input(source);
    assert!(finished.status.success(), "{}", finished.stderr);
}

/// Each function of the file has the mnemonics that its comment lists, and a `ret`.
#[test]
fn values_stay_in_their_registers() {
    let (scratch, source) = (Scratch::new(), crate::read_data("neon_code.c"));
    scratch.inside(Platform::Aarch64.gantry()).args(["-O2", "-o", "code.o", "-c"]).arg(data("neon_code.c")).succeeds();
    let cases = Regex::new(r"// (.*)\n\S+ (\w+)\(").unwrap();
    assert!(cases.find_iter(&source).count() > 10);
    for (_, [expected, name]) in cases.captures_iter(&source).map(|case| case.extract()) {
        let mut objdump = scratch.inside(Platform::Aarch64.binutil("objdump"));
        let listing = objdump.args(["--no-show-raw-insn", &format!("--disassemble={name}"), "code.o"]).succeeds();
        let mnemonics: Vec<&str> = listing.lines().filter_map(|line| line.split('\t').nth(1)).collect();
        assert_eq!(mnemonics.join(" "), format!("{expected} ret"), "{listing}");
    }
}
