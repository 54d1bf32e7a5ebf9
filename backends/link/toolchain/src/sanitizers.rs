//! The runtimes of the sanitizers: Gantry's own for undefined behaviour, and the system's libasan and liblsan.

use crate::OutputKind;
use crate::line::Job;
use anyhow::{Result, bail, ensure};
use std::ffi::OsString;
use std::path::PathBuf;

/// In the runtime's sources.
pub(crate) const UNDEFINED_FOLDER: &str = "ubsan";

#[derive(Clone, Copy, Debug, Default)]
pub struct SanitizerRuntimes {
    pub undefined: bool,
    pub address: bool,
    /// libasan includes it.
    pub leak: bool,
    /// `-static-libasan`
    pub has_static_address: bool,
    /// `-static-liblsan`
    pub has_static_leak: bool,
}

/// A library that replaces `malloc`.
struct Allocator {
    option: &'static str,
    name: &'static str,
    is_static: bool,
}

impl Job<'_> {
    fn allocator(&self) -> Option<Allocator> {
        let wanted = self.request.sanitizers;
        let allocator = match (wanted.address, wanted.leak) {
            (true, _) => Allocator { option: "address", name: "asan", is_static: wanted.has_static_address },
            (_, true) => Allocator { option: "leak", name: "lsan", is_static: wanted.has_static_leak },
            _ => return None,
        };
        // A shared library leaves a static runtime to the program.
        let is_left = allocator.is_static && self.request.kind == OutputKind::Shared;
        Some(allocator).filter(|_| self.uses_default_libraries() && !is_left)
    }

    /// What comes before the inputs, since the library must be the first that a program loads.
    pub(crate) fn sanitizer_arguments(&self) -> Result<Vec<OsString>> {
        let Some(Allocator { option, name, is_static }) = self.allocator() else { return Ok(Vec::new()) };
        let advice = format!("-static-lib{name} links its runtime alone statically");
        ensure!(!self.request.is_static, "'-static' cannot be combined with '-fsanitize={option}'; {advice}");
        let file = format!("lib{name}.{}", if is_static { "a" } else { "so" });
        let Some(library) = self.find_sanitizer_file(&file) else {
            bail!(
                "'-fsanitize={option}' needs {file}, which comes with GCC: install Debian's or Ubuntu's package 'gcc' \
                 (or only its 'libgcc-N-dev'), or Fedora's 'gcc' and 'lib{name}{}'; or name its folder with -L",
                if is_static { "-static" } else { "" }
            );
        };
        // It starts the runtime before any constructor.
        let start = library.with_file_name(format!("lib{name}_preinit.o"));
        let start = Some(start).filter(|path| self.request.kind == OutputKind::Executable && path.is_file());
        let state = if is_static { "--whole-archive" } else { "--no-as-needed" };
        let arguments = ["--push-state".into(), state.into(), library.into(), "--pop-state".into()];
        Ok(start.map(OsString::from).into_iter().chain(arguments).collect())
    }

    /// What a static one needs in turn.
    pub(crate) fn sanitizer_libraries(&self) -> &'static [&'static str] {
        match self.allocator() {
            Some(Allocator { is_static: true, .. }) => &["-lrt", "-ldl", "-lpthread", "-lm"],
            _ => &[],
        }
    }

    fn find_sanitizer_file(&self, file: &str) -> Option<PathBuf> {
        let mut of_user = self.request.library_folders.iter().map(|folder| folder.join(file));
        let of_system = || self.library.find_file_of_gcc(self.target, file).or_else(|| self.library.find_file(file));
        of_user.find(|path| path.is_file()).or_else(of_system)
    }
}
