//! Object formats, and what each can say.

use serde::Deserialize;

/// The crate that writes the target's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    Elf,
    Coff,
}

/// Code asks these, or matches on the format exhaustively, so that the Rust compiler lists what a new one must answer.
pub struct FormatTraits {
    /// Whether a library's symbols are imported and exported by name, as `dllimport` and `dllexport` ask.
    pub has_dlls: bool,
    /// Whether a program may hold icons, dialogs and other resources.
    pub has_resources: bool,
    /// Whether a global symbol may turn out to be another module's. Visibility says which cannot.
    pub interposes_symbols: bool,
    pub has_symbol_sizes: bool,
    pub has_symbol_versions: bool,
    /// Whether a section can be marked to survive garbage collection.
    pub retains_sections: bool,
    /// Whether the symbol that names a one-of section is weak. If not, the section itself says how to choose.
    pub one_of_is_weak: bool,
    /// What comes between the name of a section and that of a part which the linker puts in it.
    pub section_separator: char,
}

impl Backend {
    pub fn traits(self) -> &'static FormatTraits {
        match self {
            Backend::Elf => &FormatTraits {
                has_dlls: false,
                has_resources: false,
                interposes_symbols: true,
                has_symbol_sizes: true,
                has_symbol_versions: true,
                retains_sections: true,
                one_of_is_weak: true,
                section_separator: '.',
            },
            Backend::Coff => &FormatTraits {
                has_dlls: true,
                has_resources: true,
                interposes_symbols: false,
                has_symbol_sizes: false,
                has_symbol_versions: false,
                retains_sections: false,
                one_of_is_weak: false,
                section_separator: '$',
            },
        }
    }
}
