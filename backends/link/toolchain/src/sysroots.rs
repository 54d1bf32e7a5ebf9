//! The sysroots that `gantry sysroot add` installs. Each is put together under a hidden name and renamed when it is
//! whole, by one process at a time, so a compiler never sees part of one.

use crate::{CLibrary, Origin, Temporary, cache};
use anyhow::{Context, Result, bail, ensure};
use gantry_targets::Target;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];
const WORK_PREFIX: &str = ".partial-";

/// Says what is being done.
pub type Progress<'a> = &'a dyn Fn(&str);

/// The triple, with the version of the C library if it asks for one.
pub fn name_of(target: &Target) -> String {
    target.libc_version.as_ref().map_or_else(|| target.triple.clone(), |version| format!("{}.{version}", target.triple))
}

fn folder_of(target: &Target) -> Option<PathBuf> {
    Some(store()?.join(name_of(target)))
}

/// The sysroot with the target's own name, or else the one that its packages make, or else its platform's.
pub(crate) fn find(target: &Target) -> Option<(PathBuf, CLibrary)> {
    [Some(target.clone()), packaged(target), platform_of(target)].iter().flatten().find_map(|named| {
        let folder = folder_of(named).filter(|folder| folder.is_dir())?;
        CLibrary::inside(&with_layout(target), &folder, &Origin::Added).map(|library| (folder, library))
    })
}

fn platform_of(target: &Target) -> Option<Target> {
    Target::find(target.sysroot.platform_headers_triple.as_ref()?).ok()
}

/// The target with the folders and packages of the sysroots that it uses.
pub(crate) fn with_layout(target: &Target) -> Target {
    platform_of(target)
        .map_or_else(|| target.clone(), |platform| Target { sysroot: platform.sysroot, ..target.clone() })
}

/// The target as its packages' sysroot is named. A program built for an older C library runs on a newer one, so any
/// version takes the newest packages that are no newer.
fn packaged(target: &Target) -> Option<Target> {
    let Some(wanted) = target.libc_version.as_deref().map(numbers) else { return Some(target.clone()) };
    let versions = target.sysroot.packages.iter().filter_map(|set| set.libc_version.clone());
    let newest = versions.filter(|version| numbers(version) <= wanted).max_by_key(|version| numbers(version))?;
    Some(Target { libc_version: Some(newest), ..target.clone() })
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').filter_map(|part| part.parse().ok()).collect()
}

/// What to tell someone whose version of the C library has no sysroot.
pub(crate) fn advice(target: &Target) -> String {
    let name = name_of(target);
    if let Some(packaged) = packaged(target) {
        return format!("there is no sysroot for {name}; `gantry sysroot add {}` installs one", name_of(&packaged));
    }
    let versions = target.sysroot.packages.iter().filter_map(|set| set.libc_version.as_deref());
    let oldest = versions.min_by_key(|version| numbers(version)).map(|version| format!(" older than {version}"));
    let oldest = oldest.unwrap_or_else(|| " with a version".to_owned());
    format!(
        "there is no sysroot for {name}, and no package{oldest}; `gantry sysroot add {name} --from PATH` copies one"
    )
}

fn store() -> Option<PathBuf> {
    let base = cache::chosen_folder().or_else(|| Some(dirs::data_local_dir()?.join("gantry")))?;
    Some(base.join("sysroots"))
}

/// The name and folder of each added sysroot.
pub fn list() -> Vec<(String, PathBuf)> {
    let entries = store().and_then(|store| store.read_dir().ok()).into_iter().flatten().flatten();
    let named = entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let mut sysroots: Vec<_> = named.filter(|(name, _)| !name.starts_with('.')).collect();
    sysroots.sort();
    sysroots
}

/// Installs the target's packages unless it has a sysroot, or with `from` replaces its sysroot. Returns the folder.
pub fn add(target: &Target, from: Option<&Path>, progress: Progress) -> Result<PathBuf> {
    let store = Store::lock(progress)?;
    if let Some((folder, _)) = find(target).filter(|_| from.is_none()) {
        return Ok(folder);
    }
    let target = &with_layout(&match from {
        Some(_) => target.clone(),
        None => packaged(target).with_context(|| advice(target))?,
    });
    let folder = store.folder.join(name_of(target));
    let unpacked = store.work.path().join("unpacked");
    let source = match from {
        Some(path) if path.is_dir() => path,
        Some(archive) => {
            progress(&format!("unpacking {}", archive.display()));
            unpack(archive, &unpacked).with_context(|| format!("cannot unpack '{}'", archive.display()))?;
            &unpacked
        }
        None => install_packages(target, &unpacked, progress).map(|()| &unpacked)?,
    };
    let library = find_library(target, source).with_context(|| {
        let what = from.map_or_else(|| "the packages".to_owned(), |path| format!("'{}'", path.display()));
        format!("found no C library for {} in {what}: it needs stdio.h and {}", target.triple, target.sysroot.marker)
    })?;
    crate::inspect::check_path(target, &library.find_file(&target.sysroot.marker).expect("it is complete"))?;
    progress("copying the headers and libraries");
    let staged = store.work.path().join("staged");
    Copier { root: &library.root, copies: HashMap::new(), open_folders: Vec::new() }.copy_library(&library, &staged)?;
    Temporary::without_interrupt(|| {
        store.take_away(&folder)?;
        fs::rename(&staged, &folder).with_context(|| format!("cannot write '{}'", folder.display()))
    })?;
    Ok(folder)
}

pub fn remove(target: &Target, progress: Progress) -> Result<()> {
    let folder = folder_of(target).filter(|folder| folder.exists());
    let folder = folder.with_context(|| format!("no sysroot has been added for {}", name_of(target)))?;
    Store::lock(progress)?.take_away(&folder)
}

