//! Finds loops that fill or copy memory, and does their work with `memset` or `memcpy`.

use super::delete::delete;
use super::induction::counted;
use super::simple_loop::{SimpleLoop, for_each_loop};
use crate::support::memory::*;
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("loop-idioms", "Turns loops into memset and memcpy", run).parallel()
}

fn run(f: &mut Function, module: &Module) {
    let may_call_itself =
        || ["memset", "memcpy", "memmove", "bzero", "bcopy"].iter().any(|name| f.name().contains(name));
    let is_forbidden =
        module.module_flags().contains(ModuleFlags::NO_BUILTIN) || f.flags().contains(FunctionFlags::NO_LOOP_CALLS);
    if !is_forbidden && !may_call_itself() {
        let mut memory = None;
        let replaced = for_each_loop(f, |f, this_loop| replace_loop(f, &this_loop, &mut memory));
        if replaced > 0 {
            f.remove_unreachable_blocks();
        }
        count(c"replaced", replaced);
    }
}

fn replace_loop(f: &mut Function, this_loop: &SimpleLoop, memory: &mut Option<Memory>) -> Option<()> {
    let test = counted(f, this_loop).filter(|_| this_loop.blocks().len() == 1)?;
    let memory = memory.get_or_insert_with(|| Memory::new(f));
    memory.enter_loop(f, this_loop.blocks());
    let events = memory.events(f, this_loop.header);
    let store = events.last().filter(|last| {
        f.opcode(last.inst) == Opcode::Store && events.iter().all(|event| is_plain_access(f, event.inst))
    })?;
    let (value, to) = (f.args(store.inst)[0], store.writes.region()?);
    let (size, at) = (i64::from(to.size?), this_loop.before(f));
    let (first_stored, step) = walk(f, this_loop, store.inst).filter(|(_, step)| step.unsigned_abs() == size as u64)?;
    let (intrinsic, source) = match events[..] {
        [_] => (Intrinsic::Memset, filler(f, this_loop, value)?),
        [Event { inst, reads: Touch::Region(from), .. }, _] if f.result(inst) == value && f.use_count(value) == 1 => {
            let (first_loaded, _) = walk(f, this_loop, inst).filter(|&(_, own_step)| own_step == step)?;
            let (from_address, to_address) = (memory.address(&from), memory.address(&to));
            let may_overlap = memory.may_ever_overlap(&from.untyped(), &to);
            let reads_ahead = from.base == to.base && from_address.offset.cmp(&to_address.offset) == step.cmp(&0);
            if may_overlap && !reads_ahead {
                return None;
            }
            let intrinsic = if may_overlap { Intrinsic::Memmove } else { Intrinsic::Memcpy };
            (intrinsic, f.before(at).sum(&first_loaded))
        }
        _ => return None,
    };
    let (destination, repeats) = (f.before(at).sum(&first_stored), test.build_repeats(f, this_loop));
    let iterations = f.before(at).binary_imm(Opcode::Iadd, repeats, 1);
    let length = f.before(at).binary_imm(Opcode::Imul, iterations, size);
    let mut args = [destination, source, length];
    if step < 0 {
        let travel = f.before(at).binary_imm(Opcode::Imul, repeats, step);
        let pointers = if intrinsic == Intrinsic::Memset { 1 } else { 2 };
        args[..pointers].iter_mut().for_each(|pointer| *pointer = f.before(at).iadd(*pointer, travel));
    }
    f.before(at).intrinsic(intrinsic, &args, Type::Void);
    f.remark(store.inst, if intrinsic == Intrinsic::Memset { "a loop became memset" } else { "a loop became memcpy" });
    erase(f, store.inst);
    // Only the store showed that the loop ends.
    delete(f, this_loop, &test);
    Some(())
}

/// The address of an access in the first iteration, and how far it moves in each.
fn walk(f: &Function, this_loop: &SimpleLoop, access: Inst) -> Option<(Sum, i64)> {
    let (base, offset, _) = f.memory_operand(access)?;
    let address = f.evolution(this_loop.loops, this_loop.id, base)?;
    Some((address.start().moved(offset), address.stride(this_loop.id).constant()?))
}

/// Builds, ahead of the loop, the byte that a stored value consists of.
fn filler(f: &mut Function, this_loop: &SimpleLoop, value: Value) -> Option<Value> {
    let (ty, at) = (f.ty(value), this_loop.before(f));
    if let Some(constant) = fold::constant(f, value) {
        let is_uniform = repeated_byte(ty, constant) == ty.zero_extend(constant).into();
        return is_uniform.then(|| f.before(at).iconst(Type::I32, constant & 0xff));
    }
    (ty == Type::I8 && this_loop.is_invariant(f, value)).then(|| f.before(at).uextend(Type::I32, value))
}
