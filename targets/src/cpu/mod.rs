//! The instruction set extensions that code may use. Each processor family has a table of them, and its own way to name
//! them in options and in `target` attributes.

mod aarch64;
mod riscv64;
mod x86_64;

use crate::Architecture;
use std::fmt;

/// One extension.
#[derive(Debug)]
pub struct CpuFeature {
    pub name: &'static str,
    /// The extensions that come with it, and without which it is off.
    implies: &'static str,
    /// Its bit in libgcc's `__cpu_model` (0 to 31) and `__cpu_features2` (from 32), for `__builtin_cpu_supports`.
    pub runtime_bit: Option<u8>,
}

impl CpuFeature {
    const fn new(name: &'static str, implies: &'static str) -> CpuFeature {
        CpuFeature { name, implies, runtime_bit: None }
    }

    pub fn all(architecture: Architecture) -> &'static [CpuFeature] {
        Family::of(architecture).features
    }

    pub fn find(architecture: Architecture, name: &str) -> Option<&'static CpuFeature> {
        CpuFeature::all(architecture).iter().find(|feature| feature.name == name)
    }
}

struct Family {
    /// At most 64.
    features: &'static [CpuFeature],
    /// What code may use unless it is told otherwise.
    baseline: &'static str,
    macros: fn(CpuFeatures) -> Vec<String>,
}

