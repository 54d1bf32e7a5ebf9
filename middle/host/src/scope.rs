//! What a running pass can see and change.
//!
//! A module pass has the unit to itself. Function passes share it, so each collects its changes to the symbols, and
//! the manager applies those in the order of the functions.

use crate::pipeline::{PassStep, Pipeline};
use gantry_edit::analysis::CallGraph;
use gantry_edit::function::Func;
use gantry_edit::symbols::Symbols;
use gantry_edit::unit::Unit;
use gantry_edit::work::Work;
use gantry_edit::{Checked, require};
use gantry_ir as ir;
use gantry_ir::numbers::symbol_id;
use gantry_plugin_abi::*;
use gantry_report::Output;
use std::sync::OnceLock;

pub struct Scope<'a, 'm> {
    pub pipeline: &'a Pipeline,
    pub step: &'a PassStep,
    pub output: &'a mut Output,
    pub rights: Rights<'a, 'm>,
    /// `None` where the call graph cannot be had.
    pub graph: Option<&'a OnceLock<CallGraph>>,
}

pub enum Rights<'a, 'm> {
    Function(&'a Unit<'m>, &'a mut Work),
    Module(&'a mut Unit<'m>),
}

impl<'m> Scope<'_, 'm> {
    pub fn unit(&self) -> &Unit<'m> {
        match &self.rights {
            Rights::Function(unit, _) => unit,
            Rights::Module(unit) => unit,
        }
    }

    pub fn whole_unit(&mut self) -> Checked<&mut Unit<'m>> {
        self.check_may_edit()?;
        match &mut self.rights {
            Rights::Function(..) => Err("only a module pass or a finish hook may do that".to_owned()),
            Rights::Module(unit) => Ok(unit),
        }
    }

    #[inline]
    pub fn symbols(&self) -> Symbols<'_> {
        match &self.rights {
            Rights::Function(unit, work) => work.symbols(unit),
            Rights::Module(unit) => unit.symbols(),
        }
    }

    pub fn own_function(&self) -> Option<Symbol> {
        if let Rights::Function(_, work) = &self.rights { Some(work.symbol) } else { None }
    }

    #[inline]
    pub fn body(&self, symbol: Symbol) -> Option<&Func> {
        match &self.rights {
            Rights::Function(_, work) if work.symbol == symbol => work.function.as_deref(),
            _ => self.unit().function(symbol),
        }
    }

    /// Whether the running pass may be shown a function.
    pub fn check_readable(&self, func: &Func) -> Checked {
        let name = || self.symbols().get(func.view.symbol).name().to_owned();
        self.step.pass.plugin.check_readable(func).map_err(|reason| format!("it cannot read '{}': {reason}", name()))
    }

    #[inline]
    pub fn check_may_edit(&self) -> Checked {
        require!(self.step.pass.hook.is_none(), "a hook may not edit anything");
        Ok(())
    }

    /// Runs an edit on a function, which is out of sight meanwhile.
    #[inline]
    pub fn edit<T>(&mut self, symbol: Symbol, edit: impl FnOnce(&mut Func, &Self) -> Checked<T>) -> Checked<T> {
        self.check_may_edit()?;
        let function = match &mut self.rights {
            Rights::Function(_, work) => work.function.take_if(|function| function.view.symbol == symbol),
            Rights::Module(unit) => unit.lend(symbol),
        };
        let mut function = function.ok_or("a function pass may edit only its own function")?;
        let result = edit(&mut function, self);
        function.publish();
        match &mut self.rights {
            Rights::Function(_, work) => work.function = Some(function),
            Rights::Module(unit) => unit.put(function),
        }
        result
    }

    pub fn is_defined(&self, symbol: Symbol) -> bool {
        match symbol.index() < self.unit().module.symbols.len() {
            true => self.unit().is_defined(symbol),
            false => self.symbols().get(symbol).data().is_some_and(|data| data.initializer.is_some()),
        }
    }

    pub fn add_symbol(&mut self, symbol: ir::Symbol) -> Checked<Symbol> {
        self.check_may_edit()?;
        require!(!symbol.name().is_empty(), "a symbol needs a name");
        Ok(match &mut self.rights {
            Rights::Module(unit) => unit.add_symbol(symbol),
            Rights::Function(unit, work) => work.add_symbol(unit, symbol),
        })
    }

    pub fn symbol_mut(&mut self, symbol: Symbol) -> Checked<&mut ir::Symbol> {
        self.check_may_edit()?;
        self.symbols().check(symbol)?;
        match &mut self.rights {
            Rights::Module(unit) => Ok(&mut unit.module.symbols[symbol_id(symbol)]),
            Rights::Function(unit, work) => match symbol.index().checked_sub(unit.module.symbols.len()) {
                Some(index) => Ok(&mut work.added[index]),
                None if symbol == work.symbol => Ok(work.own_mut(unit)),
                None => {
                    Err("a function pass may change only its own function and the symbols that it added".to_owned())
                }
            },
        }
    }

    pub fn call_graph(&self) -> Checked<&CallGraph> {
        let graph = self.graph.ok_or("the call graph is only for module passes and those within bottom-up(...)")?;
        Ok(graph.get_or_init(|| CallGraph::new(self.unit())))
    }

    pub fn check_position(&self, position: Position) -> Checked {
        let is_known = position.line == 0 || position.file.index() < self.unit().module.files.len();
        require!(is_known, "the handle {} is not one of this module's", position.file);
        Ok(())
    }
}
