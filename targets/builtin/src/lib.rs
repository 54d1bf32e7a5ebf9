//! The headers and runtime sources that Gantry carries inside its binary.

use gantry_targets::{Architecture, Target};
use std::sync::LazyLock;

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
    match target.architecture {
        Architecture::X86_64 => &X86_64_HEADERS,
        Architecture::Aarch64 => &AARCH64_HEADERS,
        Architecture::Riscv64 => std::slice::from_ref(&COMMON_HEADERS),
    }
}

static COMMON_HEADERS: Folder = folder!("include");
static X86_64_HEADERS: [Folder; 2] = [COMMON_HEADERS, folder!("intrinsics")];
static AARCH64_HEADERS: [Folder; 2] = [COMMON_HEADERS, folder!("aarch64")];

/// The ISO C library's headers, for a machine with no C library files.
pub static LIBC_HEADERS: Folder = folder!("libc");

/// What comes before MinGW's headers on the `-msvc` triple: the files that adapt them, and the ISO C headers of which
/// MinGW's would call its own mathematics, with another `long double`, or that have nothing of Microsoft's to add.
pub fn headers_before_platform() -> Folder {
    const KEPT: [&str; 7] = ["__system.h", "assert.h", "complex.h", "fenv.h", "inttypes.h", "math.h", "setjmp.h"];
    static FILES: LazyLock<Vec<(&str, &[u8])>> = LazyLock::new(|| {
        let kept = LIBC_HEADERS.files.iter().filter(|(name, _)| KEPT.contains(name));
        let mut files: Vec<_> = kept.chain(ADAPTING_HEADERS.files).copied().collect();
        files.sort();
        files
    });
    Folder { files: &FILES, ..ADAPTING_HEADERS }
}

static ADAPTING_HEADERS: Folder = folder!("microsoft");

/// The sources of the start-up code and the runtime helpers.
pub static RUNTIME: Folder = folder!("runtime");
