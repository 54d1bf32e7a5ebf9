//! Registering passes and pipelines.

use crate::boundary::c_string;
use crate::{Function, Module, Symbol, Symbols};
use gantry_plugin_abi::{self as abi, OptionInfo, OptionType, PassFlags, PassInfo};
use std::ffi::{CString, c_void};

/// A function pass that keeps state: buffers to reuse, options read once, or results for the end.
pub trait FunctionPass: Send + 'static {
    /// Runs on one function.
    fn run(&mut self, function: &mut Function, module: &Module);

    /// Runs once every function has been through this place in the pipeline. A parallel pass has a state for each
    /// thread, so what it does here must not depend on which functions this state saw.
    fn finish(&mut self, _module: &mut Module) {}
}

impl<F: FnMut(&mut Function, &Module) + Send + 'static> FunctionPass for F {
    fn run(&mut self, function: &mut Function, module: &Module) {
        self(function, module);
    }
}

type State = Box<dyn FunctionPass>;
type Factory = Box<dyn Fn(&Symbols) -> State + Sync>;
type ModulePass = fn(&mut Module);

enum Behaviour {
    Function(Factory),
    Module(ModulePass),
}

/// A pass, to be added to a [`Registry`].
pub struct Pass {
    name: CString,
    description: CString,
    flags: PassFlags,
    /// The type, and the name, default and description.
    options: Vec<(OptionType, [CString; 3])>,
    behaviour: Behaviour,
}

impl Pass {
    fn new(name: &str, description: &str, behaviour: Behaviour) -> Pass {
        let (name, description) = (c_string(name), c_string(description));
        Pass { name, description, flags: PassFlags::EMPTY, options: Vec::new(), behaviour }
    }

    /// A pass that runs on each function, one at a time and in order.
    pub fn function(name: &str, description: &str, run: fn(&mut Function, &Module)) -> Pass {
        Pass::with_state(name, description, move |_| run)
    }

    /// The same with a state, made for each place in the pipeline, and for each thread if the pass is parallel.
    pub fn with_state<P: FunctionPass>(
        name: &str,
        description: &str,
        create: impl Fn(&Symbols) -> P + Sync + 'static,
    ) -> Pass {
        Pass::new(name, description, Behaviour::Function(Box::new(move |symbols| Box::new(create(symbols)))))
    }

    /// A pass that runs once on the whole module.
    pub fn module(name: &str, description: &str, run: fn(&mut Module)) -> Pass {
        Pass::new(name, description, Behaviour::Module(run))
    }

    /// Lets the pass run on several functions at once.
    pub fn parallel(mut self) -> Pass {
        self.flags |= PassFlags::PARALLEL;
        self
    }

    /// Says that the pass is meant to change what the program does, so `--validate-passes` leaves it alone.
    pub fn changes_behavior(mut self) -> Pass {
        self.flags |= PassFlags::CHANGES_BEHAVIOR;
        self
    }

    /// Runs the pass on callees before their callers, even where the pipeline does not say `bottom-up(...)`.
    pub fn bottom_up(mut self) -> Pass {
        self.flags |= PassFlags::BOTTOM_UP;
        self
    }

    /// Says that the pass calls [`Function::decide`], so that hooks may be put on it.
    pub fn asks_hooks(mut self) -> Pass {
        self.flags |= PassFlags::ASKS_HOOKS;
        self
    }

    fn option(mut self, ty: OptionType, texts: [&str; 3]) -> Pass {
        self.options.push((ty, texts.map(c_string)));
        self
    }

    /// Declares an option for [`Symbols::int_option`].
    pub fn int_option(self, name: &str, default: i64, description: &str) -> Pass {
        self.option(OptionType::Int, [name, &default.to_string(), description])
    }

    /// Declares an option for [`Symbols::bool_option`].
    pub fn bool_option(self, name: &str, default: bool, description: &str) -> Pass {
        self.option(OptionType::Bool, [name, &default.to_string(), description])
    }

    /// Declares an option for [`Symbols::text_option`].
    pub fn text_option(self, name: &str, default: &str, description: &str) -> Pass {
        self.option(OptionType::Text, [name, default, description])
    }
}

/// Where a plugin registers what it offers.
pub struct Registry(());

impl Registry {
    pub(crate) fn new() -> Registry {
        Registry(())
    }

    /// Registers a pass. It runs only where a pipeline names it, or where [`Self::join`] puts it.
    pub fn add(&mut self, pass: Pass) {
        let options: Vec<_> = (pass.options.iter())
            .map(|(ty, [name, default, description])| OptionInfo {
                name: name.as_ptr(),
                ty: *ty,
                default_value: default.as_ptr(),
                description: description.as_ptr(),
            })
            .collect();
        let mut info = PassInfo {
            name: pass.name.as_ptr(),
            description: pass.description.as_ptr(),
            flags: pass.flags,
            options: options.as_ptr(),
            option_count: options.len(),
            data: std::ptr::null_mut(),
            create: None,
            run: None,
            run_module: None,
            finish: None,
        };
        match pass.behaviour {
            Behaviour::Function(factory) => {
                info.data = Box::into_raw(Box::new(factory)).cast();
                info.create = Some(create);
                info.run = Some(run);
                info.finish = Some(finish);
            }
            Behaviour::Module(run) => {
                info.data = Box::into_raw(Box::new(run)).cast();
                info.run_module = Some(run_module);
            }
        }
        host!(add_pass(&info));
    }

    /// Registers a named pipeline. One named `O0`, `O1`, `O2`, `O3`, `Os` or `Og` replaces that level.
    pub fn pipeline(&mut self, name: &str, description: &str, steps: &str) {
        host!(add_pipeline(c_string(name).as_ptr(), c_string(description).as_ptr(), c_string(steps).as_ptr()));
    }

    /// Runs `steps` wherever a pipeline has the extension point `@point`. Every level has `start` and `end`.
    pub fn join(&mut self, point: &str, steps: &str) {
        host!(join(c_string(point).as_ptr(), c_string(steps).as_ptr()));
    }
}

unsafe extern "C" fn create(data: *mut c_void) -> *mut c_void {
    // SAFETY: `Registry::add` made `data` from a factory that is never freed.
    let factory = unsafe { &*data.cast::<Factory>() };
    Box::into_raw(Box::new(factory(&Symbols::new()))).cast()
}

unsafe extern "C" fn run(function: *mut abi::Function, state: *mut c_void) {
    // SAFETY: the state came from `create`, and the host lends it and the function to this thread alone.
    let (function, state) = unsafe { (&mut *function.cast::<Function>(), &mut *state.cast::<State>()) };
    let module = Module::new(function.symbol());
    state.run(function, &module);
}

unsafe extern "C" fn finish(state: *mut c_void) {
    // SAFETY: the state came from `create`, and the host does not use it again.
    unsafe { Box::from_raw(state.cast::<State>()) }.finish(&mut Module::new(Symbol::NONE));
}

unsafe extern "C" fn run_module(data: *mut c_void) {
    // SAFETY: `Registry::add` made `data` from a function pointer that is never freed.
    let run = unsafe { *data.cast::<ModulePass>() };
    run(&mut Module::new(Symbol::NONE));
}
