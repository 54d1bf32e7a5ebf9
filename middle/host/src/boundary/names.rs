//! The host functions that give a name to a symbol, or tell that of an instruction.

use super::{intern, serve, text};
use gantry_edit::require;
use gantry_ir as ir;
use gantry_ir::numbers::symbol_id;
use gantry_plugin_abi::*;
use std::ffi::c_char;

pub extern "C" fn add_alias(name: *const c_char, target: Symbol) -> Symbol {
    serve("add_alias", |scope| {
        scope.whole_unit()?;
        let original = scope.symbols().check(target)?;
        require!(scope.is_defined(target), "'{}' is not defined in this module", original.name());
        scope.add_symbol(ir::Symbol::new(text(name), ir::Linkage::Private, ir::SymbolKind::Alias(symbol_id(target))))
    })
}

pub extern "C" fn instruction_name(intrinsic: Intrinsic) -> *const c_char {
    serve("instruction_name", |_| {
        let name = ir::Instruction::from_number(intrinsic.0).map(|instruction| instruction.to_string());
        Ok(intern(&name.unwrap_or_default()).as_ptr())
    })
}
