//! What the ELF and PE linkers share. Nothing here knows an object format.

pub mod archive;
pub mod command_line;
pub mod liveness;
pub mod messages;
pub mod resolution;
pub mod script;
pub mod store;
pub mod whole_program;

use std::path::PathBuf;

/// What a link made. The caller writes the files.
#[derive(Debug, Default)]
pub struct Linked {
    /// `None` if the linker only answered a question, such as `--version`.
    pub contents: Option<Vec<u8>>,
    /// Whether the output is for another link rather than for running.
    pub is_object: bool,
    /// Whether an archive supplied something that was wanted only after its turn.
    pub has_looked_back: bool,
    /// Other files that options ask for, such as a map or an import library.
    pub companions: Vec<(PathBuf, Vec<u8>)>,
    pub warnings: Vec<String>,
    /// For standard error, though they are no warnings.
    pub remarks: Vec<String>,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
    /// For standard output.
    pub printed: String,
}
