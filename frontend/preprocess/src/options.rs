//! What the command line tells the preprocessor.

use crate::{Registered, Standard};
use gantry_source::Charset;
use gantry_targets::{CpuFeatures, Relocation, Target};
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub standard: Standard,
    pub language: Language,
    /// Keep a history of the macros, for a debugger.
    pub records_macros: bool,
    /// `-trigraphs`; the strict standards before C23 have them anyway.
    pub trigraphs: bool,
    /// `-finput-charset=`
    pub input_charset: Charset,
    /// `-D` and `-U`, in order.
    pub macros: Vec<MacroOption>,
    /// `-imacros`
    pub macro_files: Vec<PathBuf>,
    /// `-include`
    pub forced_includes: Vec<PathBuf>,
    /// `-iquote`
    pub quote_folders: Vec<PathBuf>,
    /// `-I-`: a header in quotes is not looked for beside the file that names it.
    pub ignores_own_folder: bool,
    /// `-I`
    pub include_folders: Vec<PathBuf>,
    /// In order: `-isystem`, the compiler's own headers, the C library's, and `-idirafter`.
    pub system_folders: Vec<Folder>,
    /// A note for the error about a missing header, such as the command that installs a C library.
    pub missing_header_note: Option<String>,
    /// The same, but only for a header in one of these subfolders.
    pub missing_subfolder_note: Option<(&'static [&'static str], String)>,
    /// `-MG`: a missing header is a dependency, not an error.
    pub missing_headers_are_generated: bool,
    /// `-fmacro-prefix-map` and `-ffile-prefix-map`, in order, as (old, new).
    pub prefix_maps: Vec<(String, String)>,
    /// `SOURCE_DATE_EPOCH`
    pub source_date_epoch: Option<i64>,
    pub predefined: Predefined,
    pub registered: Registered,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    C,
    /// A `.i` file: only line markers and pragmas are obeyed.
    Preprocessed,
    /// A `.S` file: unknown directives and lone quotes pass through.
    Assembly,
}

#[derive(Clone, Debug)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=text` or `NAME(a,b)=text`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Folder {
    Disk(PathBuf),
    /// A folder of which only some subfolders count.
    Part {
        folder: PathBuf,
        subfolders: &'static [&'static str],
    },
    /// Headers that the compiler carries, as (relative path, text). They are never dependencies.
    Embedded {
        name: &'static str,
        /// A folder on disk with the same files, for line markers to name.
        copy: Option<PathBuf>,
        files: &'static [(&'static str, &'static [u8])],
    },
}

/// The other stages' options that show as predefined macros.
#[derive(Clone, Debug, Default)]
pub struct Predefined {
    /// `-undef`: only the macros of ISO C.
    pub only_standard: bool,
    /// `-fgnuc-version=`; the default is 12.2.0, and 0.0.0 leaves `__GNUC__` undefined.
    pub gnuc_version: Option<[u32; 3]>,
    /// Any level above `-O0`.
    pub optimize: bool,
    /// `-Os`
    pub optimize_size: bool,
    /// `-fno-inline`
    pub no_inline: bool,
    /// `-ffreestanding`
    pub freestanding: bool,
    /// `-fgnu89-inline`
    pub gnu89_inline: bool,
    /// `-ffast-math`
    pub fast_math: bool,
    /// `-fno-trapping-math`
    pub no_trapping_math: bool,
    /// `-fno-math-errno`
    pub no_math_errno: bool,
    /// `-frounding-math`
    pub rounding_math: bool,
    /// `-fsignaling-nans`
    pub signaling_nans: bool,
    /// `-fopenmp`
    pub openmp: bool,
    /// `-pthread`
    pub pthread: bool,
    /// `-fexceptions`
    pub exceptions: bool,
    /// `-fcf-protection`, as `__CET__` tells it; 0 for none.
    pub control_protection: u8,
    /// `-mbranch-protection=bti`
    pub marks_branch_targets: bool,
    /// `-mbranch-protection=pac-ret`, as `__ARM_FEATURE_PAC_DEFAULT` tells it; 0 for none.
    pub return_signing: u8,
    /// `-fsigned-char` or `-funsigned-char`; the default is the target's.
    pub char_is_signed: Option<bool>,
    /// `-fexec-charset=`
    pub execution_charset: Charset,
    /// `-fshort-wchar`
    pub short_wchar: bool,
    /// The default is the target's.
    pub relocation: Option<Relocation>,
    /// What follows `-fstack-protector`: nothing, `-all`, `-strong` or `-explicit`.
    pub stack_protector: Option<String>,
    /// `-march=` and `-mFEATURE`
    pub cpu_features: CpuFeatures,
}

/// The questions that only the parser can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// `__has_builtin`
    Builtin,
    /// `__has_attribute`
    Attribute,
    /// `__has_c_attribute`
    CAttribute,
}

/// Gives the value of a query about a name as written: `packed`, `__packed__` or `gnu::packed`.
pub type QueryHook = fn(&Target, Query, &str) -> u32;

/// How `-E` prints.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// `-P`
    pub no_line_markers: bool,
    /// `-C`
    pub keep_comments: bool,
    pub macros: PrintMacros,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PrintMacros {
    #[default]
    No,
    /// `-dD`: each definition where it is made.
    InPlace,
    /// `-dN`: the same, without parameters or text.
    NamesInPlace,
    /// `-dM`: the definitions at the end, and nothing else.
    Only,
}
