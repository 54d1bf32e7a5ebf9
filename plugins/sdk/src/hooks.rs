//! Changing one decision: replacing a pass, answering its questions, and the plugin's own options.

use crate::boundary::{c_string, host_str, items};
use crate::*;
use gantry_plugin_abi::{self as abi, Feature, HookInfo, OptionInfo, OptionType, PassFlags};
use std::ffi::{CStr, c_void};
use std::sync::{Mutex, PoisonError};

type Hook = Box<dyn Fn(&Function, &Module, &Decision) -> i64 + Sync>;

/// A choice between transformations that are all correct.
pub struct Decision(abi::Decision);

impl Decision {
    /// What it is about: the call, or the branch that ends the loop.
    pub fn inst(&self) -> Inst {
        self.0.inst
    }

    /// The answer so far: the pass's own, or that of the hook that was loaded before.
    pub fn answer(&self) -> i64 {
        self.0.answer
    }

    /// An answer is from 0, which leaves the code alone, to this.
    pub fn most(&self) -> i64 {
        self.0.most
    }

    /// The name and number of each thing that the pass knows.
    pub fn features(&self) -> impl Iterator<Item = (&str, i64)> {
        items(&self.0.features).iter().map(|feature| (host_str(feature.name), feature.value))
    }

    /// The number of the feature of this name.
    pub fn feature(&self, name: &str) -> Option<i64> {
        self.features().find(|&(own, _)| own == name).map(|(_, value)| value)
    }
}

impl Registry {
    /// Runs `steps` wherever a pipeline has the pass or pipeline of this name. Within them, the name stands for what is
    /// replaced, with the options that it had at that place.
    pub fn replace(&mut self, name: &str, steps: &str) {
        host!(replace(c_string(name).as_ptr(), c_string(steps).as_ptr()));
    }

    /// Answers the decisions of a pass, one at a time and in a fixed order. A hook may read and remark, and not edit.
    pub fn hook(
        &mut self,
        pass: &str,
        description: &str,
        hook: impl FnMut(&Function, &Module, &Decision) -> i64 + Send + 'static,
    ) {
        let hook = Mutex::new(hook);
        let locked: Hook = Box::new(move |f, module, decision| {
            hook.lock().unwrap_or_else(PoisonError::into_inner)(f, module, decision)
        });
        add_hook(pass, description, PassFlags::EMPTY, locked);
    }

    /// The same on several threads at once.
    pub fn parallel_hook(
        &mut self,
        pass: &str,
        description: &str,
        hook: impl Fn(&Function, &Module, &Decision) -> i64 + Sync + 'static,
    ) {
        add_hook(pass, description, PassFlags::PARALLEL, Box::new(hook));
    }

    /// Declares a number option of the whole plugin, and gives its value.
    pub fn int_option(&mut self, name: &str, default: i64, description: &str) -> i64 {
        add_option(OptionType::Int, [name, &default.to_string(), description]).int_option(name)
    }

    /// Declares a truth option of the whole plugin, and gives its value.
    pub fn bool_option(&mut self, name: &str, default: bool, description: &str) -> bool {
        add_option(OptionType::Bool, [name, &default.to_string(), description]).bool_option(name)
    }

    /// Declares a text option of the whole plugin, and gives its value.
    pub fn text_option(&mut self, name: &str, default: &str, description: &str) -> &'static str {
        add_option(OptionType::Text, [name, default, description]).text_option(name)
    }
}

fn add_option(ty: OptionType, texts: [&str; 3]) -> Symbols {
    let texts = texts.map(c_string);
    let [name, default_value, description] = texts.each_ref().map(|text| text.as_ptr());
    host!(add_option(&OptionInfo { name, ty, default_value, description }));
    Symbols::new()
}

fn add_hook(pass: &str, description: &str, flags: PassFlags, hook: Hook) {
    let (pass, description) = (c_string(pass), c_string(description));
    let data = Box::into_raw(Box::new(hook)).cast();
    let info = HookInfo { pass: pass.as_ptr(), description: description.as_ptr(), flags, data, decide: Some(decide) };
    host!(add_hook(&info));
}

unsafe extern "C" fn decide(function: *const abi::Function, decision: *const abi::Decision, data: *mut c_void) -> i64 {
    // SAFETY: `add_hook` made `data` from a hook that is never freed, and the host lends the rest for this call.
    let (hook, function, decision) = unsafe { (&*data.cast::<Hook>(), &*function.cast::<Function>(), *decision) };
    hook(function, &Module::new(function.symbol()), &Decision(decision))
}

/// Whether the running pass has hooks. If not, it need not gather features for [`Function::decide`].
#[inline]
pub fn has_hooks() -> bool {
    host!(has_hooks())
}

/// Decisions.
impl Function {
    /// Lets the hooks of a pass that [`Pass::asks_hooks`] change its answer to another, from 0 to `most`.
    pub fn decide(&self, inst: Inst, features: &[(&CStr, i64)], answer: i64, most: i64) -> i64 {
        let features: Vec<_> = features.iter().map(|&(name, value)| Feature { name: name.as_ptr(), value }).collect();
        host!(decide(self.raw(), &abi::Decision { inst, features: features[..].into(), answer, most }))
    }
}
