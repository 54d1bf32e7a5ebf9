//! What holds for a processor under every system: one TOML file each, in `processors`.

use crate::{Abi, Architecture, Backend};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Processor {
    /// Predefined macros, as `-D` spells them.
    pub macros: Vec<String>,
    /// Those that only position-independent code has.
    pub pic_macros: Vec<String>,
    /// The features that Gantry never uses, so that `-mno-NAME` has no effect. A final `*` stands for any text.
    pub unused_features: Vec<String>,
    /// Whether the `target` attribute and pragma can change a function's features.
    pub has_target_attribute: bool,
    /// Whether every load acquires and every store releases.
    pub orders_memory: bool,
    /// In bytes: the widest object that instructions access atomically.
    pub max_atomic_size: u64,
    /// Whether the `__sync` builtins take no lock for twice that size.
    pub swaps_pairs: bool,
    /// Whether code that is written to memory can run without a flush.
    pub has_coherent_caches: bool,
    /// Whether a program can ask for its model and features, as `__builtin_cpu_supports` does.
    pub identifies_itself: bool,
    /// Those that a global register variable can take away from the compiler.
    pub reservable_registers: Vec<String>,
    /// The names of the stack pointer, which a global register variable can read.
    pub stack_pointer: Vec<String>,
    /// The one of `instructions` that no later one runs ahead of, even speculatively.
    pub speculation_barrier: Option<String>,
    /// In bytes. Up to any limit, a `_BitInt` or a vector is aligned to its size.
    pub max_bit_int_alignment: Option<u32>,
    pub max_vector_alignment: Option<u32>,
    /// Whether a bit-field without a name gives its record the alignment of its type.
    pub unnamed_bit_fields_align: bool,
    /// All that a function may have, whichever is its target's own.
    pub conventions: Vec<Convention>,
    /// The builtins that are a piece of assembly, by what follows `__builtin_`.
    pub instructions: BTreeMap<String, Instruction>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Convention {
    pub abi: Abi,
    /// With a name, the attribute `NAME_abi` chooses it, and `__builtin_NAME_va_list` is its list.
    pub name: Option<String>,
    pub va_list: VaList,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", rename_all_fields = "kebab-case")]
pub enum VaList {
    Scalar(VaListPart),
    Record {
        tag: String,
        members: Vec<(String, VaListPart)>,
        /// Whether the list is an array of one such record, and so is passed by reference.
        #[serde(default)]
        is_array: bool,
    },
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum VaListPart {
    Int,
    Unsigned,
    CharPointer,
    VoidPointer,
}

/// An extended `asm` statement.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Instruction {
    /// The result and the parameters, in the letters of the front end's builtin signatures.
    pub signature: String,
    pub template: String,
    /// Those of the result, if there is one, and of the arguments.
    pub constraints: Vec<String>,
    /// An instruction that has any is also volatile.
    pub clobbers: Vec<String>,
    /// Whether the function must have a frame pointer, and so must save that register too.
    pub needs_frame: bool,
    /// The CPU feature without which it is an error.
    pub feature: Option<String>,
    /// The only object format that it exists for, if it does not for all.
    pub backend: Option<Backend>,
}

impl Processor {
    pub(crate) fn of(architecture: Architecture) -> Processor {
        let text = match architecture {
            Architecture::X86_64 => include_str!("../processors/x86_64.toml"),
            Architecture::Aarch64 => include_str!("../processors/aarch64.toml"),
            Architecture::Riscv64 => include_str!("../processors/riscv64.toml"),
        };
        toml::from_str(text).expect("a test parses every processor file")
    }

    /// Whether `-mOPTION` turns off a feature that Gantry never uses.
    pub fn ignores(&self, option: &str) -> bool {
        let Some(name) = option.strip_prefix("no-") else { return false };
        self.unused_features.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => pattern == name,
        })
    }

    pub fn convention_named(&self, name: &str) -> Option<Abi> {
        self.conventions.iter().find(|convention| convention.name.as_deref() == Some(name)).map(|found| found.abi)
    }
}