/// A processor's names, the processor that it extends, and what it adds.
type Model = (&'static str, &'static str, &'static str);

fn names_of(models: &'static [Model]) -> impl Iterator<Item = &'static str> {
    models.iter().flat_map(|(names, ..)| names.split_whitespace())
}

impl Family {
    fn of(architecture: Architecture) -> &'static Family {
        match architecture {
            Architecture::X86_64 => &x86_64::FAMILY,
            Architecture::Aarch64 => &aarch64::FAMILY,
            Architecture::Riscv64 => &riscv64::FAMILY,
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.features.iter().position(|feature| feature.name == name)
    }

    /// The bits of the named features and of all that they imply.
    fn closure(&self, names: &str) -> u64 {
        let position = |name| self.position(name).expect("the tables name only known features");
        let indices = names.split_whitespace().map(position);
        indices.fold(0, |bits, index| bits | 1 << index | self.closure(self.features[index].implies))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CpuError {
    #[error("unknown CPU feature '{0}'")]
    Feature(String),
    #[error("unknown processor '{name}'; the known ones are {}", known.join(", "))]
    Processor { name: String, known: Vec<&'static str> },
    #[error("Gantry's code needs the CPU feature '{0}'")]
    Needed(&'static str),
    #[error("{0}")]
    Invalid(String),
}

/// What follows the last `-march=` and `-mcpu=`.
#[derive(Clone, Debug, Default)]
pub struct CpuChoice {
    pub arch: Option<String>,
    pub cpu: Option<String>,
}

impl fmt::Display for CpuChoice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let all = [("arch", &self.arch), ("cpu", &self.cpu)];
        let given = all.into_iter().filter_map(|(option, name)| Some(format!("-m{option}={}", name.as_ref()?)));
        out.write_str(&given.collect::<Vec<_>>().join(" "))
    }
}

/// A set of one family's features that is closed under implication. The default is that of `-march=x86-64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CpuFeatures {
    architecture: Architecture,
    bits: u64,
}

impl Default for CpuFeatures {
    fn default() -> Self {
        CpuFeatures::baseline(Architecture::X86_64)
    }
}

impl CpuFeatures {
    pub fn baseline(architecture: Architecture) -> CpuFeatures {
        CpuFeatures::none(architecture).with(Family::of(architecture).baseline)
    }

    /// What `-march=NAME` turns on. Only `native` looks at the host.
    pub fn of_processor(architecture: Architecture, name: &str) -> Result<CpuFeatures, CpuError> {
        CpuFeatures::choose(architecture, &CpuChoice { arch: Some(name.to_owned()), ..CpuChoice::default() })
    }

    pub fn choose(architecture: Architecture, choice: &CpuChoice) -> Result<CpuFeatures, CpuError> {
        match architecture {
            Architecture::X86_64 => x86_64::of_processor(choice.arch.as_deref().unwrap_or("x86-64")),
            Architecture::Aarch64 => aarch64::choose(choice),
            Architecture::Riscv64 => riscv64::choose(choice),
        }
    }

    /// Applies what follows `-m`, as in `-mavx2`. Only x86-64 has such options.
    pub fn apply(&mut self, option: &str) -> Result<(), CpuError> {
        match self.architecture {
            Architecture::X86_64 => x86_64::apply(self, option),
            Architecture::Aarch64 | Architecture::Riscv64 => Err(CpuError::Feature(option.to_owned())),
        }
    }

    /// The set as the items of a `target` attribute or pragma change it.
    pub fn with_target(self, items: &[String]) -> Result<CpuFeatures, CpuError> {
        match self.architecture {
            Architecture::X86_64 => x86_64::with_target(self, items),
            Architecture::Aarch64 => aarch64::with_target(self, items),
            // As in GCC 12, it has neither.
            Architecture::Riscv64 => Ok(self),
        }
    }

    /// Turns a feature on by its name, or off by `no-` and its name, as a module lists them.
    pub fn switch(&mut self, switch: &str) -> Result<(), CpuError> {
        let family = self.family();
        let (name, enables) = switch.strip_prefix("no-").map_or((switch, true), |name| (name, false));
        let index = family.position(name).ok_or_else(|| CpuError::Feature(name.to_owned()))?;
        if enables {
            self.bits |= family.closure(name);
            return Ok(());
        }
        for (other, feature) in family.features.iter().enumerate() {
            if family.closure(feature.name) >> index & 1 != 0 {
                self.bits &= !(1 << other);
            }
        }
        Ok(())
    }

    /// The switches that make this set of `other`.
    pub fn difference_from(self, other: CpuFeatures) -> Vec<String> {
        let added = self.without(other).map(str::to_owned);
        added.chain(other.without(self).map(|name| format!("no-{name}"))).collect()
    }

    /// How a module lists the set: all that it has, and what it lacks of the baseline.
    pub fn switches(self) -> Vec<String> {
        let removed = CpuFeatures::baseline(self.architecture).without(self).map(|name| format!("no-{name}"));
        self.iter().map(|feature| feature.name.to_owned()).chain(removed).collect()
    }

    pub fn has(self, name: &str) -> bool {
        self.family().position(name).is_some_and(|index| self.bits >> index & 1 != 0)
    }

    /// Whether one instruction does what `fma` does.
    pub fn fuses_products(self) -> bool {
        match self.architecture {
            Architecture::X86_64 => self.has("fma"),
            Architecture::Aarch64 | Architecture::Riscv64 => true,
        }
    }

    /// Whether no access can pass an atomic update. One can pass the store in AArch64's loop, and a nand is always a loop.
    pub fn update_is_barrier(self, is_nand: bool) -> bool {
        match self.architecture {
            Architecture::Aarch64 => self.has("lse") && !is_nand,
            Architecture::X86_64 | Architecture::Riscv64 => true,
        }
    }

    /// A feature that a `target` attribute with these items asks for, and that this set lacks.
    pub fn first_missing(self, items: &[String]) -> Option<&'static str> {
        match self.architecture {
            Architecture::X86_64 => {
                let named = items.iter().filter_map(|item| CpuFeature::find(self.architecture, item));
                named.map(|feature| feature.name).find(|name| !self.has(name))
            }
            Architecture::Aarch64 => aarch64::first_missing(self, items),
            Architecture::Riscv64 => None,
        }
    }

    /// The options, and the argument of a `target` attribute, that add these features to the set.
    pub fn spellings(self, names: &[&str]) -> (String, String) {
        match self.architecture {
            Architecture::X86_64 | Architecture::Riscv64 => (format!("-m{}", names.join(" -m")), names.join(",")),
            Architecture::Aarch64 => aarch64::spellings(names),
        }
    }

    /// The predefined macros that tell of the features, as `-D` spells them.
    pub fn macros(self) -> Vec<String> {
        let mut macros = (self.family().macros)(self);
        if self.fuses_products() {
            macros.extend(["", "F", "F32", "F64", "F32x"].map(|suffix| format!("__FP_FAST_FMA{suffix}")));
        }
        macros
    }

    pub fn iter(self) -> impl Iterator<Item = &'static CpuFeature> {
        let all = self.family().features.iter().enumerate();
        all.filter(move |(index, _)| self.bits >> index & 1 != 0).map(|(_, feature)| feature)
    }

    fn family(self) -> &'static Family {
        Family::of(self.architecture)
    }

    fn none(architecture: Architecture) -> CpuFeatures {
        CpuFeatures { architecture, bits: 0 }
    }

    fn with(self, names: &str) -> CpuFeatures {
        CpuFeatures { bits: self.bits | self.family().closure(names), ..self }
    }

    fn without(self, other: CpuFeatures) -> impl Iterator<Item = &'static str> {
        CpuFeatures { bits: self.bits & !other.bits, ..self }.iter().map(|feature| feature.name)
    }

    fn has_all(self, names: &str) -> bool {
        names.split_whitespace().all(|name| self.has(name))
    }

    /// Fails unless the set has these features, which the back end takes for granted.
    fn require(self, names: &'static str) -> Result<CpuFeatures, CpuError> {
        names.split(' ').find(|name| !self.has(name)).map_or(Ok(self), |name| Err(CpuError::Needed(name)))
    }

    fn of_model(architecture: Architecture, models: &'static [Model], name: &str) -> Result<CpuFeatures, CpuError> {
        let unknown = || CpuError::Processor { name: name.to_owned(), known: names_of(models).collect() };
        let is_named = |(names, ..): &&Model| names.split_whitespace().any(|known| known == name);
        let &(_, base, added) = models.iter().find(is_named).ok_or_else(unknown)?;
        let inherited = match base {
            "" => CpuFeatures::none(architecture),
            _ => CpuFeatures::of_model(architecture, models, base)?,
        };
        Ok(inherited.with(added))
    }

    /// The baseline, and each named feature that the host was found to have.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn of_detected(architecture: Architecture, detected: &[(bool, &str)]) -> CpuFeatures {
        let present = detected.iter().filter(|(is_present, _)| *is_present);
        present.fold(CpuFeatures::baseline(architecture), |features, (_, name)| features.with(name))
    }
}
