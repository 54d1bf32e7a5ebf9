//! Copying code one instruction at a time.

use gantry_plugin::*;
use rustc_hash::FxHashMap;

/// What stands for the values of some code in a copy that is made one instruction at a time.
#[derive(Clone, Default)]
pub struct Renaming(pub FxHashMap<Value, Value>);

impl Renaming {
    pub fn get(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    /// Copies an instruction to before `at`.
    pub fn copy(&mut self, f: &mut Function, inst: Inst, at: Inst) -> Inst {
        let copy = f.clone_inst(inst, Place::before(at));
        f.map_operands(copy, |value| self.get(value));
        self.0.extend(f.results(inst).zip(f.results(copy)));
        copy
    }
}
