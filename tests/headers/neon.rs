//! AArch64's intrinsics have GCC's names and types, and give its results on seeded inputs.

use crate::data;
use gantry_intrinsics::neon::{self, Intrinsic, Kind, Type};
use gantry_test_support::{Platform, Run, Scratch};
use regex_lite::Regex;
use std::collections::BTreeSet;
use std::process::Command;

/// Gantry's options for each build. With `LATE`, the instruction serves where a constant would have chosen the plain
/// operation.
const BUILDS: [&str; 3] = ["-O0", "-O2", "-O1 -DLATE"];

/// The quick test takes one intrinsic in this many, which is fewer than most rows stand for.
const SAMPLE: usize = 11;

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

/// Successive calls take the least immediates, the greatest, and some between.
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
        _ => format!("INPUT({ty}, {position}, {kind})"),
    }
}

/// A function that calls the intrinsic, and the statement that runs that.
fn case(intrinsic: &Intrinsic) -> (String, String) {
    let Intrinsic { name, result, parameters, .. } = intrinsic;
    let call = |call: usize| {
        let arguments: Vec<String> = parameters.iter().enumerate().map(|(at, ty)| argument(ty, at, call)).collect();
        let keep = if *result == Type::Void { String::new() } else { format!("*({result} *)results[{call}] = ") };
        format!("{keep}{name}({}); ", arguments.join(", "))
    };
    let count = if parameters.iter().any(|ty| matches!(ty, Type::Immediate(_))) { 4 } else { 1 };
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
