//! Finding and opening the input files, and taking members out of archives.

use crate::model::{LINKER, LOAD_CONFIGURATION, Linker, Object, ObjectId};
use anyhow::{Context, Result, anyhow, ensure};
use cranelift_entity::EntityRef;
use gantry_link_core::archive::{Archive, ArchiveId, Member};
use gantry_link_core::command_line::{Input, InputFormat, InputName, Modifiers};
use gantry_link_core::messages::Origin;
use gantry_link_core::resolution::{Need, Resolver, search_archive};
use gantry_link_core::store::{Contents, Parts};
use object::{FileKind, pe};
use std::path::{Path, PathBuf};

/// Microsoft's C runtimes, which objects made for them name. The C library of this link takes their place.
const MICROSOFT_RUNTIMES: &[&str] =
    &["libcmt", "libcmtd", "msvcrt", "msvcrtd", "oldnames", "delayimp", "ucrt", "vcruntime"];

impl<'a> Linker<'a> {
    pub fn load_inputs(&mut self) -> Result<()> {
        for name in self.options.undefined.clone() {
            self.want(self.store.join(&[name.as_bytes()]));
        }
        if !self.options.delayed_dlls.is_empty() {
            self.want(crate::delay::HELPER);
        }
        for directive in std::mem::take(&mut self.options.directives) {
            ensure!(self.follow_directive(LINKER, &directive)?, "the built-in linker does not have '{directive}'");
        }
        let mut inputs = std::mem::take(&mut self.options.inputs.list);
        if let Some(position) = self.options.infers_entry_at {
            self.load_list(inputs.drain(..position).collect())?;
            self.infer_entry()?;
        }
        self.load_list(inputs)?;
        self.load_version_scripts()
    }

    pub fn load_list(&mut self, inputs: Vec<Input>) -> Result<()> {
        for input in inputs {
            match input.name {
                InputName::File(path) if input.modifiers.format == InputFormat::MainScript => {
                    self.load_script(&path, input.modifiers)?;
                }
                InputName::File(path) => self.load_file(&path, input.modifiers)?,
                InputName::Library(name) => {
                    let path =
                        self.find_library(&name, input.modifiers).with_context(|| format!("cannot find -l{name}"))?;
                    self.load_file(&path, input.modifiers)?;
                }
                InputName::GroupStart => self.open_groups.push(self.searched.len()),
                InputName::GroupEnd => {
                    let start = self.open_groups.pop().context("--end-group has no --start-group before it")?;
                    self.search_group(start)?;
                }
            }
        }
        Ok(())
    }

