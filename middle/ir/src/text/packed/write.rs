//! Packs one function. Values, blocks and instructions are numbered in layout order.

use super::bytes::Writer;
use super::has;
use crate::bindings::State;
use crate::facts::Facts;
use crate::numbers::Code;
use crate::text::write_function::{asm_words, side_words};
use crate::text::{bindings, counts, notes};
use crate::{Body, Callee, InstFacts, Position, SymbolTable};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::{self as clif, InstructionData as Data};
use gantry_plugin_abi::{AtomicOp, CallConv, FloatCC, IntCC, MemFlags, Opcode, Parameter, Type};

type Written<T = ()> = Result<T, String>;

struct Packer<'a> {
    body: &'a Body,
    out: Writer,
    values: SecondaryMap<clif::Value, u32>,
    blocks: SecondaryMap<clif::Block, u32>,
    /// From 1, in the order of their first calls.
    callees: SecondaryMap<clif::FuncRef, u32>,
    callee_count: u32,
    /// Operands count from the next value, and targets from this block.
    next_value: u32,
    block: u32,
    position: Position,
    state: State,
}

pub(super) fn function(body: &Body, symbols: &SymbolTable) -> Written<Vec<u8>> {
    let (layout, dfg) = (&body.func.layout, &body.func.dfg);
    let mut packer = Packer {
        body,
        out: Writer(Vec::with_capacity(8 * dfg.num_insts())),
        values: SecondaryMap::with_capacity(dfg.num_values()),
        blocks: SecondaryMap::with_capacity(dfg.num_blocks()),
        callees: SecondaryMap::new(),
        callee_count: 0,
        next_value: 0,
        block: 0,
        position: Position::default(),
        state: State::default(),
    };
    let (mut blocks, mut values) = (0u32, 0u32);
    for block in layout.blocks() {
        packer.blocks[block] = blocks;
        blocks += 1;
        let results = layout.block_insts(block).flat_map(|inst| dfg.inst_results(inst));
        for &value in dfg.block_params(block).iter().chain(results) {
            packer.values[value] = values;
            values += 1;
        }
    }
    packer.signature(&body.func.signature)?;
    packer.declarations(symbols);
    packer.out.number(blocks);
    packer.out.number(values);
    layout.blocks().try_for_each(|block| packer.block(block))?;
    Ok(packer.out.0)
}

fn code<C: Code<Inner: Copy + std::fmt::Debug>>(inner: C::Inner) -> Written<C> {
    C::from_inner(inner).ok_or_else(|| format!("Gantry does not support {inner:?}"))
}

