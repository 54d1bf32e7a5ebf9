//! What the driver asks of a link.

use std::ffi::OsString;
use std::path::PathBuf;

/// Runs Gantry on a command line such as `-c -O2 --target=T a.c -o a.o`. It builds the runtime helpers.
pub type Compile<'a> = &'a (dyn Fn(&[OsString]) -> anyhow::Result<()> + Sync);

#[derive(Clone, Debug, Default)]
pub struct LinkRequest {
    /// In the order of the command line.
    pub inputs: Vec<Input>,
    /// `-L`.
    pub library_folders: Vec<PathBuf>,
    /// The path that the caller will give the output, which names a DLL.
    pub output: PathBuf,
    pub kind: OutputKind,
    /// `-pie`, `-static-pie` or `-no-pie`. The default is PIE unless the link is static.
    pub pie: Option<bool>,
    /// `-static` or `-static-pie`.
    pub is_static: bool,
    /// In place of the target's. A program that has one is not static by default.
    pub interpreter: Option<String>,
    pub linker: Linker,
    /// `-nostartfiles` or `-nostdlib`.
    pub no_start_files: bool,
    /// `-nodefaultlibs` or `-nostdlib`.
    pub no_default_libraries: bool,
    /// `-pthread`.
    pub threads: bool,
    /// `-fprofile-generate` or `--coverage`, which are the same as `-lgcov`.
    pub profiles: bool,
    /// `-s`.
    pub strip: bool,
    /// `-rdynamic`.
    pub export_dynamic: bool,
    /// `-mwindows`.
    pub gui: bool,
    /// `-municode`.
    pub unicode: bool,
    pub sanitizers: crate::SanitizerRuntimes,
}

#[derive(Clone, Debug)]
pub enum Input {
    /// An object, archive, shared library, linker script, `.def` or `.res` file.
    File(PathBuf),
    /// A temporary object, which messages call by the name of its source.
    Compiled { object: PathBuf, source: PathBuf },
    /// `-l`.
    Library(OsString),
    /// One argument for the linker, from `-Wl,` or `-Xlinker`, or one of `-u`, `-T`, `-e`, `-z` and their values.
    Argument(OsString),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputKind {
    #[default]
    Executable,
    /// `-shared`.
    Shared,
    /// `-r`.
    Relocatable,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Linker {
    #[default]
    BuiltIn,
    /// What follows `-fuse-ld=`: `lld`, `bfd`, another name that follows `ld.`, or a path.
    External(OsString),
}
