//! Checks of the handles and records that come from a plugin.

use super::{Func, Operands, Table};
use crate::Checked;
use gantry_ir::numbers;
use gantry_plugin_abi::*;
use std::fmt::Display;

fn entry<H: Handle + Display, T>(table: &Table<H, T>, handle: H) -> Checked<&T> {
    table.get(handle).ok_or_else(|| format!("the handle {handle} is not one of this function's"))
}

fn present(is_present: bool, handle: impl Display) -> Checked {
    require!(is_present, "the handle {handle} is stale: what it named was removed");
    Ok(())
}

impl Func {
    pub fn check_inst(&self, inst: Inst) -> Checked {
        present(entry(&self.insts, inst)?.block != Block::NONE, inst)
    }

    pub fn check_block(&self, block: Block) -> Checked {
        present(!entry(&self.blocks, block)?.removed, block)
    }

    pub fn check_edge(&self, edge: Edge) -> Checked {
        present(entry(&self.edges, edge)?.branch != Inst::NONE, edge)
    }

    pub fn check_use(&self, at: Use) -> Checked {
        present(*entry(&self.operands, at)? != Value::NONE, at)
    }

    /// Accepts a value that was removed.
    pub fn check_known_value(&self, value: Value) -> Checked {
        entry(&self.values, value).map(drop)
    }

    pub fn check_value(&self, value: Value) -> Checked {
        let data = entry(&self.values, value)?;
        present(data.inst.some().map_or(data.block, |inst| self.insts[inst].block) != Block::NONE, value)
    }

    pub fn check_slot(&self, slot: Slot) -> Checked {
        entry(&self.slots, slot).map(drop)
    }

    pub fn check_signature(&self, signature: Signature) -> Checked {
        entry(&self.signatures, signature).map(drop)
    }

    pub fn check_constant(&self, constant: Constant) -> Checked {
        entry(&self.constants, constant).map(drop)
    }

    pub fn check_asm(&self, asm: Asm) -> Checked<&gantry_ir::InlineAsm> {
        entry(&self.asms, asm)
    }

    pub fn check_site(&self, site: InlineSite) -> Checked {
        site.some().map_or(Ok(()), |site| entry(&self.inline_sites, site).map(drop))
    }

    pub fn check_place(&self, place: Place) -> Checked {
        place.before.some().map_or_else(|| self.check_block(place.block), |inst| self.check_inst(inst))
    }

    pub fn check_destination(&self, to: Block, args: &[Value]) -> Checked {
        self.check_block(to)?;
        args.iter().try_for_each(|&arg| self.check_value(arg))
    }

    pub fn check_operands(&self, operands: &Operands) -> Checked {
        operands.args.iter().try_for_each(|&arg| self.check_value(arg))?;
        operands.edges.iter().try_for_each(|(to, args)| self.check_destination(*to, args))
    }

    pub fn check_merge(&self, block: Block) -> Checked {
        self.check_block(block)?;
        let BlockData { first_incoming: edge, incoming_count, .. } = self.blocks[block];
        require!(incoming_count == 1, "{block} cannot be merged: {incoming_count} edges lead to it");
        let is_jump = self.op(self.edges[edge].branch).opcode == Opcode::Jump;
        require!(is_jump && self.edge_from(edge) != block, "{block} cannot be merged: no other block jumps to it");
        self.check_edge_args(edge)
    }

    pub fn check_edge_args(&self, edge: Edge) -> Checked {
        let to = self.edges[edge].to;
        let (args, params) = (self.edge_args(edge), self.params(to));
        require!(args.len() == params.len(), "{to} has {} parameters, but is passed {}", params.len(), args.len());
        args.iter().zip(params).try_for_each(|(&arg, &param)| self.check_type(arg, self.ty(param)))
    }

    pub fn check_type(&self, value: Value, expected: Type) -> Checked {
        let [found, wanted] = [self.ty(value), expected].map(numbers::type_name);
        require!(self.ty(value) == expected, "{value} has type {found}, where {wanted} is needed");
        Ok(())
    }
}
