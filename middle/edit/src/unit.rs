//! A module on its way through the passes.

use crate::Error;
use crate::function::{Func, POINTER, Table};
use crate::strings::intern;
use crate::symbols::Symbols;
use gantry_ir as ir;
use gantry_ir::numbers::symbol_id;
use gantry_plugin_abi::{CallConv, FunctionFlags, Handles, ModuleFlags, Position, Symbol, TargetInfo};
use gantry_targets::{Abi, Target};
use rayon::prelude::*;
use std::ffi::CStr;
use std::sync::OnceLock;

pub struct Unit<'m> {
    /// Its `bodies` are only those that are not in the tables.
    pub module: &'m mut ir::Module,
    entries: Table<Symbol, Entry>,
    abi: OnceLock<Abi>,
    /// The triple and the source's name.
    names: OnceLock<[&'static CStr; 2]>,
}

#[derive(Default)]
struct Entry {
    function: Option<Box<Func>>,
    /// A pass has the function.
    is_lent: bool,
    name: OnceLock<&'static CStr>,
}

impl<'m> Unit<'m> {
    pub fn new(module: &'m mut ir::Module) -> Unit<'m> {
        hand_flags_to_functions(module);
        let mut unit = Unit { module, entries: Table::default(), abi: OnceLock::new(), names: OnceLock::new() };
        unit.entries.0.resize_with(unit.module.symbols.len(), Entry::default);
        unit
    }

    pub fn symbols(&self) -> Symbols<'_> {
        Symbols { table: &self.module.symbols, added: &[], own: None }
    }

    pub fn symbol(&self, symbol: Symbol) -> &ir::Symbol {
        &self.module.symbols[symbol_id(symbol)]
    }

    pub fn all_symbols(&self) -> Handles<Symbol> {
        self.entries.handles()
    }

    /// A local symbol always is new, and any other is the one of its name if there is one.
    pub fn add_symbol(&mut self, symbol: ir::Symbol) -> Symbol {
        let table = &mut self.module.symbols;
        let id = if symbol.linkage.is_local() {
            table.add_unique(symbol)
        } else {
            table.add(symbol).unwrap_or_else(|id| id)
        };
        self.entries.0.resize_with(table.len(), Entry::default);
        Symbol(id.as_u32())
    }

    pub fn c_name(&self, symbol: Symbol) -> Option<&'static CStr> {
        Some(self.entries.get(symbol)?.name.get_or_init(|| intern(self.symbol(symbol).name())))
    }

    pub fn abi(&self) -> Abi {
        *self.abi.get_or_init(|| Target::find(&self.module.triple).map_or(Abi::SystemV, |target| target.abi))
    }

    /// The convention of C functions. Cranelift calls every ELF system's `system_v`.
    pub fn convention(&self) -> CallConv {
        if self.abi() == Abi::Win64 { CallConv::Win64 } else { CallConv::SystemV }
    }

    pub fn target(&self) -> TargetInfo {
        let names = || [&self.module.triple, &self.module.source_name].map(|name| intern(name));
        let [triple, source_name] = self.names.get_or_init(names).map(CStr::as_ptr);
        let flags = self.module.flags;
        TargetInfo { triple, source_name, pointer_type: POINTER, convention: self.convention(), flags }
    }

    /// `None` while it is lent.
    pub fn function(&self, symbol: Symbol) -> Option<&Func> {
        self.entries.get(symbol)?.function.as_deref()
    }

    pub fn functions(&self) -> Vec<Symbol> {
        self.all_symbols().filter(|&symbol| self.function(symbol).is_some()).collect()
    }

    pub fn is_defined(&self, symbol: Symbol) -> bool {
        self.entries[symbol].is_lent || self.function(symbol).is_some() || self.module.is_defined(symbol_id(symbol))
    }

    pub fn lend(&mut self, symbol: Symbol) -> Option<Box<Func>> {
        let entry = self.entries.0.get_mut(symbol.index())?;
        entry.function.take().inspect(|_| entry.is_lent = true)
    }

    /// Defines a function, or takes back one that was lent.
    pub fn put(&mut self, func: Box<Func>) {
        let entry = &mut self.entries[func.view.symbol];
        (entry.function, entry.is_lent) = (Some(func), false);
    }

    /// To be called after each pass that may have edited any function.
    pub fn settle_variables(&mut self) {
        for func in self.entries.0.iter_mut().filter_map(|entry| entry.function.as_mut()) {
            func.settle_variables(self.module);
        }
    }

    pub fn undefine(&mut self, symbol: Symbol) {
        (self.entries[symbol].function, self.entries[symbol].is_lent) = (None, false);
        self.module.undefine(symbol_id(symbol));
    }

    /// Calls `visit` with each symbol that a definition names, and whether that is a direct call.
    pub fn for_each_reference(&self, symbol: Symbol, mut visit: impl FnMut(Symbol, bool)) {
        match self.function(symbol) {
            Some(func) => func.references().for_each(|(to, is_call)| visit(to, is_call)),
            None => self.module.for_each_reference(symbol_id(symbol), |to| visit(Symbol(to.as_u32()), false)),
        }
    }

    /// Moves the chosen bodies into the tables.
    pub fn import(&mut self, is_wanted: impl Fn(&ir::Symbol, &ir::Body) -> bool) -> Result<(), Error> {
        let ir::Module { symbols, bodies, .. } = self.module;
        let wanted: Vec<_> =
            bodies.iter().filter(|&(id, body)| is_wanted(&symbols[id], body)).map(|(id, _)| id).collect();
        let taken: Vec<_> = wanted.into_iter().filter_map(|id| Some((Symbol(id.as_u32()), bodies.take(id)?))).collect();
        let imported: Vec<_> =
            taken.into_par_iter().map(|(symbol, body)| (symbol, Func::import(symbol, &body).map(Box::new))).collect();
        for (symbol, func) in imported {
            self.put(func.map_err(|reason| self.invalid(symbol, &reason))?);
        }
        Ok(())
    }

    pub fn invalid(&self, function: Symbol, reason: &str) -> Error {
        format!("the IR of the function '{}' is not valid: {reason}", self.symbol(function).name()).into()
    }

    /// Hands over every function that is in the tables, for good.
    pub fn take_functions(&mut self) -> impl Iterator<Item = Box<Func>> {
        self.entries.0.iter_mut().filter_map(|entry| entry.function.take())
    }

    /// The whole module as it is now, if every function can be expressed.
    pub fn text(&self) -> String {
        let mut module = self.module.clone();
        for func in self.entries.0.iter().filter_map(|entry| entry.function.as_deref()) {
            if func.verify().is_err() {
                return func.text(&module.symbols);
            }
            module.bodies.insert(symbol_id(func.view.symbol), Box::new(func.export()));
        }
        ir::text::write_module(&module)
    }

    /// `file:line:column`
    pub fn location(&self, position: Position) -> Option<String> {
        let file = self.module.path_of(position)?;
        Some(format!("{file}:{}:{}", position.line, position.column))
    }
}

/// Passes read the rules of floating point from each function, and a module may state them for all.
pub(crate) fn hand_flags_to_functions(module: &mut ir::Module) {
    let mut shared = FunctionFlags::EMPTY;
    shared.set(FunctionFlags::FAST_MATH, module.flags.contains(ModuleFlags::FAST_MATH));
    shared.set(FunctionFlags::ROUNDING_MATH, module.flags.contains(ModuleFlags::ROUNDING_MATH));
    for (id, _) in module.bodies.iter() {
        if let Some(function) = module.symbols[id].function_mut() {
            function.flags |= shared;
        }
    }
}
