//! Small questions about values and instructions, and small edits, besides the SDK's.

use gantry_plugin::*;
use smallvec::SmallVec;

pub use gantry_plugin::costs::{block_cost, cost};
pub use gantry_plugin::values::*;

/// A few values, copied out of the function so that it can be edited.
pub type Values = SmallVec<[Value; 8]>;

/// Whether all that matters about a value is whether it is zero.
pub fn is_only_tested(f: &Function, value: Value) -> bool {
    f.uses(value).all(|at| {
        let (op, is_first) = (f.op(f.user(at)), f.use_edge(at).is_none() && f.use_index(at) == 0);
        let is_against_zero =
            || matches!(op.int_cc(), IntCC::Eq | IntCC::Ne) && f.int_constant(f.args(f.user(at))[1]) == Some(0);
        is_first
            && (matches!(op.opcode, Opcode::Brif | Opcode::Select) || (op.opcode == Opcode::Icmp && is_against_zero()))
    })
}

pub fn is_volatile(f: &Function, inst: Inst) -> bool {
    f.inst_flags(inst).contains(InstFlags::VOLATILE)
}

/// Whether a hidden edge can lead from any call to an earlier `setjmp`.
pub fn calls_setjmp(f: &Function) -> bool {
    f.flags().contains(FunctionFlags::CALLS_RETURNS_TWICE)
}

/// Says that a new sum or difference stays within an object, if the one that it is made from did.
pub fn inherit_object(f: &mut Function, sum: Value, original: InstFlags) {
    if let Some(def) = f.def(sum).filter(|_| original.contains(InstFlags::IN_OBJECT)) {
        f.set_inst_flags(def, InstFlags::IN_OBJECT);
    }
}

/// Moves an instruction to before `at`, where the conditions that kept it from wrapping may not hold.
pub fn move_speculatively(f: &mut Function, inst: Inst, at: Inst) {
    f.move_inst(inst, Place::before(at));
    let kept = f.inst_flags(inst) & InstFlags::IN_OBJECT;
    if kept != f.inst_flags(inst) {
        f.set_inst_flags(inst, kept);
    }
}

pub fn is_dead(f: &Function, inst: Inst) -> bool {
    let mut results = f.results(inst);
    results.len() > 0 && results.all(|result| f.use_count(result) == 0) && f.effects(inst).is_removable()
}

/// Removes the instructions that computed these values, and then their arguments, for as long as they are unused.
pub fn remove_unused(f: &mut Function, mut values: Values) {
    while let Some(value) = values.pop() {
        if let Some(def) = f.def(value).filter(|&def| f.use_count(value) == 0 && f.has_inst(def) && is_dead(f, def)) {
            values.extend_from_slice(f.args(def));
            f.remove_inst(def);
        }
    }
}

/// Removes an instruction, and whatever only it needed.
pub fn erase(f: &mut Function, inst: Inst) {
    let operands = f.operands(inst).collect();
    f.remove_inst(inst);
    remove_unused(f, operands);
}

/// Replaces an instruction's result, and removes whatever only the instruction needed.
pub fn replace(f: &mut Function, inst: Inst, with: Value) {
    f.replace_uses(f.result(inst), with);
    erase(f, inst);
}

/// Builds, before `at`, the same bits as another type of their size.
pub fn reinterpret(f: &mut Function, at: Inst, value: Value, to: Type) -> Value {
    if f.ty(value) == to { value } else { f.before(at).bitcast(to, value) }
}

/// Builds, before `at`, the `to` that starts `offset` bytes into a scalar of at most eight bytes, or a wide vector.
pub fn extract(f: &mut Function, at: Inst, value: Value, offset: u32, to: Type) -> Value {
    let from = f.ty(value);
    if from.bytes() == to.bytes() {
        return reinterpret(f, at, value, to);
    }
    if from.is_wide() {
        let middle = from.bytes() / 2;
        let half = if offset < middle { f.before(at).low_half(value) } else { f.before(at).high_half(value) };
        return extract(f, at, half, offset % middle, to);
    }
    let mut bits = reinterpret(f, at, value, int_like(from));
    if offset > 0 {
        bits = f.before(at).binary_imm(Opcode::Ushr, bits, i64::from(offset) * 8);
    }
    let bits = f.before(at).ireduce(int_like(to), bits);
    reinterpret(f, at, bits, to)
}

/// Whether [`extract`] can take a `to` out of a `from`.
pub fn can_extract(from: Type, to: Type) -> bool {
    let is_plain = |ty: Type| is_word(ty) || matches!(ty, Type::F32 | Type::F64);
    let is_full_vector = |ty: Type| ty.is_vector() && ty.bytes() >= 16;
    let are_like_vectors = is_full_vector(from) && is_full_vector(to) && from.bytes() == to.bytes();
    from == to || (is_plain(from) && is_plain(to)) || are_like_vectors
}

/// Whether a `to` at this offset is a half or a quarter of a wide vector, which [`extract`] can take too.
pub fn is_vector_part(from: Type, offset: u32, to: Type) -> bool {
    from.is_wide() && to.is_vector() && to.bytes() >= 16 && offset.is_multiple_of(to.bytes())
}

/// The integer type of a type's size.
pub fn int_like(ty: Type) -> Type {
    Type::int(ty.bytes()).expect("every type has a size that is a power of two")
}

/// Whether a block costs at most `limit`, found in time that does not depend on its length.
pub fn costs_at_most(f: &Function, block: Block, limit: usize) -> bool {
    let mut total = 0;
    f.insts(block).enumerate().all(|(seen, inst)| {
        total += cost(f, inst);
        total <= limit && seen < 4 * limit + 16
    })
}

/// Whether an instruction is a call, on a path that is not cold, that costs its caller the scratch registers.
pub fn is_real_call(f: &Function, inst: Inst) -> bool {
    let op = f.op(inst);
    match op.intrinsic() {
        Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset) => f.int_constant(f.args(inst)[2]).is_none(),
        Some(_) => false,
        None => op.opcode.is_call() && !matches!(op.callee(), Some(Callee::Asm(_))) && !f.is_cold(f.block_of(inst)),
    }
}

/// The flags of the function that an instruction calls directly.
pub fn callee_flags(f: &Function, inst: Inst) -> FunctionFlags {
    match f.op(inst).callee() {
        Some(Callee::Symbol(callee)) => f.symbols().info(callee).function_flags,
        _ => FunctionFlags::EMPTY,
    }
}

/// Whether a function may use the 128-bit vectors that these passes are tuned for.
pub fn has_vectors(f: &Function) -> bool {
    f.symbols().has_feature(f.symbol(), "sse2")
}
