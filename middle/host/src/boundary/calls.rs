//! Calls that a plugin builds from a callee and arguments alone, made to follow the target's ABI.

use crate::scope::Scope;
use gantry_edit::Checked;
use gantry_edit::function::{Func, Operands};
use gantry_ir as ir;
use gantry_ir::numbers::Code;
use gantry_plugin_abi::*;
use gantry_targets::Abi;
use smallvec::SmallVec;

/// Whether it calls a function that is declared as `printf` is.
pub fn is_variadic(op: Op, scope: &Scope) -> bool {
    let Some(Callee::Symbol(callee)) = op.callee() else { return false };
    scope.symbols().check(callee).is_ok_and(|callee| callee.function_flags().contains(ir::FunctionFlags::VARIADIC))
}

/// Gives a call that has no signature one, and converts the arguments that the ABI passes in another form.
pub fn complete(func: &mut Func, scope: &Scope, place: Place, op: &mut Op, args: &mut [Value]) -> Checked {
    if op.signature() != Some(Signature::NONE) {
        return Ok(());
    }
    let is_risc_v = scope.unit().abi() == Abi::Lp64d && op.intrinsic().is_none();
    let (floats_as_integers, mut params) = (is_risc_v && is_variadic(*op, scope), SmallVec::<[Parameter; 8]>::new());
    for arg in args.iter_mut().skip(usize::from(op.callee().is_none())) {
        if floats_as_integers && func.ty(*arg) == Type::F64 {
            let cast = func.build(place, Op::typed(Opcode::Bitcast, Type::I64), &[Type::I64], &Operands::args(&[*arg]));
            *arg = func.result(cast);
        }
        let extension = match func.ty(*arg) {
            Type::I8 | Type::I16 => Extension::Zero,
            Type::I32 if is_risc_v => Extension::Sign,
            _ => Extension::None,
        };
        params.push(Parameter { extension, ..func.ty(*arg).into() });
    }
    let result = (op.ty != Type::Void).then(|| op.ty.checked().map(|_| op.ty.into())).transpose()?;
    op.imm = func.add_signature(scope.unit().convention(), &params, result.as_slice()).0.into();
    Ok(())
}
