//! Calls into a plugin: loading it, hearing what it registers, and running its passes.

use super::{CONTEXT, Context, array, crash, misuse, record, table, text, within};
use crate::registry::{PassOption, PassRegistration, Registration};
use crate::scope::{Rights, Scope};
use gantry_edit::{Checked, require};
use gantry_plugin_abi::*;
use libloading::Library;
use std::error::Error;
use std::ffi::{c_char, c_void};
use std::path::Path;

/// A pass's code.
#[derive(Clone, Copy, Default)]
pub struct Callbacks {
    data: State,
    create: Create,
    run: RunOnFunction,
    run_module: RunOnModule,
    finish: RunOnModule,
}

/// A pointer that only the plugin gives meaning to.
#[derive(Clone, Copy, Default)]
pub struct State(pub(super) *mut c_void);

// SAFETY: the interface says that a state moves between threads, and that the host never looks behind the pointer.
unsafe impl Send for State {}
// SAFETY: as above.
unsafe impl Sync for State {}

/// Loads a library, which then stays loaded, and lets it register what it has.
pub fn open(library: &Path, shown: &Path, arguments: &[String]) -> Checked<Registration> {
    crash::watch();
    crash::prepare_thread();
    let mut registration =
        Registration { path: shown.to_owned(), arguments: arguments.to_vec(), ..Registration::default() };
    registration.minor_version = within(Context::Loading(&raw mut registration), || initialize(library))?;
    Ok(registration)
}

/// Gives the plugin's minor version.
fn initialize(path: &Path) -> Checked<u16> {
    // A path with no folder in it would be searched for among the system's libraries.
    let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
    let library = load_library(&absolute).map_err(|error| {
        let reason = error.source().map_or(error.to_string(), ToString::to_string);
        let reason = reason.trim_start_matches(&format!("{}: ", absolute.display()));
        format!("{reason}; a plugin is a '.c' file, or a shared library built for the machine that Gantry runs on")
    })?;
    let library = Box::leak(Box::new(library));
    // SAFETY: the interface fixes the type of the symbol of this name, in every version.
    let entry = unsafe { library.get::<Entry>(ENTRY_NAME) }.map_err(|_| {
        format!("it is not a Gantry plugin, since it has no '{ENTRY_NAME}'; define that with GANTRY_PLUGIN in C or plugin! in Rust")
    })?;
    super::trace::note_plugin(*entry as *const c_void);
    // SAFETY: as above.
    let info = record(unsafe { entry(&table::HOST) }).map_err(|_| "its entry point returned null")?;
    let (major, minor) = (info.major_version, info.minor_version);
    if major != MAJOR_VERSION || (major, minor) > (MAJOR_VERSION, MINOR_VERSION) {
        let update = if major >= MAJOR_VERSION { ", or update Gantry" } else { "" };
        return Err(format!(
            "it was built for version {major}.{minor} of the plugin interface, and this Gantry has \
             {MAJOR_VERSION}.{MINOR_VERSION}; rebuild it with this Gantry's header or SDK{update}"
        ));
    }
    let initialize = info.initialize.ok_or("it has no function that registers its passes")?;
    register("initialize", |registration| {
        registration.name = text(info.name).into_owned();
        Ok(())
    });
    // SAFETY: the plugin says that this function takes nothing, and the versions fit.
    unsafe { initialize() };
    Ok(minor)
}

/// Binds every symbol at once, so that a missing one is an error here rather than a death in the middle of a pass.
#[cfg(unix)]
fn load_library(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::unix;
    // SAFETY: running the code of a library that the user named is the purpose of a plugin.
    unsafe { unix::Library::open(Some(path), unix::RTLD_NOW | unix::RTLD_LOCAL) }.map(Library::from)
}

#[cfg(not(unix))]
fn load_library(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: running the code of a library that the user named is the purpose of a plugin.
    unsafe { Library::new(path) }
}

pub(super) fn register(name: &str, add: impl FnOnce(&mut Registration) -> Checked) {
    let Context::Loading(registration) = CONTEXT.get() else {
        misuse(name, "it may be called only while the plugin is being loaded")
    };
    // SAFETY: `open` keeps the registration alive and otherwise unused.
    add(unsafe { &mut *registration }).unwrap_or_else(|reason| misuse(name, &reason));
}

pub(super) fn pass_option(option: &OptionInfo) -> PassOption {
    PassOption {
        name: text(option.name).into_owned(),
        ty: option.ty,
        default: text(option.default_value).into_owned(),
        description: text(option.description).into_owned(),
    }
}

pub extern "C" fn add_pass(pass: *const PassInfo) {
    register("add_pass", |registration| {
        let PassInfo { name, description, flags, options, option_count, data, create, run, run_module, finish } =
            record(pass)?;
        let name = text(name).into_owned();
        require!(run.is_some() != run_module.is_some(), "the pass '{name}' needs either 'run' or 'run_module'");
        let options = array(options, option_count)?.iter().map(pass_option);
        let callbacks = Callbacks { data: State(data), create, run, run_module, finish };
        let description = text(description).into_owned();
        registration.passes.push(PassRegistration { name, description, flags, options: options.collect(), callbacks });
        Ok(())
    });
}

pub extern "C" fn add_pipeline(name: *const c_char, description: *const c_char, steps: *const c_char) {
    register("add_pipeline", |registration| {
        registration.pipelines.push([name, description, steps].map(|part| text(part).into_owned()));
        Ok(())
    });
}

pub extern "C" fn join(point: *const c_char, steps: *const c_char) {
    register("join", |registration| {
        registration.joins.push([point, steps].map(|part| text(part).trim_start_matches('@').to_owned()));
        Ok(())
    });
}

pub(super) fn running<T>(scope: &mut Scope, call: impl FnOnce() -> T) -> T {
    if !scope.step.pass.is_standard() {
        crash::prepare_thread();
    }
    within(Context::Running(std::ptr::from_mut(scope).cast()), call)
}

impl Callbacks {
    pub fn is_module_pass(&self) -> bool {
        self.run_module.is_some()
    }

    pub fn create(&self, scope: &mut Scope) -> State {
        // SAFETY: the plugin registered this function with this data.
        self.create.map_or(self.data, |create| running(scope, || State(unsafe { create(self.data.0) })))
    }

    pub fn run(&self, scope: &mut Scope, state: State) {
        if let (Some(run), Rights::Function(_, work)) = (self.run, &mut scope.rights) {
            work.function_mut().publish();
            let function = &raw mut *work.function_mut().view;
            // SAFETY: the state is this pass's, and no other thread has it or the function.
            running(scope, || unsafe { run(function, state.0) });
        } else if let Some(run) = self.run_module {
            // SAFETY: the state is this pass's.
            running(scope, || unsafe { run(state.0) });
        }
    }

    pub fn finish(&self, scope: &mut Scope, state: State) {
        if let Some(finish) = self.finish {
            // SAFETY: the state is this pass's, and is not used again.
            running(scope, || unsafe { finish(state.0) });
        }
    }
}
