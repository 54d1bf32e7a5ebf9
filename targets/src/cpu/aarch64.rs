//! The extensions of AArch64, and the architectures and processors that `-march=` and `-mcpu=` name.

use super::{CpuChoice, CpuError, CpuFeature, CpuFeatures, Family, Model, names_of};
use crate::Architecture;

pub(super) static FAMILY: Family = Family { features: FEATURES, baseline: "simd", macros };

const NEEDED: &str = "fp simd";

const fn feature(name: &'static str, implies: &'static str) -> CpuFeature {
    CpuFeature::new(name, implies)
}

/// Each comes after those that it implies.
const FEATURES: &[CpuFeature] = &[
    feature("fp", ""),
    feature("simd", "fp"),
    feature("crc", ""),
    feature("lse", ""),
    feature("rdma", "simd"),
    feature("fp16", "fp"),
    feature("fp16fml", "fp16"),
    feature("dotprod", "simd"),
    feature("aes", "simd"),
    feature("sha2", "simd"),
    feature("crypto", "aes sha2"),
    feature("sha3", "sha2"),
    feature("sm4", "simd"),
    feature("i8mm", "simd"),
    feature("bf16", "simd"),
    feature("rcpc", ""),
    feature("profile", ""),
    feature("rng", ""),
    feature("memtag", ""),
    feature("sb", ""),
    feature("ssbs", ""),
    feature("predres", ""),
    feature("tme", ""),
    feature("flagm", ""),
    feature("pauth", ""),
    feature("ls64", ""),
    feature("mops", ""),
    feature("sve", "simd fp16"),
    feature("sve2", "sve"),
    feature("sve2-aes", "sve2 aes"),
    feature("sve2-sha3", "sve2 sha3"),
    feature("sve2-sm4", "sve2 sm4"),
    feature("sve2-bitperm", "sve2"),
    feature("f32mm", "sve"),
    feature("f64mm", "sve"),
    feature("jscvt", "fp"),
    feature("fcma", "simd"),
    feature("frintts", "fp"),
    feature("v8.4", ""),
    feature("v8r", ""),
    feature("v9", ""),
];

/// The features that no `+` can name, each with the first architecture that has it.
const OF_ARCHITECTURES: &[(&str, &str)] = &[
    ("v9", "armv9-a"),
    ("v8r", "armv8-r"),
    ("frintts", "armv8.5-a"),
    ("v8.4", "armv8.4-a"),
    ("jscvt", "armv8.3-a"),
    ("fcma", "armv8.3-a"),
];

const ARCHITECTURES: &[Model] = &[
    ("armv8-a", "", "simd"),
    ("armv8.1-a armv8.2-a", "armv8-a", "crc lse rdma"),
    ("armv8.3-a", "armv8.2-a", "pauth jscvt fcma"),
    ("armv8.4-a", "armv8.3-a", "v8.4 dotprod flagm"),
    ("armv8.5-a", "armv8.4-a", "frintts sb ssbs predres"),
    ("armv8.6-a", "armv8.5-a", "i8mm bf16"),
    ("armv8.7-a", "armv8.6-a", "ls64"),
    ("armv8.8-a armv8.9-a", "armv8.7-a", "mops"),
    ("armv8-r", "armv8.4-a", "v8r"),
    ("armv9-a", "armv8.5-a", "v9 sve2 fp16fml"),
    ("armv9.1-a armv9.2-a", "armv9-a", "i8mm bf16"),
    ("armv9.3-a armv9.4-a armv9.5-a", "armv9.2-a", "mops"),
];

