//! The link line, in GNU ld's spelling, which the built-in linkers and the external ones all read.

use crate::link::runtime_folders;
use crate::{CLibrary, Input, LinkRequest, Linker, OutputKind, embedded};
use anyhow::{Result, bail};
use gantry_targets::{Architecture, Backend, Target};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Libraries that come with GCC, whose contents Gantry's runtime supplies.
const GCC_LIBRARIES: &[&str] = &["gcc", "gcc_eh", "gcc_s", "gcov", "atomic", "ssp", "ssp_nonshared"];
/// Those of them that a process must have once: the unwinder, and the locks of wide atomics. The system's copy is
/// taken where there is one.
const PROCESS_LIBRARIES: &[&str] = &["gcc_s", "atomic"];

pub(crate) struct Job<'a> {
    pub target: &'a Target,
    pub library: &'a CLibrary,
    pub request: &'a LinkRequest,
}

#[derive(Default)]
struct Line(Vec<OsString>);

impl Line {
    fn add(&mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.0.extend(arguments.into_iter().map(|argument| argument.as_ref().to_owned()));
    }

    fn add_if(&mut self, condition: bool, argument: &str) {
        self.add(condition.then_some(argument));
    }

    fn add_joined(&mut self, option: &str, value: impl AsRef<OsStr>) {
        self.0.push([option.as_ref(), value.as_ref()].into_iter().collect());
    }

    /// Keeps a linker from reading the name as an option or a response file.
    fn add_file(&mut self, path: &Path) {
        let ambiguous = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
        self.add_joined(if ambiguous { "./" } else { "" }, path);
    }
}

