//! The symbols as one pass sees them, and their description across the boundary.

use crate::Checked;
use gantry_ir as ir;
use gantry_ir::numbers::{Code, symbol_id};
use gantry_plugin_abi::*;
use std::borrow::Cow;

/// The module's table, with the changes of a function pass that have not reached it yet.
#[derive(Clone, Copy)]
pub struct Symbols<'a> {
    pub table: &'a ir::SymbolTable,
    /// Numbered on from the table's.
    pub added: &'a [ir::Symbol],
    pub own: Option<(Symbol, &'a ir::Symbol)>,
}

impl<'a> Symbols<'a> {
    pub fn count(&self) -> usize {
        self.table.len() + self.added.len()
    }

    pub fn check(&self, symbol: Symbol) -> Checked<&'a ir::Symbol> {
        require!(symbol.index() < self.count(), "the handle {symbol} is not one of this module's");
        Ok(self.get(symbol))
    }

    #[inline]
    pub fn get(&self, symbol: Symbol) -> &'a ir::Symbol {
        match (self.own, symbol.index().checked_sub(self.table.len())) {
            (Some((own, changed)), _) if own == symbol => changed,
            (_, Some(index)) => &self.added[index],
            _ => &self.table[symbol_id(symbol)],
        }
    }

    pub fn find(&self, name: &str) -> Option<Symbol> {
        let added = || self.added.iter().position(|symbol| symbol.name() == name && !symbol.linkage.is_local());
        self.table.find(name).map(|id| Symbol(id.as_u32())).or_else(|| Some(Symbol::new(self.table.len() + added()?)))
    }

    /// A table that names every symbol, for printing.
    pub fn complete_table(&self) -> Cow<'a, ir::SymbolTable> {
        let mut table = Cow::Borrowed(self.table);
        self.added.iter().for_each(|symbol| _ = table.to_mut().add_unique(symbol.clone()));
        table
    }
}

/// A symbol that some other module defines.
pub fn declaration(name: &str, kind: ir::SymbolKind) -> ir::Symbol {
    let mut symbol = ir::Symbol::new(name, ir::Linkage::External, kind);
    symbol.flags = ir::SymbolFlags::INTERPOSABLE;
    symbol
}

pub fn describe(symbol: &ir::Symbol, defined: bool) -> SymbolInfo {
    let mut info = SymbolInfo {
        linkage: Linkage::from_inner(symbol.linkage).unwrap_or(Linkage::External),
        visibility: Visibility::from_inner(symbol.visibility).unwrap_or_default(),
        defined,
        has_section: symbol.section.is_some(),
        flags: symbol.flags,
        alignment: symbol.alignment,
        position: symbol.position,
        ..SymbolInfo::default()
    };
    let priority = |priority: Option<u16>| priority.map_or(0, |priority| u32::from(priority) + 1);
    match &symbol.kind {
        ir::SymbolKind::Function(function) => {
            info.function_flags = function.flags;
            (info.constructor, info.destructor) = (priority(function.constructor), priority(function.destructor));
        }
        ir::SymbolKind::Data(data) => {
            (info.kind, info.size, info.data_flags) = (SymbolKind::Data, data.size, data.flags);
            info.tls_model = data.thread_local.and_then(TlsModel::from_inner).unwrap_or(TlsModel::None);
        }
        ir::SymbolKind::Alias(target) => (info.kind, info.target) = (SymbolKind::Alias, Symbol(target.as_u32())),
        ir::SymbolKind::IndirectFunction(target) => {
            (info.kind, info.target) = (SymbolKind::IndirectFunction, Symbol(target.as_u32()));
        }
        // To a pass it is an object of which only the address is known.
        ir::SymbolKind::Label { .. } => info.kind = SymbolKind::Data,
    }
    info
}

/// The reverse of [`describe`]. The caller has checked the position and the target.
pub fn update(symbol: &mut ir::Symbol, info: &SymbolInfo) -> Checked {
    require!(info.kind == describe(symbol, false).kind, "the kind of '{}' cannot be changed", symbol.name());
    check_alignment(info.alignment)?;
    symbol.linkage = info.linkage.checked()?;
    symbol.visibility = info.visibility.checked()?;
    symbol.flags = info.flags;
    symbol.alignment = info.alignment;
    symbol.position = Position { inlined_at: InlineSite::NONE, ..info.position };
    let priority = |stored: u32| {
        stored
            .checked_sub(1)
            .map(u16::try_from)
            .transpose()
            .map_err(|_| format!("the priority {} is too high", stored - 1))
    };
    match &mut symbol.kind {
        ir::SymbolKind::Function(function) => {
            function.flags = info.function_flags;
            (function.constructor, function.destructor) = (priority(info.constructor)?, priority(info.destructor)?);
        }
        ir::SymbolKind::Data(data) => {
            require!(
                info.size >= data.size || data.initializer.is_none(),
                "only new contents can make an object smaller"
            );
            (data.size, data.flags) = (info.size, info.data_flags);
            data.thread_local = (info.tls_model != TlsModel::None).then(|| info.tls_model.checked()).transpose()?;
        }
        ir::SymbolKind::Alias(target) | ir::SymbolKind::IndirectFunction(target) => *target = symbol_id(info.target),
        ir::SymbolKind::Label { .. } => {}
    }
    Ok(())
}

pub fn check_alignment(alignment: u32) -> Checked {
    require!(alignment.is_power_of_two(), "the alignment {alignment} is not a power of two");
    Ok(())
}