/// Each extends an architecture.
const PROCESSORS: &[Model] = &[
    ("generic xgene1", "armv8-a", ""),
    (
        "cortex-a34 cortex-a35 cortex-a53 cortex-a57 cortex-a72 cortex-a73 cortex-a57.cortex-a53 cortex-a72.cortex-a53 \
         cortex-a73.cortex-a35 cortex-a73.cortex-a53",
        "armv8-a",
        "crc",
    ),
    (
        "thunderx thunderxt88p1 thunderxt88 thunderxt81 thunderxt83 octeontx octeontx81 octeontx83 emag exynos-m1 phecda",
        "armv8-a",
        "crc crypto",
    ),
    ("falkor qdf24xx", "armv8-a", "crc crypto rdma"),
    ("thunderx2t99p1 thunderx2t99 vulcan", "armv8.1-a", "crypto"),
    ("cortex-a55 cortex-a75 cortex-a76 cortex-a75.cortex-a55 cortex-a76.cortex-a55", "armv8.2-a", "fp16 rcpc dotprod"),
    ("cortex-a65 cortex-a65ae cortex-a76ae cortex-a77 neoverse-e1", "armv8.2-a", "fp16 rcpc dotprod ssbs"),
    ("cortex-a78 cortex-a78ae cortex-x1", "armv8.2-a", "fp16 rcpc dotprod ssbs profile"),
    ("cortex-a78c", "armv8.2-a", "fp16 rcpc dotprod ssbs profile flagm pauth"),
    ("neoverse-n1 ares", "armv8.2-a", "fp16 rcpc dotprod profile"),
    (
        "octeontx2 octeontx2t98 octeontx2t96 octeontx2t93 octeontx2f95 octeontx2f95n octeontx2f95mm",
        "armv8.2-a",
        "crypto profile",
    ),
    ("a64fx", "armv8.2-a", "sve"),
    ("tsv110", "armv8.2-a", "crypto fp16"),
    ("thunderx3t110", "armv8.3-a", "crypto rcpc sha3 sm4"),
    ("neoverse-v1 neoverse-512tvb zeus", "armv8.4-a", "rcpc sve fp16fml profile rng ssbs i8mm bf16"),
    ("saphira", "armv8.4-a", "crypto rcpc"),
    ("ampere1", "armv8.6-a", ""),
    ("cortex-r82", "armv8-r", ""),
    ("cortex-a510 cortex-a710 cortex-x2", "armv9-a", "memtag sve2-bitperm i8mm bf16"),
    ("neoverse-n2 demeter", "armv9-a", "memtag sve2-bitperm i8mm bf16 profile rng"),
    // GCC 12 does not know the rest.
    ("generic-armv8-a", "armv8-a", ""),
    ("generic-armv9-a", "armv9-a", ""),
    ("carmel", "armv8.2-a", "fp16"),
    ("cortex-x1c", "armv8.2-a", "fp16 rcpc dotprod ssbs pauth"),
    ("apple-m1", "armv8.5-a", ""),
    ("apple-m2 apple-m3 ampere1a ampere1b", "armv8.6-a", ""),
    (
        "cortex-a520 cortex-a715 cortex-a720 cortex-a725 cortex-x3 cortex-x4 cortex-x925 cobalt-100 grace neoverse-n3 \
         neoverse-v2 neoverse-v3",
        "armv9.1-a",
        "sve2-bitperm",
    ),
];

/// What each set of features defines, after `__ARM_FEATURE_`. SVE defines nothing: code that saw its macros would include
/// `arm_sve.h`, which Gantry lacks.
const MACROS: &[(&str, &str)] = &[
    ("crc", "CRC32"),
    ("lse", "ATOMICS"),
    ("rdma", "QRDMX"),
    ("fp16", "FP16_SCALAR_ARITHMETIC FP16_VECTOR_ARITHMETIC"),
    ("fp16fml", "FP16_FML"),
    ("dotprod", "DOTPROD"),
    ("aes", "AES"),
    ("sha2", "SHA2"),
    ("crypto", "CRYPTO"),
    ("sha3", "SHA3 SHA512"),
    ("sm4", "SM3 SM4"),
    ("i8mm", "MATMUL_INT8"),
    ("bf16", "BF16_SCALAR_ARITHMETIC BF16_VECTOR_ARITHMETIC"),
    ("rng", "RNG"),
    ("memtag frintts", "MEMORY_TAGGING"),
    ("tme", "TME"),
    ("ls64", "LS64"),
    ("jscvt", "JCVT"),
    ("fcma", "COMPLEX"),
    ("frintts", "FRINT"),
];

/// The items of a `target` attribute that Gantry's code suits as it is.
const HARMLESS_ITEMS: &str = "cmodel=small tls-dialect=desc tls-dialect=trad no-strict-align outline-atomics \
    no-outline-atomics omit-leaf-frame-pointer fix-cortex-a53-835769 no-fix-cortex-a53-835769 \
    fix-cortex-a53-843419 no-fix-cortex-a53-843419";

/// As in GCC, `-march=` overrides the features of `-mcpu=`.
pub(super) fn choose(choice: &CpuChoice) -> Result<CpuFeatures, CpuError> {
    let of_cpu = choice.cpu.as_deref().map(|text| extended(text, of_processor)).transpose()?;
    let of_arch = choice.arch.as_deref().map(|text| extended(text, of_architecture)).transpose()?;
    of_arch.or(of_cpu).unwrap_or(CpuFeatures::baseline(Architecture::Aarch64)).require(NEEDED)
}

pub(super) fn with_target(mut features: CpuFeatures, items: &[String]) -> Result<CpuFeatures, CpuError> {
    for item in items {
        match item.split_once('=') {
            Some(("arch", text)) => features = extended(text, of_architecture)?,
            Some(("cpu", text)) => features = extended(text, of_processor)?,
            Some(("tune", _)) => {}
            // It is no feature, and lowering reads it.
            Some(("branch-protection", _)) => {}
            _ if item.starts_with('+') => {
                // What only the back end uses stays, so that the function can be compiled.
                let rest = item.strip_prefix("+nothing");
                let start = if rest.is_some() { CpuFeatures::baseline(Architecture::Aarch64) } else { features };
                features = modified(start, rest.unwrap_or(item))?;
            }
            _ if HARMLESS_ITEMS.split_whitespace().any(|known| known == item) => {}
            _ if is_extension(item) => {
                return Err(CpuError::Invalid(format!("the extension '{item}' needs a '+' before it")));
            }
            _ => return Err(CpuError::Invalid(format!("'target(\"{item}\")' is not supported on AArch64"))),
        }
    }
    features.require(NEEDED)
}

