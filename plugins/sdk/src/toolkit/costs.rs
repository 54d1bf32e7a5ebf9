//! What code costs, in size and in time.

use super::values::is_literal;
use crate::*;

/// The bytes of a vector within which lanes move cheaply.
const CHUNK: usize = 16;

/// Roughly how many machine instructions an instruction becomes.
#[inline]
pub fn cost(f: &Function, inst: Inst) -> usize {
    let op = f.op(inst);
    match op.opcode {
        opcode if is_literal(opcode) => 0,
        Opcode::Jump | Opcode::Ireduce | Opcode::Uextend | Opcode::Nop => 0,
        Opcode::Call
            if matches!(
                op.intrinsic(),
                Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::ScopeStart)
            ) =>
        {
            0
        }
        Opcode::Call if op.intrinsic().is_some_and(|called| called.is_vector() || called.is_instruction()) => 1,
        Opcode::Call if is_one_instruction(f, op) => 1,
        opcode if opcode.is_call() => 1 + f.args(inst).len(),
        opcode if opcode.is_division() => 3,
        Opcode::BrTable => 3 + f.edges(inst).len() / 2,
        Opcode::Select => 2,
        _ => 1,
    }
}

fn is_one_instruction(f: &Function, op: Op) -> bool {
    matches!(op.callee(), Some(Callee::Asm(statement)) if !f.asm_template(statement).contains(['\n', ';']))
}

/// The sum of [`cost`] over a block.
pub fn block_cost(f: &Function, block: Block) -> usize {
    f.insts(block).map(|inst| cost(f, inst)).sum()
}

/// About how long an instruction takes, counted in simple ones. `None` for a vector operation that the target does one
/// lane at a time.
pub fn time_cost(f: &Function, inst: Inst) -> Option<u32> {
    let (op, args) = (f.op(inst), f.args(inst));
    let operand = args.iter().map(|&arg| f.ty(arg)).chain([op.ty]).find(|ty| ty.is_vector());
    let is_loaded = |value: Value| f.definition(value).0.opcode == Opcode::Load;
    match op.opcode {
        opcode if is_literal(opcode) => Some(0),
        Opcode::Jump | Opcode::Ireduce | Opcode::Uextend | Opcode::Sextend | Opcode::Bitcast => Some(0),
        Opcode::Splat | Opcode::ScalarToVector if is_loaded(args[0]) => Some(0),
        Opcode::Extractlane if op.code == 0 && op.ty.is_float() => Some(0),
        Opcode::Insertlane if op.ty.lane() == Type::I8 => {
            f.vector_cost(Opcode::Bitselect.into(), op.ty).map(|cost| 2 * cost)
        }
        Opcode::Fdiv | Opcode::Sqrt => Some(5),
        Opcode::Select => Some(2),
        _ if op.intrinsic() == Some(Intrinsic::Permute) => of_permutation(f, inst),
        _ => operand.map_or(Some(1), |operand| f.vector_cost(op, operand)),
    }
}

fn of_permutation(f: &Function, inst: Inst) -> Option<u32> {
    let (op, picks) = (f.op(inst), f.permutation(inst)?);
    let (lanes, per_chunk) = (picks.len(), CHUNK / op.ty.lane().bytes() as usize);
    let picks_are = |pattern: &dyn Fn(usize, usize) -> bool| (0..lanes).all(|lane| pattern(lane, picks[lane].into()));
    let zips = |half: usize| {
        picks_are(&|lane, pick| pick == lane % 2 * lanes + lane - lane % per_chunk + half + lane % per_chunk / 2)
    };
    if zips(0) || zips(per_chunk / 2) || per_chunk <= 4 {
        return Some(1);
    }
    if picks_are(&|lane, pick| pick % lanes == lane) {
        return f.vector_cost(Op::typed(Opcode::Bitselect, op.ty), op.ty);
    }
    let general = f.vector_cost(op, op.ty)?;
    Some(if general == 1 || f.args(inst)[0] == f.args(inst)[1] { 1 } else { general + 1 })
}
