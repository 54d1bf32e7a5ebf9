//! What can be asked of a copy.

use gantry_link_core::script::Pattern;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Edits {
    pub input_format: Option<Format>,
    pub output_format: Option<Format>,
    pub strip: Strip,
    /// Leaves only the headers of what is loaded, for a debugger to read beside the stripped file.
    pub only_keep_debug: bool,
    pub compression: Option<Compression>,
    pub sections: SectionEdits,
    pub symbols: SymbolEdits,
    /// The byte between the sections of a raw binary.
    pub gap_fill: u8,
    /// The address up to which a raw binary is filled.
    pub pad_to: u64,
}

/// By the names of GNU's tools.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
pub enum Format {
    #[strum(to_string = "binary")]
    Binary,
    #[strum(to_string = "elf64-x86-64")]
    ElfX86_64,
    #[strum(to_string = "elf64-littleaarch64")]
    ElfAarch64,
    #[strum(to_string = "elf64-littleriscv")]
    ElfRiscv64,
    #[strum(to_string = "pe-x86-64", serialize = "pei-x86-64")]
    Coff,
}

/// Each takes what those before it take.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Strip {
    #[default]
    Nothing,
    Debug,
    /// Also the symbols that no link needs.
    Unneeded,
    /// Also every symbol that no relocation names.
    All,
}

/// The local symbols that go.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Discard {
    #[default]
    Nothing,
    Temporary,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Compression {
    None,
    #[strum(to_string = "zlib", serialize = "zlib-gabi")]
    Zlib,
    Zstd,
}

bitflags::bitflags! {
    /// A section's properties, by the names of GNU's tools.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Flags: u16 {
        const ALLOC = 1;
        const LOAD = 1 << 1;
        const NOLOAD = 1 << 2;
        const READONLY = 1 << 3;
        const DEBUG = 1 << 4;
        const CODE = 1 << 5;
        const DATA = 1 << 6;
        const ROM = 1 << 7;
        const EXCLUDE = 1 << 8;
        const SHARE = 1 << 9;
        const CONTENTS = 1 << 10;
        const MERGE = 1 << 11;
        const STRINGS = 1 << 12;
    }
}

/// Sections go by the names that they have in the input.
#[derive(Default)]
pub struct SectionEdits {
    pub removed: Names,
    /// If there are any, all others are removed.
    pub only: Names,
    pub kept: Names,
    pub added: Vec<(String, Vec<u8>)>,
    pub updated: Vec<(String, Vec<u8>)>,
    pub dumped: Vec<String>,
    pub renamed: Vec<Rename>,
    /// It comes before each name, after renaming.
    pub prefix: Option<String>,
    /// The same, for the sections that take memory. The other overrules it.
    pub allocated_prefix: Option<String>,
    /// By pattern.
    pub flags: Vec<(String, Flags)>,
    /// By pattern.
    pub alignments: Vec<(String, u64)>,
    /// The name and the contents of the file that holds the debug information.
    pub debug_link: Option<(Vec<u8>, Vec<u8>)>,
}

#[derive(Clone)]
pub struct Rename {
    pub old: String,
    pub new: String,
    pub flags: Option<Flags>,
}

/// The lists name symbols as they are after renaming.
#[derive(Default)]
pub struct SymbolEdits {
    pub renamed: HashMap<Vec<u8>, Vec<u8>>,
    pub prefix: String,
    pub discard: Discard,
    pub keep_files: bool,
    pub kept: Names,
    pub stripped: Names,
    pub stripped_if_unneeded: Names,
    pub localized: Names,
    pub localize_hidden: bool,
    /// If there are any, all others become local.
    pub kept_global: Names,
    pub globalized: Names,
    pub weakened: Names,
    pub weaken_all: bool,
}

impl SymbolEdits {
    pub(crate) fn new_name(&self, name: &[u8]) -> Option<Vec<u8>> {
        let renamed = self.renamed.get(name).map(Vec::as_slice);
        let is_changed = renamed.is_some() || !self.prefix.is_empty();
        is_changed.then(|| [self.prefix.as_bytes(), renamed.unwrap_or(name)].concat())
    }
}

#[derive(Default)]
pub struct Names {
    exact: HashSet<Vec<u8>>,
    patterns: Vec<String>,
    exceptions: Vec<String>,
}

impl Names {
    pub fn exactly(names: impl IntoIterator<Item = String>) -> Names {
        Names { exact: names.into_iter().map(String::into_bytes).collect(), ..Names::default() }
    }

    /// A pattern has a shell's wildcards. After `!` it is an exception to the others.
    pub fn matching(patterns: impl IntoIterator<Item = String>) -> Names {
        let mut names = Names::default();
        for pattern in patterns {
            if let Some(exception) = pattern.strip_prefix('!') {
                names.exceptions.push(exception.to_owned());
            } else if Pattern::new(&pattern).is_literal() {
                names.exact.insert(pattern.into_bytes());
            } else {
                names.patterns.push(pattern);
            }
        }
        names
    }

    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.patterns.is_empty() && self.exceptions.is_empty()
    }

    pub(crate) fn has(&self, name: &[u8]) -> bool {
        let matches = |pattern: &String| Pattern::new(pattern).matches(name);
        (self.exact.contains(name) || self.patterns.iter().any(matches)) && !self.exceptions.iter().any(matches)
    }
}
