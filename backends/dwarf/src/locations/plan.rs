//! What can be said of a function's values before the back end has rewritten it.

use cranelift_codegen::entity::{PrimaryMap, SecondaryMap};
use cranelift_codegen::ir::{Inst, Opcode, Signature, Value};
use gantry_ir::bindings::{Operation, Term, TermId};
use gantry_ir::{Body, Callee, SymbolId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many operations a debugger is asked to repeat for a value that is no longer anywhere.
const LONGEST_RECIPE: u32 = 2;

pub struct Plan {
    /// Those of the bindings.
    pub(super) terms: PrimaryMap<TermId, Term>,
    pub(super) values: SecondaryMap<Value, Wanted>,
    pub(super) calls: FxHashMap<Inst, PlannedCall>,
    wanted: Vec<Value>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Wanted {
    /// In bytes; 0 for a value that nothing needs.
    pub size: u8,
    /// The register that it arrives in, if it is a parameter.
    pub entry: Option<u16>,
    pub is_parameter: bool,
    pub recipe: Option<(Operation, [TermId; 2])>,
}

pub(super) struct PlannedCall {
    pub target: Option<Term>,
    pub arguments: SmallVec<[(u16, Term); 4]>,
}

impl Plan {
    /// `registers` gives the general register, if any, that carries each parameter of a signature. Only the symbols
    /// that `has_address` accepts are referred to.
    pub fn new(
        body: &Body,
        registers: impl Fn(&Signature) -> SmallVec<[Option<u16>; 8]>,
        has_address: impl Fn(SymbolId) -> bool,
    ) -> Option<Plan> {
        let (bindings, dfg) = (body.facts.bindings.as_ref()?, &body.func.dfg);
        let mut plan = Plan {
            terms: bindings.terms.clone(),
            values: SecondaryMap::with_capacity(dfg.num_values()),
            calls: FxHashMap::default(),
            wanted: Vec::new(),
        };
        for (id, &term) in &bindings.terms {
            if let Term::Value(value) = term {
                plan.terms[id] = plan.want(body, Value::from_u32(value), LONGEST_RECIPE);
            }
        }
        for inst in body.insts().filter(|&inst| dfg.insts[inst].opcode().is_call()) {
            let (is_indirect, args) = (dfg.insts[inst].opcode() == Opcode::CallIndirect, dfg.inst_args(inst));
            let is_real = is_indirect || matches!(body.callee(inst), Some(Callee::Symbol(_)));
            let Some(signature) = dfg.call_signature(inst).filter(|_| is_real) else { continue };
            let target = is_indirect.then(|| plan.want(body, args[0], 0));
            let passed = registers(&dfg.signatures[signature]).into_iter().zip(&args[usize::from(is_indirect)..]);
            let arguments = passed.filter_map(|(register, &arg)| Some((register?, plan.want(body, arg, 1)))).collect();
            plan.calls.insert(inst, PlannedCall { target, arguments });
        }
        let params = dfg.block_params(body.func.layout.entry_block()?);
        params.iter().for_each(|&param| plan.values[param].is_parameter = true);
        for (&param, register) in params.iter().zip(registers(&body.func.signature)) {
            plan.values[param].entry = register;
        }
        let of_calls = plan
            .calls
            .values_mut()
            .flat_map(|call| call.arguments.iter_mut().map(|(_, term)| term).chain(&mut call.target));
        for term in plan.terms.values_mut().chain(of_calls) {
            if matches!(*term, Term::Symbol { symbol, .. } if !has_address(symbol)) {
                *term = Term::Unknown;
            }
        }
        Some(plan)
    }

    /// The values whose places the back end should find.
    pub fn wanted(&self) -> &[Value] {
        &self.wanted
    }

    /// In bytes; 0 for a value that is not wanted.
    pub fn size(&self, value: Value) -> u8 {
        self.values[value].size
    }

    pub fn replace_call(&mut self, old: Inst, new: Inst) {
        if let Some(call) = self.calls.remove(&old) {
            self.calls.insert(new, call);
        }
    }

    fn want(&mut self, body: &Body, value: Value, depth: u32) -> Term {
        let value = body.func.dfg.resolve_aliases(value);
        if let Some(literal) = Term::of_literal(body, value) {
            return literal;
        }
        if self.values[value].size == 0 {
            self.values[value].size = body.func.dfg.value_type(value).bytes() as u8;
            self.wanted.push(value);
        }
        if depth > 0
            && self.values[value].recipe.is_none()
            && let Some((operation, operands)) = Term::recipe(body, value)
        {
            let operands = operands.map(|operand| self.want(body, operand, depth - 1));
            self.values[value].recipe = Some((operation, operands.map(|term| self.terms.push(term))));
        }
        Term::Value(value.as_u32())
    }
}
