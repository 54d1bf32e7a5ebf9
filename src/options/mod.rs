//! What a GCC-style command line asks for.

mod function;
mod gcc_specs;
mod help;
mod input;
mod parse;
mod profile;
pub mod response_files;
mod spec;
mod table;
mod warning_names;
mod whole_program;

pub use help::{option_names, options_help};
pub use input::{Input, Language, Source};
pub use table::assembler_help;

use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Options {
    pub inputs: Vec<Input>,
    pub response_files: Vec<PathBuf>,
    pub spec_files: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub last_stage: Stage,
    pub save_temps: Option<SaveTemps>,
    pub query: Option<Query>,
    pub verbose: bool,
    pub dry_run: bool,
    pub color: Option<bool>,
    pub target: Option<String>,
    pub sysroot: Option<PathBuf>,
    /// Of the headers and of the libraries, where a spec file names them.
    pub c_library_folders: Option<[PathBuf; 2]>,
    /// `-B`.
    pub prefixes: Vec<PathBuf>,

    pub diagnostics: gantry_source::DiagnosticOptions,
    pub permissive: bool,
    pub preprocess: gantry_preprocess::Options,
    pub preprocessed: bool,
    pub headers: HeaderFolders,
    pub print: gantry_preprocess::PrintOptions,
    pub dependencies: Dependencies,
    pub language: gantry_syntax::LanguageOptions,
    pub lowering: gantry_lower::Options,

    pub level: Level,
    pub plugins: Vec<PathBuf>,
    pub passes: gantry_host::Options,
    pub profile: profile::Profile,
    pub lto: whole_program::Lto,
    /// The options of the pass `sanitize-address` that `--param` sets.
    pub address_settings: Vec<(&'static str, bool)>,
    pub reports: Reports,

    /// `None` leaves it to the level.
    pub fast_math: Option<bool>,
    /// `None` leaves it to `fast_math`.
    pub math_errno: Option<bool>,
    /// `None` leaves it to `fast_math`.
    pub trapping_math: Option<bool>,
    pub cpu: gantry_targets::CpuChoice,
    /// What follows `-Wa,-march=`.
    pub assembler_processor: Option<String>,
    /// Each option that only some processors take, and those processors.
    pub machine_specific: Vec<(String, &'static [gantry_targets::Architecture])>,
    /// What follows each `-m` that names a CPU feature. They override the processor, wherever they stand.
    pub cpu_switches: Vec<String>,
    pub debug: bool,
    pub debug_compression: Option<gantry_rewrite::Compression>,
    pub debug_prefix_maps: Vec<(String, String)>,
    pub codegen: gantry_codegen::Options,
    pub syntax: gantry_machine::Syntax,
    pub assembler: gantry_assembler::Options,
    pub names_assembler: bool,
    pub assembler_warnings: AssemblerWarnings,
    pub link: gantry_toolchain::LinkRequest,

    /// The `-x` in force while the command line is read.
    forced_language: Option<Language>,
    /// From `-Xpreprocessor`, which may give an option and its value one at a time.
    preprocessor_words: Vec<String>,
    /// The options, as written, that mean nothing for C, and whether each is an error.
    for_other_languages: Vec<(String, bool)>,
}

/// In the order in which they run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocess,
    Check,
    Clif,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    O0,
    O1,
    O2,
    O3,
    /// `O3`, with `-ffast-math` unless that is turned off.
    Ofast,
    Os,
    Og,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SaveTemps {
    BesideOutput,
    WorkingFolder,
}

#[derive(Clone, Copy, Default)]
pub enum AssemblerWarnings {
    #[default]
    Shown,
    Hidden,
    Fatal,
}

/// A question that is answered in place of compiling.
#[derive(Clone)]
pub enum Query {
    Help,
    Version,
    GccMajor,
    GccVersion,
    AssemblerHelp,
    AssemblerVersion,
    Machine,
    SearchFolders,
    Sysroot,
    File(String),
    Program(String),
    LibraryVariant,
    LibraryVariants,
    Pipeline,
    PluginHeaderFolder,
}

/// The system header folders that the command line adds or removes.
#[derive(Clone, Default)]
pub struct HeaderFolders {
    pub first: Vec<PathBuf>,
    pub last: Vec<PathBuf>,
    pub no_standard: bool,
}

#[derive(Clone, Default)]
pub struct Dependencies {
    pub wanted: bool,
    /// `-M` and `-MM`, whose rule takes the place of the preprocessed text.
    pub replaces_output: bool,
    pub file: Option<PathBuf>,
    pub rule: gantry_preprocess::RuleOptions,
    pub listing: Option<HeaderListing>,
}

/// Whose layout the list of included headers has.
#[derive(Clone, Copy)]
pub enum HeaderListing {
    Gcc,
    Microsoft,
}

/// What is written about the passes of each input.
#[derive(Clone, Default)]
pub struct Reports {
    pub time: bool,
    /// `None` puts the trace beside the output.
    pub trace_file: Option<PathBuf>,
    pub statistics_file: Option<PathBuf>,
    pub html_file: Option<PathBuf>,
}

impl Options {
    /// As in GCC, the earliest stage wins, in whatever order the options come.
    fn stop_at(&mut self, stage: Stage) {
        self.last_stage = self.last_stage.min(stage);
    }

    /// Headers alone are precompiled. Among the inputs of a link, as a makefile's `$^` puts them, they add nothing.
    fn settle_headers(&mut self) {
        let is_header = |input: &Input| matches!(input, Input::Source(Source { language: Language::Header, .. }));
        let has_code =
            self.sources().any(|source| source.language != Language::Header) || self.linker_files().next().is_some();
        if !has_code && self.inputs.iter().any(is_header) {
            self.stop_at(Stage::Object);
        } else if self.last_stage == Stage::Link {
            self.inputs.retain(|input| !is_header(input));
        }
    }

    fn add_input(&mut self, path: PathBuf) {
        let by_name = || if path.as_os_str() == "-" { Some(Language::C) } else { Language::of_file(&path) };
        self.inputs.push(match self.forced_language.or_else(by_name) {
            Some(language) => Input::Source(Source { path, language }),
            None => Input::Linker(gantry_toolchain::Input::File(path)),
        });
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.inputs.iter().filter_map(|input| if let Input::Source(source) = input { Some(source) } else { None })
    }

    /// The inputs that go to the linker as they are.
    pub fn linker_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Linker(gantry_toolchain::Input::File(path)) => Some(path),
            _ => None,
        })
    }
}

impl Level {
    /// The name of the pipeline that a plugin defines for it.
    pub fn pipeline(self) -> &'static str {
        match self {
            Level::O0 => "O0",
            Level::O1 => "O1",
            Level::O2 => "O2",
            Level::O3 | Level::Ofast => "O3",
            Level::Os => "Os",
            Level::Og => "Og",
        }
    }
}

impl Dependencies {
    fn want(&mut self, skip_system_headers: bool) {
        self.wanted = true;
        self.rule.skip_system_headers = skip_system_headers;
    }
}
