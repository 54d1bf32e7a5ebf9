//! Aligns large objects for 256-bit vectors, half of which would otherwise straddle two cache lines.

use gantry_plugin::*;

const ALIGNMENT: u32 = 32;
/// A smaller object would waste too much room.
const SMALLEST: u64 = 256;

pub fn pass() -> Pass {
    Pass::module("align-arrays", "Aligns large objects for wide vectors", run)
}

fn run(module: &mut Module) {
    if !module.has_feature(Symbol::NONE, "avx") {
        return;
    }
    for symbol in module.all() {
        let info = module.info(symbol);
        let is_large =
            info.kind == SymbolKind::Data && info.defined && info.size >= SMALLEST && info.alignment < ALIGNMENT;
        // Objects in a named section may form a table, which padding would break.
        let is_free =
            !info.has_section && info.tls_model == TlsModel::None && !info.data_flags.contains(DataFlags::MERGEABLE);
        if is_large && is_free {
            module.set_info(symbol, SymbolInfo { alignment: ALIGNMENT, ..info });
            remark(
                RemarkKind::Passed,
                info.position,
                format_args!("aligned '{}' to {ALIGNMENT} bytes", module.name(symbol)),
            );
            count(c"aligned", 1);
        }
    }
}
