//! Marks as read-only each static object that the module only loads from, so that its loads fold or move freely.

use super::dead_symbols::has_hidden_uses;
use crate::support::values::*;
use gantry_plugin::*;

/// A larger object may be zeros that take no room in the file as long as they are writable.
const LARGEST: u64 = 1 << 14;

pub fn pass() -> Pass {
    Pass::module("constant-globals", "Finds static objects that are never written", run)
}

fn run(module: &mut Module) {
    let is_candidate = |info: SymbolInfo| {
        let is_plain = info.tls_model == TlsModel::None && !info.has_section && !has_hidden_uses(info);
        info.kind == SymbolKind::Data
            && info.defined
            && info.linkage.is_local()
            && is_plain
            && info.size <= LARGEST
            && !info.data_flags.contains(DataFlags::READ_ONLY)
    };
    let mut is_constant = Map::new(module.all().len(), false);
    module.all().for_each(|symbol| is_constant[symbol] = is_candidate(module.info(symbol)));
    if !module.all().any(|symbol| is_constant[symbol]) {
        return;
    }
    for symbol in module.all() {
        let Some(f) = module.body(symbol) else {
            module.references(symbol).into_iter().for_each(|target| is_constant[target] = false);
            continue;
        };
        for inst in f.blocks().flat_map(|block| f.insts(block)) {
            if let Some(target) = f.op(inst).symbol().filter(|&target| is_constant[target]) {
                is_constant[target] = f.opcode(inst) == Opcode::SymbolValue && is_only_read(f, f.result(inst), 4);
            }
        }
    }
    for symbol in module.all().filter(|&symbol| is_constant[symbol]) {
        let info = module.info(symbol);
        remark(RemarkKind::Passed, info.position, format_args!("'{}' is never written", module.name(symbol)));
        module.set_info(symbol, SymbolInfo { data_flags: info.data_flags | DataFlags::READ_ONLY, ..info });
        count(c"marked", 1);
    }
}

fn is_only_read(f: &Function, pointer: Value, depth: u32) -> bool {
    f.uses(pointer).all(|at| {
        let user = f.user(at);
        match f.opcode(user) {
            _ if is_volatile(f, user) => false,
            Opcode::Iadd => depth > 0 && is_only_read(f, f.result(user), depth - 1),
            Opcode::Call => {
                matches!(f.op(user).intrinsic(), Some(Intrinsic::Memcpy | Intrinsic::Memmove)) && f.use_index(at) == 1
            }
            opcode => opcode.is_load(),
        }
    })
}