pub(super) fn first_missing(available: CpuFeatures, items: &[String]) -> Option<&'static str> {
    let needed = with_target(CpuFeatures::baseline(Architecture::Aarch64), items).ok()?;
    // Only those that give C something to call matter.
    let has_macro = |name: &&str| MACROS.iter().any(|(needed, _)| needed.split(' ').next() == Some(name));
    needed.without(available).filter(has_macro).last()
}

pub(super) fn spellings(names: &[&str]) -> (String, String) {
    let extensions: String = names.iter().filter(|name| is_extension(name)).flat_map(|&name| ["+", name]).collect();
    match OF_ARCHITECTURES.iter().find(|(name, _)| names.contains(name)) {
        Some((_, first)) => (format!("-march={first}{extensions}"), format!("arch={first}{extensions}")),
        None => (format!("-march=armv8-a{extensions}"), extensions),
    }
}

fn macros(features: CpuFeatures) -> Vec<String> {
    let version = if features.has("v9") { 9 } else { 8 };
    let profile = if features.has("v8r") { b'R' } else { b'A' };
    let present = MACROS.iter().filter(|(needed, _)| features.has_all(needed));
    let names = present.flat_map(|(_, names)| names.split(' ')).map(|name| format!("__ARM_FEATURE_{name}"));
    names.chain([format!("__ARM_ARCH={version}"), format!("__ARM_ARCH_PROFILE={profile}")]).collect()
}

fn of_architecture(name: &str) -> Result<CpuFeatures, CpuError> {
    match name {
        "native" => native().ok_or_else(not_native),
        _ => CpuFeatures::of_model(Architecture::Aarch64, ARCHITECTURES, name),
    }
}

fn not_native() -> CpuError {
    CpuError::Invalid("'native' means this machine, which is not AArch64; name the processor that runs the code".into())
}

fn of_processor(name: &str) -> Result<CpuFeatures, CpuError> {
    let unknown = || CpuError::Processor { name: name.to_owned(), known: names_of(PROCESSORS).collect() };
    if name == "native" {
        return native().ok_or_else(not_native);
    }
    let is_named = |(names, ..): &&Model| names.split_whitespace().any(|known| known == name);
    let (_, architecture, added) = PROCESSORS.iter().find(is_named).ok_or_else(unknown)?;
    Ok(of_architecture(architecture)?.with(added))
}

/// `text` is a name that `find` knows, and any modifiers.
fn extended(text: &str, find: fn(&str) -> Result<CpuFeatures, CpuError>) -> Result<CpuFeatures, CpuError> {
    let (name, modifiers) = text.split_at(text.find('+').unwrap_or(text.len()));
    modified(find(name)?, modifiers)
}

/// Applies a list such as `+crc+nolse`.
fn modified(mut features: CpuFeatures, modifiers: &str) -> Result<CpuFeatures, CpuError> {
    for modifier in modifiers.split('+').skip(1) {
        let removed = modifier.strip_prefix("no");
        if !is_extension(removed.unwrap_or(modifier)) {
            return Err(CpuError::Feature(modifier.to_owned()));
        }
        match removed {
            Some("crypto") => ["no-aes", "no-sha2", "no-sm4"].into_iter().try_for_each(|it| features.switch(it))?,
            Some(name) => features.switch(&format!("no-{name}"))?,
            None => {
                let had_halves = features.has("fp16");
                features = features.with(modifier);
                // From Armv8.4, whatever computes with halves also has their widening products.
                if !had_halves && features.has_all("fp16 v8.4") {
                    features = features.with("fp16fml");
                }
            }
        }
    }
    Ok(features)
}

fn is_extension(name: &str) -> bool {
    FAMILY.position(name).is_some() && OF_ARCHITECTURES.iter().all(|(other, _)| *other != name)
}

#[cfg(target_arch = "aarch64")]
fn native() -> Option<CpuFeatures> {
    macro_rules! detect {
        ($($name:tt $(as $gcc:literal)?),*) => {
            [$((std::arch::is_aarch64_feature_detected!($name), [$($gcc,)? $name][0])),*]
        };
    }
    let detected = detect! {
        "crc", "lse", "rdm" as "rdma", "fp16", "fhm" as "fp16fml", "dotprod", "aes", "sha2", "sha3", "sm4", "i8mm", "bf16",
        "rcpc", "rand" as "rng", "mte" as "memtag", "sb", "ssbs", "flagm", "paca" as "pauth", "sve", "sve2",
        "jsconv" as "jscvt", "fcma", "frintts"
    };
    let features = CpuFeatures::of_detected(Architecture::Aarch64, &detected);
    Some(if features.has_all("aes sha2") { features.with("crypto") } else { features })
}

#[cfg(not(target_arch = "aarch64"))]
fn native() -> Option<CpuFeatures> {
    None
}
