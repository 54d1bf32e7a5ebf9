//! Text in the form that plugins read.

use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString};
use std::sync::{LazyLock, Mutex, PoisonError};

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// A string that a plugin may keep.
pub fn intern(text: &str) -> &'static CStr {
    static KNOWN: LazyLock<Mutex<FxHashMap<Box<str>, &CStr>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known
        .get(text)
        .copied()
        .unwrap_or_else(|| *known.entry(text.into()).or_insert(Box::leak(c_string(text).into_boxed_c_str())))
}
