//! The extensions of RISC-V, and the strings of `-march=` that list them.

use super::{CpuChoice, CpuError, CpuFeature, CpuFeatures, Family, Model};
use crate::Architecture;

pub(super) static FAMILY: Family = Family { features: FEATURES, baseline: "m a d c zifencei", macros };

const NEEDED: &str = "m a f d";

const fn feature(name: &'static str, implies: &'static str) -> CpuFeature {
    CpuFeature::new(name, implies)
}

/// In the order of a canonical name.
const FEATURES: &[CpuFeature] = &[
    feature("m", ""),
    feature("a", ""),
    feature("f", "zicsr"),
    feature("d", "f"),
    feature("c", ""),
    feature("zicsr", ""),
    feature("zifencei", ""),
    feature("zba", ""),
    feature("zbb", ""),
    feature("zbc", ""),
    feature("zbs", ""),
];

/// Extensions that are accepted but define no macro, since Gantry has neither their instructions nor their headers.
const UNUSED: &str = "q v h zicbom zicbop zicboz zihintpause zmmul zawrs zfh zfhmin zbkb zbkc zbkx zk zkn zknd zkne zknh zkr \
    zks zksed zksh zkt zve32x zve32f zve64x zve64f zve64d zvl32b zvl64b zvl128b zvl256b zvl512b zvl1024b zvl2048b zvl4096b \
    zvl8192b zvl16384b zvl32768b zvl65536b smaia smepmp smstateen ssaia sscofpmf ssstateen sstc svinval svnapot svpbmt \
    xtheadba xtheadbb xtheadbs xtheadcmo xtheadcondmov xtheadfmemidx xtheadfmv xtheadint xtheadmac xtheadmemidx \
    xtheadmempair xtheadsync xtheadvector xventanacondops za64rs za128rs zaamo zabha zacas zalrsc zca zcb zcd zcmop zfa zfbfmin \
    zic64b ziccamoa ziccif zicclsm ziccrse zicntr zicond zihintntl zihpm zimop zvbb zvbc zvfbfmin zvfbfwma zvfh zvfhmin zvkb \
    zvkg zvkn zvknc zvkned zvkng zvknha zvknhb zvks zvksc zvksed zvksg zvksh zvkt";

/// The order in which a string must have its single letters.
const LETTERS: &str = "mafdqcbvh";

const PROCESSORS: &[Model] = &[
    ("sifive-u54 sifive-u74 sifive-s54 sifive-s76 thead-c906", "", "m a d c"),
    ("sifive-x280", "sifive-u74", "zba zbb"),
    ("sifive-p450 sifive-p670 xiangshan-nanhu", "sifive-x280", "zbs"),
];

/// As in GCC, `-march=` overrides the features of `-mcpu=`.
pub(super) fn choose(choice: &CpuChoice) -> Result<CpuFeatures, CpuError> {
    let of_processor = |name| CpuFeatures::of_model(Architecture::Riscv64, PROCESSORS, name);
    let of_cpu = choice.cpu.as_deref().map(of_processor).transpose()?;
    let of_arch = choice.arch.as_deref().map(parse).transpose()?;
    of_arch.or(of_cpu).unwrap_or(CpuFeatures::baseline(Architecture::Riscv64)).require(NEEDED)
}

/// Reads a string such as `rv64gc_zba_zbb1p0`.
fn parse(text: &str) -> Result<CpuFeatures, CpuError> {
    let invalid = |reason: &str| CpuError::Invalid(format!("'{text}' is not an ISA string for this target: {reason}"));
    let (base, rest) = match (text.strip_prefix("rv64g"), text.strip_prefix("rv64i")) {
        (Some(rest), _) => ("m a d zifencei", rest),
        (_, Some(rest)) => ("", rest),
        _ => return Err(invalid("it must start with rv64g or rv64i")),
    };
    let (letters, words) = rest.split_at(rest.find(['z', 's', 'x']).unwrap_or(rest.len()));
    let mut names = Vec::new();
    let mut allowed = LETTERS;
    for letter in letters.chars().filter(|letter| !matches!(letter, '0'..='9' | 'p' | '_')) {
        let place = allowed.find(letter).ok_or_else(|| invalid(&format!("'{letter}' is unknown or out of order")))?;
        names.push(&allowed[place..=place]);
        allowed = &allowed[place + 1..];
    }
    names.extend(words.split('_').filter(|word| !word.is_empty()).map(without_version));

    let mut features = CpuFeatures::none(Architecture::Riscv64).with(base);
    for name in names {
        if name == "b" {
            features = features.with("zba zbb zbs");
        } else if FAMILY.position(name).is_some() {
            features = features.with(name);
        } else if UNUSED.split_whitespace().all(|known| known != name) {
            return Err(CpuError::Feature(name.to_owned()));
        }
    }
    Ok(features)
}

/// A version is `2` or `2p1`.
fn without_version(word: &str) -> &str {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let stem = word.trim_end_matches(is_digit);
    match stem.strip_suffix('p') {
        Some(major) if stem != word && major.ends_with(is_digit) => major.trim_end_matches(is_digit),
        _ => stem,
    }
}

fn version(name: &str) -> (u32, u32) {
    match name {
        "i" | "a" => (2, 1),
        "f" | "d" => (2, 2),
        "m" | "c" | "zicsr" | "zifencei" => (2, 0),
        _ => (1, 0),
    }
}

impl CpuFeatures {
    /// As an object's attributes spell the set, with each version.
    pub fn riscv_name(self) -> String {
        let spell = |name| {
            let (major, minor) = version(name);
            format!("{name}{major}p{minor}")
        };
        let names = ["i"].into_iter().chain(self.iter().map(|feature| feature.name));
        format!("rv64{}", names.map(spell).collect::<Vec<_>>().join("_"))
    }
}

fn macros(features: CpuFeatures) -> Vec<String> {
    let define = |name| {
        let (major, minor) = version(name);
        format!("__riscv_{name}={}", major * 1_000_000 + minor * 1000)
    };
    let names = features.iter().map(|feature| feature.name).chain(["i"]);
    names.map(define).chain(features.has("c").then(|| "__riscv_compressed".to_owned())).collect()
}
