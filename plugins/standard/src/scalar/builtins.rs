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
    let unknown = if kind < 2 { -1 } else { 0 };
    known_object_size(f, pointer).filter(|_| kind != 3).unwrap_or(unknown)
}

/// How many bytes lie between a pointer and the end of its object.
pub fn known_object_size(f: &Function, pointer: Value) -> Option<i64> {
    let address = Address::of(f, pointer, 0);
    let size: i64 = match address.fixed_root()? {
        Root::Slot(slot) => f.slot(slot).size.into(),
        Root::Symbol(symbol) => {
            let info = Some(f.symbols().info(symbol));
            info.filter(|info| info.kind == SymbolKind::Data && info.is_final())?.size as i64
        }
        _ => return None,
    };
    Some(if (0..=size).contains(&address.offset) { size - address.offset } else { 0 })
}
