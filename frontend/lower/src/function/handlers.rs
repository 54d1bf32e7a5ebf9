//! Keeps the frame's chain of handlers current, as [`gantry_ir::handlers`] describes it. Which record comes first is
//! known at every point, so the chain is only ever written.

use super::{Entity, Lowering};
use crate::abi::{Passing, Plan};
use crate::builder::{Access, Address, POINTER};
use crate::shape::{Scalar, Shape};
use cranelift_codegen::ir::Value;
use gantry_ir::FunctionFlags;
use gantry_ir::handlers::{ARGUMENTS, CHAIN, FUNCTION, KIND, Kind, OUTER, RECORD_SIZE};
use gantry_syntax::tree::{BodyFlags, DeclFlags, ExprId, ExprKind, Handler, LocalId};
use gantry_targets::Backend;

#[derive(Clone, Copy)]
pub(super) struct Chain {
    cell: Address,
    /// What it held when the function started.
    base: Value,
}

impl<'a> Lowering<'a> {
    pub(super) fn open_chain(&mut self) {
        if !self.source.flags.contains(BodyFlags::HAS_HANDLERS) {
            return;
        }
        let cell = self.call_runtime(CHAIN, &[], Shape::Scalar(Scalar::POINTER)).single().into();
        self.chain = Some(Chain { cell, base: self.builder.load(POINTER, cell, Access::default()) });
        // Any instruction of a `__try` block may fault, so each must stay in it, in order, even if it seems useless.
        if self.source.flags.contains(BodyFlags::HAS_TRY) {
            self.flags |= FunctionFlags::UNOPTIMIZED;
            self.flags.set(FunctionFlags::NO_INLINE, !self.function.flags.contains(DeclFlags::ALWAYS_INLINE));
        }
    }

    /// Whether a fault here may lead to code of this function.
    pub(super) fn is_within_try(&self) -> bool {
        let is_try = |local: LocalId| matches!(self.tree[local].handler, Some(Handler::Finally | Handler::Filter));
        self.source.flags.contains(BodyFlags::HAS_TRY) && self.scopes.guard_locals().any(is_try)
    }

    pub(super) fn new_record(&mut self, local: LocalId) -> Option<Address> {
        self.tree[local].handler.map(|_| Address::of_slot(self.new_slot(RECORD_SIZE, POINTER.bytes().into())))
    }

    /// Fills in the records of the guards from this one on, and starts the chain at the last.
    pub(super) fn link_handlers(&mut self, first_guard: usize) {
        let count = self.scopes.guard_locals().count();
        for index in first_guard..count {
            if let (local, Some(record)) = self.scopes.guard(index) {
                let outer = self.innermost_record(index);
                self.store_word(outer, record.plus(OUTER));
                self.fill_record(record, local);
            }
        }
        self.cut_chain(count);
    }

    /// Leaves in the chain only the records of so many guards.
    pub(super) fn cut_chain(&mut self, guards: usize) {
        if let Some(Chain { cell, .. }) = self.chain {
            let first = self.innermost_record(guards);
            self.store_word(first, cell);
        }
    }

    fn innermost_record(&mut self, guards: usize) -> Value {
        match (0..guards).rev().find_map(|index| self.scopes.guard(index).1) {
            Some(record) => self.builder.pointer(record),
            None => self.chain.expect("a function with handlers has a chain").base,
        }
    }

    fn fill_record(&mut self, record: Address, local: LocalId) {
        let local = &self.tree[local];
        let Some((function, arguments)) = local.cleanup.and_then(|call| self.handler_call(call)) else {
            return self.error(
                "under '-fexceptions', a cleanup function must have the usual calling convention, take a pointer, \
                 and return nothing in memory or in a 'long double'",
            );
        };
        let function = self.address_of_entity(function);
        let function = self.builder.pointer(function);
        self.store_word(function, record.plus(FUNCTION));
        for (&argument, offset) in arguments.iter().zip(ARGUMENTS) {
            let value = self.single(argument);
            let word = self.builder.resize(POINTER, value, false);
            self.store_word(word, record.plus(offset));
        }
        if self.unit.target.backend == Backend::Coff {
            let kind = match local.handler {
                Some(Handler::Finally) => Kind::Finally,
                Some(Handler::Filter) => Kind::Filter,
                Some(Handler::Cleanup) | None => Kind::Cleanup,
            };
            let kind = self.builder.integer(POINTER, kind as i128);
            self.store_word(kind, record.plus(KIND));
        }
    }

    /// `None` for a call that an unwinder cannot make from a record.
    fn handler_call(&self, call: ExprId) -> Option<(Entity<'a>, &'a [ExprId])> {
        let ExprKind::Call { callee, arguments } = self.tree[call].kind else { return None };
        let (function, arguments) = (self.tree.direct_callee(callee)?, &self.tree[arguments]);
        let abi = self.types.signature(self.tree[callee].ty)?.abi;
        let rules = crate::abi::Rules { abi, widest_vector: 16 };
        let plan = Plan::new(self.types, rules, self.shape_of(call), std::iter::empty(), 0);
        let is_word = |&argument: &ExprId| {
            let ty = self.tree[argument].ty;
            self.types.is_pointer(ty) || self.types.is_integer(ty) && self.types.size(ty) <= 8
        };
        let is_plain = abi == self.unit.target.abi && !plan.has_x87_result && !matches!(plan.result, Passing::Indirect);
        if !is_plain || !arguments.iter().all(is_word) {
            return None;
        }
        let has_inline_body = crate::module::has_private_inline_body(&self.tree[function]);
        Some((if has_inline_body { Entity::InlineBody(function) } else { Entity::Global(function) }, arguments))
    }

    fn store_word(&mut self, value: Value, address: Address) {
        let is_volatile = self.source.flags.contains(BodyFlags::HAS_TRY);
        self.builder.store(value, address, Access { is_volatile, ..Access::default() });
    }
}
