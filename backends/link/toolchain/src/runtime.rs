//! The runtime: sources that Gantry carries, compiles on first use, and keeps in the cache. Each folder of them
//! becomes an archive with one member for each C or assembly file.

use crate::{Compile, Temporary, cache};
use anyhow::{Context, Result};
use gantry_archive::{Archive, Member};
use gantry_builtin::{RUNTIME, compiler_headers};
use gantry_targets::{Architecture, Backend, Target};
use rayon::prelude::*;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

const OPTIONS: &[&str] = &["-c", "-O2", "-fPIC", "-w", "-ffreestanding", "-fno-builtin", "-fvisibility=hidden"];

/// All the helpers that compiled code calls, as one archive for a build that runs a linker itself.
pub fn libgcc(target: &Target, compile: Compile) -> Result<PathBuf> {
    let folders: Vec<&str> = target.linking.runtime.iter().map(String::as_str).collect();
    Runtime::new(target, compile)?.archive_of("libgcc.a", &folders)
}

pub(crate) struct Runtime<'a> {
    target: &'a Target,
    compile: Compile<'a>,
    cache_folder: String,
}

impl<'a> Runtime<'a> {
    pub fn new(target: &'a Target, compile: Compile<'a>) -> Result<Runtime<'a>> {
        Ok(Runtime { target, compile, cache_folder: format!("runtime/{}/{}", cache::compiler_key()?, target.triple) })
    }

    pub fn cached_archive(&self, folder: &str) -> Option<PathBuf> {
        cache::existing(&format!("{}/{}", self.cache_folder, archive_name(folder)))
    }

    pub fn archive(&self, folder: &str) -> Result<PathBuf> {
        self.archive_of(&archive_name(folder), &[folder])
    }

    fn archive_of(&self, name: &str, folders: &[&str]) -> Result<PathBuf> {
        self.file(name, || {
            let members: Result<Vec<_>> = folders.iter().map(|folder| self.members(folder)).collect();
            Archive { members: members?.into_iter().flatten().collect(), thin: false }.write()
        })
    }

    fn members(&self, folder: &str) -> Result<Vec<Member<'static>>> {
        let names = files_in(folder).map(|(name, _)| name).filter(|name| name.ends_with(".c") || name.ends_with(".s"));
        let names: Vec<&str> = names.collect();
        let members = names.iter().zip(self.compile(folder, &names)?).map(|(name, object)| Member {
            name: Path::new(name).with_extension("o").display().to_string(),
            data: object.into(),
        });
        Ok(members.collect())
    }

    /// A cached file of this compiler and target.
    pub fn file(&self, name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<PathBuf> {
        cache::file(&format!("{}/{name}", self.cache_folder), make)
    }

    /// The objects of the named sources, which may include any of the runtime's files.
    fn compile(&self, folder: &str, names: &[&str]) -> Result<Vec<Vec<u8>>> {
        let scratch = Temporary::folder().context("cannot make a temporary folder")?;
        // Of the compiler's headers, which `-nostdinc` hides, the runtime needs the one that it implements.
        let headers = compiler_headers(self.target).iter().flat_map(|folder| folder.files);
        for (path, text) in RUNTIME.files.iter().chain(headers.filter(|(name, _)| *name == "unwind.h")) {
            let path = scratch.path().join(path);
            let written = fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, text));
            written.context("cannot write a temporary file")?;
        }
        let is_c_library = self.target.sysroot.builtin.as_deref() == folder.split('/').next();
        let mut common: Vec<OsString> = OPTIONS.iter().map(OsString::from).collect();
        common.push(format!("--target={}", self.target.triple).into());
        // The objects name their sources, and must be the same bytes whichever folder they are made in.
        common.push(format!("-ffile-prefix-map={}=gantry-runtime", scratch.path().display()).into());
        common.push(if is_c_library { "--sysroot=builtin" } else { "-nostdinc" }.into());
        common.extend(["-I".into(), scratch.path().into()]);
        // A program is marked as protected only if all of its objects are.
        let protection = match (self.target.architecture, self.target.backend) {
            (Architecture::X86_64, Backend::Elf) => Some("-fcf-protection"),
            (Architecture::Aarch64, _) => Some("-mbranch-protection=standard"),
            (Architecture::X86_64 | Architecture::Riscv64, _) => None,
        };
        common.extend(protection.map(OsString::from));
        let compile = |name: &&str| {
            let source = scratch.path().join(folder).join(name);
            let object = source.with_extension("o");
            let arguments = [&common[..], &[source.into(), "-o".into(), object.clone().into()]].concat();
            (self.compile)(&arguments).with_context(|| format!("in Gantry's own {folder}/{name}"))?;
            Ok(fs::read(object)?)
        };
        names.par_iter().map(compile).collect()
    }
}

fn archive_name(folder: &str) -> String {
    format!("libgantry-{}.a", folder.replace('/', "-"))
}

/// The names and texts of the files directly in one folder of the runtime sources.
pub(crate) fn files_in(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let paths = RUNTIME.files.iter().filter_map(|(path, text)| Some((path.rsplit_once('/')?, *text)));
    paths.filter(move |((own, _), _)| *own == folder).map(|((_, name), text)| (name, text))
}