    fn search_group(&mut self, start: usize) -> Result<()> {
        let mut has_supplied = true;
        while std::mem::take(&mut has_supplied) {
            for index in start..self.searched.len() {
                has_supplied |= search_archive(self, self.searched[index])?;
            }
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
                    self.report.warnings.push(format!("cannot find '{name}', which {} asks for", self[object].origin))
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
        let folders = &self.options.inputs.folders;
        let mut exact = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        exact.find(|path| path.is_file()).or_else(|| folders.iter().find_map(|folder| find_in_any_case(folder, &names)))
    }

    fn load_file(&mut self, path: &Path, modifiers: Modifiers) -> Result<()> {
        let name = self.store.keep_text(&path.to_string_lossy());
        self.report.inputs.push(path.to_owned());
        let bytes = match self.store.open(path)? {
            Contents::Archive(data) => return self.load_archive(path, data, modifiers),
            Contents::SharedLibrary(_) => &[],
            Contents::Whole(bytes) => bytes,
        };
        let has_extension = |wanted: &str| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        if has_extension("def") {
            return self.load_definition_file(name, bytes);
        }
        if has_extension("res") && FileKind::parse(bytes).is_err() {
            self.resources.extend(gantry_resources::read_res(bytes).with_context(|| format!("cannot link '{name}'"))?);
            return Ok(());
        }
        self.load_binary(Object { origin: Origin::file(name), group: 0 }, bytes)
    }

    pub fn load_binary(&mut self, object: Object<'a>, data: &'a [u8]) -> Result<()> {
        let object = self.add_object(object);
        self.read_binary(object, data)
    }

    pub fn read_binary(&mut self, object: ObjectId, data: &'a [u8]) -> Result<()> {
        let loaded = match FileKind::parse(data) {
            Ok(FileKind::Coff) => self.load_object::<pe::ImageFileHeader>(object, data),
            Ok(FileKind::CoffBig) => self.load_object::<pe::AnonObjectHeaderBigobj>(object, data),
            Ok(FileKind::CoffImport) => self.load_short_import(data),
            Ok(FileKind::Pe64) => self.load_dll(object, data),
            _ => Err(anyhow!("it is not an x86-64 COFF object, an archive or a DLL")),
        };
        loaded.map_err(|error| self[object].origin.explain(error))
    }

    fn load_archive(&mut self, path: &Path, data: Parts<'a>, modifiers: Modifiers) -> Result<()> {
        let archive = match self.archives.iter().find(|(_, archive)| archive.path == path) {
            Some((known, _)) => known,
            None => self.archives.push(Archive::open(self.store, path, data)?),
        };
        if modifiers.whole_archive {
            let members = self.archives[archive].take_all()?;
            return members.into_iter().try_for_each(|member| self.load_archived(archive, member));
        }
        self.searched.push(archive);
        search_archive(self, archive).map(drop)
    }

    fn load_archived(&mut self, archive: ArchiveId, member: Member<'a>) -> Result<()> {
        self.load_binary(Object { origin: member.origin, group: archive.index() + 1 }, member.data)
    }

    /// The first archive that has the symbol, with its place in the index, unless a DLL before it has.
    pub fn first_archive_with(&self, name: &[u8]) -> Option<(ArchiveId, usize)> {
        let before = self.offers.get(name).map_or(self.searched.len(), |(_, before)| *before);
        self.searched[..before].iter().find_map(|&archive| Some((archive, self.archives[archive].find(name, 0)?)))
    }

    pub fn is_offered(&self, name: &[u8]) -> bool {
        self.offers.contains_key(name) || self.first_archive_with(name).is_some()
    }

    /// Nothing refers to it. MinGW's own is for Control Flow Guard, whose tables this linker does not make.
    pub fn take_load_configuration(&mut self) -> Result<()> {
        let Some((archive, place)) = self.first_archive_with(LOAD_CONFIGURATION) else { return Ok(()) };
        let origin = self.archives[archive].member_at(place)?.origin;
        if !(Object { origin, group: 0 }).is_runtime() {
            self.want(LOAD_CONFIGURATION);
        }
        Ok(())
    }

    /// Takes the symbol from wherever on the line it is first.
    pub fn take_offer(&mut self, name: &[u8]) -> Result<()> {
        if let Some((archive, place)) = self.first_archive_with(name) {
            let member = self.archives[archive].member_at(place)?;
            return if self.archives[archive].take(&member) { self.load_archived(archive, member) } else { Ok(()) };
        }
        if let Some((import, _)) = self.offers.remove(name) {
            self.add_import(import);
        }
        Ok(())
    }
}

impl<'a> Resolver<'a> for Linker<'a> {
    fn archive(&mut self, archive: ArchiveId) -> &mut Archive<'a> {
        &mut self.archives[archive]
    }

    fn wanted(&self, index: usize) -> Option<(&'a [u8], Need)> {
        let symbol = *self.wanted.get(index)?;
        let name = self[symbol].name;
        let is_lacking = self.lacks_definition(symbol) && !self.offers.contains_key(name);
        Some((name, if is_lacking { Need::Definition } else { Need::Nothing }))
    }

    fn gives_value(&self, _: &Member<'a>, _: &[u8]) -> bool {
        false
    }

    fn load_member(&mut self, archive: ArchiveId, member: Member<'a>, _: usize) -> Result<()> {
        self.load_archived(archive, member)
    }
}

fn find_in_any_case(folder: &Path, names: &[String]) -> Option<PathBuf> {
    let mut files: Vec<_> = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name()).collect();
    files.sort();
    names
        .iter()
        .find_map(|name| files.iter().find(|file| file.eq_ignore_ascii_case(name)))
        .map(|file| folder.join(file))
}
