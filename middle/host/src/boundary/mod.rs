//! The host's side of the C interface.
//!
//! While a plugin's code runs, a thread-local context says for whom. The host's functions find their scope there, and
//! so does the report of a crash. Nothing can unwind through a plugin, so a misuse ends the process, before any output
//! is written.

mod analyses;
mod calls;
mod copies;
mod counts;
mod crash;
mod editing;
mod hooks;
mod kept;
mod loading;
mod module;
mod names;
mod nests;
mod notes;
mod reports;
mod source;
mod table;
mod toolkit;
mod trace;

pub use hooks::Answerer;
pub use loading::{Callbacks, State, open};

use crate::registry::Registration;
use crate::scope::Scope;
use gantry_edit::function::Func;
use gantry_edit::strings::{c_string, intern};
use gantry_edit::{Checked, require};
use gantry_plugin_abi::Function;
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

#[derive(Clone, Copy)]
enum Context {
    None,
    Loading(*mut Registration),
    Running(*mut Scope<'static, 'static>),
}

thread_local! {
    static CONTEXT: Cell<Context> = const { Cell::new(Context::None) };
}

fn within<T>(context: Context, call: impl FnOnce() -> T) -> T {
    let outer = CONTEXT.replace(context);
    let result = toolkit::with_nothing_kept(call);
    CONTEXT.set(outer);
    result
}

/// Runs a host function for the pass that is running on this thread.
#[inline]
fn serve<T>(name: &str, service: impl FnOnce(&mut Scope) -> Checked<T>) -> T {
    let Context::Running(scope) = CONTEXT.get() else {
        misuse(name, "it may be called only by a running pass, on its own thread")
    };
    // SAFETY: `within` keeps the scope alive and otherwise unused, and host functions never call back into a plugin.
    service(unsafe { &mut *scope }).unwrap_or_else(|reason| misuse(name, &reason))
}

/// The function that a plugin's pointer leads to.
#[inline]
fn find<'a>(scope: &'a Scope, function: *const Function) -> Checked<&'a Func> {
    // SAFETY: a plugin's pointers to functions are those that the host gave it.
    let symbol = unsafe { function.as_ref() }.ok_or("the function is null")?.symbol;
    let found = scope.body(symbol).filter(|func| std::ptr::eq(&*func.view, function));
    found.ok_or_else(|| "the function is not one that the host gave to this run of the pass".to_owned())
}

#[inline]
fn read<T>(name: &str, function: *const Function, service: impl FnOnce(&Func, &Scope) -> Checked<T>) -> T {
    serve(name, |scope| service(find(scope, function)?, scope))
}

#[inline]
fn edit<T>(name: &str, function: *const Function, service: impl FnOnce(&mut Func, &Scope) -> Checked<T>) -> T {
    serve(name, |scope| {
        let symbol = find(scope, function)?.view.symbol;
        scope.edit(symbol, service)
    })
}

/// The record that a plugin points to.
#[inline]
fn record<T: Copy>(pointer: *const T) -> Checked<T> {
    // SAFETY: the interface requires a plugin's pointers to be null or valid.
    unsafe { pointer.as_ref() }.copied().ok_or_else(|| "a pointer is null".to_owned())
}

/// The array that a plugin points to. It may lie in a function's own tables, so it is copied before any edit.
#[inline]
fn array<'a, T>(pointer: *const T, count: usize) -> Checked<&'a [T]> {
    require!(count == 0 || !pointer.is_null(), "an array is null");
    // SAFETY: the interface requires a plugin's arrays to be as long as it says, for the length of the call.
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(pointer, count) } })
}

/// The string that a plugin points to; null reads as empty.
fn text<'a>(pointer: *const c_char) -> std::borrow::Cow<'a, str> {
    // SAFETY: the interface requires a plugin's strings to end in a zero byte and to last for the call.
    if pointer.is_null() { "".into() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy() }
}

#[cold]
fn misuse(name: &str, reason: &str) -> ! {
    // The plugin never made the calls that the SDK makes for it.
    let name = toolkit::running_service().unwrap_or(name);
    stop(&format_args!("{name}: {reason}"))
}

type Cleanup = Box<dyn FnOnce() + Send>;

static CLEANUPS: Mutex<Vec<Cleanup>> = Mutex::new(Vec::new());

/// Registers what must be done if a plugin's failure ends the process, since no destructor runs then.
pub fn before_fatal_exit(cleanup: impl FnOnce() + Send + 'static) {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner).push(Box::new(cleanup));
}

/// Reports a plugin's failure and ends the process. A signal handler may call it: the report allocates nothing, and the
/// lines of the plugin that follow it are not missed if finding them fails.
#[cold]
fn stop(reason: &dyn Display) -> ! {
    // The lock is never released, so that two threads that fail at once make one report.
    let mut out = std::io::stderr().lock();
    let _ = match CONTEXT.get() {
        Context::None => writeln!(out, "gantry: error: a plugin failed: {reason}"),
        Context::Loading(registration) => {
            // SAFETY: `within` keeps it alive, and whoever was using it will never run again.
            let path = unsafe { &*registration }.path.display();
            writeln!(out, "gantry: error: the plugin '{path}' failed while it was being loaded: {reason}")
        }
        Context::Running(scope) => {
            // SAFETY: as above.
            let scope = unsafe { &*scope };
            let function = scope.own_function().map(|function| scope.unit().symbol(function).name());
            writeln!(
                out,
                "{}gantry: error: {}: {reason}",
                scope.output.log,
                scope.step.pass.culprit("failed", function)
            )
        }
    };
    if let Ok(mut cleanups) = CLEANUPS.try_lock() {
        cleanups.drain(..).for_each(|cleanup| cleanup());
    }
    trace::print(&mut out);
    crash::exit()
}
