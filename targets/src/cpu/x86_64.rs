//! The extensions of x86-64, and the processors that `-march=` names.

use super::{CpuError, CpuFeature, CpuFeatures, Family, Model};
use crate::Architecture;

pub(super) static FAMILY: Family = Family { features: FEATURES, baseline: "mmx sse2 fxsr", macros };

const fn feature(name: &'static str, implies: &'static str, runtime_bit: u8) -> CpuFeature {
    CpuFeature { name, implies, runtime_bit: Some(runtime_bit) }
}

const fn undetectable(name: &'static str) -> CpuFeature {
    CpuFeature::new(name, "")
}

const FEATURES: &[CpuFeature] = &[
    feature("mmx", "", 1),
    feature("sse", "", 3),
    feature("sse2", "sse", 4),
    feature("sse3", "sse2", 5),
    feature("ssse3", "sse3", 6),
    feature("sse4.1", "ssse3", 7),
    feature("sse4.2", "sse4.1 popcnt crc32", 8),
    feature("sse4a", "sse3", 11),
    feature("popcnt", "", 2),
    feature("avx", "sse4.2 xsave", 9),
    feature("avx2", "avx", 10),
    feature("fma", "avx", 14),
    feature("fma4", "avx sse4a", 12),
    feature("xop", "fma4", 13),
    feature("f16c", "avx", 49),
    feature("bmi", "", 16),
    feature("bmi2", "", 17),
    feature("lzcnt", "", 57),
    feature("abm", "lzcnt popcnt", 41),
    feature("adx", "", 40),
    feature("aes", "sse2", 18),
    feature("pclmul", "sse2", 19),
    feature("sha", "sse2", 74),
    feature("gfni", "sse2", 32),
    feature("vaes", "", 78),
    feature("vpclmulqdq", "", 33),
    feature("avxvnni", "avx2", 93),
    feature("avx512f", "avx2", 15),
    feature("avx512vl", "avx512f", 20),
    feature("avx512bw", "avx512f", 21),
    feature("avx512dq", "avx512f", 22),
    feature("avx512cd", "avx512f", 23),
    feature("avx512vbmi", "avx512bw", 26),
    feature("avx512ifma", "avx512f", 27),
    feature("avx512vpopcntdq", "avx512f", 30),
    feature("avx512vbmi2", "avx512f", 31),
    feature("avx512vnni", "avx512f", 34),
    feature("avx512bitalg", "avx512f", 35),
    feature("avx512bf16", "avx512bw", 36),
    feature("avx512fp16", "avx512bw", 94),
    feature("movbe", "", 58),
    feature("rdrnd", "", 69),
    feature("rdseed", "", 70),
    feature("fsgsbase", "", 50),
    feature("prfchw", "", 66),
    feature("clflushopt", "", 43),
    feature("clwb", "", 44),
    feature("xsave", "", 81),
    feature("xsavec", "xsave", 82),
    feature("xsaveopt", "xsave", 83),
    feature("xsaves", "xsave", 84),
    undetectable("fxsr"),
    undetectable("crc32"),
    undetectable("cx16"),
    undetectable("sahf"),
];

const PROCESSORS: &[Model] = &[
    ("x86-64 k8 opteron athlon64", "", "mmx sse2 fxsr"),
    ("x86-64-v2", "x86-64", "sse4.2 cx16 sahf"),
    ("x86-64-v3", "x86-64-v2", "avx2 bmi bmi2 f16c fma lzcnt movbe"),
    ("x86-64-v4", "x86-64-v3", "avx512bw avx512cd avx512dq avx512vl"),
    ("nocona", "x86-64", "sse3 cx16"),
    ("core2", "nocona", "ssse3 sahf"),
    ("bonnell atom", "core2", "movbe"),
    ("nehalem corei7", "x86-64-v2", ""),
    ("westmere", "nehalem", "pclmul"),
    ("silvermont slm", "westmere", "movbe rdrnd prfchw"),
    ("goldmont goldmont-plus", "silvermont", "aes sha rdseed fsgsbase clflushopt xsavec xsaves xsaveopt"),
    ("tremont", "goldmont", "clwb gfni"),
    ("sandybridge corei7-avx", "westmere", "avx xsaveopt"),
    ("ivybridge core-avx-i", "sandybridge", "f16c fsgsbase rdrnd"),
    ("haswell core-avx2", "ivybridge", "avx2 bmi bmi2 fma lzcnt movbe"),
    ("broadwell", "haswell", "adx rdseed prfchw"),
    ("skylake", "broadwell", "aes clflushopt xsavec xsaves"),
    ("alderlake", "skylake", "avxvnni clwb gfni sha vaes vpclmulqdq"),
    ("skylake-avx512", "skylake", "avx512bw avx512cd avx512dq avx512vl clwb"),
    ("cascadelake", "skylake-avx512", "avx512vnni"),
    ("cannonlake", "skylake", "avx512cd avx512dq avx512vl avx512vbmi avx512ifma sha"),
    ("icelake-client", "cannonlake", "avx512vnni avx512vbmi2 avx512bitalg avx512vpopcntdq gfni vaes vpclmulqdq"),
    ("icelake-server tigerlake", "icelake-client", "clwb"),
    ("sapphirerapids", "icelake-server", "avx512bf16 avx512fp16 avxvnni"),
    ("amdfam10 barcelona", "nocona", "sse4a abm sahf prfchw"),
    ("btver1", "amdfam10", "ssse3 xsave"),
    ("btver2", "btver1", "avx aes pclmul bmi f16c movbe xsaveopt"),
    ("znver1", "skylake", "abm sha sse4a"),
    ("znver2", "znver1", "clwb"),
    ("znver3", "znver2", "vaes vpclmulqdq"),
];

