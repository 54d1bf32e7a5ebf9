//! The headers and runtime sources that Gantry carries inside its binary.

use gantry_targets::{Architecture, Target};

/// A folder of this crate.
#[derive(Clone, Copy, Debug)]
pub struct Folder {
    /// What diagnostics call it.
    pub name: &'static str,
    /// Each file's path inside the folder, with `/` as the separator, and its bytes; sorted by path.
    pub files: &'static [(&'static str, &'static [u8])],
}

impl Folder {
    pub fn file(&self, path: &str) -> Option<&'static [u8]> {
        self.files.iter().find(|(name, _)| *name == path).map(|(_, bytes)| *bytes)
    }
}

macro_rules! folder {
    ($name:literal) => {
        Folder { name: concat!("gantry/", $name), files: include!(concat!(env!("OUT_DIR"), "/", $name, ".rs")) }
    };
}

/// The compiler's own headers, which are searched before the C library's.
pub fn compiler_headers(target: &Target) -> &'static [Folder] {
    if target.architecture == Architecture::X86_64 { &COMPILER_HEADERS } else { &COMPILER_HEADERS[..1] }
}

static COMPILER_HEADERS: [Folder; 2] = [folder!("include"), folder!("intrinsics")];

/// The ISO C library's headers, for a machine with no C library files.
pub static LIBC_HEADERS: Folder = folder!("libc");

/// The sources of the start-up code and the runtime helpers.
pub static RUNTIME: Folder = folder!("runtime");
