//! Each intrinsic gives GCC's results on random inputs. The calls are generated from Gantry's own headers.

use crate::{data, read_data};
use gantry_test_support::{Platform, Run, Scratch};
use regex_lite::Regex;
use std::collections::HashSet;
use std::process::Command;

struct Intrinsic {
    result: String,
    name: String,
    /// Each one's type and name.
    parameters: Vec<(String, String)>,
}

/// Those whose results are unspecified in part, or differ from run to run; one that GCC has only
/// with 3DNow!; and one whose mask GCC 12 ignores at -O0.
const UNREPEATABLE: &str = r"undefined|_cast(si|ps|pd)(128|256)_(si|ps|pd)(256|512)|rdtsc|rdpmc|rdrand|rdseed|[gs]etcsr|xgetbv|_m_prefetch$|_mm_mask_alignr_epi64";

fn intrinsics_in(text: &str) -> Vec<Intrinsic> {
    let prototype = Regex::new(r"^\s*([\w ]+?) (_\w+) ?\(([^()]*)\)").unwrap();
    let parameter = |text: &str| {
        let (kind, name) = text.split_at(text.rfind("__")?);
        Some((kind.trim().to_owned(), name.trim().to_owned()))
    };
    let parts = Regex::new(r#"__always_inline__\)\)( __attribute__\(\(__target__\("[^"]*"\)\)\))?"#).unwrap();
    let declarations = parts.split(text).filter_map(|part| prototype.captures(part));
    declarations
        .map(|found| Intrinsic {
            result: found[1].to_owned(),
            name: found[2].to_owned(),
            parameters: found[3].split(',').filter_map(parameter).collect(),
        })
        .collect()
}

impl Intrinsic {
    /// The values to try for the operand that GCC wants constant, if there is one.
    fn constants(&self) -> &'static [u32] {
        let is = |pattern: &str| pattern.split('|').any(|part| self.name.contains(part));
        match () {
            () if !(0..self.parameters.len()).any(|index| self.is_constant(index)) => &[0],
            () if is("gather|scatter") => &[1, 8],
            () if is("_cmp_p|_cmp_s") && !is("512|mask") => {
                &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 17, 30]
            }
            () if is("_cmp_") => &[0, 1, 2, 4, 5, 6],
            () if is("round|cvtps_ph|cvtss_sh") => &[0, 1, 2, 3, 4],
            () if is("_insert_ps|_mm256_blend_ps") => &[0x1b, 0xe4],
            () if is("extract|insert") => &[0, 1],
            () if is("blend|_pd|sha1|_mm256_shuffle_i|_mm256_shuffle_f") && !is("permutex|2f128|dp_") => &[1, 2],
            () if is("slli|srli|srai|alignr|kshift|shldi|shrdi|_rol_|_ror_") => &[0, 3, 9, 17, 40],
            () => &[0x1b, 0x96, 0x72, 0xe9],
        }
    }

    fn is_constant(&self, index: usize) -> bool {
        let (kind, name) = &self.parameters[index];
        let names = ["__n", "__k", "__count", "__bytes", "__how", "__predicate", "__scale"];
        kind == "int" && names.contains(&name.as_str()) && !self.name.starts_with("__ro")
    }

    fn argument(&self, index: usize, constant: u32) -> String {
        let (kind, name) = &self.parameters[index];
        // GCC's comparisons of one lane, and the order of its reductions, treat a NaN in ways of their own.
        let order = if self.name.contains("comi") || self.name.contains("reduce") { "ordered_" } else { "" };
        let input = |input: &str| format!("INPUT({}, {index}, {input})", portable(kind));
        match float_lane_bytes(kind) {
            _ if self.is_constant(index) => constant.to_string(),
            _ if kind.contains('*') => format!("(void *)(memory + {})", 64 * index.min(3)),
            _ if name == "__indices" && (self.name.contains("gather") || self.name.contains("scatter")) => {
                input("index")
            }
            _ if self.name.starts_with("__bs") => format!("{} | 64", input("integer")),
            4 => input(&format!("{order}single")),
            8 => input(&format!("{order}twice")),
            _ => input("integer"),
        }
    }

    /// The function that makes one call, and the statement that runs it.
    fn case(&self, constant: u32) -> (String, String) {
        let arguments: Vec<String> = (0..self.parameters.len()).map(|index| self.argument(index, constant)).collect();
        let store =
            if self.result == "void" { String::new() } else { format!("*({} *)result = ", portable(&self.result)) };
        let (name, count, lanes) =
            (format!("{}_{constant}", self.name), arguments.len(), float_lane_bytes(&self.result));
        let call = format!(
            "ALL_FEATURES static void call{name}(void) {{ {store}{}({}); }}\n",
            self.name,
            arguments.join(", ")
        );
        (call, format!("run(\"{name}\", call{name}, {count}, {lanes});\n"))
    }
}

fn float_lane_bytes(kind: &str) -> usize {
    match kind {
        "float" | "__m128" | "__m256" | "__m512" => 4,
        "double" | "__m128d" | "__m256d" | "__m512d" => 8,
        _ => 0,
    }
}