impl Packer<'_> {
    fn declarations(&mut self, symbols: &SymbolTable) {
        let Body { func, facts, asms } = self.body;
        // A new kind of fact must be written somewhere in this file.
        let Facts { insts: _, slots, inline_sites, restrict_parameters, counts, notes, bindings: _ } = facts;
        self.out.number(*restrict_parameters);
        self.out.count(inline_sites.len());
        for site in inline_sites {
            self.out.number(site.callee.0);
            self.whole_position(site.call);
        }
        self.out.count(func.sized_stack_slots.len());
        for (slot, data) in &func.sized_stack_slots {
            self.out.number(data.size);
            self.out.byte(data.align_shift);
            self.out.text(&slots[slot].variable);
            self.whole_position(slots[slot].position);
            self.out.text(&notes.slots.get(&slot).map(|own| notes::note_words("note", own)).unwrap_or_default());
        }
        let renumber = |name: &str| match name.strip_prefix('v').and_then(|number| number.parse().ok()) {
            Some(value) => format!("v{}", self.values[func.dfg.resolve_aliases(clif::Value::from_u32(value))]),
            None => name.to_owned(),
        };
        let mut lines = bindings::lines(self.body, symbols, renumber);
        lines.extend(counts.function.map(counts::function_words));
        lines.extend(asms.iter().map(|(id, asm)| asm_words(id, asm)));
        self.out.text(&lines.join("\n"));
    }

    fn whole_position(&mut self, Position { file, line, column, inlined_at }: Position) {
        [file.0.wrapping_add(1), line, column, inlined_at.0.wrapping_add(1)]
            .into_iter()
            .for_each(|part| self.out.number(part));
    }

    fn signature(&mut self, signature: &clif::Signature) -> Written {
        self.out.byte(code::<CallConv>(signature.call_conv)?.0);
        for list in [&signature.params, &signature.returns] {
            self.out.count(list.len());
            for &param in list {
                let Parameter { ty, purpose, extension, size } = code(param)?;
                self.out.0.extend([ty.0, purpose.0, extension.0]);
                self.out.number(size);
            }
        }
        Ok(())
    }

    fn block(&mut self, block: clif::Block) -> Written {
        let (layout, dfg) = (&self.body.func.layout, &self.body.func.dfg);
        self.block = self.blocks[block];
        self.out.byte(layout.is_cold(block).into());
        self.out.count(dfg.num_block_params(block));
        for &param in dfg.block_params(block) {
            self.out.byte(code::<Type>(dfg.value_type(param))?.0);
            self.next_value += 1;
        }
        self.out.count(layout.block_insts(block).count());
        for inst in layout.block_insts(block) {
            self.operation(inst)?;
            self.facts(inst);
            self.next_value += dfg.inst_results(inst).len() as u32;
        }
        Ok(())
    }

    /// The opcode, the controlling type if it is polymorphic, the arguments, and what else its format has.
    fn operation(&mut self, inst: clif::Inst) -> Written {
        let dfg = &self.body.func.dfg;
        let (data, args) = (&dfg.insts[inst], dfg.inst_args(inst));
        self.out.number(code::<Opcode>(data.opcode())?.0);
        if data.opcode().constraints().is_polymorphic() {
            self.out.byte(code::<Type>(dfg.ctrl_typevar(inst))?.0);
        }
        if matches!(data, Data::MultiAry { .. } | Data::Call { .. } | Data::CallIndirect { .. }) {
            self.out.count(args.len());
        }
        args.iter().for_each(|&arg| self.value(arg));
        if let Some(flags) = data.memflags_data(dfg) {
            self.out.byte(code::<MemFlags>(flags)?.0);
        }
        match *data {
            Data::UnaryImm { imm, .. } => self.out.signed(imm.bits()),
            Data::UnaryIeee16 { imm, .. } => self.out.number(imm.bits()),
            Data::UnaryIeee32 { imm, .. } => self.out.number(imm.bits()),
            Data::UnaryIeee64 { imm, .. } => self.out.number(imm.bits()),
            Data::UnaryConst { constant_handle, .. } => self.out.bytes(dfg.constants.get(constant_handle).as_slice()),
            Data::Shuffle { imm, .. } => self.out.bytes(dfg.immediates[imm].as_slice()),
            Data::Load { offset, .. } | Data::Store { offset, .. } => self.out.signed(offset),
            Data::AtomicRmw { op, .. } => self.out.byte(code::<AtomicOp>(op)?.0),
            Data::IntCompare { cond, .. } => self.out.byte(code::<IntCC>(cond)?.0),
            Data::FloatCompare { cond, .. } => self.out.byte(code::<FloatCC>(cond)?.0),
            Data::BinaryImm8 { imm, .. } | Data::TernaryImm8 { imm, .. } => self.out.byte(imm),
            Data::Trap { code, .. } | Data::CondTrap { code, .. } | Data::IntAddTrap { code, .. } => {
                self.out.byte(code.as_raw().get());
            }
            Data::StackAddr { stack_slot, offset, .. } => {
                self.out.count(stack_slot.index());
                self.out.signed(offset);
            }
            Data::UnaryGlobalValue { global_value, .. } => self.address(self.body.global_symbol(global_value))?,
            Data::FuncAddr { .. } => self.address(self.body.referenced_symbol(inst).map(|symbol| (symbol, 0)))?,
            Data::Call { func_ref, .. } => self.callee(func_ref)?,
            Data::CallIndirect { sig_ref, .. } => self.signature(&dfg.signatures[sig_ref])?,
            Data::BranchTable { table, .. } => self.out.count(dfg.jump_tables[table].all_branches().len()),
            _ => {}
        }
        for edge in data.branch_destination(&dfg.jump_tables, &dfg.exception_tables) {
            self.out.relative(self.blocks[edge.block(&dfg.value_lists)], self.block);
            self.out.count(edge.len(&dfg.value_lists));
            edge.args(&dfg.value_lists).filter_map(|arg| arg.as_value()).for_each(|arg| self.value(arg));
        }
        Ok(())
    }

    fn value(&mut self, value: clif::Value) {
        self.out.relative(self.values[self.body.func.dfg.resolve_aliases(value)], self.next_value);
    }

    fn address(&mut self, address: Option<(crate::SymbolId, i64)>) -> Written {
        let (symbol, offset) = address.ok_or("an address is taken of something that is not a symbol")?;
        self.out.number(symbol.as_u32());
        self.out.signed(offset);
        Ok(())
    }

    /// The number of one that has been called before, or else 0 and its declaration.
    fn callee(&mut self, callee: clif::FuncRef) -> Written {
        self.out.number(self.callees[callee]);
        if self.callees[callee] != 0 {
            return Ok(());
        }
        self.callee_count += 1;
        self.callees[callee] = self.callee_count;
        let dfg = &self.body.func.dfg;
        let named = self.body.resolve(&dfg.ext_funcs[callee].name).ok_or("a callee is not one of the module's")?;
        let name = named.external_name();
        self.out.number(name.namespace);
        match named {
            // The numbers of these follow the disassembler's version.
            Callee::Instruction(instruction) => self.out.text(&instruction.to_string()),
            _ => self.out.number(name.index),
        }
        self.signature(&dfg.signatures[dfg.ext_funcs[callee].signature])
    }

    fn facts(&mut self, inst: clif::Inst) {
        let facts = &self.body.facts;
        let InstFacts { position, flags, probability, access, restricted } = facts.insts[inst];
        let state = facts.bindings.as_ref().map(|bindings| bindings.state(inst.as_u32())).unwrap_or_default();
        let has_words = !facts.counts.is_empty() || !facts.notes.insts.is_empty();
        let words = if has_words { side_words(self.body, inst) } else { String::new() };
        let last = std::mem::replace(&mut self.position, position);
        let last_state = std::mem::replace(&mut self.state, state);
        let parts = [
            (has::LINE, position.line != last.line),
            (has::COLUMN, position.column != last.column),
            (has::ORIGIN, (position.file, position.inlined_at) != (last.file, last.inlined_at)),
            (has::FLAGS, !flags.is_empty()),
            (has::ACCESS, access != Default::default()),
            (has::HINTS, probability != 0 || restricted != Default::default()),
            (has::STATE, (state.binding, state.is_displaced) != (last_state.binding, last_state.is_displaced)),
            (has::WORDS, !words.is_empty()),
        ];
        let present = parts.into_iter().fold(0, |all, (part, is_there)| if is_there { all | part } else { all });
        let out = &mut self.out;
        out.byte(present);
        if present & has::LINE != 0 {
            out.relative(position.line, last.line);
        }
        if present & has::COLUMN != 0 {
            out.number(position.column);
        }
        if present & has::ORIGIN != 0 {
            out.number(position.file.0.wrapping_add(1));
            out.relative(position.inlined_at.0, last.inlined_at.0);
        }
        if present & has::FLAGS != 0 {
            out.number(flags.0);
        }
        if present & has::ACCESS != 0 {
            out.byte(access.scalar);
            out.number(access.member);
        }
        if present & has::HINTS != 0 {
            out.byte(probability);
            out.number(restricted.scope);
            out.number(restricted.pointer);
        }
        if present & has::STATE != 0 {
            let binding = state.binding.expand().map_or(0, |binding| binding.index() + 1);
            out.count(binding << 1 | usize::from(state.is_displaced));
        }
        if present & has::WORDS != 0 {
            out.text(&words);
        }
    }
}
