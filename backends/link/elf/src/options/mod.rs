//! GNU ld's command line, as far as it bears on ELF files.

mod keywords;
mod table;

use crate::machine::Machine;
use anyhow::{Result, ensure};
use gantry_link_core::command_line::{self, Inputs};
use gantry_link_core::script::Sort;
use gantry_targets::Architecture;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Options {
    pub machine: Machine,
    pub kind: Kind,
    pub inputs: Inputs,
    pub output: PathBuf,
    pub sysroot: Option<PathBuf>,
    /// `-rpath-link`.
    pub dependency_folders: Vec<OsString>,
    pub symbols: SymbolOptions,
    pub exports: ExportOptions,
    pub loader: LoaderOptions,
    pub layout: LayoutOptions,
    pub contents: ContentOptions,
    pub reports: ReportOptions,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Fixed,
    Pie,
    Shared,
    /// `-r`.
    Partial,
}

/// What to do about something doubtful.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reaction {
    #[default]
    Ignore,
    Warn,
    Fail,
}

#[derive(Default)]
pub(crate) struct SymbolOptions {
    pub entry: Option<String>,
    pub undefined: Vec<String>,
    pub required: Vec<String>,
    pub wrapped: Vec<String>,
    /// `--defsym`, each with how many inputs come before it.
    pub assignments: Vec<(usize, String)>,
    pub allows_duplicates: bool,
    /// Whether objects, and shared libraries, may leave symbols undefined. By default it depends on the output.
    pub objects_may_lack: Option<bool>,
    pub libraries_may_lack: Option<bool>,
    pub undefined_only_warns: bool,
    pub ignored_undefined: Vec<String>,
    /// `-d`.
    pub allocates_commons: bool,
    pub sorts_commons_descending: Option<bool>,
    pub start_stop_visibility: Option<u8>,
}

#[derive(Default)]
pub(crate) struct ExportOptions {
    pub all: bool,
    pub version_scripts: Vec<PathBuf>,
    pub dynamic_lists: Vec<PathBuf>,
    /// `--dynamic-list-data`.
    pub lists_data: bool,
    /// `--export-dynamic-symbol`, and the files of `--export-dynamic-symbol-list`.
    pub symbols: Vec<String>,
    pub symbol_lists: Vec<PathBuf>,
    pub excluded_libraries: Vec<String>,
    pub symbolic: Symbolic,
    pub soname_is_version: bool,
    pub refuses_undefined_versions: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Symbolic {
    #[default]
    Nothing,
    Functions,
    All,
}

#[derive(Default)]
pub(crate) struct LoaderOptions {
    pub interpreter: Option<OsString>,
    pub has_no_interpreter: bool,
    pub soname: Option<OsString>,
    pub run_paths: Vec<OsString>,
    /// `--disable-new-dtags`.
    pub uses_old_tags: bool,
    /// Entries that hold a string, such as `DT_FILTER`.
    pub named_entries: Vec<(i64, OsString)>,
    pub init: Option<String>,
    pub fini: Option<String>,
    pub omits_sysv_hash: bool,
    pub omits_gnu_hash: bool,
    /// `DT_FLAGS_1`.
    pub flags: u32,
    pub packs_relocations: bool,
    pub refuses_copies: bool,
    pub text_relocations: Option<Reaction>,
    pub resolves_weak_to_zero: bool,
    pub executable_stack: Option<bool>,
    pub stack_size: u64,
}

#[derive(Default)]
pub(crate) struct LayoutOptions {
    pub default_script: Option<PathBuf>,
    pub gc_sections: bool,
    pub gc_keeps_exported: bool,
    pub gc_ignores_start_stop: bool,
    pub omits_relro: bool,
    pub separates_code: Option<bool>,
    /// `-n` or `-N`, and `-N`.
    pub is_unpaged: bool,
    pub has_writable_code: bool,
    pub maximum_page_size: Option<u64>,
    pub common_page_size: Option<u64>,
    /// `--section-start` and `-Ttext`, and `-Ttext-segment` with its kin.
    pub section_starts: Vec<(String, u64)>,
    pub segment_starts: Vec<(String, u64)>,
    pub sort: Option<Sort>,
    pub orphans: Reaction,
    pub discards_orphans: bool,
    pub unique_orphans: bool,
    pub unique_sections: Vec<String>,
    pub allows_overlaps: bool,
    pub no_relaxation: bool,
    pub fixes_cortex_a53: bool,
}

#[derive(Default)]
pub(crate) struct ContentOptions {
    pub strips_symbols: bool,
    pub strips_debug: bool,
    pub kept_locals: KeptLocals,
    pub retained_symbols: Option<PathBuf>,
    pub emits_relocations: bool,
    /// `ELFCOMPRESS_*`.
    pub debug_compression: Option<u32>,
    pub has_frame_index: bool,
    pub omits_plt_frames: bool,
    pub build_id: Option<BuildId>,
    pub package_metadata: Option<Vec<u8>>,
    /// `--oformat binary`.
    pub is_raw: bool,
    /// Bits of the processor's `FEATURE_1_AND` property that the output has whatever the inputs say.
    pub forced_features: u32,
    pub missing_features: Reaction,
    pub landing_pads_in_plt: bool,
    pub needed_isa: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum KeptLocals {
    All,
    /// All but the assembler's `.L` labels.
    #[default]
    Named,
    None,
}

pub(crate) enum BuildId {
    /// A hash of the output, of this many bytes.
    Hash(usize),
    Given(Vec<u8>),
}

#[derive(Default)]
pub(crate) struct ReportOptions {
    /// `-` is standard output.
    pub map: Option<PathBuf>,
    pub dependency_file: Option<PathBuf>,
    pub cross_references: bool,
    pub files: bool,
    /// `--verbose` without any input.
    pub default_script: bool,
    pub traced_symbols: Vec<String>,
    pub collected_sections: bool,
    pub memory_usage: bool,
    pub commons: bool,
    pub once: bool,
    pub executable_stack: Option<bool>,
    /// Whether the warning about an executable stack is an error.
    pub refuses_executable_stack: bool,
    pub refuses_writable_code: bool,
    /// `--no-warn-rwx-segments`, which overrules that.
    pub overlooks_writable_code: bool,
    pub keeps_mangled_names: bool,
}

impl Options {
    pub fn parse(architecture: Architecture, arguments: &[OsString], output: &Path) -> Result<Options> {
        let mut options = Options { machine: Machine(architecture), output: output.to_owned(), ..Options::default() };
        command_line::parse(&mut options, arguments)?;
        let has_filter =
            options.loader.named_entries.iter().any(|(tag, _)| matches!(*tag, table::FILTER | table::AUXILIARY));
        ensure!(!has_filter || options.kind == Kind::Shared, "-F and -f need -shared");
        // The final link needs an object's global symbols, so `-r -s` means `-r -S -x`.
        if options.is_partial() && std::mem::take(&mut options.contents.strips_symbols) {
            options.contents.kept_locals = KeptLocals::None;
        }
        let folders = std::mem::take(&mut options.inputs.folders);
        options.inputs.folders = folders.iter().map(|folder| options.expand_sysroot(folder)).collect();
        Ok(options)
    }

