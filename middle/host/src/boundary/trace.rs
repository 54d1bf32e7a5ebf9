//! The lines of a plugin's source that were running when it failed, from the debug information in its library.

use std::cell::Cell;
use std::ffi::c_void;
use std::io::Write;
use std::sync::Mutex;

/// An address in each plugin's library.
static PLUGINS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

thread_local!(static HAS_BEGUN: Cell<bool> = const { Cell::new(false) });

pub fn note_plugin(address: *const c_void) {
    if let Ok(mut plugins) = PLUGINS.lock() {
        plugins.push(address as usize);
    }
}

/// Whether a crash now is one of the search for lines, as on a stack that the plugin has overwritten.
#[cfg(unix)]
pub fn has_begun() -> bool {
    HAS_BEGUN.get()
}

pub fn print(out: &mut impl Write) {
    HAS_BEGUN.set(true);
    let Ok(plugins) = PLUGINS.try_lock() else { return };
    for (index, place) in system::places(&plugins).iter().enumerate() {
        let _ = writeln!(out, "note: {} {place}", if index == 0 { "at" } else { "called from" });
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn places(_: &[usize]) -> Vec<String> {
        Vec::new()
    }
}

#[cfg(target_os = "linux")]
mod system {
    use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian, SectionId};
    use nix::libc;
    use object::{Object, ObjectSection};
    use std::ffi::{CStr, OsStr, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;

    const MOST_FRAMES: usize = 64;
    const MOST_PLACES: usize = 8;
    /// Parts of the paths of the code that every plugin is built with.
    const BORROWED: [&str; 4] = ["/gantry.h", "/gantry_abi.h", "sdk/src/", "/rustc/"];

    #[repr(C)]
    struct Frames {
        addresses: [usize; MOST_FRAMES],
        count: usize,
    }

    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, &mut Frames) -> c_int, frames: &mut Frames) -> c_int;
        fn _Unwind_GetIPInfo(context: *mut c_void, is_exact: &mut c_int) -> usize;
    }

    extern "C" fn visit(context: *mut c_void, frames: &mut Frames) -> c_int {
        let mut is_exact = 0;
        // SAFETY: the context is the one that the unwinder passed.
        let address = unsafe { _Unwind_GetIPInfo(context, &mut is_exact) };
        // Unless a signal came there, it is that of the instruction after the call.
        frames.addresses[frames.count] = address.saturating_sub(usize::from(is_exact == 0));
        frames.count += 1;
        c_int::from(frames.count == MOST_FRAMES)
    }

    /// The file and the start of the library that holds an address.
    fn library_of(address: usize) -> Option<(&'static OsStr, usize)> {
        // SAFETY: the record has only pointers, which `dladdr` fills in, and plugins are never unloaded.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(address as *const c_void, &mut found) == 0 || found.dli_fname.is_null() {
                return None;
            }
            Some((OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()), found.dli_fbase as usize))
        }
    }

    /// The places on this thread's stack that are in the innermost plugin, innermost first.
    pub fn places(plugins: &[usize]) -> Vec<String> {
        let mut frames = Frames { addresses: [0; MOST_FRAMES], count: 0 };
        // SAFETY: `visit` has the type that the unwinder calls, and is given the list that it takes.
        unsafe { _Unwind_Backtrace(visit, &mut frames) };
        let mut frames = frames.addresses[..frames.count].to_vec();
        let plugins: Vec<_> = plugins.iter().filter_map(|&address| library_of(address)).collect();
        let innermost = frames.iter().filter_map(|&address| library_of(address)).find(|found| plugins.contains(found));
        let Some((path, start)) = innermost else { return Vec::new() };
        frames.retain(|&address| library_of(address) == innermost);
        let library = std::fs::read(path).unwrap_or_default();
        let mut places = describe(&library, frames.iter().map(|address| (address - start) as u64)).unwrap_or_default();
        places.dedup();
        places.truncate(MOST_PLACES);
        places
    }

    fn describe(library: &[u8], offsets: impl Iterator<Item = u64>) -> Option<Vec<String>> {
        let file = object::File::parse(library).ok()?;
        let section = |id: SectionId| {
            let bytes = file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
            bytes.map(|bytes| EndianSlice::new(bytes, NativeEndian))
        };
        let context = addr2line::Context::from_dwarf(Dwarf::load(section).ok()?).ok()?;
        let mut places = Vec::new();
        for offset in offsets {
            let mut inlined = context.find_frames(offset).skip_all_loads().ok()?;
            while let Ok(Some(frame)) = inlined.next() {
                let Some(addr2line::Location { file: Some(path), line: Some(line), .. }) = frame.location else {
                    continue;
                };
                if BORROWED.iter().any(|part| path.contains(part)) {
                    continue;
                }
                // Rust's names are mangled, and the line says as much.
                let name =
                    frame.function.as_ref().and_then(|name| name.raw_name().ok()).filter(|_| !path.ends_with(".rs"));
                places.push(format!("{path}:{line}{}", name.map(|name| format!(", in '{name}'")).unwrap_or_default()));
            }
        }
        Some(places)
    }
}
