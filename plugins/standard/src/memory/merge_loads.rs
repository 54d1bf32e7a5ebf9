//! Finds integers that are put together byte by byte, from memory or from another integer, and makes each one load or
//! one byte swap.

use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;

const DEPTH: u32 = 12;
/// How far back from the last of the loads the first may be.
const WINDOW: usize = 96;

pub fn pass() -> Pass {
    Pass::function("merge-loads", "Merges loads of neighbouring bytes, and finds byte swaps", run).parallel()
}

/// Where each byte of a word comes from, the lowest first: a byte of another value, or `None` for zero.
type Bytes = [Option<(Value, u8)>; 8];

fn run(f: &mut Function, _: &Module) {
    let is_join = |&inst: &Inst| {
        matches!(f.opcode(inst), Opcode::Bor | Opcode::Iadd | Opcode::Bxor | Opcode::Rotl) && is_word(f.op(inst).ty)
    };
    let moves_bytes = |&inst: &Inst| {
        let is_byte_shift = |&arg: &Value| shifted(f, arg, Opcode::Ishl).is_some_and(|(_, by)| by % 8 == 0);
        f.opcode(inst) == Opcode::Bor
            || f.args(inst).iter().any(is_byte_shift)
            || f.opcode(inst) == Opcode::Iadd && f.args(inst).iter().any(|&arg| binary(f, arg, Opcode::Iadd).is_some())
    };
    let roots: Vec<Inst> = f.blocks().flat_map(|block| f.insts(block)).filter(is_join).filter(moves_bytes).collect();
    let (mut memory, mut merged) = (None, 0);
    // Backward, so that the whole of a tree is tried before its parts.
    for root in roots.into_iter().rev() {
        if !f.has_inst(root) {
            continue;
        }
        let bytes = trace(f, f.result(root), DEPTH, &mut 64);
        let length = bytes.iter().take_while(|byte| byte.is_some()).count();
        let Some(ty) = Type::int(length as u32).filter(|_| length > 1 && bytes[length..].iter().all(Option::is_none))
        else {
            continue;
        };
        let sources: Vec<_> = bytes.into_iter().flatten().collect();
        let value = if sources.iter().all(|source| source.0 == sources[0].0) {
            swap(f, root, ty, &sources)
        } else {
            load(f, &mut memory, ty, &sources)
        };
        if let Some(value) = value {
            f.remark(root, format_args!("joined {length} bytes in one operation"));
            let value = resize(f, root, value, f.op(root).ty, Opcode::Uextend);
            replace(f, root, value);
            merged += 1;
        }
    }
    count(c"merged", merged);
}

fn trace(f: &Function, value: Value, depth: u32, budget: &mut u32) -> Bytes {
    let size = f.ty(value).bytes() as usize;
    let whole = || std::array::from_fn(|index| (index < size).then_some((value, index as u8)));
    *budget = budget.saturating_sub(1);
    let traced = if depth == 0 || *budget == 0 { None } else { look_through(f, value, depth - 1, budget) };
    let mut bytes: Bytes = traced.unwrap_or_else(whole);
    bytes[size..].fill(None);
    bytes
}

fn look_through(f: &Function, value: Value, depth: u32, budget: &mut u32) -> Option<Bytes> {
    let (op, args) = f.definition(value);
    let size = op.ty.bytes() as usize;
    let by = || shifted(f, value, op.opcode).filter(|(_, by)| by % 8 == 0).map(|(_, by)| by as usize / 8);
    let mut arg = |index: usize| is_word(f.ty(args[index])).then(|| trace(f, args[index], depth, budget));
    let pick = |bytes: Bytes, from: &dyn Fn(usize) -> usize| {
        std::array::from_fn(|index| bytes.get(from(index)).copied().flatten())
    };
    Some(match op.opcode {
        Opcode::Uextend | Opcode::Ireduce => arg(0)?,
        Opcode::Ishl => by().and_then(|by| Some(pick(arg(0)?, &|index| index.wrapping_sub(by))))?,
        Opcode::Ushr => by().and_then(|by| Some(pick(arg(0)?, &|index| index + by)))?,
        Opcode::Rotl => by().and_then(|by| Some(pick(arg(0)?, &|index| (index + size - by) % size)))?,
        Opcode::Bswap => pick(arg(0)?, &|index| (size - 1).wrapping_sub(index)),
        Opcode::Band => {
            let kept = Some(f.int_constant(args[1])?.to_le_bytes())
                .filter(|kept| kept.iter().all(|&byte| byte == 0 || byte == 0xff))?;
            pick(arg(0)?, &|index| if kept[index] == 0 { usize::MAX } else { index })
        }
        Opcode::Bor | Opcode::Iadd | Opcode::Bxor => {
            let (a, b) = (arg(0)?, arg(1)?);
            (0..8)
                .all(|index| a[index].is_none() || b[index].is_none())
                .then(|| std::array::from_fn(|index| a[index].or(b[index])))?
        }
        _ => return None,
    })
}

fn swap(f: &mut Function, at: Inst, ty: Type, sources: &[(Value, u8)]) -> Option<Value> {
    let is_reversed = sources.iter().rev().zip(0..).all(|(source, index)| source.1 == index);
    is_reversed.then(|| {
        let narrow = resize(f, at, sources[0].0, ty, Opcode::Uextend);
        f.before(at).value(Opcode::Bswap, &[narrow])
    })
}

fn load(f: &mut Function, memory: &mut Option<Memory>, ty: Type, sources: &[(Value, u8)]) -> Option<Value> {
    let loads: Vec<Inst> =
        sources.iter().map(|source| f.def(source.0).filter(|&def| is_plain_access(f, def))).collect::<Option<_>>()?;
    if loads.iter().any(|&load| f.block_of(load) != f.block_of(loads[0])) {
        return None;
    }
    let memory = memory.get_or_insert_with(|| Memory::new(f));
    let regions: Vec<Region> =
        loads.iter().map(|&load| memory.event(f, load)?.reads.region()).collect::<Option<_>>()?;
    let place =
        |index: usize| regions[index].offset.wrapping_add(sources[index].1.into()).wrapping_sub(regions[0].offset);
    let step = place(1).wrapping_sub(place(0));
    let is_run = (0..sources.len())
        .all(|index| regions[index].base == regions[0].base && place(index) == place(0) + step.signum() * index as i64);
    if step == 0 || !is_run {
        return None;
    }
    let last = loads.iter().copied().reduce(|a, b| if a == b || f.precedes(a, b) { b } else { a })?;
    let mut unseen = loads.clone();
    for inst in std::iter::successors(Some(last), |&inst| f.previous_inst(inst)).take(WINDOW) {
        unseen.retain(|&load| load != inst);
        if unseen.is_empty()
            || memory
                .event(f, inst)
                .is_some_and(|event| regions.iter().any(|region| memory.touches(&event.writes, &region.untyped())))
        {
            break;
        }
    }
    let lowest = if step > 0 { 0 } else { sources.len() - 1 };
    let (address, offset, _) = f.memory_operand(loads[lowest]).filter(|_| unseen.is_empty())?;
    let offset = (offset + i64::from(sources[lowest].1)).try_into().ok()?;
    let value = f.before(last).load(ty, MemFlags::NO_TRAP, address, offset);
    Some(if step > 0 { value } else { f.before(last).value(Opcode::Bswap, &[value]) })
}
