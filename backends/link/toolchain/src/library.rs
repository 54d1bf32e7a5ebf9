//! Finding a target's C library.

use crate::sysroots;
use anyhow::{Result, bail, ensure};
use gantry_targets::{SystemRoot, Target, Variant};
use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct CLibrary {
    pub origin: Origin,
    /// Empty for a missing library, and for the built-in one unless a sysroot adds the platform's own files to it.
    pub root: PathBuf,
    /// System include folders, which come after the compiler's own headers.
    pub include_folders: Vec<PathBuf>,
    pub library_folders: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `--sysroot=DIR`.
    Given,
    /// `gantry sysroot add`.
    Added,
    /// One of the system's packages, with its description.
    System(String),
    /// The embedded ISO C interface.
    Builtin,
    /// There is none. Freestanding code still compiles and links.
    Missing,
}

impl CLibrary {
    /// The library that `--sysroot` names, else an added one, else the system's, else the built-in one.
    pub fn find(target: &Target, sysroot: Option<&Path>) -> Result<CLibrary> {
        match sysroot {
            Some(name) if name == "builtin" => CLibrary::builtin(target),
            Some(folder) => {
                ensure!(folder.is_dir(), "the sysroot '{}' is not a folder", folder.display());
                let folder = &std::path::absolute(folder)?;
                let complete = CLibrary::inside(&sysroots::with_layout(target), folder, &Origin::Given);
                let complete = complete.map(|library| library.serving(target));
                Ok(complete.unwrap_or_else(|| CLibrary::at(target, folder, &Origin::Given)))
            }
            None => CLibrary::find_default(target),
        }
    }

    pub fn in_folders(headers: PathBuf, libraries: PathBuf) -> CLibrary {
        let root = libraries.clone();
        CLibrary { origin: Origin::Given, root, include_folders: vec![headers], library_folders: vec![libraries] }
    }

    pub fn is_builtin(&self) -> bool {
        self.origin == Origin::Builtin
    }

    /// Whether it is the built-in library together with a sysroot's other headers and libraries.
    pub fn has_platform(&self) -> bool {
        self.is_builtin() && !self.root.as_os_str().is_empty()
    }

    /// Another triple's sysroot has the wrong `long double` and start-up code, so it only adds to the built-in library.
    fn serving(self, target: &Target) -> CLibrary {
        if target.sysroot.platform_headers_triple.is_some() {
            CLibrary { origin: Origin::Builtin, ..self }
        } else {
            self
        }
    }

    /// What to tell someone whose header or library was not found, if a fuller C library would have it.
    pub fn advice(&self, target: &Target) -> Option<String> {
        let lack = match self.origin {
            Origin::Builtin if !self.has_platform() => "the built-in C library has only ISO C".to_owned(),
            Origin::Missing => format!("no C library for {} was found", target.triple),
            _ => return None,
        };
        Some(match &target.sysroot.platform_headers_triple {
            Some(other) => format!("{lack}; `gantry sysroot add {other}` installs the rest for both triples"),
            None if target.sysroot.packages.is_empty() => {
                format!(
                    "{lack}; install the system's package, or run `gantry sysroot add {} --from PATH`",
                    target.triple
                )
            }
            None => format!("{lack}; `gantry sysroot add {}` installs a full one", target.triple),
        })
    }

    /// Macros, as `-D` spells them, that this library's headers need in order to work as ISO C says.
    pub fn macros<'a>(&self, target: &'a Target) -> impl Iterator<Item = &'a str> {
        let size = |name: &String| self.find_file(name).and_then(|path| path.metadata().ok()).map(|file| file.len());
        let applies =
            move |variant: &&Variant| size(&variant.file).is_some_and(|own| size(&variant.copy_of) == Some(own));
        target.sysroot.variants.iter().filter(applies).map(|variant| variant.define.as_str())
    }

    /// The first file of this name in the library folders.
    pub fn find_file(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        self.library_folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file())
    }

    fn find_default(target: &Target) -> Result<CLibrary> {
        if let Some((_, added)) = sysroots::find(target) {
            return Ok(added.serving(target));
        }
        ensure!(target.libc_version.is_none(), sysroots::advice(target));
        let system = target.sysroot.system.iter().find_map(|place| CLibrary::of_system(target, place));
        let fallback = if target.sysroot.builtin.is_some() { Origin::Builtin } else { Origin::Missing };
        Ok(system.unwrap_or_else(|| CLibrary::without_files(fallback)))
    }

    fn builtin(target: &Target) -> Result<CLibrary> {
        let triple = &target.triple;
        if target.sysroot.builtin.is_none() {
            let embedded = Target::all().filter(|other| other.sysroot.builtin.is_some());
            let embedded = embedded.map(|other| other.triple).collect::<Vec<_>>().join(" and ");
            bail!("{triple} has no built-in C library, as {embedded} have; `gantry sysroot add {triple}` installs one");
        }
        ensure!(target.libc_version.is_none(), "the built-in C library has one version; use --target={triple}");
        Ok(CLibrary::without_files(Origin::Builtin))
    }

    fn without_files(origin: Origin) -> CLibrary {
        CLibrary { origin, root: PathBuf::new(), include_folders: Vec::new(), library_folders: Vec::new() }
    }

    fn of_system(target: &Target, place: &SystemRoot) -> Option<CLibrary> {
        if place.native && !target.is_host() {
            return None;
        }
        let root = match place.root.strip_prefix('$') {
            Some(variable) => PathBuf::from(std::env::var_os(variable)?),
            None => PathBuf::from(&place.root),
        };
        let origin = Origin::System(place.name.clone());
        let usual = &target.sysroot;
        let library = CLibrary {
            include_folders: existing(&root, place.include_folders.as_ref().unwrap_or(&usual.include_folders)),
            library_folders: existing(&root, place.library_folders.as_ref().unwrap_or(&usual.library_folders)),
            origin,
            root,
        };
        (library.root.is_absolute() && library.is_complete(target)).then_some(library)
    }

    /// The complete library in `folder`, or in one of the places where packages nest it.
    pub(crate) fn inside(target: &Target, folder: &Path, origin: &Origin) -> Option<CLibrary> {
        let roots = target.sysroot.nested_roots.iter().map(|nested| folder.join(nested).components().collect());
        let roots = roots.filter(|root: &PathBuf| root.is_dir());
        roots.map(|root| CLibrary::at(target, &root, origin)).find(|library| library.is_complete(target))
    }

    fn at(target: &Target, root: &Path, origin: &Origin) -> CLibrary {
        CLibrary {
            origin: origin.clone(),
            root: root.to_owned(),
            include_folders: existing(root, &target.sysroot.include_folders),
            library_folders: existing(root, &target.sysroot.library_folders),
        }
    }

    fn is_complete(&self, target: &Target) -> bool {
        self.find_file(&target.sysroot.marker).is_some()
            && self.include_folders.iter().any(|folder| folder.join("stdio.h").is_file())
    }
}

fn existing(root: &Path, folders: &[String]) -> Vec<PathBuf> {
    folders.iter().map(|folder| root.join(folder)).filter(|path| path.is_dir()).collect()
}

impl fmt::Display for CLibrary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let root = self.root.display();
        match &self.origin {
            Origin::Given => write!(out, "{root} (--sysroot)"),
            Origin::Added => write!(out, "{root} (gantry sysroot add)"),
            Origin::System(name) => write!(out, "{root} ({name})"),
            Origin::Builtin if self.has_platform() => write!(out, "builtin, with {root}"),
            Origin::Builtin => write!(out, "builtin (ISO C only)"),
            Origin::Missing => write!(out, "none"),
        }
    }
}
