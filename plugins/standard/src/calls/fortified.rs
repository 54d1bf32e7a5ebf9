//! The checking functions of `_FORTIFY_SOURCE`. One whose check cannot fail is the plain function.

use super::library::string;
use crate::scalar::builtins::known_object_size;
use crate::support::values::*;
use gantry_plugin::*;

/// The limit that stands for an object of unknown size.
const UNLIMITED: u64 = u64::MAX;

/// `name` is that of the plain function, and the last argument is the room at the first.
pub fn simplify(f: &mut Function, call: Inst, name: &str) -> Option<Value> {
    let args = Values::from_slice(f.args(call));
    let (&room, args) = args.split_last()?;
    let room = room_of(f, room)?;
    let count = |index: usize| Some(f.int_constant(*args.get(index)?)? as u64);
    let written = match (name, args.len()) {
        ("memcpy" | "mempcpy" | "memmove" | "memset" | "strncpy" | "stpncpy", 3) => count(2),
        ("strcpy" | "stpcpy", 2) => string(f, args[1]).map(|text| text.len() as u64 + 1),
        ("strcat", 2) | ("strncat", 3) => None,
        _ => return None,
    };
    if room != UNLIMITED && written? > room {
        return None;
    }
    let source_type = if name == "memset" { Type::I32 } else { Type::I64 };
    let types = args.iter().map(|&arg| f.ty(arg));
    if f.op(call).ty != Type::I64 || !types.zip([Type::I64, source_type, Type::I64]).all(|(ty, wanted)| ty == wanted) {
        return None;
    }
    let intrinsic = match name {
        "memcpy" | "mempcpy" => Intrinsic::Memcpy,
        "memmove" => Intrinsic::Memmove,
        "memset" => Intrinsic::Memset,
        _ => return call_plain(f, call, name, args),
    };
    f.before(call).intrinsic(intrinsic, args, Type::Void);
    Some(if name == "mempcpy" { f.before(call).iadd(args[0], args[2]) } else { args[0] })
}

/// A question that is still open has its final answer once the object is known.
fn room_of(f: &Function, room: Value) -> Option<u64> {
    if let Some(bytes) = f.int_constant(room) {
        return Some(bytes as u64);
    }
    let (query, args) = f.definition(room);
    if query.intrinsic() != Some(Intrinsic::ObjectSize) {
        return None;
    }
    known_object_size(f, args[0]).map(|bytes| bytes as u64)
}

fn call_plain(f: &mut Function, call: Inst, name: &str, args: &[Value]) -> Option<Value> {
    let plain = f.symbols().declare_function(name, FunctionFlags::LIBRARY);
    if !f.symbols().info(plain).function_flags.contains(FunctionFlags::LIBRARY) {
        return None;
    }
    let plain_call = f.before(call).call(plain, args, Type::I64);
    Some(f.result(plain_call))
}
