//! Writes one function: Cranelift's text, with names and facts added.

use super::bindings;
use super::notes::{self, note_words};
use super::numbering::DenseNumbers;
use super::words::{FlagWords, PositionWord, RESERVED_PREFIX, SymbolName, quoted};
use super::{FACTS, counts};
use crate::facts::SlotFacts;
use crate::numbers::symbol_id;
use crate::{AsmId, Body, Callee, InlineAsm, InstFacts, Position, SymbolId, SymbolTable};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{ConstantData, ExternalName, Function, GlobalValueData, Inst, InstructionData};
use cranelift_codegen::write::{FuncWriter, PlainWriter, write_block_header};
use std::collections::BTreeSet;

const INDENT: usize = 4;
const COMMENT_COLUMN: usize = 48;

/// One function, with the value and block numbers that passes see.
pub fn write_function(symbols: &SymbolTable, id: SymbolId, body: &Body) -> String {
    write_function_marked(symbols, id, body).0
}

/// Like [`write_function`], with the instruction on each line of the text.
pub fn write_function_marked(symbols: &SymbolTable, id: SymbolId, body: &Body) -> (String, Vec<Option<Inst>>) {
    let mut out = String::new();
    let lines = FunctionWriter::new(symbols, body, &mut out, None).write(id);
    (out, lines)
}

pub(super) struct FunctionWriter<'a> {
    symbols: &'a SymbolTable,
    body: &'a Body,
    out: &'a mut String,
    numbers: Option<DenseNumbers>,
    lines: Vec<Option<Inst>>,
}

impl<'a> FunctionWriter<'a> {
    pub fn new(symbols: &'a SymbolTable, body: &'a Body, out: &'a mut String, numbers: Option<DenseNumbers>) -> Self {
        FunctionWriter { symbols, body, out, numbers, lines: Vec::new() }
    }

    pub fn write(mut self, id: SymbolId) -> Vec<Option<Inst>> {
        let mut func = self.body.func.clone();
        func.dfg.resolve_all_aliases();
        self.line(&format!("function {}{} {{", SymbolName(self.symbols[id].name()), func.signature));
        self.function_facts();
        self.declarations(&func);
        self.bindings();
        for block in func.layout.blocks() {
            if self.lines.len() > 1 {
                self.line("");
            }
            let mut code = String::new();
            write_block_header(&mut code, &func, block, INDENT).expect("a string takes any text");
            self.code(code.trim_end());
            self.line("");
            func.layout.block_insts(block).for_each(|inst| self.instruction(&func, inst));
        }
        self.line("}");
        self.lines
    }

    /// Ends the current line with `text`.
    fn line(&mut self, text: &str) {
        self.out.extend([text, "\n"]);
        self.lines.push(None);
    }

    fn code(&mut self, code: &str) {
        match &mut self.numbers {
            Some(numbers) => numbers.rewrite(code, self.out),
            None => self.out.push_str(code),
        }
    }

    fn annotated(&mut self, code: &str, comment: Option<String>, facts: String) {
        let start = self.out.len();
        self.code(code);
        let mut notes: Vec<String> = comment.into_iter().map(|comment| format!("; {comment}")).collect();
        if !facts.is_empty() {
            notes.push(format!("{FACTS}{facts}"));
        }
        let padding = if notes.is_empty() { 0 } else { COMMENT_COLUMN.saturating_sub(self.out.len() - start).max(1) };
        self.line(&format!("{:padding$}{}", "", notes.join(" ")));
    }

    fn name(&self, name: &ExternalName) -> String {
        match self.body.resolve(name) {
            Some(Callee::Symbol(id)) => SymbolName(self.symbols[id].name()).to_string(),
            Some(Callee::Intrinsic(intrinsic)) => format!("@{RESERVED_PREFIX}{}", intrinsic.name()),
            Some(Callee::Instruction(instruction)) => {
                format!("@{RESERVED_PREFIX}{}{instruction}", crate::instruction::PREFIX)
            }
            Some(Callee::Asm(asm)) => format!("@{RESERVED_PREFIX}asm.{}", asm.as_u32()),
            None => name.display(Some(&self.body.func.params)).to_string(),
        }
    }

    fn function_facts(&mut self) {
        let facts = &self.body.facts;
        for parameter in (0..u64::BITS).filter(|bit| facts.restrict_parameters >> bit & 1 != 0) {
            self.line(&format!("    {FACTS} restrict_parameter {parameter}"));
        }
        if let Some(counts) = facts.counts.function {
            self.line(&format!("    {FACTS} {}", counts::function_words(counts)));
        }
        for (number, site) in facts.inline_sites.iter().enumerate() {
            let callee = SymbolName(self.symbols[symbol_id(site.callee)].name());
            self.line(&format!("    {FACTS} site {number} {callee} {}", PositionWord(site.call)));
        }
        for (id, asm) in &self.body.asms {
            self.line(&format!("    {FACTS} {}", asm_words(id, asm)));
        }
    }

    /// Only a stored module has them.
    fn bindings(&mut self) {
        let Some(numbers) = &mut self.numbers else { return };
        let renumber = |name: &str| {
            let mut renumbered = String::new();
            numbers.rewrite(name, &mut renumbered);
            renumbered
        };
        for line in bindings::lines(self.body, self.symbols, renumber) {
            self.line(&format!("    {FACTS} {line}"));
        }
    }

