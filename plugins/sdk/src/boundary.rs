//! The entry point, and the few conversions between Rust's types and C's.

use crate::Registry;
use gantry_plugin_abi::{Host, List, MAJOR_VERSION, MINOR_VERSION, PluginInfo};
use std::backtrace::{Backtrace, BacktraceStatus};
use std::ffi::{CStr, CString, c_char};
use std::sync::OnceLock;

static HOST: OnceLock<&Host> = OnceLock::new();
static REGISTER: OnceLock<fn(&mut Registry)> = OnceLock::new();

/// Calls a host function.
macro_rules! host {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::boundary::table().$name;
        // SAFETY: the host checks every handle, and each pointer passed here comes from a live reference or slice.
        unsafe { function($($argument),*) }
    }};
}

#[inline]
pub(crate) fn table() -> &'static Host {
    HOST.get().expect("only Gantry can run a plugin's passes")
}

/// Makes this copy of the SDK call a host.
#[doc(hidden)]
pub fn attach(host: &'static Host) {
    HOST.get_or_init(|| host);
}

/// The body of the entry point.
#[doc(hidden)]
pub fn enter(host: &'static Host, name: &str, register: fn(&mut Registry)) -> *const PluginInfo {
    attach(host);
    REGISTER.get_or_init(|| register);
    Box::leak(Box::new(PluginInfo {
        major_version: MAJOR_VERSION,
        minor_version: MINOR_VERSION,
        name: c_string(name).into_raw(),
        initialize: Some(initialize),
    }))
}

extern "C" fn initialize() {
    // A plugin has its own copy of the standard library, so this hook sees only the plugin's panics.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|location| format!(" at {location}")).unwrap_or_default();
        let backtrace = Backtrace::capture();
        let trace =
            if backtrace.status() == BacktraceStatus::Captured { format!("\n{backtrace}") } else { String::new() };
        let payload = panic.payload();
        let message =
            payload.downcast_ref::<&str>().copied().or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        crate::fail(format_args!("it panicked{place}: {}{trace}", message.unwrap_or("no message")));
    }));
    if let Some(register) = REGISTER.get() {
        register(&mut Registry::new());
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Only for strings that the host returned.
pub(crate) fn host_str(text: *const c_char) -> &'static str {
    // SAFETY: the host's strings end in a zero byte and live as long as the process.
    unsafe { CStr::from_ptr(text) }.to_str().unwrap_or_default()
}

/// Only for lists that the host filled in, borrowed for no longer than the host keeps them in place.
#[inline]
pub(crate) fn items<T>(list: &List<T>) -> &[T] {
    // SAFETY: the host's lists describe live arrays, and the edits that move them need `&mut Function`.
    unsafe { std::slice::from_raw_parts(list.data, list.count) }
}