/// Gantry's `__mask256_16` and its kin, as the type that both compilers know.
fn portable(kind: &str) -> String {
    let shape = kind.strip_prefix("__mask").and_then(|shape| shape.split_once('_'));
    let lanes = shape.map(|(width, lane)| width.parse::<u32>().unwrap() / lane.parse::<u32>().unwrap());
    lanes.map_or(kind.to_owned(), |lanes| format!("__mmask{}", lanes.max(8)))
}

/// The intrinsics that both compilers have and that can be compared.
fn common_intrinsics(scratch: &Scratch) -> Vec<Intrinsic> {
    scratch.write("all.c", "#include <x86intrin.h>\n");
    let preprocessed = |command| scratch.inside(command).args(["-E", "-P", "-dD", "all.c"]).succeeds();
    let theirs = preprocessed(Platform::Linux.gcc());
    let known: HashSet<&str> = theirs.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let ours: String = preprocessed(Platform::Linux.gantry()).lines().filter(|line| !line.starts_with('#')).collect();
    let mut intrinsics = intrinsics_in(&ours);
    intrinsics.extend(read_data("immediates.h").lines().flat_map(intrinsics_in));
    let unrepeatable = Regex::new(UNREPEATABLE).unwrap();
    intrinsics.retain(|intrinsic| known.contains(intrinsic.name.as_str()) && !unrepeatable.is_match(&intrinsic.name));
    assert!(intrinsics.len() > 3000, "only {} intrinsics were found", intrinsics.len());
    intrinsics
}

fn compare(wanted: impl Fn(usize, &Intrinsic) -> bool) {
    let scratch = Scratch::new();
    let intrinsics = common_intrinsics(&scratch);
    let chosen = intrinsics.iter().enumerate().filter(|&(index, intrinsic)| wanted(index, intrinsic));
    let cases =
        chosen.flat_map(|(_, intrinsic)| intrinsic.constants().iter().map(|&constant| intrinsic.case(constant)));
    let (calls, runs): (String, String) = cases.unzip();
    let harness = data("harness.h");
    scratch.write("calls.c", format!("#include {harness:?}\n{calls}int main(void) {{\n{runs}}}\n"));
    let results = |command: Command, level: &str| {
        scratch
            .inside(command)
            .args(level.split(' '))
            .args(["-w", "-fno-strict-aliasing", "calls.c", "-o", "calls", "-lm"])
            .succeeds();
        Platform::Linux.program(scratch.path("calls")).succeeds()
    };
    let expected = results(Platform::Linux.gcc(), "-O0");
    for level in ["-O0", "-O2 -masm=intel"] {
        let ours = results(Platform::Linux.gantry(), level);
        assert_eq!(ours.lines().count(), expected.lines().count());
        let (unsupported, ran): (Vec<_>, Vec<_>) =
            ours.lines().zip(expected.lines()).partition(|(_, theirs)| theirs.ends_with("unsupported"));
        println!("{level}: compared {} calls; this processor cannot run {} more", ran.len(), unsupported.len());
        let wrong: Vec<&str> = ran.iter().filter(|(ours, theirs)| ours != theirs).map(|(ours, _)| *ours).collect();
        assert!(!ran.is_empty() && wrong.is_empty(), "at {level} these differ from GCC: {wrong:#?}");
    }
}

/// The masked and 512-bit forms come from a few macros, so a sample of them covers those.
fn is_in_sample(index: usize, intrinsic: &Intrinsic) -> bool {
    let is_derived = intrinsic.name.contains("mask") || intrinsic.name.starts_with("_mm512");
    !is_derived || index.is_multiple_of(11)
}

#[test]
fn intrinsics_agree_with_gcc() {
    compare(is_in_sample);
}

#[test]
#[ignore = "slow; run it after changing the AVX-512 headers"]
fn the_other_masked_and_512_bit_intrinsics_agree_with_gcc() {
    compare(|index, intrinsic| !is_in_sample(index, intrinsic));
}

#[test]
fn headers_compile_alone_in_every_standard() {
    let headers =
        ["mm", "xmm", "emm", "pmm", "tmm", "smm", "nmm", "wmm", "x86gpr", "x86"].map(|name| format!("{name}intrin.h"));
    for header in headers.iter().map(String::as_str).chain(["cpuid.h", "mm_malloc.h"]) {
        for standard in ["-std=c89", "-std=c23"] {
            let source = format!("#include <iso646.h>\n#include <{header}>\n#include <{header}>\n");
            let options = [standard, "-pedantic", "-Wall", "-Wextra", "-fsyntax-only", "-xc", "-"];
            let finished = Platform::Linux.gantry().args(options).finish_with_input(source.as_bytes());
            assert!(
                finished.status.success() && finished.stderr.is_empty(),
                "{header} {standard}: {}",
                finished.stderr
            );
        }
    }
}

#[test]
fn only_x86_targets_have_the_headers() {
    for platform in Platform::PORTS {
        let found = platform.gantry().args(["-E", "-P", "-xc", "-"]).finish_with_input(b"__has_include(<immintrin.h>)");
        assert_eq!(found.stdout, if platform == Platform::Musl { "1\n" } else { "0\n" }, "{platform:?}");
    }
}
