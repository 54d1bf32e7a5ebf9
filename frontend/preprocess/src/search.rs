//! Finds headers. Each question to the file system is asked once.

use crate::{Folder, Options};
use rustc_hash::FxHashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

/// How Gantry's precompiled headers start. The rest of one is C that includes the header itself.
pub const PRECOMPILED_MARK: &str = "/* Gantry reads the header itself. */\n";

/// A file that exists.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    Disk(PathBuf),
    /// The index of an embedded folder in the chain, and of a file in that folder.
    Embedded(usize, usize),
}

#[derive(Clone)]
pub struct Found {
    pub place: Place,
    /// Where in the chain `#include_next` goes on from this file.
    pub next_folder: Option<usize>,
    pub is_system: bool,
}

pub struct Search {
    /// The folders of `-iquote`, then of `-I`, then the system's.
    chain: Vec<Folder>,
    pub first_angled: usize,
    pub first_system: usize,
    ignores_case: bool,
    is_file: FxHashMap<PathBuf, bool>,
    /// Each folder's entries, by their names in lower case.
    listings: FxHashMap<PathBuf, FxHashMap<String, OsString>>,
}

impl Search {
    pub fn new(options: &Options, ignores_case: bool) -> Search {
        let on_disk = |paths: &[PathBuf]| paths.iter().cloned().map(Folder::Disk).collect::<Vec<_>>();
        // As in GCC, a folder that is named twice keeps its first place, and a system folder stays one.
        let mut seen = Vec::new();
        let system = distinct(&options.system_folders, &mut seen);
        let mut chain = distinct(&on_disk(&options.quote_folders), &mut seen.clone());
        let first_angled = chain.len();
        chain.extend(distinct(&on_disk(&options.include_folders), &mut seen));
        let first_system = chain.len();
        chain.extend(system);
        let (is_file, listings) = Default::default();
        Search { chain, first_angled, first_system, ignores_case, is_file, listings }
    }

    /// Looks in the folder `beside`, if given, and then along the chain from `first`.
    pub fn find(&mut self, name: &str, beside: Option<&Path>, first: usize) -> Option<Found> {
        // An exact match anywhere wins, so that a project's "String.h" does not hide <string.h>.
        let exact = self.find_exact(name, beside, first).or_else(|| self.find_precompiled(name, beside, first));
        if exact.is_some() || !self.ignores_case {
            return exact;
        }
        self.find_matching(&name.replace('\\', "/"), beside, first, true)
    }

    /// A build may leave the header's own folder out of the search, since its precompiled form is found.
    fn find_precompiled(&mut self, name: &str, beside: Option<&Path>, first: usize) -> Option<Found> {
        let found = self.find_exact(&format!("{name}.gch"), beside, first)?;
        let Place::Disk(path) = &found.place else { return None };
        let mut start = [0; PRECOMPILED_MARK.len()];
        fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).ok()?;
        (start == PRECOMPILED_MARK.as_bytes()).then_some(found)
    }

    pub fn find_exact(&mut self, name: &str, beside: Option<&Path>, first: usize) -> Option<Found> {
        self.find_matching(name, beside, first, false)
    }

    fn find_matching(&mut self, name: &str, beside: Option<&Path>, first: usize, any_case: bool) -> Option<Found> {
        if Path::new(name).is_absolute() {
            let place = self.on_disk(Path::new(""), name, any_case)?;
            return Some(Found { place, next_folder: None, is_system: false });
        }
        if let Some(place) = beside.and_then(|folder| self.on_disk(folder, name, any_case)) {
            return Some(Found { place, next_folder: Some(0), is_system: false });
        }
        (first..self.chain.len()).find_map(|index| {
            let place = match self.chain[index].clone() {
                Folder::Part { subfolders, .. } if !is_in_subfolder(name, subfolders) => return None,
                Folder::Disk(folder) | Folder::Part { folder, .. } => self.on_disk(&folder, name, any_case)?,
                Folder::Embedded { files, .. } => {
                    let matches = |path: &str| path == name || (any_case && path.eq_ignore_ascii_case(name));
                    Place::Embedded(index, files.iter().position(|(path, _)| matches(path))?)
                }
            };
            Some(Found { place, next_folder: Some(index + 1), is_system: index >= self.first_system })
        })
    }

    fn on_disk(&mut self, folder: &Path, name: &str, any_case: bool) -> Option<Place> {
        let path = if any_case { self.in_any_case(folder, name)? } else { join(folder, name.as_ref()) };
        let exists = |path: &PathBuf| match fs::metadata(path) {
            Ok(metadata) => !metadata.is_dir(),
            // Going on would silently take another file of the same name; reading this one reports the cause.
            Err(error) => error.kind() == std::io::ErrorKind::PermissionDenied,
        };
        let is_file = *self.is_file.entry(path.clone()).or_insert_with_key(exists);
        is_file.then_some(Place::Disk(path))
    }

    fn in_any_case(&mut self, folder: &Path, name: &str) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for component in Path::new(name).components() {
            match component {
                Component::Normal(part) if !path.join(part).exists() => {
                    let listing = self.listings.entry(path.clone()).or_insert_with_key(|folder| list(folder));
                    path = join(&path, listing.get(&part.to_string_lossy().to_lowercase())?);
                }
                Component::Prefix(_) | Component::RootDir => path.push(component),
                _ => path = join(&path, component.as_os_str()),
            }
        }
        Some(path)
    }

    /// The name and bytes of an embedded file. Angle brackets tell tools that a file is not on disk.
    pub fn embedded(&self, folder: usize, file: usize) -> (String, &'static [u8]) {
        let Folder::Embedded { name, copy, files } = &self.chain[folder] else {
            unreachable!("the place came from the chain")
        };
        let (relative, bytes) = files[file];
        let on_disk = copy.as_ref().map(|copy| join(copy, relative.as_ref()).display().to_string());
        (on_disk.unwrap_or_else(|| format!("<{name}/{relative}>")), bytes)
    }
}

pub fn is_in_subfolder(name: &str, subfolders: &[&str]) -> bool {
    name.split_once('/').is_some_and(|(first, _)| subfolders.contains(&first))
}

/// Joins with `/` on every host, since the result reaches the output through `__FILE__` and line tables.
fn join(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = folder.as_os_str().to_owned();
    if path.as_encoded_bytes().last().is_some_and(|&last| !std::path::is_separator(last.into())) {
        path.push("/");
    }
    path.push(name);
    path.into()
}

/// The folders that exist and are not yet in `seen`.
fn distinct(folders: &[Folder], seen: &mut Vec<PathBuf>) -> Vec<Folder> {
    let is_new = |folder: &&Folder| match folder {
        Folder::Disk(path) => path.canonicalize().is_ok_and(|real| {
            let is_new = !seen.contains(&real);
            seen.push(real);
            is_new
        }),
        Folder::Part { .. } | Folder::Embedded { .. } => true,
    };
    folders.iter().filter(is_new).cloned().collect()
}

fn list(folder: &Path) -> FxHashMap<String, OsString> {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut names: Vec<OsString> = entries.map(|entry| entry.file_name()).collect();
    // Of names that differ only in case, the same one wins whatever order the system lists them in.
    names.sort();
    names.into_iter().map(|name| (name.to_string_lossy().to_lowercase(), name)).collect()
}
