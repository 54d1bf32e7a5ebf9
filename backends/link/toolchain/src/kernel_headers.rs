//! Linux's own headers, such as `<linux/futex.h>`. They do not depend on the C library, and musl comes without them,
//! so it borrows those that lie among glibc's for the same processor.

use crate::{CLibrary, Origin};
use gantry_targets::Target;
use std::path::PathBuf;

/// The folders that Linux's `make headers_install` fills. Nothing else may be taken from glibc.
pub const KERNEL_FOLDERS: &[&str] = &[
    "asm",
    "asm-generic",
    "cxl",
    "drm",
    "fwctl",
    "linux",
    "misc",
    "mtd",
    "rdma",
    "regulator",
    "scsi",
    "sound",
    "video",
    "xen",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KernelHeaders {
    /// The C library's include folders are all that is searched.
    NotBorrowed,
    /// [`KERNEL_FOLDERS`] are also looked for in these.
    Borrowed(Vec<PathBuf>),
    /// There are none, and a sysroot for this triple would bring them.
    Missing(String),
}

impl KernelHeaders {
    pub fn find(target: &Target, library: &CLibrary) -> KernelHeaders {
        let Some(triple) = &target.sysroot.kernel_headers_triple else { return KernelHeaders::NotBorrowed };
        // A library that the user names is taken as it is, so that nothing else of this machine reaches the build.
        if matches!(library.origin, Origin::Given | Origin::Missing) || has_kernel_headers(library) {
            return KernelHeaders::NotBorrowed;
        }
        let lender = Target::find(triple).expect("a test finds every triple that a target's file names");
        match CLibrary::find(&lender, None).ok().filter(has_kernel_headers) {
            Some(glibc) => KernelHeaders::Borrowed(glibc.include_folders),
            None => KernelHeaders::Missing(triple.clone()),
        }
    }

    pub fn borrowed_folders(&self) -> &[PathBuf] {
        match self {
            KernelHeaders::Borrowed(folders) => folders,
            KernelHeaders::NotBorrowed | KernelHeaders::Missing(_) => &[],
        }
    }

    /// What to tell someone for whom one of them was not found.
    pub fn advice(&self) -> Option<String> {
        let KernelHeaders::Missing(triple) = self else { return None };
        Some(format!("musl has none of Linux's own headers; `gantry sysroot add {triple}` installs them"))
    }
}

fn has_kernel_headers(library: &CLibrary) -> bool {
    library.include_folders.iter().any(|folder| folder.join("asm/unistd.h").is_file())
}
