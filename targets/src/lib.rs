//! What Gantry knows about each target. The facts are data, one TOML file per triple, so that no other crate
//! asks which system it compiles for.

mod cpu;
mod data_model;
mod format;
mod linking;
mod processor;
mod triple;

pub use cpu::{CpuChoice, CpuError, CpuFeature, CpuFeatures};
pub use data_model::{BitFieldStyle, DataModel, IntegerType, LongDouble, RecordStyle};
pub use format::{Backend, FormatTraits};
pub use linking::{Linking, PackageSet, StartFiles, SysrootLayout, SystemRoot, Variant};
pub use processor::{Convention, Instruction, Processor, VaList, VaListPart};
pub use triple::UnknownTarget;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Target {
    /// The canonical spelling, which also names the target's file.
    pub triple: String,
    /// The spelling that GCC's tools use, as `-dumpmachine` prints it.
    pub gnu_triple: String,
    /// The C library version that a triple such as `x86_64-linux-gnu.2.17` asks for.
    #[serde(skip)]
    pub libc_version: Option<String>,
    pub architecture: Architecture,
    #[serde(skip)]
    pub processor: Processor,
    pub backend: Backend,
    pub abi: Abi,
    pub default_relocation: Relocation,
    /// Whether `<Windows.h>` and `-lWs2_32` find files whose names differ in letter case.
    pub case_insensitive_names: bool,
    /// Whether `__declspec`, the calling convention keywords and unnamed tagged members are on by default.
    pub microsoft_extensions: bool,
    /// Whether the loader and the C library's start-up code resolve an `ifunc`.
    #[serde(default)]
    pub indirect_functions: bool,
    pub executable_suffix: String,
    pub default_output: String,
    /// Predefined macros, as `-D` spells them. The preprocessor adds the processor's and the data model's.
    pub macros: Vec<String>,
    /// Predefined macros outside the reserved names, which strict ISO modes leave out.
    pub gnu_macros: Vec<String>,
    pub data_model: DataModel,
    pub sysroot: SysrootLayout,
    pub linking: Linking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub enum Architecture {
    #[serde(rename = "x86_64")]
    X86_64,
    #[serde(rename = "aarch64")]
    Aarch64,
    #[serde(rename = "riscv64")]
    Riscv64,
}

impl Architecture {
    /// The `e_machine` of its ELF files.
    pub fn elf_machine(self) -> u16 {
        match self {
            Architecture::X86_64 => 62,
            Architecture::Aarch64 => 183,
            Architecture::Riscv64 => 243,
        }
    }
}

/// A calling convention, with its rules for aggregates and variadics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Abi {
    SystemV,
    Win64,
    Aapcs64,
    /// RISC-V's, with `double` in floating-point registers.
    Lp64d,
}

/// Where code may be loaded, which decides how it addresses symbols and which of them can be interposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relocation {
    /// `-fno-pic`: at a fixed address, in an executable.
    Static,
    /// `-fPIE`: anywhere, in an executable.
    Pie,
    /// `-fPIC`: anywhere, perhaps in a shared library.
    Pic,
}

const FILES: &[(&str, &str)] = &[
    ("x86_64-unknown-linux-gnu", include_str!("../x86_64-unknown-linux-gnu.toml")),
    ("x86_64-pc-windows-gnu", include_str!("../x86_64-pc-windows-gnu.toml")),
    ("x86_64-pc-windows-msvc", include_str!("../x86_64-pc-windows-msvc.toml")),
    ("x86_64-unknown-linux-musl", include_str!("../x86_64-unknown-linux-musl.toml")),
    ("aarch64-unknown-linux-gnu", include_str!("../aarch64-unknown-linux-gnu.toml")),
    ("aarch64-unknown-linux-musl", include_str!("../aarch64-unknown-linux-musl.toml")),
    ("riscv64gc-unknown-linux-gnu", include_str!("../riscv64gc-unknown-linux-gnu.toml")),
];

impl Target {
    /// Finds a target by its Rust, GNU or Zig spelling.
    pub fn find(spelling: &str) -> Result<Target, UnknownTarget> {
        let (index, libc_version) = triple::resolve(spelling)?;
        Ok(Target { libc_version, ..Target::parse(FILES[index].1) })
    }

    /// The target that Gantry itself runs on, if it is one.
    pub fn host() -> Result<Target, UnknownTarget> {
        Target::find(&target_lexicon::HOST.to_string())
    }

    pub fn is_host(&self) -> bool {
        triple::resolve(&target_lexicon::HOST.to_string()).is_ok_and(|(index, _)| FILES[index].0 == self.triple)
    }

    pub fn all() -> impl Iterator<Item = Target> {
        FILES.iter().map(|(_, text)| Target::parse(text))
    }

    fn parse(text: &str) -> Target {
        let target: Target = toml::from_str(text).expect("a test parses every target file");
        Target { processor: Processor::of(target.architecture), ..target }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_describes_the_triple_that_names_it() {
        for (target, (name, _)) in Target::all().zip(FILES) {
            assert_eq!(target.triple, *name);
            assert!(target.processor.conventions.iter().any(|convention| convention.abi == target.abi));
            assert_eq!(Target::find(&target.gnu_triple).unwrap().triple, *name);
        }
    }

    #[test]
    fn kernel_headers_are_borrowed_from_the_same_processor() {
        for target in Target::all() {
            let Some(triple) = &target.sysroot.kernel_headers_triple else { continue };
            let lender = Target::find(triple).unwrap();
            assert_eq!(lender.architecture, target.architecture);
        }
    }
}