    /// Only those that an instruction uses.
    fn declarations(&mut self, func: &Function) {
        let (mut slots, mut globals, mut signatures, mut callees) =
            (BTreeSet::new(), BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut constants = BTreeSet::new();
        for inst in self.body.insts() {
            match func.dfg.insts[inst] {
                InstructionData::StackAddr { stack_slot, .. } => slots.insert(stack_slot),
                InstructionData::UnaryGlobalValue { global_value, .. } => globals.insert(global_value),
                InstructionData::UnaryConst { constant_handle, .. } => constants.insert(constant_handle),
                InstructionData::CallIndirect { sig_ref, .. } => signatures.insert(sig_ref),
                InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
                    callees.insert(func_ref) && signatures.insert(func.dfg.ext_funcs[func_ref].signature)
                }
                _ => false,
            };
        }
        for slot in slots {
            let code = format!("    {slot} = {}", func.sized_stack_slots[slot]);
            let notes = self.body.facts.notes.slots.get(&slot).map(|notes| note_words("note", notes));
            self.annotated(&code, None, slot_words(&self.body.facts.slots[slot]) + &notes.unwrap_or_default());
        }
        for global in globals {
            self.code(&format!("    {global} = "));
            let text = match &func.global_values[global] {
                GlobalValueData::Symbol { name, offset, tls, .. } => {
                    let offset = if offset.bits() == 0 { String::new() } else { format!("{:+}", offset.bits()) };
                    format!("symbol {}{}{offset}", if *tls { "tls " } else { "" }, self.name(name))
                }
                other => other.display(&func.dfg.mem_flags).to_string(),
            };
            self.line(&text);
        }
        for signature in signatures {
            self.annotated(&format!("    {signature} = {}", func.dfg.signatures[signature]), None, String::new());
        }
        for callee in callees {
            self.code(&format!("    {callee} = "));
            self.out.push_str(&self.name(&func.dfg.ext_funcs[callee].name));
            self.annotated(&format!(" {}", func.dfg.ext_funcs[callee].signature), None, String::new());
        }
        for constant in constants {
            self.line(&format!("    {constant} = {}", constant_text(func.dfg.constants.get(constant))));
        }
    }

    fn instruction(&mut self, func: &Function, inst: Inst) {
        let mut text = String::new();
        PlainWriter
            .write_instruction(&mut text, func, &SecondaryMap::new(), inst, INDENT)
            .expect("a string takes any text");
        // Cranelift's own comment repeats the constant operands, and would make every diff longer.
        let code = text.split(';').next().unwrap_or_default().trim_end();
        let name = match func.dfg.insts[inst] {
            InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
                Some(&func.dfg.ext_funcs[func_ref].name)
            }
            InstructionData::UnaryGlobalValue { global_value, .. } => match &func.global_values[global_value] {
                GlobalValueData::Symbol { name, .. } => Some(name),
                _ => None,
            },
            _ => None,
        };
        let facts = counts::inst_words(&self.body.facts.counts, inst) + &inst_words(&self.body.facts.insts[inst]);
        let facts = facts + &self.body.facts.notes.insts.get(&inst).map(notes::inst_words).unwrap_or_default();
        let state = self.numbers.as_ref().map(|_| bindings::state_words(self.body, inst)).unwrap_or_default();
        self.annotated(code, name.map(|name| self.name(name)), state + &facts);
        self.lines.pop();
        self.lines.push(Some(inst));
    }
}

/// An instruction's facts that are kept in tables of their own.
pub(super) fn side_words(body: &Body, inst: Inst) -> String {
    let notes = body.facts.notes.insts.get(&inst).map(notes::inst_words);
    counts::inst_words(&body.facts.counts, inst) + &notes.unwrap_or_default()
}

fn position_words(position: Position) -> String {
    if position == Position::default() { String::new() } else { format!(" at={}", PositionWord(position)) }
}

fn inst_words(facts: &InstFacts) -> String {
    let mut words = FlagWords(facts.flags).to_string();
    if facts.probability != 0 {
        words += &format!(" probability={}", facts.probability);
    }
    if facts.access != Default::default() {
        words += &format!(" access={}:{}", facts.access.scalar, facts.access.member);
    }
    if facts.restricted != Default::default() {
        words += &format!(" restrict={}:{}", facts.restricted.scope, facts.restricted.pointer);
    }
    words + &position_words(facts.position)
}

fn slot_words(facts: &SlotFacts) -> String {
    let variable =
        if facts.variable.is_empty() { String::new() } else { format!(" variable={}", quoted(&facts.variable)) };
    variable + &position_words(facts.position)
}

pub(super) fn asm_words(id: AsmId, asm: &InlineAsm) -> String {
    let mut words = vec![format!("asm {} {}", id.as_u32(), quoted(&asm.template))];
    words.extend(asm.is_volatile.then(|| "volatile".to_owned()));
    words.extend(asm.operands.iter().map(|operand| {
        let role = <&str>::from(operand.role);
        format!("{role}={}:{}:{}", quoted(&operand.constraint), operand.size, quoted(&operand.name))
    }));
    words.extend(asm.clobbers.iter().map(|clobber| format!("clobber={}", quoted(clobber))));
    words.extend(asm.labels.iter().map(|label| format!("label={}", quoted(label))));
    words.join(" ")
}

/// Cranelift's reader takes at most 128 bits as one number, so a wide vector is a list of its words.
fn constant_text(data: &ConstantData) -> String {
    if data.len() <= 16 {
        return data.to_string();
    }
    let (words, _) = data.as_slice().as_chunks();
    let words: Vec<String> = words.iter().map(|&word| format!("{:#018x}", u64::from_le_bytes(word))).collect();
    format!("i64x{} [{}]", words.len(), words.join(" "))
}