    pub fn is_partial(&self) -> bool {
        self.kind == Kind::Partial
    }

    pub fn is_program(&self) -> bool {
        matches!(self.kind, Kind::Fixed | Kind::Pie)
    }

    pub fn is_position_independent(&self) -> bool {
        matches!(self.kind, Kind::Pie | Kind::Shared)
    }

    pub fn keeps_relocations(&self) -> bool {
        self.is_partial() || self.contents.emits_relocations
    }

    pub fn binds_now(&self) -> bool {
        self.loader.flags & object::elf::DF_1_NOW != 0
    }

    pub fn objects_may_lack_symbols(&self) -> bool {
        self.symbols.objects_may_lack.unwrap_or(!self.is_program())
    }

    pub fn libraries_may_lack_symbols(&self) -> bool {
        self.symbols.libraries_may_lack.unwrap_or(!self.is_program())
    }

    /// `--ignore-unresolved-symbol`.
    pub fn ignores_undefined(&self, name: &[u8]) -> bool {
        self.symbols.ignored_undefined.iter().any(|ignored| ignored.as_bytes() == name)
    }

    pub fn separates_code(&self) -> bool {
        !self.layout.is_unpaged && self.layout.separates_code.unwrap_or(self.machine.separates_code())
    }

    pub fn maximum_page_size(&self) -> u64 {
        self.layout.maximum_page_size.unwrap_or(self.machine.page_size().max(self.layout.common_page_size.unwrap_or(0)))
    }

    pub fn common_page_size(&self) -> u64 {
        self.layout.common_page_size.unwrap_or(0x1000).min(self.maximum_page_size())
    }

    /// A leading `=` or `$SYSROOT` stands for the sysroot.
    pub fn expand_sysroot(&self, path: &Path) -> PathBuf {
        use clap_lex::OsStrExt;
        let rest = ["=", "$SYSROOT"].iter().find_map(|prefix| path.as_os_str().strip_prefix(prefix));
        rest.map_or_else(|| path.to_owned(), |rest| self.inside_sysroot(rest.as_ref()))
    }

    pub fn inside_sysroot(&self, path: &Path) -> PathBuf {
        match &self.sysroot {
            Some(root) => root.join(path.strip_prefix("/").unwrap_or(path)),
            None => path.to_owned(),
        }
    }
}
