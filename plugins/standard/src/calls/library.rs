//! Replaces calls to the C library with what they are known to compute.

use crate::support::address::{Address, Root};
use crate::support::memory::constant_bytes;
use crate::support::values::*;
use gantry_plugin::fold::float_constant;
use gantry_plugin::*;

/// The longest string that is read at compile time.
const LONGEST: u64 = 4096;
/// The most characters of two strings that are compared without a call.
const MOST_COMPARED: usize = 3;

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
    if let Some(plain) = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk")) {
        return super::fortified::simplify(f, call, plain);
    }
    let (args, ty) = (Values::from_slice(f.args(call)), f.op(call).ty);
    let types: Vec<Type> = args.iter().map(|&arg| f.ty(arg)).collect();
    match (name, &types[..], ty) {
        ("strlen", [I64], I64) => match string(f, args[0]) {
            Some(text) => Some(f.before(call).iconst(ty, text.len() as i64)),
            None => is_only_tested(f, f.result(call)).then(|| character(f, call, args[0], 0, ty)),
        },
        ("strcpy", [I64, I64], I64) => {
            let size = string(f, args[1]).map(|text| f.before(call).iconst(I64, text.len() as i64 + 1))?;
            f.before(call).intrinsic(Intrinsic::Memcpy, &[args[0], args[1], size], Type::Void);
            Some(args[0])
        }
        ("strcmp", [I64, I64], I32) => compare_strings(f, call, [args[0], args[1]], usize::MAX),
        ("strncmp", [I64, I64, I64], I32) => {
            compare_strings(f, call, [args[0], args[1]], f.int_constant(args[2])?.try_into().ok()?)
        }
        ("pow", [Type::F64, Type::F64], Type::F64) | ("powf", [Type::F32, Type::F32], Type::F32) => {
            (float_constant(f, args[1])? == 2.0).then(|| f.before(call).fmul(args[0], args[0]))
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

pub(super) fn string(f: &Function, pointer: Value) -> Option<Vec<u8>> {
    let mut bytes = bytes(f, pointer)?;
    bytes.truncate(bytes.iter().position(|&byte| byte == 0)?);
    Some(bytes)
}

fn character(f: &mut Function, at: Inst, pointer: Value, index: usize, ty: Type) -> Value {
    let byte = f.before(at).load(Type::I8, MemFlags::NO_TRAP, pointer, index as i32);
    f.before(at).uextend(ty, byte)
}

fn compare_strings(f: &mut Function, call: Inst, pointers: [Value; 2], limit: usize) -> Option<Value> {
    let texts =
        pointers.map(|pointer| Some(string(f, pointer)?.into_iter().chain([0]).take(limit).collect::<Vec<_>>()));
    let length = match &texts {
        [Some(a), Some(b)] => return Some(f.before(call).iconst(Type::I32, a.cmp(b) as i64)),
        [Some(text), None] | [None, Some(text)] if (1..=MOST_COMPARED).contains(&text.len()) => text.len(),
        _ => return None,
    };
    // A character may be read only if those before it were equal.
    let (mut block, rest) = (f.block_of(call), f.split_block(call));
    let order = f.add_param(rest, Type::I32);
    for index in 0..length {
        let at = f.terminator(block);
        let [a, b] = [0, 1].map(|side| match &texts[side] {
            Some(text) => f.before(at).iconst(Type::I32, text[index].into()),
            None => character(f, at, pointers[side], index, Type::I32),
        });
        let difference = f.before(at).isub(a, b);
        f.add_edge_arg(f.edge(at, 0), difference);
        if index + 1 < length {
            let facts = Facts { position: f.facts(call).position, ..Facts::default() };
            block = f.add_block_after(block);
            f.set_cold(block, f.is_cold(rest));
            f.at_end(block).with_facts(facts).jump(rest, &[]);
            f.rewrite(at).brif(difference, (rest, &[difference]), (block, &[]));
        }
    }
    Some(order)
}

fn compare_memory(f: &mut Function, call: Inst, a: Value, b: Value, size: i64) -> Option<Value> {
    let size = usize::try_from(size).ok()?;
    if let Some(order) = bytes(f, a).zip(bytes(f, b)).and_then(|(a, b)| Some(a.get(..size)?.cmp(b.get(..size)?))) {
        return Some(f.before(call).iconst(Type::I32, order as i64));
    }
    if !(1..=32).contains(&size) || !is_only_tested(f, f.result(call)) {
        return None;
    }
    // The last load may overlap the one before it.
    let ty = Type::int(1 << size.min(8).ilog2())?;
    let (mut build, step, mut all) = (f.before(call), ty.bytes() as usize, None);
    for offset in (0..size).step_by(step).map(|offset| offset.min(size - step)) {
        let [a, b] = [a, b].map(|pointer| build.load(ty, MemFlags::NO_TRAP, pointer, offset as i32));
        let difference = build.bxor(a, b);
        all = Some(all.map_or(difference, |all| build.bor(all, difference)));
    }
    let differs = build.icmp_imm(IntCC::Ne, all?, 0);
    Some(build.uextend(Type::I32, differs))
}
