//! Gives the final answers of `__builtin_constant_p` and `__builtin_object_size`, once inlining has had its chance,
//! so that the code they rule out can go.

use crate::support::address::{Address, Root};
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("resolve-builtins", "Answers __builtin_constant_p and __builtin_object_size", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let mut answered = 0;
    for inst in f.all_insts() {
        let answer = match (f.op(inst).intrinsic(), f.args(inst)) {
            (Some(Intrinsic::ConstantP), &[value]) => {
                literal(f, value).is_some_and(|op| op.opcode.is_constant()).into()
            }
            (Some(Intrinsic::ObjectSize), &[pointer, kind]) => {
                object_size(f, pointer, f.int_constant(kind).unwrap_or(0))
            }
            _ => continue,
        };
        f.remark(inst, format_args!("the answer is {answer}"));
        let ty = f.op(inst).ty;
        f.rewrite(inst).iconst(ty, answer);
        answered += 1;
    }
    count(c"answered", answered);
}

/// Kinds 0 and 1 ask for an upper bound, and 2 and 3 for a lower one. The odd kinds are about the enclosing member,
/// which only the whole object is known to bound.
fn object_size(f: &Function, pointer: Value, kind: i64) -> i64 {
    let address = Address::of(f, pointer, 0);
    let size = match address.fixed_root() {
        Some(Root::Slot(slot)) => Some(f.slot(slot).size.into()),
        Some(Root::Symbol(symbol)) => Some(f.symbols().info(symbol))
            .filter(|info| info.kind == SymbolKind::Data && info.is_final())
            .map(|info| info.size as i64),
        _ => None,
    };
    match size.filter(|_| kind != 3) {
        Some(size) if (0..=size).contains(&address.offset) => size - address.offset,
        Some(_) => 0,
        None if kind < 2 => -1,
        None => 0,
    }
}
