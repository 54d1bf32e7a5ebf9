//! Wide vectors as parameters and results. Cranelift passes a number in the same register, and the real value replaces
//! that just before control moves, or is stored just after.

use super::Disguiser;
use super::calls::{Location, Passing};
use crate::legalize::vectors::is_wide;
use crate::x86_64::inst::Inst;
use crate::x86_64::registers::{Class, Reg};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Type, Value, types};

const STAND_IN: Type = types::F64;

/// The size of the widest of these, if that is more than 16 bytes.
pub(super) fn widest<'a>(params: impl IntoIterator<Item = &'a AbiParam>) -> Option<u8> {
    params.into_iter().map(|param| param.value_type).filter(|&ty| is_wide(ty)).map(|ty| ty.bytes() as u8).max()
}

pub(super) fn hide_wide_types(signature: &mut Signature) {
    let params = signature.params.iter_mut().chain(&mut signature.returns);
    params.filter(|param| is_wide(param.value_type)).for_each(|param| param.value_type = STAND_IN);
}

impl Disguiser<'_> {
    /// The position and the register of each wide one among these results.
    fn wide_results(&self, results: &[Value]) -> Vec<(usize, Reg)> {
        let in_vectors = (0..results.len()).filter(|&index| !self.editor.type_of(results[index]).is_int());
        in_vectors.zip((0..).map(Reg::xmm)).filter(|&(index, _)| is_wide(self.editor.type_of(results[index]))).collect()
    }

    fn store_at_home(&mut self, value: Value, reg: Reg) -> Inst {
        let size = self.editor.type_of(value).bytes();
        let home = self.new_home(size);
        self.settle(value, Class::Vector, home);
        Inst { size: size as u8, ..Inst::store(home, reg) }
    }

    pub(super) fn receive_wide_parameters(&mut self, passing: &Passing) {
        let entry = self.editor.body.func.layout.entry_block().expect("the function has a block");
        for (param, &location) in self.editor.dfg().block_params(entry).to_vec().into_iter().zip(&passing.locations) {
            if let (true, Location::Register(reg)) = (is_wide(self.editor.type_of(param)), location) {
                let store = self.store_at_home(param, reg);
                self.notes.entry.push(store);
                self.editor.body.func.dfg.replace_block_param(param, STAND_IN);
            }
        }
    }

    pub(super) fn return_wide_results(&mut self) -> bool {
        let (inst, results) = (self.editor.inst, self.editor.arguments());
        let mut code = Vec::new();
        for (index, reg) in self.wide_results(&results) {
            code.push(self.fetch(results[index], reg));
            self.editor.body.func.dfg.inst_args_mut(inst)[index] = self.editor.ins().f64const(0.0);
        }
        self.attach(inst, &code);
        false
    }

    /// The code that loads the call's wide arguments.
    pub(super) fn load_wide_arguments(&mut self, passing: &Passing) -> Vec<Inst> {
        let inst = self.editor.inst;
        let mut code = Vec::new();
        for (index, &location) in passing.locations.iter().enumerate() {
            let argument = self.editor.dfg().inst_variable_args(inst)[index];
            if let (true, Location::Register(reg)) = (is_wide(self.editor.type_of(argument)), location) {
                code.push(self.fetch(argument, reg));
                self.editor.body.func.dfg.inst_variable_args_mut(inst)[index] = self.editor.ins().f64const(0.0);
            }
        }
        code
    }

    /// Adds the code that stores the call's wide results, and gives their positions and values.
    pub(super) fn store_wide_results(&mut self, code: &mut impl Extend<Inst>) -> Vec<(usize, Value)> {
        let results = self.editor.dfg().inst_results(self.editor.inst).to_vec();
        let places = self.wide_results(&results);
        let store = |(index, reg): (usize, Reg)| {
            let value = self.placeholder(self.editor.type_of(results[index]));
            code.extend([self.store_at_home(value, reg)]);
            (index, value)
        };
        places.into_iter().map(store).collect()
    }
}
