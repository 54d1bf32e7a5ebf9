//! The host functions by which one plugin changes what another's pass does.

use super::loading::{State, pass_option, register, running};
use super::{CONTEXT, Context, array, read, record, serve, stop, text};
use crate::overrides::Hook;
use crate::scope::Scope;
use gantry_edit::require;
use gantry_plugin_abi::*;
use std::ffi::{c_char, c_void};

/// A hook's code.
pub struct Answerer {
    decide: unsafe extern "C" fn(*const Function, *const Decision, *mut c_void) -> i64,
    data: State,
}

pub extern "C" fn add_option(option: *const OptionInfo) {
    register("add_option", |registration| {
        let option = pass_option(&record(option)?);
        let is_new = registration.options.iter().all(|known| known.name != option.name);
        require!(is_new, "the plugin already has an option '{}'", option.name);
        registration.options.push(option);
        Ok(())
    });
}

pub extern "C" fn replace(name: *const c_char, steps: *const c_char) {
    register("replace", |registration| {
        registration.replacements.push([name, steps].map(|part| text(part).into_owned()));
        Ok(())
    });
}

pub extern "C" fn add_hook(hook: *const HookInfo) {
    register("add_hook", |registration| {
        let HookInfo { pass, description, flags, data, decide } = record(hook)?;
        let answerer = Answerer { decide: decide.ok_or("the hook needs 'decide'")?, data: State(data) };
        let [target, description] = [pass, description].map(|part| text(part).into_owned());
        registration.hooks.push(Hook { target, description, flags, answerer });
        Ok(())
    });
}

pub extern "C" fn has_hooks() -> bool {
    serve("has_hooks", |scope| Ok(!scope.step.hooks.is_empty()))
}

pub extern "C" fn decide(function: *const Function, decision: *const Decision) -> i64 {
    let mut decision = read("decide", function, |func, scope| {
        require!(scope.step.pass.flags.contains(PassFlags::ASKS_HOOKS), "the pass lacks the flag ASKS_HOOKS");
        let decision = record(decision)?;
        func.check_inst(decision.inst)?;
        let features = array(decision.features.data, decision.features.count)?;
        require!(features.iter().all(|feature| !feature.name.is_null()), "a feature has no name");
        require!((0..=decision.most).contains(&decision.answer), "the answer is not from 0 to 'most'");
        Ok(Decision { features: features.into(), ..decision })
    });
    let Context::Running(scope) = CONTEXT.get() else { unreachable!("`read` has found a running pass") };
    // SAFETY: `within` keeps the scope alive, and the pass that has it waits for this call.
    let scope: &mut Scope = unsafe { &mut *scope };
    let asker = scope.step;
    for step in &asker.hooks {
        let Some(Hook { answerer: Answerer { decide, data }, .. }) = &step.pass.hook else { continue };
        // As the running step, the hook gets the blame for its faults, and is kept from editing.
        scope.step = step;
        decision.answer = running(scope, || {
            // SAFETY: the plugin registered this function with this data, and the rest has been checked.
            let answer = unsafe { decide(function, &{ decision }, data.0) };
            if !(0..=decision.most).contains(&answer) {
                stop(&format_args!("it answered {answer}, and the answer must be from 0 to {}", decision.most));
            }
            answer
        });
    }
    scope.step = asker;
    decision.answer
}
