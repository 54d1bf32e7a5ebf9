//! Scalar replacement of aggregates: a stack slot that is only accessed at constant offsets is cut into pieces, and
//! each piece becomes SSA values.
//!
//! First every access to the slot, copies and fills included, is rewritten into loads and stores of whole pieces.
//! Then those are promoted.

mod lanes;
mod pieces;
mod rewrite;

use crate::sanitize::{needs_checks, used_after_scope};
use crate::support::memory::{accessed_type, is_plain_access};
use crate::support::values::*;
use gantry_plugin::*;

/// Promoting a slot that holds another's address frees that one for the next round.
const ROUNDS: usize = 4;

pub fn pass() -> Pass {
    Pass::function("sroa", "Splits stack slots and keeps their pieces in registers", run).parallel()
}

/// One instruction's access to some bytes of a slot.
#[derive(Clone, Copy)]
struct SlotAccess {
    inst: Inst,
    start: u32,
    end: u32,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load(Type),
    Store(Type),
    CopyOut,
    CopyIn,
    /// The call's argument of this index is a struct that is passed by value.
    Argument(usize),
    Fill,
    Lifetime,
}

impl SlotAccess {
    fn ty(&self) -> Option<Type> {
        if let Kind::Load(ty) | Kind::Store(ty) = self.kind { Some(ty) } else { None }
    }
}

/// The variables that the rewritten slots have become.
#[derive(Default)]
struct Variables {
    types: Vec<Type>,
    of_access: Map<Inst, Option<u32>>,
}

fn run(f: &mut Function, _: &Module) {
    // Programs rely on GCC leaving such variables in memory, where `longjmp` does not undo their changes.
    if f.slots().len() == 0 || calls_setjmp(f) {
        return;
    }
    f.remove_unreachable_blocks();
    for _ in 0..ROUNDS {
        let (promoted, left) = round(f);
        count(c"slots", promoted);
        if promoted == 0 || left == 0 {
            break;
        }
    }
}

/// Says how many slots were promoted, and how many were not.
fn round(f: &mut Function) -> (usize, usize) {
    let mut addresses = vec![Values::new(); f.slots().len()];
    for inst in f.blocks().flat_map(|block| f.insts(block)) {
        if let Some(slot) = f.op(inst).slot() {
            addresses[slot.index()].push(f.result(inst));
        }
    }
    let mut waiting: Vec<Slot> = f.slots().filter(|slot| !addresses[slot.index()].is_empty()).collect();
    if needs_checks(&f.symbols(), f.symbol()) {
        let is_misused = used_after_scope(f);
        waiting.retain(|&slot| !is_misused[slot]);
    }
    let (total, mut promoted, mut variables) = (waiting.len(), 0, Variables::default());
    // A slot that is only copied goes last: by then the copies have become accesses that show its members.
    for needs_types in [true, true, false] {
        waiting.retain(|&slot| {
            let outcome = accesses(f, slot, &addresses[slot.index()]).and_then(|mut accesses| {
                if needs_types && accesses.iter().all(|access| access.ty().is_none()) {
                    return Ok(None);
                }
                Ok(Some((cut(f, slot, &mut accesses)?, accesses)))
            });
            match outcome {
                Ok(None) => return true,
                Ok(Some((pieces, accesses))) => {
                    remark(RemarkKind::Passed, f.slot(slot).position, format_args!("promoted {}", Name(f, slot)));
                    rewrite::slot(f, slot, &pieces, &accesses, &mut variables);
                    promoted += 1;
                }
                Err(why) => remark(
                    RemarkKind::Missed,
                    f.slot(slot).position,
                    format_args!("{} stays in memory: {why}", Name(f, slot)),
                ),
            }
            false
        });
    }
    if promoted > 0 {
        promote(f, &variables);
        remove_unused(f, addresses.into_iter().flatten().collect());
    }
    (promoted, total - promoted)
}

/// Keeps vectors whole, unless a copy or an access across lanes cuts them anyway.
fn cut(f: &mut Function, slot: Slot, accesses: &mut Vec<SlotAccess>) -> Result<Vec<pieces::Piece>, &'static str> {
    let lanes = lanes::take(accesses);
    let mut pieces = pieces::cut(accesses)?;
    pieces
        .iter_mut()
        .filter(|piece| is_mostly_integer(f, piece, accesses))
        .for_each(|piece| piece.ty = int_like(piece.ty));
    if !lanes.iter().all(|lane| lane.is_in_one_of(&pieces)) {
        accesses.extend(lanes.iter().map(|lane| lane.scalar));
        return pieces::cut(accesses);
    }
    lanes.iter().for_each(|lane| lane.widen(f, slot, accesses));
    Ok(pieces)
}

