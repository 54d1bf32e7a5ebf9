//! Whether another user could have written a file, or could put another in its place.

pub(super) use system::{check, temporary_name, without_links};

#[cfg(unix)]
mod system {
    use nix::unistd::geteuid;
    use std::fs::{self, Metadata};
    use std::io;
    use std::os::unix::fs::MetadataExt;
    use std::path::{Path, PathBuf};
    use std::sync::LazyLock;

    const WRITABLE_BY_OTHERS: u32 = 0o022;
    /// In such a folder, as in `/tmp`, only its owner can remove or rename an entry.
    const STICKY: u32 = 0o1000;

    /// The user and the administrator. In a sandbox, the administrator's files show another number than 0.
    static TRUSTED_OWNERS: LazyLock<[u32; 3]> =
        LazyLock::new(|| [geteuid().as_raw(), 0, fs::metadata("/").map_or(0, |root| root.uid())]);

    pub fn temporary_name() -> String {
        format!("gantry-cache-{}", geteuid())
    }

    pub fn without_links(path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }

    /// Checks `path` and each folder above it, as far as `trusted`.
    pub fn check(path: &Path, trusted: &Path) -> io::Result<()> {
        for step in path.ancestors().take_while(|&step| step != trusted) {
            if !is_protected(&fs::symlink_metadata(step)?) {
                return Err(io::Error::other(format!("another user can change '{}'", step.display())));
            }
        }
        Ok(())
    }

    fn is_protected(found: &Metadata) -> bool {
        let is_private = found.mode() & WRITABLE_BY_OTHERS == 0;
        let keeps_entries = found.is_dir() && found.mode() & STICKY != 0;
        TRUSTED_OWNERS.contains(&found.uid()) && !found.is_symlink() && (is_private || keeps_entries)
    }
}

/// Windows keeps both the cache and the temporary folder inside the user's own profile.
#[cfg(not(unix))]
mod system {
    use std::io;
    use std::path::{Path, PathBuf};

    pub fn temporary_name() -> String {
        "gantry-cache".to_owned()
    }

    pub fn without_links(path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }

    pub fn check(_path: &Path, _trusted: &Path) -> io::Result<()> {
        Ok(())
    }
}
