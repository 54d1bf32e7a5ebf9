//! Merges neighbouring stores of constants, or of the parts of one integer, into wider stores.

use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;

/// How many stores may wait for their neighbours.
const WINDOW: usize = 32;

pub fn pass() -> Pass {
    Pass::function("merge-stores", "Merges stores to neighbouring bytes", run).parallel()
}

#[derive(Clone, Copy)]
struct Store {
    inst: Inst,
    region: Region,
    size: u32,
    contents: Contents,
}

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Constant(u64),
    /// The bytes of a value from this one on.
    Part(Value, u32),
}

fn run(f: &mut Function, _: &Module) {
    let (mut memory, mut merged) = (None, 0);
    for block in f.blocks().collect::<Vec<_>>() {
        if f.insts(block).filter(|&inst| contents(f, inst).is_some()).count() < 2 {
            continue;
        }
        let memory = memory.get_or_insert_with(|| Memory::new(f));
        // These stores, in order, could all be delayed until the current event.
        let mut waiting: Vec<Store> = Vec::new();
        for event in memory.events(f, block) {
            let conflicts = |store: &Store| {
                [&event.reads, &event.writes].iter().any(|touch| memory.touches(touch, &store.region.untyped()))
            };
            if event.is_ordered || waiting.len() == WINDOW || waiting.iter().any(conflicts) {
                merged += merge_all(f, &mut waiting);
            }
            if let (Some(contents), Touch::Region(region)) = (contents(f, event.inst), event.writes) {
                waiting.push(Store { inst: event.inst, region, size: accessed_type(f, event.inst).bytes(), contents });
            }
        }
        merged += merge_all(f, &mut waiting);
    }
    count(c"merged", merged);
}

fn contents(f: &Function, inst: Inst) -> Option<Contents> {
    let value = (f.opcode(inst) == Opcode::Store && is_plain_access(f, inst))
        .then(|| f.args(inst)[0])
        .filter(|&value| is_word(f.ty(value)))?;
    if let Some(constant) = f.int_constant(value) {
        return Some(Contents::Constant(f.ty(value).zero_extend(constant)));
    }
    let whole = unary(f, value, Opcode::Ireduce).filter(|&whole| is_word(f.ty(whole)))?;
    let shift = shifted(f, whole, Opcode::Ushr).or_else(|| shifted(f, whole, Opcode::Sshr));
    let shift = shift.filter(|&(_, by)| by % 8 == 0 && by + f.ty(value).bits() <= f.ty(whole).bits());
    Some(shift.map_or(Contents::Part(whole, 0), |(x, by)| Contents::Part(x, by / 8)))
}

fn merge_all(f: &mut Function, waiting: &mut Vec<Store>) -> usize {
    let mut stores: Vec<(usize, Store)> = waiting.drain(..).enumerate().collect();
    stores.sort_by_key(|(_, store)| (store.region.base, store.region.offset));
    let (mut rest, mut merged) = (&stores[..], 0);
    while !rest.is_empty() {
        let length = [16, 8, 4, 2].into_iter().find_map(|size| merge(f, run_of(rest, size)?, size));
        merged += usize::from(length.is_some());
        rest = &rest[length.unwrap_or(1)..];
    }
    merged
}

/// The first stores, if several of them fill exactly `size` bytes.
fn run_of(stores: &[(usize, Store)], size: u32) -> Option<&[(usize, Store)]> {
    let (first, mut filled) = (stores[0].1.region, 0);
    let last = stores.iter().position(|(_, store)| {
        let is_next =
            store.region.base == first.base && store.region.offset.wrapping_sub(first.offset) == i64::from(filled);
        filled = if is_next { filled + store.size } else { u32::MAX };
        filled >= size
    })?;
    (filled == size && last > 0).then(|| &stores[..=last])
}

/// Gives the number of stores that it replaced.
fn merge(f: &mut Function, run: &[(usize, Store)], size: u32) -> Option<usize> {
    let (first, latest) = (run[0].1, run.iter().max_by_key(|(order, _)| order)?.1.inst);
    let placed = || run.iter().map(|(_, store)| (store.region.offset.wrapping_sub(first.region.offset) as u32, store));
    let value = match first.contents {
        Contents::Constant(_) => {
            let part = |(at, store): (u32, &Store)| {
                if let Contents::Constant(bits) = store.contents { Some(u128::from(bits) << (8 * at)) } else { None }
            };
            let bits: u128 = placed().map(part).sum::<Option<_>>()?;
            // A vector other than zero must be loaded, and so must a half that is too large for an immediate.
            let is_large = |half: u128| i32::try_from(half as i64).is_err();
            let is_cheaper = bits == 0 || (is_large(bits) && is_large(bits >> 64));
            let ty =
                if size == 16 { Some(Type::I64X2).filter(|_| is_cheaper && has_vectors(f))? } else { Type::int(size)? };
            f.before(latest).constant_bits(ty, bits)
        }
        Contents::Part(whole, start) => {
            let is_forward = placed().all(|(at, store)| store.contents == Contents::Part(whole, start + at));
            let is_backward = placed()
                .all(|(at, store)| store.size == 1 && store.contents == Contents::Part(whole, start.wrapping_sub(at)));
            let lowest = if is_forward { start } else { is_backward.then(|| start + 1 - size)? };
            let value = extract(f, latest, whole, lowest, Type::int(size)?);
            if is_forward { value } else { f.before(latest).value(Opcode::Bswap, &[value]) }
        }
    };
    let (address, offset, _) = f.memory_operand(first.inst)?;
    f.remark(latest, format_args!("merged {} stores", run.len()));
    f.before(latest).store(MemFlags::NO_TRAP, value, address, offset as i32);
    run.iter().for_each(|(_, store)| erase(f, store.inst));
    Some(run.len())
}
