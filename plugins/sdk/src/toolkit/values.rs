//! Small questions about values and instructions.

use crate::*;

/// Whether the type is an integer whose constants fit an `i64`.
#[inline]
pub fn is_word(ty: Type) -> bool {
    ty.is_int() && ty != Type::I128
}

/// All ones in the bits of a word type.
#[inline]
pub fn mask(ty: Type) -> u64 {
    ty.zero_extend(-1)
}

/// Whether the instruction names a number or an address. The back end makes those again wherever it needs them, so
/// they cost nothing and are never moved for their own sake.
#[inline]
pub fn is_literal(opcode: Opcode) -> bool {
    opcode.is_constant() || matches!(opcode, Opcode::StackAddr | Opcode::SymbolValue)
}

/// The operation of a value that is a literal.
#[inline]
pub fn literal(f: &Function, value: Value) -> Option<Op> {
    f.def(value).map(|def| f.op(def)).filter(|op| is_literal(op.opcode))
}

/// Whether two values are one, or equal literals.
#[inline]
pub fn same_value(f: &Function, a: Value, b: Value) -> bool {
    a == b || literal(f, a).is_some_and(|op| literal(f, b) == Some(op))
}

/// The argument of a value that the unary `opcode` computes.
#[inline]
pub fn unary(f: &Function, value: Value, opcode: Opcode) -> Option<Value> {
    let inst = f.def(value).filter(|&inst| f.opcode(inst) == opcode)?;
    Some(f.args(inst)[0])
}

/// The arguments of a value that the binary `opcode` computes.
#[inline]
pub fn binary(f: &Function, value: Value, opcode: Opcode) -> Option<(Value, Value)> {
    let args = f.args(f.def(value).filter(|&inst| f.opcode(inst) == opcode)?);
    Some((args[0], args[1]))
}

/// The same where the second argument is an integer constant.
#[inline]
pub fn with_constant(f: &Function, value: Value, opcode: Opcode) -> Option<(Value, i64)> {
    let (a, b) = binary(f, value, opcode)?;
    Some((a, f.int_constant(b)?))
}

/// The same for a shift, whose amount CLIF takes modulo the width.
#[inline]
pub fn shifted(f: &Function, value: Value, opcode: Opcode) -> Option<(Value, u32)> {
    let (a, amount) = with_constant(f, value, opcode)?;
    Some((a, amount as u32 & (f.ty(value).lane().bits() - 1)))
}

/// The flags of the instruction that computes a value.
#[inline]
pub fn value_flags(f: &Function, value: Value) -> InstFlags {
    f.def(value).map_or(InstFlags::EMPTY, |def| f.inst_flags(def))
}

/// Whether an instruction may run where the program would not have run it.
#[inline]
pub fn is_speculatable(f: &Function, inst: Inst) -> bool {
    match f.opcode(inst) {
        opcode if opcode.is_division() => f.int_constant(f.args(inst)[1]).is_some_and(|by| by != 0 && by != -1),
        opcode if opcode.is_call() && !f.op(inst).intrinsic().is_some_and(Intrinsic::is_vector) => false,
        _ => f.effects(inst) == Effects::EMPTY,
    }
}

/// Whether an instruction may raise a floating-point exception that the program can notice.
#[inline]
pub fn may_raise(f: &Function, inst: Inst) -> bool {
    let is_float = |value: Value| f.ty(value).lane().is_float();
    let computes_with_floats = f.args(inst).iter().copied().chain(f.results(inst)).any(is_float);
    computes_with_floats && f.opcode(inst).address_index().is_none() && f.effects(inst).contains(Effects::MAY_FAULT)
}

/// Builds, before `at`, an integer as another integer type. `extend` is `uextend` or `sextend`.
#[inline]
pub fn resize(f: &mut Function, at: Inst, value: Value, to: Type, extend: Opcode) -> Value {
    match f.ty(value).bits().cmp(&to.bits()) {
        std::cmp::Ordering::Less => f.before(at).value(Op::typed(extend, to), &[value]),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => f.before(at).ireduce(to, value),
    }
}
