//! Finding each input, and telling what it is.

use super::Resolver;
use crate::model::{ALLOCATED, Definition, Object, Section, Symbol, WRITABLE};
use anyhow::{Context, Result, bail};
use gantry_link_core::command_line::{Input, InputFormat, InputName, Modifiers};
use gantry_link_core::messages::Origin;
use gantry_link_core::store::Contents;
use object::{ReadRef, elf};
use std::path::{Path, PathBuf};

/// How much of an ELF header says which processor the file is for.
const IDENTITY_SIZE: u64 = 20;

impl<'a> Resolver<'a> {
    /// `script` is the file that names the input, if one does.
    pub(super) fn load_input(&mut self, input: &Input, script: Option<&Path>) -> Result<()> {
        let modifiers = input.modifiers;
        match (&input.name, script) {
            (InputName::GroupStart, _) => self.open_groups.push(self.suppliers.len()),
            (InputName::GroupEnd, _) => self.close_group()?,
            (InputName::Library(name), _) => {
                let names = match name.strip_prefix(':') {
                    Some(exact) => vec![exact.to_owned()],
                    None if modifiers.static_only || self.options.is_partial() => vec![format!("lib{name}.a")],
                    None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
                };
                let places = self.folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
                let (path, contents) = self.first_suitable(places.collect(), &format!("-l{name}"))?;
                let recorded = name.strip_prefix(':').map_or(path.file_name().unwrap_or_default(), AsRef::as_ref);
                self.load_contents(&path, recorded.as_ref(), contents, modifiers)?;
            }
            (InputName::File(name), Some(script)) => {
                let wanted = format!("'{}', which '{}' names", name.display(), script.display());
                let (path, contents) = self.first_suitable(self.places_named_by_script(name, script), &wanted)?;
                self.load_contents(&path, if name.is_relative() { name } else { &path }, contents, modifiers)?;
            }
            (InputName::File(path), None) => self.load_file(&self.options.expand_sysroot(path), modifiers)?,
        }
        Ok(())
    }

    fn load_file(&mut self, path: &Path, modifiers: Modifiers) -> Result<()> {
        match modifiers.format {
            InputFormat::Detected => self.load_contents(path, path, self.store.open(path)?, modifiers),
            InputFormat::MainScript => self.load_main_script(path, modifiers),
            InputFormat::Binary => self.load_binary(path),
            InputFormat::SymbolsOnly => {
                let origin = self.note_file(path);
                self.load_symbols_only(origin, self.store.read(path)?).map_err(|error| origin.explain(error))
            }
        }
    }

    /// A script inside the sysroot means places inside it.
    fn places_named_by_script(&self, name: &Path, script: &Path) -> Vec<PathBuf> {
        let expanded = self.options.expand_sysroot(name);
        if expanded != name {
            return vec![expanded];
        }
        if name.has_root() {
            let root = self.options.sysroot.as_ref().and_then(|root| root.canonicalize().ok());
            let is_inside = root.is_some_and(|root| script.canonicalize().is_ok_and(|real| real.starts_with(root)));
            return vec![if is_inside { self.options.inside_sysroot(name) } else { expanded }];
        }
        let nearby = [script.with_file_name(name), expanded];
        nearby.into_iter().chain(self.folders.iter().map(|folder| folder.join(name))).collect()
    }

    /// The first of the files that exists and is not for another processor.
    pub(super) fn first_suitable(&mut self, places: Vec<PathBuf>, wanted: &str) -> Result<(PathBuf, Contents<'a>)> {
        let mut skipped = String::new();
        for path in places.into_iter().filter(|path| path.is_file()) {
            let contents = self.store.open(&path)?;
            if self.is_suitable(&path, contents)? {
                return Ok((path, contents));
            }
            skipped += &format!("\nnote: '{}' is not for {}", path.display(), self.options.machine.format_name());
        }
        bail!("cannot find {wanted}{skipped}")
    }

    fn is_suitable(&mut self, path: &Path, contents: Contents<'a>) -> Result<bool> {
        let machine = self.options.machine;
        Ok(match contents {
            Contents::SharedLibrary(data) => {
                !data.read_bytes_at(0, IDENTITY_SIZE).is_ok_and(|start| machine.is_foreign(start))
            }
            Contents::Archive(data) => {
                let archive = self.open_archive(path, data)?;
                !self.archives[archive].sample()?.is_some_and(|member| machine.is_foreign(member.data))
            }
            Contents::Whole(data) if data.starts_with(&elf::ELFMAG) => !machine.is_foreign(data),
            Contents::Whole(data) => self.is_suitable_script(path, data),
        })
    }

    /// `recorded` is the name by which the output will ask for a shared library that has no soname.
    fn load_contents(
        &mut self,
        path: &Path,
        recorded: &Path,
        contents: Contents<'a>,
        modifiers: Modifiers,
    ) -> Result<()> {
        let origin = self.note_file(path);
        match contents {
            Contents::Archive(data) => {
                let archive = self.open_archive(path, data)?;
                self.load_archive(archive, modifiers)
            }
            Contents::SharedLibrary(data) => self.load_library(origin, recorded, data, modifiers),
            Contents::Whole(data) if is_text(data) => self.load_script(path, data, modifiers).with_context(|| {
                format!("'{origin}' is not an object, an archive or a shared library, so it is read as a script")
            }),
            Contents::Whole(data) => self.load_object(origin, data),
        }
    }

    pub(super) fn note_file(&mut self, path: &Path) -> Origin<'a> {
        let name = self.store.keep_text(&path.to_string_lossy());
        self.link.journal.files.push(path.to_owned());
        if self.options.reports.files {
            self.link.journal.printed += &format!("{name}\n");
        }
        Origin::file(name)
    }

    /// `-b binary`: the file's bytes as data, with symbols for their start, end and size.
    fn load_binary(&mut self, path: &Path) -> Result<()> {
        let (origin, data) = (self.note_file(path), self.store.read(path)?);
        let object =
            self.link.objects.push(Object { executable_stack: Some(false), ..Object::new(origin, self.position()) });
        let mut section = Section::new(b".data", object, elf::SHT_PROGBITS, ALLOCATED | WRITABLE, 1);
        section.set_data(data);
        let inside = Definition::In(self.link.sections.push(section));
        let stem: Vec<u8> =
            origin.file.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte } else { b'_' }).collect();
        let size = data.len() as u64;
        for (suffix, definition, value) in
            [("_start", inside, 0), ("_end", inside, size), ("_size", Definition::Absolute, size)]
        {
            let name = self.store.join(&[b"_binary_", &stem, suffix.as_bytes()]);
            self.define(Symbol { binding: elf::STB_GLOBAL, ..Symbol::local(name, definition, value, object) });
        }
        Ok(())
    }
}

fn is_text(data: &[u8]) -> bool {
    data.iter().take(512).all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}