impl Job<'_> {
    /// `embedded` holds the files of the built-in C library, if that is in use, and `runtime` the helper archives.
    pub fn line(&self, embedded: &embedded::Files, runtime: &[PathBuf]) -> Result<Vec<OsString>> {
        let request = self.request;
        let mut line = Line::default();
        line.add(["-m", &self.target.linking.emulation]);
        match self.target.backend {
            Backend::Elf => self.elf_options(&mut line)?,
            Backend::Coff => self.pe_options(&mut line),
        }
        line.add_if(request.strip, "-s");
        line.add([OsStr::new("-o"), request.output.as_ref()]);
        request.library_folders.iter().for_each(|folder| line.add_joined("-L", folder));
        if self.uses_start_files() {
            line.add(&embedded.start);
            line.add(self.library_files(self.start_files())?);
        }
        line.add(self.sanitizer_arguments()?);
        for (index, input) in request.inputs.iter().enumerate() {
            self.add_input(&mut line, input, &request.inputs[..index]);
        }
        // After the inputs, so that a folder in `-Wl,-L` is searched before them.
        self.library.library_folders.iter().for_each(|folder| line.add_joined("-L", folder));
        self.folders_of_gcc().iter().for_each(|folder| line.add_joined("-L", folder));
        if self.uses_default_libraries() {
            // The inner group leaves to the runtime only what the C library lacks. lld has no groups within groups.
            let has_inner_group = request.linker == Linker::BuiltIn;
            line.add(["--start-group"]);
            line.add_if(has_inner_group, "--start-group");
            line.add(&embedded.libraries);
            self.add_default_libraries(&mut line);
            line.add_if(has_inner_group, "--end-group");
            line.add(runtime);
            line.add(["--end-group"]);
        } else {
            line.add(&embedded.libraries);
            line.add(runtime);
        }
        // It has arithmetic helpers too, so it waits until all of ours are there to come first.
        if let Some(unwinder) = embedded.unwinder.as_ref().filter(|_| runtime.len() == runtime_folders(self).len()) {
            line.add(["--push-state".as_ref(), "--as-needed".as_ref(), unwinder.as_os_str(), "--pop-state".as_ref()]);
        }
        if self.uses_start_files() {
            line.add(self.library_files(&self.target.linking.end_files)?);
        }
        Ok(line.0)
    }

    /// The folders that hold the libraries of GCC's which the command line asks for.
    fn folders_of_gcc(&self) -> Vec<PathBuf> {
        let names = self.request.inputs.iter().filter_map(|input| match input {
            Input::Library(name) => name.to_str(),
            Input::Argument(argument) => argument.to_str()?.strip_prefix("-l"),
            _ => None,
        });
        let files = names.flat_map(|name| match name.strip_prefix(':') {
            Some(file) => vec![file.to_owned()],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        });
        let found = files.filter_map(|file| self.library.find_file_of_gcc(self.target, &file));
        let mut folders: Vec<PathBuf> = found.filter_map(|path| path.parent().map(Path::to_owned)).collect();
        folders.dedup();
        folders
    }

    pub fn uses_start_files(&self) -> bool {
        !self.request.no_start_files && self.request.kind != OutputKind::Relocatable
    }

    pub fn uses_default_libraries(&self) -> bool {
        !self.request.no_default_libraries && self.request.kind != OutputKind::Relocatable
    }

    pub fn names_library(&self, wanted: &str) -> bool {
        self.request.inputs.iter().any(|input| matches!(input, Input::Library(name) if name == wanted))
    }

    /// Whether the unwinder is libgcc_s. Two in one process cannot read each other's frames.
    pub fn shares_unwinder(&self) -> bool {
        let exists = || self.target.linking.loads_libgcc || self.shared_unwinder().is_some();
        self.target.backend == Backend::Elf && self.takes_shared_libraries(&self.request.inputs) && exists()
    }

    pub fn shared_unwinder(&self) -> Option<PathBuf> {
        let mut of_user = self.request.library_folders.iter().map(|folder| folder.join(embedded::SHARED_UNWINDER));
        self.library.find_file(embedded::SHARED_UNWINDER).or_else(|| of_user.find(|path| path.is_file()))
    }

    fn is_pie(&self) -> bool {
        self.request.pie.unwrap_or(!self.request.is_static)
    }

    fn elf_options(&self, line: &mut Line) -> Result<()> {
        let request = self.request;
        // The C library's linker scripts hold absolute paths, which lead into the sysroot only if it is a whole tree.
        let root = &self.library.root;
        if root.parent().is_some() && root.join("usr").is_dir() {
            line.add_joined("--sysroot=", root);
        }
        if request.kind == OutputKind::Relocatable {
            line.add(["-r"]);
            return Ok(());
        }
        if request.is_static && self.library.is_builtin() && self.uses_default_libraries() {
            bail!("-static needs the C library's code: {}", self.library.advice(self.target).unwrap_or_default());
        }
        line.add(["--eh-frame-hdr", "--build-id", "--hash-style=gnu", "-z", "relro"]);
        line.add_if(self.target.architecture == Architecture::Aarch64, "--fix-cortex-a53-843419");
        // The built-in library lists only a part of what other libraries will find in the real one.
        line.add_if(self.library.is_builtin(), "--allow-shlib-undefined");
        line.add_if(request.is_static, "-static");
        line.add_if(request.export_dynamic, "--export-dynamic");
        if request.kind == OutputKind::Shared {
            line.add(["-shared"]);
            // An older glibc refers to it only weakly, and without it exit handlers would outlive `dlclose`.
            line.add_if(self.uses_start_files() && self.uses_default_libraries(), "--undefined=__dso_handle");
            return Ok(());
        }
        line.add_if(self.is_pie(), "-pie");
        match request.interpreter.as_ref().or(self.target.linking.interpreter.as_ref()) {
            Some(interpreter) if !request.is_static => line.add(["-dynamic-linker", interpreter]),
            _ => line.add_if(self.is_pie(), "--no-dynamic-linker"),
        }
        Ok(())
    }

    fn pe_options(&self, line: &mut Line) {
        let request = self.request;
        line.add_if(request.kind == OutputKind::Relocatable, "-r");
        if request.kind == OutputKind::Shared {
            line.add(["--shared"]);
            // The built-in linker has this default, which leaves the choice to an /entry directive.
            line.add_if(request.linker != Linker::BuiltIn, "--entry=DllMainCRTStartup");
        }
        if request.gui {
            line.add(["--subsystem", "windows"]);
        }
        line.add([if request.is_static { "-Bstatic" } else { "-Bdynamic" }, "--no-insert-timestamp"]);
    }

    fn start_files(&self) -> &[String] {
        let files = &self.target.linking.start_files;
        match (self.request.kind, self.is_pie(), self.request.is_static) {
            (OutputKind::Shared, ..) => &files.shared,
            _ if self.request.unicode && !files.unicode.is_empty() => &files.unicode,
            (_, true, true) => &files.static_pie,
            (_, true, false) => &files.pie,
            (_, false, _) => &files.fixed,
        }
    }

    fn library_files(&self, names: &[String]) -> Result<Vec<PathBuf>> {
        if self.library.is_builtin() {
            return Ok(Vec::new());
        }
        let find = |name| match (self.library.find_file(name), self.library.advice(self.target)) {
            (Some(path), _) => Ok(path),
            (None, Some(advice)) => bail!("cannot link: {advice}"),
            (None, None) => bail!("the C library at {} has no {name}", self.library),
        };
        names.iter().map(find).collect()
    }

    fn add_input(&self, line: &mut Line, input: &Input, earlier: &[Input]) {
        if let Some(archive) = self.static_stand_in(input) {
            return line.add_joined("-l:", archive);
        }
        match input {
            Input::File(path) | Input::Compiled { object: path, .. } => line.add_file(path),
            Input::Argument(argument) => line.add([argument]),
            Input::Library(name) if self.follows_builtin(name) => {}
            Input::Library(name) if self.is_supplied(name) => {
                if PROCESS_LIBRARIES.iter().any(|known| name == known) && self.takes_shared_libraries(earlier) {
                    line.add(self.library.find_file(format!("lib{}.so.1", name.display())));
                }
            }
            Input::Library(name) => line.add_joined("-l", self.spelling_of(name)),
        }
    }

    fn takes_shared_libraries(&self, earlier: &[Input]) -> bool {
        let choice = |input: &Input| match input {
            Input::Argument(argument) => match argument.to_str()?.trim_start_matches('-') {
                "Bstatic" | "dn" | "non_shared" | "static" => Some(false),
                "Bdynamic" | "dy" | "call_shared" => Some(true),
                _ => None,
            },
            _ => None,
        };
        !self.request.is_static && earlier.iter().rev().find_map(choice).unwrap_or(true)
    }

    /// The C library's names are in lower case, and an external linker looks for a name only as it is written.
    fn spelling_of(&self, name: &OsStr) -> OsString {
        let lower = name.to_ascii_lowercase();
        let is_in_c_library = || self.library.find_file(archive_name(name)).is_some();
        let differs = self.target.case_insensitive_names && lower != name;
        if differs && self.users_library(name).is_none() && is_in_c_library() { lower } else { name.to_owned() }
    }

    /// Whether `-lNAME` asks for something that every link already has.
    fn is_supplied(&self, name: &OsStr) -> bool {
        let among = |names: &[&str]| names.iter().any(|known| name.eq_ignore_ascii_case(known));
        let ours = among(GCC_LIBRARIES) || self.library.is_builtin() && among(embedded::LIBRARY_NAMES);
        ours && self.users_library(name).is_none()
    }

    /// The file that `-lNAME` finds in one of the `-L` folders.
    pub fn users_library(&self, name: &OsStr) -> Option<PathBuf> {
        let suffixes: &[&str] = match self.target.backend {
            Backend::Elf => &["so", "a"],
            Backend::Coff => &["dll.a", "a"],
        };
        let names: Vec<_> = suffixes.iter().map(|suffix| format!("lib{}.{suffix}", name.display())).collect();
        let folders = self.request.library_folders.iter();
        folders.flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|path| path.is_file())
    }

    fn add_default_libraries(&self, line: &mut Line) {
        if self.library.is_builtin() && !self.library.has_platform() {
            return;
        }
        let linking = &self.target.linking;
        if self.request.threads {
            self.add_input(line, &Input::Library("pthread".into()), &[]);
        }
        if self.request.gui {
            line.add(&linking.gui_libraries);
        }
        line.add(&linking.libraries);
        line.add(self.sanitizer_libraries());
        for input in &self.request.inputs {
            match input {
                Input::Library(name) if self.follows_builtin(name) => line.add_joined("-l", name.to_ascii_lowercase()),
                _ => {}
            }
        }
    }
}

pub(crate) fn archive_name(library: &OsStr) -> String {
    format!("lib{}.a", library.to_ascii_lowercase().display())
}
