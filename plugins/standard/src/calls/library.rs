//! Replaces calls to the C library with what they are known to compute.

use crate::support::address::{Address, Root};
use crate::support::memory::constant_bytes;
use crate::support::values::*;
use gantry_plugin::*;

/// The longest string that is read at compile time.
const LONGEST: u64 = 4096;

pub fn pass() -> Pass {
    Pass::function("library-calls", "Folds and expands calls to the C library", run).parallel()
}

fn run(f: &mut Function, module: &Module) {
    let is_library =
        |&inst: &Inst| f.opcode(inst) == Opcode::Call && callee_flags(f, inst).contains(FunctionFlags::LIBRARY);
    let calls: Vec<Inst> = f.blocks().flat_map(|block| f.insts(block)).filter(is_library).collect();
    let mut replaced = 0;
    for call in calls {
        let name = f.op(call).symbol().map_or("", |callee| module.name(callee));
        if name != f.name()
            && f.results(call).len() == 1
            && let Some(value) = simplify(f, call, name)
        {
            f.remark(call, format_args!("replaced a call to {name}"));
            replace(f, call, value);
            replaced += 1;
        }
    }
    count(c"replaced", replaced);
}

fn simplify(f: &mut Function, call: Inst, name: &str) -> Option<Value> {
    const I32: Type = Type::I32;
    const I64: Type = Type::I64;
    let (args, ty) = (Values::from_slice(f.args(call)), f.op(call).ty);
    let types: Vec<Type> = args.iter().map(|&arg| f.ty(arg)).collect();
    match (name, &types[..], ty) {
        ("strlen", [I64], I64) => string(f, args[0]).map(|text| f.before(call).iconst(ty, text.len() as i64)),
        ("strcpy", [I64, I64], I64) => {
            let size = string(f, args[1]).map(|text| f.before(call).iconst(I64, text.len() as i64 + 1))?;
            f.before(call).intrinsic(Intrinsic::Memcpy, &[args[0], args[1], size], Type::Void);
            Some(args[0])
        }
        ("strcmp", [I64, I64], I32) => {
            let order = string(f, args[0])?.cmp(&string(f, args[1])?);
            Some(f.before(call).iconst(ty, order as i64))
        }
        ("memcmp", [I64, I64, I64], I32) => compare_memory(f, call, args[0], args[1], f.int_constant(args[2])?),
        _ => None,
    }
}

/// The constant bytes from a pointer to the end of its object.
fn bytes(f: &Function, pointer: Value) -> Option<Vec<u8>> {
    let address = Address::of(f, pointer, 0);
    let Root::Symbol(symbol) = address.fixed_root()? else { return None };
    let offset = u64::try_from(address.offset).ok()?;
    constant_bytes(f, symbol, offset, f.symbols().info(symbol).size.checked_sub(offset)?.min(LONGEST))
}

fn string(f: &Function, pointer: Value) -> Option<Vec<u8>> {
    let mut bytes = bytes(f, pointer)?;
    bytes.truncate(bytes.iter().position(|&byte| byte == 0)?);
    Some(bytes)
}

fn compare_memory(f: &mut Function, call: Inst, a: Value, b: Value, size: i64) -> Option<Value> {
    let size = usize::try_from(size).ok()?;
    if let Some(order) = bytes(f, a).zip(bytes(f, b)).and_then(|(a, b)| Some(a.get(..size)?.cmp(b.get(..size)?))) {
        return Some(f.before(call).iconst(Type::I32, order as i64));
    }
    if !(1..=16).contains(&size) || !is_only_tested(f, f.result(call)) {
        return None;
    }
    // Two loads that may overlap cover any size up to twice theirs.
    let ty = Type::int(1 << size.min(8).ilog2())?;
    let mut build = f.before(call);
    let mut difference = |offset: usize| {
        let [a, b] = [a, b].map(|pointer| build.load(ty, MemFlags::NO_TRAP, pointer, offset as i32));
        build.bxor(a, b)
    };
    let (first, rest) = (difference(0), size - ty.bytes() as usize);
    let all = if rest == 0 { first } else { Some(difference(rest)).map(|second| build.bor(first, second))? };
    let differs = build.icmp_imm(IntCC::Ne, all, 0);
    Some(build.uextend(Type::I32, differs))
}
