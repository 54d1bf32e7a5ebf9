//! A module as it is on one side of a pass.

use gantry_edit::function::Func;
use gantry_edit::symbols::{Symbols, describe};
use gantry_edit::unit::Unit;
use gantry_ir as ir;
use gantry_plugin_abi::{FunctionFlags, Symbol};

/// Longer chains of aliases are cycles.
const MOST_ALIASES: usize = 8;

#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub symbols: Symbols<'a>,
    pub bodies: Bodies<'a>,
}

#[derive(Clone, Copy)]
pub enum Bodies<'a> {
    /// Those in the unit, and one that is on loan from it.
    Unit(&'a Unit<'a>, Option<&'a Func>),
    /// Indexed by symbol.
    Copies(&'a [Option<Func>]),
}

impl<'a> Program<'a> {
    /// `None` for a declaration, and for a function that another thread has.
    pub fn body(&self, function: Symbol) -> Option<&'a Func> {
        match self.bodies {
            Bodies::Unit(unit, own) => {
                own.filter(|own| own.view.symbol == function).or_else(|| unit.function(function))
            }
            Bodies::Copies(copies) => copies.get(function.index())?.as_ref(),
        }
    }

    pub fn name(&self, symbol: Symbol) -> &'a str {
        self.symbols.get(symbol).name()
    }

    pub fn flags(&self, function: Symbol) -> FunctionFlags {
        self.symbols.get(function).function_flags()
    }

    /// What an alias stands for.
    pub fn resolve(&self, mut symbol: Symbol) -> Symbol {
        for _ in 0..MOST_ALIASES {
            match self.symbols.get(symbol).kind {
                ir::SymbolKind::Alias(target) if self.is_final(symbol) => symbol = Symbol(target.as_u32()),
                _ => break,
            }
        }
        symbol
    }

    /// Whether a definition of the symbol in this module would be the one that runs.
    pub fn is_final(&self, symbol: Symbol) -> bool {
        describe(self.symbols.get(symbol), true).is_final()
    }

    pub fn final_body(&self, function: Symbol) -> Option<&'a Func> {
        let is_interpretable = !self.flags(function).contains(FunctionFlags::NAKED);
        self.body(function).filter(|_| is_interpretable && self.is_final(function))
    }

    /// Whether only this module's code can name the symbol.
    pub fn is_hidden(&self, symbol: Symbol) -> bool {
        let declared = self.symbols.get(symbol);
        let runs_by_itself = declared.function().is_some_and(|info| info.constructor.or(info.destructor).is_some());
        declared.linkage.is_local() && !declared.flags.contains(ir::SymbolFlags::USED) && !runs_by_itself
    }
}
