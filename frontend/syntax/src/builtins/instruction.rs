//! The processor's builtins that code calls by name rather than through an intrinsics header. Each becomes an `asm`.

use super::Call;
use crate::parser::Parser;
use crate::tree::{Asm, AsmOperand, Builtin, ExprId, ExprKind, List, Stmt, StmtKind};
use crate::types::Type;
use gantry_targets::{Instruction, Target};

pub fn find<'t>(target: &'t Target, name: &str) -> Option<&'t Instruction> {
    target.processor.instructions.get(name).filter(|found| found.backend.is_none_or(|only| only == target.backend))
}

impl Parser<'_, '_> {
    /// Gives the first argument once every branch before it is decided. The barrier makes any second one needless.
    pub(super) fn speculation_safe_value(&mut self, barrier: &Instruction, call: &Call) -> Option<ExprId> {
        let (value, fallback) = match call.arguments.len() {
            2 => self.values(call).map(|[value, fallback]| (value, Some(fallback)))?,
            _ => self.values(call).map(|[value]| (value, None))?,
        };
        if !self.types().is_integer(self.type_of(value)) && !self.types().is_pointer(self.type_of(value)) {
            return self.bad_argument(call, value, "an integer or a pointer");
        }
        let barrier = self.instruction(barrier, &mut Call { arguments: &mut [], ..*call })?;
        let (store, place) = self.store_in_temporary(value);
        let result = self.value(place);
        Some(
            [Some(store), fallback, Some(barrier)]
                .into_iter()
                .flatten()
                .rfold(result, |rest, it| self.sequence(it, rest)),
        )
    }

    pub(super) fn instruction(&mut self, instruction: &Instruction, call: &mut Call) -> Option<ExprId> {
        let (ty, location) = (self.apply_signature(call, &instruction.signature)?, call.location);
        let result = (!self.types().is_void(ty)).then(|| {
            let local = self.temporary(ty, location);
            self.node(ExprKind::Local(local), ty, location)
        });
        let operand = |(&expr, constraint): (&ExprId, &String)| AsmOperand {
            name: None,
            constraint: constraint.clone(),
            is_memory: false,
            expr,
        };
        let mut outputs: Vec<_> =
            result.iter().chain(&*call.arguments).zip(&instruction.constraints).map(operand).collect();
        if instruction.needs_frame {
            let (level, pointer) = (self.constant(0, Type::UNSIGNED, location), self.unit.types.pointer_to(Type::VOID));
            let frame = self.builtin(Builtin::FrameAddress, &[level], pointer, location);
            outputs.push(operand((&frame, &"r".to_owned())));
        }
        let asm = self.unit.asms.push(Asm {
            template: instruction.template.clone(),
            is_volatile: !instruction.clobbers.is_empty(),
            inputs: outputs.split_off(result.iter().len()),
            outputs,
            clobbers: instruction.clobbers.clone(),
            needs: instruction.feature.clone().map(|feature| (call.name, feature)),
            ..Asm::default()
        });
        let statement = self.unit.stmts.push(Stmt { kind: StmtKind::Asm(asm), location });
        let kind = StmtKind::Block { body: self.unit.stmt_lists.add(&[statement]), locals: List::EMPTY, end: location };
        let (block, value) = (self.unit.stmts.push(Stmt { kind, location }), result.map(|place| self.value(place)));
        Some(self.node(ExprKind::Statements { block, value }, ty, location))
    }
}
