//! The libraries of a MinGW sysroot that a link does not take as and where the command line names them.

use crate::line::{Job, archive_name};
use crate::{Input, Origin};
use std::ffi::OsStr;
use std::path::Path;

/// These have functions of ISO C too: with MinGW's `long double`, or in ntdll's case a `sprintf` with no `%f`.
const RIVALS_OF_BUILTIN: [&str; 5] = ["mingw32", "mingwex", "moldname", "ntdll", "ucrtbase"];

impl Job<'_> {
    /// The archive to take for a DLL that no system has, and that an added sysroot cannot put beside the program.
    pub fn static_stand_in(&self, input: &Input) -> Option<String> {
        let name = match input {
            Input::Library(name) => name.to_str()?,
            Input::Argument(argument) => argument.to_str()?.strip_prefix("-l")?,
            // CMake and Meson name what they find by its path.
            Input::File(path) if self.is_in_sysroot(path) => {
                path.file_name()?.to_str()?.strip_prefix("lib")?.strip_suffix(".dll.a")?
            }
            _ => return None,
        };
        let is_listed = self.target.linking.static_when_added.iter().any(|listed| name.eq_ignore_ascii_case(listed));
        let is_added = self.library.origin == Origin::Added || self.library.has_platform();
        if !is_listed || !is_added {
            return None;
        }
        let is_sysroots = matches!(input, Input::File(_)) || self.means_sysroots(name.as_ref());
        let archive = archive_name(name.as_ref());
        (is_sysroots && self.library.find_file(&archive).is_some()).then_some(archive)
    }

    /// Whether `-lNAME` must wait until the built-in library has supplied what it can.
    pub fn follows_builtin(&self, name: &OsStr) -> bool {
        let is_rival = RIVALS_OF_BUILTIN.iter().any(|rival| name.eq_ignore_ascii_case(rival));
        is_rival && self.library.has_platform() && self.uses_default_libraries() && self.means_sysroots(name)
    }

    fn means_sysroots(&self, name: &OsStr) -> bool {
        self.users_library(name).is_none_or(|path| self.is_in_sysroot(&path))
    }

    fn is_in_sysroot(&self, file: &Path) -> bool {
        let Some(folder) = file.parent().and_then(|folder| folder.canonicalize().ok()) else { return false };
        self.library.library_folders.iter().any(|own| own.canonicalize().is_ok_and(|own| own == folder))
    }
}
