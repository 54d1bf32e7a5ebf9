//! Where the `__sync` builtins differ from the `__atomic` ones: they are full barriers, and may take no lock on 16 bytes.

use super::Lowering;
use crate::builder::{Access, Address};
use crate::shape::{Rvalue, Scalar, Shape};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::ir::{InstBuilder, Value};
use gantry_syntax::tree::{AtomicOp, Builtin, LEGACY_ORDER};

impl Lowering<'_> {
    fn is_legacy(&self, values: &[Rvalue]) -> bool {
        let order = values.last().and_then(|order| self.builder.known(order.single()));
        order.is_some_and(|order| order & LEGACY_ORDER != 0)
    }

    /// Keeps later accesses after the store of an update, which acquiring and releasing alone does not.
    pub(super) fn complete_legacy_barrier(&mut self, builtin: Builtin, values: &[Rvalue]) {
        if builtin == Builtin::AtomicStore || !self.is_legacy(values) {
            return;
        }
        let is_nand =
            matches!(builtin, Builtin::AtomicFetchThen(AtomicOp::Nand) | Builtin::AtomicThenFetch(AtomicOp::Nand));
        let features = self.unit.features_of(self.function).unwrap_or(self.unit.options.features);
        if !features.update_is_barrier(is_nand) {
            self.builder.ins().fence();
        }
    }

    /// `values` are the arguments after the pointer. `None` if the builtin is not one of these.
    pub(super) fn legacy_atomic(&mut self, builtin: Builtin, address: Address, values: &[Rvalue]) -> Option<Rvalue> {
        let [.., operand, _] = *values else { return None };
        if !self.is_legacy(values) || !self.unit.target.processor.swaps_pairs {
            return None;
        }
        let operand = if builtin == Builtin::AtomicCompareExchange { values[1] } else { operand }.single();
        if self.builder.type_of(operand) != I128 {
            return None;
        }
        if builtin == Builtin::AtomicCompareExchange {
            let expected = self.builder.address(values[0].single());
            let (_, succeeded) = self.swap_pair(address, expected, |_, _| operand);
            return Some(Rvalue::Single(succeeded));
        }

        let update = |this: &mut Self, old| match builtin {
            Builtin::AtomicFetchThen(op) | Builtin::AtomicThenFetch(op) => this.apply_atomic(op, old, operand),
            _ => operand,
        };
        let guess = self.builder.integer(I128, 0);
        let expected = self.copy_to_temporary(Rvalue::Single(guess), Shape::Scalar(Scalar::integer(128, false)));
        let retry = self.builder.block_here();
        let (old, succeeded) = self.swap_pair(address, expected, update);
        self.builder.branch_away_unless(succeeded, retry);
        Some(match builtin {
            Builtin::AtomicStore => Rvalue::Void,
            Builtin::AtomicThenFetch(_) => Rvalue::Single(update(self, old)),
            _ => Rvalue::Single(old),
        })
    }

    /// Stores what `update` makes of the expected value, if the object has that. Gives what it had, which also replaces
    /// the expected value, and whether they were equal.
    fn swap_pair(
        &mut self,
        address: Address,
        expected: Address,
        update: impl FnOnce(&mut Self, Value) -> Value,
    ) -> (Value, Value) {
        let (pair, wanted) = (Scalar::integer(128, false), self.builder.load(I128, expected, Access::default()));
        let arguments =
            [(self.builder.pointer(address), Scalar::POINTER), (wanted, pair), (update(self, wanted), pair)];
        let found = self.call_runtime("__sync_val_compare_and_swap_16", &arguments, Shape::Scalar(pair)).single();
        self.builder.store(found, expected, Access::default());
        (found, self.builder.compare(IntCC::Equal, found, wanted))
    }
}
