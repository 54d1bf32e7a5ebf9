//! Removes the static functions and objects, and the inline definitions, that nothing refers to.

use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::module("dead-symbols", "Removes unused static functions and data", run)
}

fn run(module: &mut Module) {
    let mut pending: Vec<Symbol> = module.all().filter(|&symbol| is_root(module.info(symbol))).collect();
    let mut is_live = Map::new(module.all().len(), false);
    while let Some(symbol) = pending.pop() {
        if !std::mem::replace(&mut is_live[symbol], true) {
            pending.extend(module.references(symbol));
        }
    }
    let mut removed = 0;
    for symbol in module.all().filter(|&symbol| !is_live[symbol]) {
        let info = module.info(symbol);
        if info.defined {
            remark(RemarkKind::Passed, info.position, format_args!("removed the unused '{}'", module.name(symbol)));
            module.remove_definition(symbol);
            removed += 1;
        }
    }
    count(c"removed", removed);
}

fn is_root(info: SymbolInfo) -> bool {
    let is_removable = matches!(info.kind, SymbolKind::Function | SymbolKind::Data)
        && (info.linkage.is_local() || info.linkage == Linkage::InlineOnly);
    info.defined && (!is_removable || has_hidden_uses(info))
}

/// Whether something that the module does not show uses a symbol.
pub fn has_hidden_uses(info: SymbolInfo) -> bool {
    info.flags.intersects(SymbolFlags::USED | SymbolFlags::RETAIN | SymbolFlags::DLL_EXPORT)
        || info.constructor != 0
        || info.destructor != 0
}