struct Store {
    folder: PathBuf,
    work: Temporary,
    _lock: File,
}

impl Store {
    fn lock(progress: Progress) -> Result<Store> {
        let folder = store().context("there is no home folder; set GANTRY_CACHE_DIR to a folder for sysroots")?;
        let unwritable =
            || format!("cannot write to '{}'; set GANTRY_CACHE_DIR to a folder of your own", folder.display());
        let lock = cache::create_private(&folder)
            .and_then(|()| File::create(folder.join(".lock")))
            .with_context(unwritable)?;
        if lock.try_lock().is_err() {
            progress("waiting for another `gantry sysroot` to finish");
            lock.lock()?;
        }
        // What a killed run left is never used, so failing to clear it only costs space.
        for entry in
            folder.read_dir()?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(WORK_PREFIX))
        {
            fs::remove_dir_all(entry.path()).ok();
        }
        let work = Temporary::folder_in(&folder, WORK_PREFIX).with_context(unwritable)?;
        Ok(Store { folder, work, _lock: lock })
    }

    /// Moves a sysroot, if it exists, to be deleted with the work folder.
    fn take_away(&self, folder: &Path) -> Result<()> {
        if folder.exists() {
            fs::rename(folder, self.work.path().join("old"))
                .with_context(|| format!("cannot remove '{}'", folder.display()))?;
        }
        Ok(())
    }
}

fn install_packages(target: &Target, prefix: &Path, progress: Progress) -> Result<()> {
    let mut sets = target.sysroot.packages.iter();
    let Some(set) = sets.find(|set| target.libc_version.is_none() || set.libc_version == target.libc_version) else {
        bail!("conda-forge has no C library for {}; give a folder or archive with --from", target.triple);
    };
    let client = CLIENTS.iter().find_map(|name| which::which(name).ok()).context(
        "this needs micromamba, mamba or conda in PATH to fetch the packages; install one of them (micromamba is a single \
         file), or give a local folder or archive with --from",
    )?;
    progress(&format!("installing {} with {}", set.specifications.join(", "), client.display()));
    let mut command = Command::new(&client);
    command.args(["create", "--yes", "--no-deps", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    let status = command.arg(prefix).args(&set.specifications).status();
    let status = status.with_context(|| format!("cannot run '{}'", client.display()))?;
    ensure!(status.success(), "'{}' failed ({status}); nothing was added", client.display());
    Ok(())
}

/// Plain and gzip-compressed tar files are read here, and other kinds by the system's `tar`.
fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    let mut file = BufReader::new(File::open(archive)?);
    let start = file.fill_buf()?;
    if start.starts_with(b"\x1f\x8b") {
        return Ok(tar::Archive::new(flate2::bufread::MultiGzDecoder::new(file)).unpack(folder)?);
    }
    if start.get(257..262) == Some(b"ustar") {
        return Ok(tar::Archive::new(file).unpack(folder)?);
    }
    fs::create_dir(folder)?;
    let ended = Command::new("tar").arg("-xf").arg(std::path::absolute(archive)?).current_dir(folder).output();
    ensure!(
        ended.is_ok_and(|ended| ended.status.success()),
        "it is no .tar or .tar.gz file, nor one that `tar` can read"
    );
    Ok(())
}

/// An archive often has one folder around everything.
fn find_library(target: &Target, folder: &Path) -> Option<CLibrary> {
    let mut inner: Vec<PathBuf> = folder.read_dir().ok()?.flatten().map(|entry| entry.path()).collect();
    inner.sort();
    [folder.to_owned()].iter().chain(&inner).find_map(|folder| CLibrary::inside(target, folder, &Origin::Added))
}

/// Copies only what compiling and linking read. Symbolic links become files, so the copy stands alone on any host.
struct Copier<'a> {
    root: &'a Path,
    copies: HashMap<PathBuf, PathBuf>,
    open_folders: Vec<PathBuf>,
}

impl Copier<'_> {
    fn copy_library(&mut self, library: &CLibrary, destination: &Path) -> Result<()> {
        for (folders, is_recursive) in [(&library.include_folders, true), (&library.library_folders, false)] {
            for folder in folders {
                let copied = self.copy_folder(folder, &destination.join(folder.strip_prefix(self.root)?), is_recursive);
                copied.with_context(|| format!("cannot copy '{}'", folder.display()))?;
            }
        }
        Ok(())
    }

    fn copy_folder(&mut self, from: &Path, to: &Path, is_recursive: bool) -> Result<()> {
        let Some(from) = self.resolve(from).filter(|real| !self.open_folders.contains(real)) else { return Ok(()) };
        fs::create_dir_all(to)?;
        self.open_folders.push(from.clone());
        for entry in from.read_dir()? {
            let entry = entry?;
            let (Some(real), copy) = (self.resolve(&entry.path()), to.join(entry.file_name())) else { continue };
            if real.is_dir() && is_recursive {
                self.copy_folder(&real, &copy, true)?;
            } else if real.is_file() && !copy.exists() {
                if self.copies.get(&real).is_none_or(|earlier| fs::hard_link(earlier, &copy).is_err()) {
                    fs::copy(&real, &copy)?;
                }
                self.copies.insert(real, copy);
            }
        }
        self.open_folders.pop();
        Ok(())
    }

    /// An absolute link in a sysroot means a place inside it, if there is one.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let inside =
            path.read_link().ok().and_then(|target| self.root.join(target.strip_prefix("/").ok()?).canonicalize().ok());
        inside.or_else(|| path.canonicalize().ok())
    }
}
