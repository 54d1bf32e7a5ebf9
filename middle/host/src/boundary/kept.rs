//! Lists that a plugin may keep for as long as the process lasts. Each thread stores equal ones once.

use gantry_edit::strings::intern;
use gantry_plugin_abi::List;
use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::c_char;
use std::hash::Hash;
use std::thread::LocalKey;

pub type Kept<T> = RefCell<HashSet<&'static [T]>>;

pub fn keep<T: Eq + Hash>(store: &'static LocalKey<Kept<T>>, items: Vec<T>) -> List<T> {
    store.with_borrow_mut(|known| {
        let kept = known.get(&items[..]).copied().unwrap_or_else(|| items.leak());
        known.insert(kept);
        kept.into()
    })
}

pub fn c_text(text: &str) -> *const c_char {
    intern(text).as_ptr()
}
