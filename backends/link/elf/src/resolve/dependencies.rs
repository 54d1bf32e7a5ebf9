//! The libraries that other libraries need. The loader will bring them in, so they decide what a program must export
//! and what its libraries may leave undefined.

use super::{Library, Resolver, Role};
use crate::model::{LibraryId, Link};
use anyhow::Result;
use clap_lex::OsStrExt;
use cranelift_entity::EntityRef;
use gantry_link_core::messages::{Origin, text};
use gantry_link_core::script::Pattern;
use gantry_link_core::store::Contents;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// How deeply the files of `ld.so.conf` may include one another.
const DEEPEST_CONFIGURATION: usize = 4;

impl<'a> Link<'a> {
    /// The libraries that will be in memory with the output.
    pub fn loaded_libraries(&self) -> impl Iterator<Item = &Library<'a>> {
        self.libraries.values().filter(|library| library.role != Role::Unused)
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn load_dependencies(&mut self) -> Result<()> {
        if !self.options.is_program() && self.options.libraries_may_lack_symbols() {
            return Ok(());
        }
        let mut next = 0;
        while next < self.link.libraries.len() {
            let id = LibraryId::new(next);
            let library = &mut self.link.libraries[id];
            if library.role == Role::Unused || std::mem::replace(&mut library.has_loaded_dependencies, true) {
                next += 1;
                continue;
            }
            for dependency in self.find_dependencies(id)? {
                let role = &mut self.link.libraries[dependency].role;
                *role = Role::Indirect.max(*role);
                next = next.min(dependency.index());
            }
        }
        Ok(())
    }

    /// `--copy-dt-needed-entries`: what such a library needs may serve the objects too, after all that the line names.
    pub(super) fn offer_dependencies(&mut self) -> Result<()> {
        let mut users = self.link.needed.clone();
        users.retain(|id| self.link.libraries[*id].copies_needed);
        let mut next = 0;
        while let Some(&user) = users.get(next) {
            next += 1;
            for dependency in self.find_dependencies(user)? {
                self.offer_library(dependency);
                if !std::mem::replace(&mut self.link.libraries[dependency].copies_needed, true) {
                    users.push(dependency);
                }
            }
        }
        Ok(())
    }

    fn find_dependencies(&mut self, user: LibraryId) -> Result<Vec<LibraryId>> {
        let mut found = Vec::new();
        for name in self.link.libraries[user].dependencies.clone() {
            let is_it = |library: &Library| library.name == name || library.origin.file_name().as_bytes() == name;
            let known = self.link.libraries.iter().find(|(_, library)| is_it(library)).map(|(id, _)| id);
            match known {
                Some(known) => found.push(known),
                None => found.extend(self.find_dependency(user, Path::new(&*text(name)))?),
            }
        }
        Ok(found)
    }

    fn find_dependency(&mut self, user: LibraryId, name: &Path) -> Result<Option<LibraryId>> {
        let places = match name.parent().is_some_and(|folder| folder != "") {
            true => vec![name.to_owned(), self.options.inside_sysroot(name)],
            false => self.dependency_folders(user).iter().map(|folder| folder.join(name)).collect(),
        };
        let mut found = self.first_suitable(places, "");
        if found.is_err() {
            let mut folders = Vec::new();
            self.read_configuration(Path::new("/etc/ld.so.conf"), 0, &mut folders);
            folders.extend(["/lib64", "/usr/lib64", "/lib", "/usr/lib"].map(PathBuf::from));
            found = self.first_suitable(
                folders.iter().map(|folder| self.options.inside_sysroot(folder).join(name)).collect(),
                "",
            );
        }
        if let Ok((path, Contents::SharedLibrary(data))) = found {
            let origin = Origin::file(self.store.keep_text(&path.to_string_lossy()));
            return self.add_library(origin, name, data).map(Some);
        }
        if !self.options.libraries_may_lack_symbols() {
            let (name, origin) = (name.display(), self.link.libraries[user].origin);
            let warning =
                format!("{name}, which {origin} needs, is not found; -rpath or -rpath-link can name its folder");
            self.link.libraries[user].missing_dependency = Some(warning.clone());
            self.link.warn(warning);
        }
        Ok(None)
    }

    /// In GNU ld's order, with the `-L` folders in the place of those that are built into it.
    fn dependency_folders(&self, user: LibraryId) -> Vec<PathBuf> {
        let (options, user) = (self.options, &self.link.libraries[user]);
        let split = |lists: &[OsString]| -> Vec<PathBuf> {
            lists.iter().flat_map(|list| list.split(":")).map(PathBuf::from).collect()
        };
        let own_folder = Path::new(user.origin.file).parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
        let expand =
            |folder: PathBuf| match ["$ORIGIN", "${ORIGIN}"].iter().find_map(|word| folder.strip_prefix(word).ok()) {
                Some(rest) => own_folder.join(rest),
                None if folder.has_root() => options.inside_sysroot(&folder),
                None => folder,
            };
        let mut folders = split(&options.dependency_folders);
        folders.extend(split(&options.loader.run_paths).into_iter().map(expand));
        if options.sysroot.is_none() {
            let lists: Vec<_> = ["LD_RUN_PATH", "LD_LIBRARY_PATH"].iter().filter_map(std::env::var_os).collect();
            folders.extend(split(&lists));
        }
        folders.extend(text(user.run_path).split_terminator(':').map(|folder| expand(folder.into())));
        folders.extend(self.folders.iter().cloned());
        folders
    }

    /// Adds the folders that the loader's configuration lists.
    fn read_configuration(&self, path: &Path, depth: usize, folders: &mut Vec<PathBuf>) {
        let contents = std::fs::read_to_string(self.options.inside_sysroot(path)).unwrap_or_default();
        for line in contents.lines().map(|line| line.split('#').next().unwrap_or_default().trim()) {
            let Some(included) = line.strip_prefix("include ").map(|rest| path.with_file_name(rest.trim())) else {
                folders.extend(line.starts_with('/').then(|| line.into()));
                continue;
            };
            let wildcard = included.file_name().unwrap_or_default().to_string_lossy();
            let entries =
                self.options.inside_sysroot(&included.with_file_name("")).read_dir().into_iter().flatten().flatten();
            let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
            names.retain(|name| {
                depth < DEEPEST_CONFIGURATION && Pattern::new(&wildcard).matches(name.as_encoded_bytes())
            });
            names.sort();
            names.iter().for_each(|name| self.read_configuration(&included.with_file_name(name), depth + 1, folders));
        }
    }
}
