//! Looks at all that the module does with each static object. One that is only loaded from becomes read-only, so that
//! its loads fold or move freely. One that is only accessed by name is marked as out of any pointer's reach.

use super::dead_symbols::has_hidden_uses;
use crate::support::values::*;
use gantry_plugin::*;

/// A larger object may be zeros that take no room in the file as long as they are writable.
const LARGEST_READ_ONLY: u64 = 1 << 14;
/// How many additions may lie between an address and an access.
const DEPTH: u32 = 4;

pub fn pass() -> Pass {
    Pass::module("constant-globals", "Finds static objects that are never written, or never pointed to", run)
}

fn run(module: &mut Module) {
    let mut possible = Map::new(module.all().len(), DataFlags::EMPTY);
    module.all().for_each(|symbol| possible[symbol] = missing_flags(module.info(symbol)));
    if module.all().all(|symbol| possible[symbol] == DataFlags::EMPTY) {
        return;
    }
    for symbol in module.all() {
        let Some(f) = module.body(symbol) else {
            module.references(symbol).into_iter().for_each(|target| possible[target] = DataFlags::EMPTY);
            continue;
        };
        for inst in f.blocks().flat_map(|block| f.insts(block)) {
            if let Some(target) = f.op(inst).symbol().filter(|&target| possible[target] != DataFlags::EMPTY) {
                let is_address = f.opcode(inst) == Opcode::SymbolValue;
                let allowed = if is_address { allowed_by_uses(f, f.result(inst), DEPTH) } else { DataFlags::EMPTY };
                possible[target] &= allowed;
            }
        }
    }
    for symbol in module.all().filter(|&symbol| possible[symbol] != DataFlags::EMPTY) {
        let info = module.info(symbol);
        let what = if possible[symbol].contains(DataFlags::READ_ONLY) { "written" } else { "pointed to" };
        remark(RemarkKind::Passed, info.position, format_args!("'{}' is never {what}", module.name(symbol)));
        module.set_info(symbol, SymbolInfo { data_flags: info.data_flags | possible[symbol], ..info });
        count(c"marked", 1);
    }
}

fn missing_flags(info: SymbolInfo) -> DataFlags {
    let is_plain = info.tls_model == TlsModel::None && !info.has_section && !has_hidden_uses(info);
    let is_own = info.kind == SymbolKind::Data && info.defined && info.linkage.is_local();
    if !is_own || !is_plain || info.data_flags.contains(DataFlags::READ_ONLY) {
        return DataFlags::EMPTY;
    }
    let read_only = if info.size <= LARGEST_READ_ONLY { DataFlags::READ_ONLY } else { DataFlags::EMPTY };
    (read_only | DataFlags::UNADDRESSED) - info.data_flags
}

fn allowed_by_uses(f: &Function, pointer: Value, depth: u32) -> DataFlags {
    let both = DataFlags::READ_ONLY | DataFlags::UNADDRESSED;
    let allowed = |at: Use| {
        let (user, index) = (f.user(at), f.use_index(at));
        match f.opcode(user) {
            _ if is_volatile(f, user) => DataFlags::EMPTY,
            Opcode::Iadd if depth > 0 => {
                let is_member = f.int_constant(f.args(user)[1 - index]).is_some();
                allowed_by_uses(f, f.result(user), depth - 1) & if is_member { both } else { DataFlags::READ_ONLY }
            }
            Opcode::Call
                if index == 1 && matches!(f.op(user).intrinsic(), Some(Intrinsic::Memcpy | Intrinsic::Memmove)) =>
            {
                both
            }
            opcode if opcode.is_load() => both,
            opcode if opcode.is_store() && index == 1 => DataFlags::UNADDRESSED,
            _ => DataFlags::EMPTY,
        }
    };
    f.uses(pointer).map(allowed).fold(both, |a, b| a & b)
}
