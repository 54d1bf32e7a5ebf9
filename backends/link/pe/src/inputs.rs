//! Finding and opening the input files, and taking members out of archives.

use crate::model::{Linker, Object, Offer, text};
use crate::options::{InputName, Modifiers};
use anyhow::{Context, Result, anyhow, bail, ensure};
use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};
use object::{FileKind, ReadCache, pe};
use rustc_hash::FxHashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

type Data<'a> = &'a ReadCache<File>;

pub(crate) struct Archive<'a> {
    path: PathBuf,
    name: &'a str,
    data: Data<'a>,
    file: ArchiveFile<'a, Data<'a>>,
    /// Where the data of each loaded member starts, or for a thin archive its header.
    loaded: FxHashSet<u64>,
}

/// Microsoft's C runtimes, which objects made for them name. The C library of this link takes their place.
const MICROSOFT_RUNTIMES: &[&str] = &["libcmt", "libcmtd", "msvcrt", "msvcrtd", "oldnames", "ucrt", "vcruntime"];

impl<'a> Linker<'a> {
    pub fn load_inputs(&mut self) -> Result<()> {
        for input in std::mem::take(&mut self.options.inputs) {
            let path = match input.name {
                InputName::File(path) => path,
                InputName::Library(name) => {
                    self.find_library(&name, input.modifiers).with_context(|| format!("cannot find -l{name}"))?
                }
            };
            self.load_file(&path, input.modifiers)?;
        }
        Ok(())
    }

    /// Loads the libraries that `#pragma comment(lib, ...)` names.
    pub fn load_default_libraries(&mut self) -> Result<()> {
        for (name, object) in std::mem::take(&mut self.default_libraries) {
            let has_suffix = name.to_ascii_lowercase().ends_with(".lib");
            let stem = if has_suffix { &name[..name.len() - 4] } else { &name };
            if MICROSOFT_RUNTIMES.iter().any(|runtime| stem.eq_ignore_ascii_case(runtime)) {
                continue;
            }
            let spellings = [stem.to_owned(), format!(":{name}")];
            let found = spellings.iter().find_map(|spelling| self.find_library(spelling, Modifiers::default()));
            match found.or_else(|| Some(PathBuf::from(&name)).filter(|path| path.is_file())) {
                Some(path) => self.load_file(&path, Modifiers::default())?,
                None => {
                    self.warnings.push(format!("cannot find '{name}', which {} asks for", self.object_name(object)))
                }
            }
        }
        Ok(())
    }

    /// As on Windows, letter case does not matter; but a name that matches exactly is preferred.
    fn find_library(&self, name: &str, modifiers: Modifiers) -> Option<PathBuf> {
        let patterns: &[_] = if modifiers.static_only {
            &[("lib", ".a"), ("", ".lib"), ("lib", ".lib")]
        } else {
            &[
                ("lib", ".dll.a"),
                ("", ".dll.a"),
                ("lib", ".a"),
                ("", ".lib"),
                ("lib", ".lib"),
                ("lib", ".dll"),
                ("", ".dll"),
            ]
        };
        let names: Vec<String> = match name.strip_prefix(':') {
            Some(exact) => vec![exact.to_owned()],
            None => patterns.iter().map(|(prefix, suffix)| format!("{prefix}{name}{suffix}")).collect(),
        };
        let folders = &self.options.library_folders;
        let mut exact = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        exact.find(|path| path.is_file()).or_else(|| folders.iter().find_map(|folder| find_in_any_case(folder, &names)))
    }

    fn load_file(&mut self, path: &Path, modifiers: Modifiers) -> Result<()> {
        let known = self.archives.iter().position(|archive| archive.path == path);
        if let Some(archive) = known {
            return if modifiers.whole_archive { self.load_all_members(archive) } else { Ok(()) };
        }
        let name: &'a str = self.store.bytes.alloc_str(&path.to_string_lossy());
        let unreadable = || format!("cannot read '{name}'");
        let mut file = File::open(path).with_context(unreadable)?;
        let mut bytes = Vec::new();
        file.by_ref().take(2).read_to_end(&mut bytes).with_context(unreadable)?;
        if bytes == b"!<" {
            return self.load_archive(path, name, self.store.files.alloc(ReadCache::new(file)), modifiers);
        }
        file.read_to_end(&mut bytes).with_context(unreadable)?;
        let bytes: &'a [u8] = self.store.contents.alloc(bytes);
        let has_extension = |wanted: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        if has_extension("def") {
            return self.load_definition_file(name, bytes);
        }
        if has_extension("res") && FileKind::parse(bytes).is_err() {
            self.resources.extend(gantry_resources::read_res(bytes).with_context(|| format!("cannot link '{name}'"))?);
            return Ok(());
        }
        self.load_binary(Object { file: name, member: None, group: 0 }, bytes)
    }

