//! How a plugin describes itself and its passes.

use crate::Function;
use std::ffi::{c_char, c_void};

/// Registers a plugin's passes and pipelines.
pub type Initialize = Option<unsafe extern "C" fn()>;
/// Makes a pass's state from its `data`.
pub type Create = Option<unsafe extern "C" fn(data: *mut c_void) -> *mut c_void>;
/// Runs a pass on one function.
pub type RunOnFunction = Option<unsafe extern "C" fn(function: *mut Function, state: *mut c_void)>;
/// Runs with the right to edit the whole module.
pub type RunOnModule = Option<unsafe extern "C" fn(state: *mut c_void)>;

codes! {
    /// The type of an option.
    OptionType: u8, "OPTION_" {
        /// `true` or `false`; the name alone means `true`.
        Bool = 0,
        /// A signed 64-bit number.
        Int = 1,
        Text = 2,
    }

    /// What a remark says.
    RemarkKind: u8, "REMARK_" {
        /// Something was done: `-Rpass`.
        Passed = 0,
        /// Something was not done: `-Rpass-missed`.
        Missed = 1,
        /// Something was found out: `-Rpass-analysis`.
        Analysis = 2,
        /// A warning, which is always shown.
        Warning = 3,
    }
}

flags! {
    /// How a function pass may be run.
    PassFlags: u32, "PASS_" {
        /// On several functions at once, each thread with a state of its own.
        PARALLEL = 0,
        /// On callees before their callers, as if within `bottom-up(...)`.
        BOTTOM_UP = 1,
        /// Since 1.3. It calls `decide`, so that hooks may be put on it.
        ASKS_HOOKS = 2,
        /// Since 1.3. It is meant to change what the program does, so `--validate-passes` leaves it alone.
        CHANGES_BEHAVIOR = 3,
    }
}

records! {
    /// What the entry point returns.
    PluginInfo {
        /// The major version that the plugin was built for.
        major_version: u16,
        /// The minor version that it was built for.
        minor_version: u16,
        /// The `NAME` of `-fplugin-arg-NAME-KEY=VALUE`.
        name: *const c_char,
        /// Called once, if the versions fit.
        initialize: Initialize,
    }

    /// An option of a pass.
    OptionInfo {
        /// The key in `pass(key=value)` and `-fplugin-arg-NAME-KEY=VALUE`.
        name: *const c_char,
        /// Its type.
        ty: OptionType,
        /// Its default, as a user would write it.
        default_value: *const c_char,
        /// One line for `gantry plugin list`.
        description: *const c_char,
    }

    /// A pass. It has either `run` or `run_module`; any other pointer but the name may be null.
    PassInfo {
        /// Its name in pipelines: letters, digits, `-` and `_`.
        name: *const c_char,
        /// One line for `gantry plugin list`.
        description: *const c_char,
        /// How it may be run. With no flag, on one function at a time, in order.
        flags: PassFlags,
        /// Its options.
        options: *const OptionInfo,
        /// How many.
        option_count: usize,
        /// Given to `create`; without `create`, it is the state.
        data: *mut c_void,
        /// Makes a state: one for each place in the pipeline, and for a parallel pass one for each thread.
        create: Create,
        /// Runs on one function, and may edit only that one.
        run: RunOnFunction,
        /// Runs once, and may edit anything.
        run_module: RunOnModule,
        /// Called with each state once every function has been through this place in the pipeline. It may edit
        /// anything, and frees the state.
        finish: RunOnModule,
    }
}
