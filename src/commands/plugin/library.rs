//! A plugin's library from the cache, under a name that the system's loader will take.

use anyhow::Result;
use gantry_toolchain::cache;
use std::path::PathBuf;

/// As [`cache::file`].
#[cfg(not(target_os = "linux"))]
pub fn cached<T: AsRef<[u8]>>(name: &str, make: impl FnOnce() -> Result<T>) -> Result<PathBuf> {
    cache::file(name, make)
}

/// As [`cache::file`], but where the cache's file system runs no code, the path is that of a copy in memory.
#[cfg(target_os = "linux")]
pub fn cached<T: AsRef<[u8]>>(name: &str, make: impl FnOnce() -> Result<T>) -> Result<PathBuf> {
    use anyhow::Context;
    use nix::sys::statvfs::{FsFlags, statvfs};
    let path = cache::file(name, make)?;
    if !statvfs(&path).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOEXEC)) {
        return Ok(path);
    }
    copy_to_memory(&path).with_context(|| {
        format!("'{}' is on a 'noexec' mount; set GANTRY_CACHE_DIR to a folder that is not", path.display())
    })
}

#[cfg(target_os = "linux")]
fn copy_to_memory(path: &std::path::Path) -> Result<PathBuf> {
    use nix::sys::memfd::{MFdFlags, memfd_create};
    use std::os::fd::IntoRawFd;
    let mut copy = std::fs::File::from(memfd_create("gantry-plugin", MFdFlags::MFD_CLOEXEC)?);
    std::io::copy(&mut std::fs::File::open(path)?, &mut copy)?;
    // It stays open, since the loader would take a second library of the same name for the first.
    Ok(format!("/proc/self/fd/{}", copy.into_raw_fd()).into())
}
