//! What the instructions compute that touch neither memory nor the flow of control.

mod floats;
mod integers;
mod vectors;

pub use floats::Format;

use crate::word::Word;
use crate::{Step, Stop};
use gantry_plugin_abi::{FunctionFlags, InstFlags, Op, Opcode, Type};

const UNKNOWN_OPERATION: Stop = Stop::Doubtful("has an operation that the interpreter lacks");

/// The setting in which one instruction computes.
pub struct Evaluator {
    /// Whether this is the old run, in which any bit that a pass may change counts as unknown.
    pub is_old: bool,
    /// The function's rules for floating point.
    pub rules: FunctionFlags,
    pub promises: InstFlags,
    /// The promise that the instruction turned out to break.
    pub broken: Option<&'static str>,
}

impl Evaluator {
    /// An operation on scalars or on one lane, whose first operand has the type `from`.
    pub fn scalar(&mut self, op: Op, from: Type, args: &[Word]) -> Step<Word> {
        match (op.opcode, args) {
            (Opcode::Select | Opcode::SelectSpectreGuard, &[condition, a, b]) => Ok(select(condition, a, b)),
            (Opcode::Bitcast, &[a]) => Ok(a),
            (Opcode::Band | Opcode::Bor | Opcode::Bxor | Opcode::Bnot | Opcode::Bitselect, _) => {
                Ok(integers::bitwise(op.opcode, op.ty.bits(), args))
            }
            _ if from.is_float() || op.ty.is_float() => self.float(op, from, args),
            _ => self.integer(op, from, args),
        }
    }
}

fn select(condition: Word, a: Word, b: Word) -> Word {
    match condition.truth() {
        Some(true) => a,
        Some(false) => b,
        None => a.either(b),
    }
}