/// Whether a floating-point member of a union is accessed less often than an integer one, apart from mere copying.
fn is_mostly_integer(f: &Function, piece: &pieces::Piece, accesses: &[SlotAccess]) -> bool {
    let is_copying = |inst: Inst| match f.opcode(inst) {
        Opcode::Store => f.definition(f.args(inst)[0]).0.opcode == Opcode::Load,
        _ => f.users(f.result(inst)).all(|user| f.opcode(user) == Opcode::Store),
    };
    let vote = |access: &SlotAccess| match access.ty() {
        _ if (access.start, access.end) != (piece.start, piece.end()) => 0,
        Some(ty) if ty.is_int() && !is_copying(access.inst) => 1,
        Some(ty) if ty.is_float() && !is_copying(access.inst) => -1,
        _ => 0,
    };
    matches!(piece.ty, Type::F32 | Type::F64) && accesses.iter().map(vote).sum::<i32>() > 0
}

fn promote(f: &mut Function, variables: &Variables) {
    let mut accesses = vec![Vec::new(); variables.types.len()];
    for inst in f.blocks().flat_map(|block| f.insts(block)) {
        if let Some(variable) = variables.of_access[inst] {
            accesses[variable as usize].push(inst);
        }
    }

    for (&ty, accesses) in variables.types.iter().zip(&accesses) {
        let addresses = accesses.iter().filter_map(|&inst| Some(f.memory_operand(inst)?.0)).collect();
        ssa::promote(f, ty, accesses);
        remove_unused(f, addresses);
    }
}

fn accesses(f: &Function, slot: Slot, addresses: &[Value]) -> Result<Vec<SlotAccess>, &'static str> {
    let size = i64::from(f.slot(slot).size);
    let mut pointers: Vec<_> = addresses.iter().map(|&address| (address, f.definition(address).0.imm)).collect();
    let mut found = Vec::new();
    while let Some((pointer, offset)) = pointers.pop() {
        for at in f.uses(pointer) {
            let (inst, index) = (f.user(at), f.use_index(at));
            let (op, args) = (f.op(inst), f.args(inst));
            let (offset, length, kind) = match (op.opcode, op.intrinsic()) {
                _ if is_volatile(f, inst) => return Err("it is volatile"),
                (Opcode::Iadd, _) => {
                    let added = f.int_constant(args[1 - index]).ok_or("it is indexed by a variable")?;
                    pointers.push((f.result(inst), offset.wrapping_add(added)));
                    continue;
                }
                (opcode, _) if is_plain_access(f, inst) && opcode.address_index() == Some(index) => {
                    let ty = accessed_type(f, inst);
                    (
                        offset.wrapping_add(op.imm),
                        ty.bytes().into(),
                        if opcode.is_load() { Kind::Load(ty) } else { Kind::Store(ty) },
                    )
                }
                (_, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) => (0, size, Kind::Lifetime),
                (_, Some(Intrinsic::Memset)) if index == 0 && f.int_constant(args[1]).is_some() => {
                    (offset, f.int_constant(args[2]).ok_or("a variable part of it is filled")?, Kind::Fill)
                }
                (_, Some(Intrinsic::Memcpy | Intrinsic::Memmove)) if index < 2 => {
                    let length = f.int_constant(args[2]).ok_or("a variable part of it is copied")?;
                    (offset, length, if index == 0 { Kind::CopyIn } else { Kind::CopyOut })
                }
                (Opcode::Call, None) if let Some(size) = struct_argument(f, inst, index) => {
                    (offset, size, Kind::Argument(index))
                }
                _ => return Err("its address is used"),
            };
            if !(0..=size).contains(&offset) || !(0..=size - offset).contains(&length) {
                return Err("an access lies outside it");
            }
            found.push(SlotAccess { inst, start: offset as u32, end: (offset + length) as u32, kind });
        }
    }
    found.sort_unstable_by_key(|access| access.inst);
    if found.windows(2).any(|pair| pair[0].inst == pair[1].inst) {
        return Err("it is copied into itself");
    }
    let is_argument = |access: &SlotAccess| matches!(access.kind, Kind::Argument(_));
    if found.iter().any(is_argument) && !found.iter().any(|access| matches!(access.kind, Kind::Load(_))) {
        return Err("it only serves as an argument");
    }
    Ok(found)
}

fn struct_argument(f: &Function, call: Inst, index: usize) -> Option<i64> {
    let param = f.signature(f.op(call).signature()?).params[index];
    (param.purpose == Purpose::StructArgument).then_some(param.size.into())
}

struct Name<'f>(&'f Function, Slot);

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.0.slot_variable(self.1) {
            "" => write!(out, "{}", self.1),
            variable => write!(out, "'{variable}'"),
        }
    }
}
