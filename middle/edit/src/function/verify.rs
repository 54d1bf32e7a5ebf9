//! Whether a function is valid, and its text whether or not it is.

use super::Func;
use crate::Checked;
use gantry_ir::SymbolTable;
use gantry_ir::numbers::{Code, symbol_id, type_name};
use gantry_plugin_abi::*;

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Func {
    /// The quick checks that make the function safe to export.
    pub fn check_structure(&self) -> Checked {
        let entry = self.view.entry.some().ok_or("the function has no block")?;
        require!(self.blocks[entry].incoming_count == 0, "an edge leads to the entry, {entry}");
        for block in self.layout() {
            let last = self.blocks[block].last.some().filter(|&last| self.op(last).opcode.is_terminator());
            let last = last.ok_or_else(|| format!("{block} does not end in a branch, a return or a trap"))?;
            require!(self.params(block).len() <= u16::MAX.into(), "{block} has more than {} parameters", u16::MAX);
            self.each_inst(block, |inst| {
                require!(inst == last || !self.op(inst).opcode.is_terminator(), "it is not the last of its block");
                self.args(inst).iter().try_for_each(|&arg| self.check_value(arg))?;
                self.inst_edges(inst).try_for_each(|edge| {
                    self.check_destination(self.edges[edge].to, self.edge_args(edge))?;
                    self.check_edge_args(edge)
                })
            })?;
        }
        Ok(())
    }

    /// Edits to single operands can leave an instruction with types that it could not have been built with.
    pub fn check_types(&self) -> Checked {
        self.layout().try_for_each(|block| {
            self.each_inst(block, |inst| {
                let (_, results) = self.resolve(self.op(inst), self.args(inst), self.inst_edges(inst).len())?;
                require!(results == self.result_types(inst), "its arguments do not fit the types of its results");
                Ok(())
            })
        })
    }

    fn each_inst(&self, block: Block, check: impl Fn(Inst) -> Checked) -> Checked {
        let explain = |inst, reason| format!("'{}' in {block}: {reason}", self.outline_inst(inst));
        self.block_insts(block).try_for_each(|inst| check(inst).map_err(|reason| explain(inst, reason)))
    }

    /// Every check, Cranelift's verifier included.
    pub fn verify(&self) -> Checked {
        self.check_structure()?;
        self.check_types()?;
        gantry_ir::verify_function(&self.export_as_numbered().func).map_err(|errors| {
            let error = &errors.0[0];
            let place = error.context.as_ref().and_then(|context| context.split(';').next());
            format!("'{}': {}", place.map_or(error.location.to_string(), |text| text.trim().to_owned()), error.message)
        })
    }

    /// CLIF, or for a function that CLIF cannot express, an outline in the same style.
    pub fn text(&self, symbols: &SymbolTable) -> String {
        let symbol = symbol_id(self.view.symbol);
        if self.check_structure().and_then(|()| self.check_types()).is_ok() {
            return gantry_ir::text::write_function(symbols, symbol, &self.export_as_numbered());
        }
        let mut text = format!("function @{} {{ ; not valid, so only outlined\n", symbols[symbol].name());
        for block in self.layout() {
            let params = self.params(block).iter().map(|&param| format!("{param}: {}", type_name(self.ty(param))));
            text += &format!("{block}({}):\n", list(params));
            text.extend(self.block_insts(block).map(|inst| format!("    {}\n", self.outline_inst(inst))));
        }
        text + "}\n"
    }

    pub fn outline_inst(&self, inst: Inst) -> String {
        let op = self.op(inst);
        let results = if op.ty == Type::Void { String::new() } else { list(self.results(inst)) + " = " };
        let edges =
            self.inst_edges(inst).map(|edge| format!("{}({})", self.edges[edge].to, list(self.edge_args(edge))));
        let number = (op.opcode == Opcode::Iconst).then(|| op.imm.to_string());
        let operands = self.args(inst).iter().map(Value::to_string).chain(edges).chain(number);
        format!("{results}{} {}", op.opcode.inner(), list(operands)).trim_end().to_owned()
    }
}