/// What `-march=NAME` turns on. Only `native` looks at the host.
pub(super) fn of_processor(name: &str) -> Result<CpuFeatures, CpuError> {
    let detected = if name == "native" { native() } else { None };
    detected.map_or_else(|| CpuFeatures::of_model(Architecture::X86_64, PROCESSORS, name), Ok)
}

/// Applies what follows `-m`, or one item of a `target` attribute: `avx2`, `no-avx`, `arch=haswell`, `tune=...`.
pub(super) fn apply(features: &mut CpuFeatures, switch: &str) -> Result<(), CpuError> {
    if let Some(processor) = switch.strip_prefix("arch=") {
        features.bits |= of_processor(processor)?.bits;
        return Ok(());
    }
    match switch {
        "default" | "fpmath=sse" => Ok(()),
        "sse4" => features.switch("sse4.2"),
        "no-sse4" => features.switch("no-sse4.1"),
        _ if switch.starts_with("tune=") => Ok(()),
        _ => features.switch(switch),
    }
}

/// A processor replaces the features, and the other items change that wherever they stand.
pub(super) fn with_target(outer: CpuFeatures, items: &[String]) -> Result<CpuFeatures, CpuError> {
    let processor = items.iter().filter_map(|item| item.strip_prefix("arch=")).next_back();
    let mut features = processor.map_or(Ok(outer), of_processor)?;
    let mut switches = items.iter().filter(|item| !item.starts_with("arch="));
    switches.try_for_each(|switch| apply(&mut features, switch))?;
    Ok(features)
}

fn macros(features: CpuFeatures) -> Vec<String> {
    features.iter().map(|feature| macro_name(feature.name)).collect()
}

fn macro_name(feature: &str) -> String {
    match feature {
        "cx16" => "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16".to_owned(),
        "sahf" => "__LAHF_SAHF__".to_owned(),
        name => format!("__{}__", name.to_ascii_uppercase().replace('.', "_")),
    }
}

#[cfg(target_arch = "x86_64")]
fn native() -> Option<CpuFeatures> {
    macro_rules! detect {
        ($($name:tt $(as $gcc:literal)?),*) => {
            [$((std::arch::is_x86_feature_detected!($name), [$($gcc,)? $name][0])),*]
        };
    }
    let detected = detect! {
        "sse3", "ssse3", "sse4.1", "sse4.2", "sse4a", "popcnt", "avx", "avx2", "fma", "f16c", "bmi1" as "bmi", "bmi2",
        "lzcnt", "adx", "aes", "pclmulqdq" as "pclmul", "sha", "gfni", "vaes", "vpclmulqdq", "avxvnni", "avx512f",
        "avx512vl", "avx512bw", "avx512dq", "avx512cd", "avx512vbmi", "avx512ifma", "avx512vpopcntdq", "avx512vbmi2",
        "avx512vnni", "avx512bitalg", "movbe", "rdrand" as "rdrnd", "rdseed", "xsave", "cmpxchg16b" as "cx16"
    };
    Some(CpuFeatures::of_detected(Architecture::X86_64, &detected))
}

#[cfg(not(target_arch = "x86_64"))]
fn native() -> Option<CpuFeatures> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn gcc_macros(options: &[String]) -> BTreeSet<String> {
        let mut gcc = std::process::Command::new("gcc");
        let output = gcc.args(options).args(["-dM", "-E", "-xc", "/dev/null"]).output().expect("install gcc");
        let text = String::from_utf8(output.stdout).unwrap();
        let defined = |name: &String| text.contains(&format!("#define {name} "));
        FEATURES.iter().map(|feature| macro_name(feature.name)).filter(defined).collect()
    }

    fn check_against_gcc(switches: &[&str]) {
        let mut features = CpuFeatures::default();
        switches.iter().for_each(|switch| apply(&mut features, switch).unwrap());
        let options: Vec<String> = switches.iter().map(|switch| format!("-m{switch}")).collect();
        let ours: BTreeSet<String> = macros(features).into_iter().collect();
        assert_eq!(ours, gcc_macros(&options), "{options:?}");
    }

    #[test]
    fn features_and_processors_define_what_gcc_defines() {
        FEATURES.iter().for_each(|feature| check_against_gcc(&[feature.name]));
        super::super::names_of(PROCESSORS).for_each(|name| check_against_gcc(&[&format!("arch={name}")]));
        check_against_gcc(&["arch=x86-64-v4", "no-avx2"]);
    }
}
