//! A function on loan from its unit, with the changes to the symbols that wait for its return.

use crate::function::Func;
use crate::symbols::Symbols;
use crate::unit::Unit;
use gantry_ir as ir;
use gantry_ir::numbers::symbol_id;
use gantry_plugin_abi::{Handle, Symbol};

/// One function, out of the unit while passes work on it.
pub struct Work {
    pub symbol: Symbol,
    /// `None` only during an edit.
    pub function: Option<Box<Func>>,
    pub added: Vec<ir::Symbol>,
    own: Option<ir::Symbol>,
}

impl Work {
    pub fn new(function: Box<Func>) -> Work {
        Work { symbol: function.view.symbol, function: Some(function), added: Vec::new(), own: None }
    }

    pub fn function(&self) -> &Func {
        self.function.as_deref().expect("no edit is under way")
    }

    pub fn function_mut(&mut self) -> &mut Func {
        self.function.as_deref_mut().expect("no edit is under way")
    }

    pub fn symbols<'a>(&'a self, unit: &'a Unit) -> Symbols<'a> {
        Symbols { added: &self.added, own: self.own.as_ref().map(|own| (self.symbol, own)), ..unit.symbols() }
    }

    /// A local symbol always is new, and any other is the one of its name if there is one.
    pub fn add_symbol(&mut self, unit: &Unit, symbol: ir::Symbol) -> Symbol {
        self.symbols(unit).find(symbol.name()).filter(|_| !symbol.linkage.is_local()).unwrap_or_else(|| {
            self.added.push(symbol);
            Symbol::new(self.symbols(unit).count() - 1)
        })
    }

    pub fn own_mut(&mut self, unit: &Unit) -> &mut ir::Symbol {
        self.own.get_or_insert_with(|| unit.symbol(self.symbol).clone())
    }

    /// Edits the function, given the symbols with the changes so far.
    pub fn edit_with_symbols<T>(&mut self, unit: &Unit, edit: impl FnOnce(&mut Func, &Symbols) -> T) -> T {
        let mut function = self.function.take().expect("no edit is under way");
        let result = edit(&mut function, &self.symbols(unit));
        self.function = Some(function);
        result
    }

    pub fn set_flags(&mut self, unit: &Unit, flags: ir::FunctionFlags) {
        if self.symbols(unit).get(self.symbol).function_flags() != flags
            && let Some(info) = self.own_mut(unit).function_mut()
        {
            info.flags = flags;
        }
    }

    /// Gives the added symbols their places. `first` is the handle that the first of them has had.
    pub fn commit_symbols(&mut self, unit: &mut Unit, first: usize) {
        if !self.added.is_empty() {
            let places: Vec<Symbol> = self.added.drain(..).map(|symbol| unit.add_symbol(symbol)).collect();
            self.function_mut()
                .rename_symbols(|symbol| symbol.index().checked_sub(first).map_or(symbol, |index| places[index]));
        }
    }

    pub fn give_back(self, unit: &mut Unit) {
        if let Some(own) = self.own {
            unit.module.symbols[symbol_id(self.symbol)] = own;
        }
        self.function.into_iter().for_each(|function| unit.put(function));
    }
}