    fn load_binary(&mut self, object: Object<'a>, data: &'a [u8]) -> Result<()> {
        let object = self.add_object(object);
        let loaded = match FileKind::parse(data) {
            Ok(FileKind::Coff) => self.load_object::<pe::ImageFileHeader>(object, data),
            Ok(FileKind::CoffBig) => self.load_object::<pe::AnonObjectHeaderBigobj>(object, data),
            Ok(FileKind::CoffImport) => self.load_short_import(data),
            Ok(FileKind::Pe64) => self.load_dll(object, data),
            _ => Err(anyhow!("it is not an x86-64 COFF object, an archive or a DLL")),
        };
        loaded.map_err(|error| match error.downcast_ref::<object::Error>() {
            Some(cause) => anyhow!("'{}' is truncated or damaged ({cause})", self.object_name(object)),
            None => error.context(format!("cannot link '{}'", self.object_name(object))),
        })
    }

    fn load_archive(&mut self, path: &Path, name: &'a str, data: Data<'a>, modifiers: Modifiers) -> Result<()> {
        let file = ArchiveFile::parse(data).map_err(|_| damaged(name))?;
        let archive = self.archives.len();
        self.archives.push(Archive { path: path.to_owned(), name, data, file, loaded: FxHashSet::default() });
        if modifiers.whole_archive {
            return self.load_all_members(archive);
        }
        let Some(index) = file.symbols().map_err(|_| damaged(name))? else {
            ensure!(file.members().next().is_none(), "'{name}' has no index of symbols; `gantry ranlib` adds one");
            return Ok(());
        };
        self.offers.reserve(index.size_hint().0);
        for symbol in index {
            let symbol = symbol.map_err(|_| damaged(name))?;
            self.offers.entry(symbol.name()).or_insert(Offer::Member { archive, offset: symbol.offset() });
        }
        Ok(())
    }

    fn load_all_members(&mut self, archive: usize) -> Result<()> {
        let Archive { file, name, .. } = self.archives[archive];
        file.members().try_for_each(|member| self.load_member(archive, member.map_err(|_| damaged(name))?))
    }

    pub fn load_member_at(&mut self, archive: usize, offset: ArchiveOffset) -> Result<()> {
        let Archive { file, name, .. } = self.archives[archive];
        self.load_member(archive, file.member(offset).map_err(|_| damaged(name))?)
    }

    fn load_member(&mut self, index: usize, member: ArchiveMember<'a>) -> Result<()> {
        let archive = &mut self.archives[index];
        let identity = if member.is_thin() { member.name().as_ptr() as u64 } else { member.file_range().0 };
        if !archive.loaded.insert(identity) {
            return Ok(());
        }
        let name = archive.name;
        let data = if member.is_thin() {
            let path = archive.path.with_file_name(&*text(member.name()));
            let Ok(data) = std::fs::read(&path) else {
                bail!("cannot read '{}', a member of '{name}'", path.display())
            };
            self.store.contents.alloc(data)
        } else {
            member.data(archive.data).map_err(|_| damaged(name))?
        };
        self.load_binary(Object { file: name, member: Some(member.name()), group: index + 1 }, data)
    }
}

fn damaged(name: &str) -> anyhow::Error {
    anyhow!("'{name}' is truncated or damaged")
}

fn find_in_any_case(folder: &Path, names: &[String]) -> Option<PathBuf> {
    let mut files: Vec<_> = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name()).collect();
    files.sort();
    names
        .iter()
        .find_map(|name| files.iter().find(|file| file.eq_ignore_ascii_case(name)))
        .map(|file| folder.join(file))
}
