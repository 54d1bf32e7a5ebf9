//! Reads one function: takes out the names and facts, and gives the rest to `cranelift-reader`.

use super::bindings;
use super::counts::{read_function_counts, read_inst_counts};
use super::notes::{read_inst_word, read_note};
use super::numbering::largest_number;
use super::read_module::{Line, expect_index, find_symbol};
use super::words::{Name, RESERVED_PREFIX, Words, set_flag};
use super::{FACTS, ReadError};
use crate::facts::{AccessType, Facts, InlineSiteData, RestrictScope, SlotFacts};
use crate::notes::{InstNotes, Notes};
use crate::{
    AsmId, AsmOperand, Body, Callee, Data, FunctionInfo, InlineAsm, InstFacts, Linkage, Module, Symbol, SymbolId,
    SymbolKind,
};
use cranelift_codegen::entity::PrimaryMap;
use cranelift_codegen::ir::entities::AnyEntity;
use cranelift_codegen::ir::{Function, Inst, InstructionData, UserFuncName};
use cranelift_reader::{ParseOptions, SourceMap, parse_test};
use rustc_hash::FxHashMap;

/// Cranelift's reader makes room for every number below the largest, so a short text must not name a huge one.
const NUMBERS_PER_BYTE: u64 = 256;

pub(super) fn read_function(module: &mut Module, lines: &[Line]) -> Result<(), ReadError> {
    let mut reader = FunctionReader {
        module,
        first_line: lines[0].0,
        defines: None,
        clif: String::new(),
        trailing_facts: FxHashMap::default(),
        facts: Facts::default(),
        asms: PrimaryMap::new(),
    };
    let largest_allowed = lines.iter().map(|(_, line)| line.len() as u64).sum::<u64>() * NUMBERS_PER_BYTE;
    for &(number, line) in lines {
        reader.split_line(number, line, largest_allowed).map_err(ReadError::at(number))?;
    }
    reader.finish()
}

struct FunctionReader<'a, 'text> {
    module: &'a mut Module,
    first_line: usize,
    defines: Option<SymbolId>,
    /// Line for line what the text says, in Cranelift's syntax.
    clif: String,
    trailing_facts: FxHashMap<usize, &'text str>,
    facts: Facts,
    asms: PrimaryMap<AsmId, InlineAsm>,
}

impl<'text> FunctionReader<'_, 'text> {
    fn split_line(&mut self, number: usize, line: &'text str, largest_allowed: u64) -> Result<(), String> {
        let code = line.split(';').next().unwrap_or_default();
        match line.split_once(FACTS) {
            Some((before, facts)) if before.trim().is_empty() => {
                read_function_fact(&mut Words(facts), self.module, &mut self.facts, &mut self.asms)?
            }
            Some((_, facts)) if !code.trim().is_empty() => drop(self.trailing_facts.insert(number, facts)),
            _ => {}
        }
        let start = self.clif.len();
        match code.find('@') {
            Some(at) => {
                let (before, mut after) = (&code[..at], Words(&code[at..]));
                let callee = self.resolve(after.name()?, before.contains("symbol"))?;
                if let (true, Callee::Symbol(id)) = (number == self.first_line, callee) {
                    self.defines = Some(id);
                }
                self.clif += &format!("{before}{} {}\n", callee.external_name(), after.0);
            }
            None => self.clif.extend([code, "\n"]),
        }
        if largest_number(&self.clif[start..]) > largest_allowed {
            return Err(format!("a number is too large: a function of this length may count up to {largest_allowed}"));
        }
        Ok(())
    }

    /// A name with no `symbol` line declares an external symbol, which keeps hand-written tests short.
    fn resolve(&mut self, name: Name, is_data: bool) -> Result<Callee, String> {
        match name {
            Name::Symbol(name) => {
                let kind = if is_data {
                    SymbolKind::Data(Data::default())
                } else {
                    SymbolKind::Function(FunctionInfo::default())
                };
                let (Ok(id) | Err(id)) = self.module.symbols.add(Symbol::new(name, Linkage::External, kind));
                Ok(Callee::Symbol(id))
            }
            Name::Reserved(name) => {
                let asm = name.strip_prefix("asm.").and_then(|index| index.parse::<usize>().ok());
                let asm = asm.and_then(|index| self.asms.keys().nth(index)).map(Callee::Asm);
                let instruction = name.strip_prefix(crate::instruction::PREFIX).and_then(crate::Instruction::named);
                asm.or(instruction.map(Callee::Instruction))
                    .or_else(|| name.parse().ok().map(Callee::Intrinsic))
                    .ok_or_else(|| format!("'{RESERVED_PREFIX}{name}' is no intrinsic or declared asm"))
            }
        }
    }

    fn finish(mut self) -> Result<(), ReadError> {
        let at_start = ReadError::at(self.first_line);
        let id = self.defines.ok_or_else(|| at_start("expected the function's name, as in '@main'".to_owned()))?;
        let symbol = &self.module.symbols[id];
        if symbol.function().is_none() || self.module.is_defined(id) {
            return Err(at_start(format!("'{}' is already defined, or is not a function", symbol.name())));
        }
        let (func, map) = self.parse()?;
        let first_line = self.first_line;
        let line_of = |entity: AnyEntity| first_line + map.location(entity).map_or(0, |at| at.line_number.max(1) - 1);
        let (files, sites) = (self.module.files.len(), self.facts.inline_sites.len());
        let mut body = Body { func, facts: self.facts, asms: self.asms };
        for inst in body.insts().collect::<Vec<_>>() {
            let line = line_of(inst.into());
            if !names_known_callee(&body, self.module, body.func.dfg.insts[inst]) {
                return Err(ReadError::at(line)("the instruction must name a symbol, as in '@main'".to_owned()));
            }
            if let Some(facts) = self.trailing_facts.get_mut(&line) {
                let mut words = Words(facts);
                if let Some(known) = &mut body.facts.bindings {
                    bindings::read_state(&mut words, inst, known).map_err(ReadError::at(line))?;
                }
                read_inst_counts(&mut words, &body.func, inst, &mut body.facts.counts).map_err(ReadError::at(line))?;
                *facts = words.0;
            }
            if let Some(facts) = self.trailing_facts.remove(&line) {
                let mut notes = InstNotes::default();
                body.facts.insts[inst] =
                    read_inst_facts(&mut Words(facts), files, sites, &mut notes).map_err(ReadError::at(line))?;
                body.facts.notes.insts.extend((notes != InstNotes::default()).then_some((inst, notes)));
            }
        }
        for slot in body.func.sized_stack_slots.keys().filter(|&slot| map.contains_ss(slot)) {
            let line = line_of(slot.into());
            if let Some(facts) = self.trailing_facts.remove(&line) {
                let mut notes = Notes::default();
                body.facts.slots[slot] =
                    read_slot_facts(&mut Words(facts), files, sites, &mut notes).map_err(ReadError::at(line))?;
                body.facts.notes.slots.extend((!notes.is_empty()).then_some((slot, notes)));
            }
        }
        if let Some(&line) = self.trailing_facts.keys().min() {
            return Err(ReadError::at(line)("only an instruction or a stack slot has facts".to_owned()));
        }
        bindings::check(&body).map_err(at_start)?;
        self.module.bodies.insert(id, Box::new(body));
        Ok(())
    }

    /// The verified function, and the line of each of its parts.
    fn parse(&self) -> Result<(Function, SourceMap), ReadError> {
        let fail = |line: usize, message: String| ReadError { line: self.first_line + line.max(1) - 1, message };
        let parse_and_verify = || {
            let file = parse_test(&self.clif, ParseOptions::default());
            let mut functions = file.map_err(|error| fail(error.location.line_number, error.message))?.functions;
            let (mut func, details) = functions.pop().ok_or_else(|| fail(1, "expected a function".to_owned()))?;
            if !functions.is_empty() || func.layout.entry_block().is_none() {
                return Err(fail(
                    1,
                    "expected one function with at least one block, and '}' on its own line".to_owned(),
                ));
            }
            if let Err(errors) = crate::verify_function(&func) {
                let error = &errors.0[0];
                let line = details.map.location(error.location).map_or(1, |at| at.line_number);
                return Err(fail(line, error.message.clone()));
            }
            func.name = UserFuncName::default();
            func.dfg.resolve_all_aliases();
            fill_skipped_callees(&mut func);
            Ok((func, details.map))
        };
        // Cranelift's reader and verifier assert on some malformed functions.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(parse_and_verify))
            .unwrap_or_else(|_| Err(fail(1, "the function is malformed".to_owned())))
    }
}

/// Reads a fact that has a line of its own.
pub(super) fn read_function_fact(
    words: &mut Words,
    module: &Module,
    facts: &mut Facts,
    asms: &mut PrimaryMap<AsmId, InlineAsm>,
) -> Result<(), String> {
    match words.word()? {
        "restrict_parameter" => {
            let bit = 1u64.checked_shl(words.number()?).ok_or("only the first 64 parameters can be restrict")?;
            facts.restrict_parameters |= bit;
        }
        "bindings" => facts.bindings = Some(Box::default()),
        keyword if bindings::KEYWORDS.contains(&keyword) => {
            let known = facts.bindings.as_mut().ok_or("a line with 'bindings' must come first")?;
            bindings::read_line(keyword, words, known, module, facts.inline_sites.len())?;
        }
        "counts" => facts.counts.function = Some(read_function_counts(words)?),
        "site" => {
            let sites = &mut facts.inline_sites;
            expect_index(words, "site", sites.len())?;
            let callee = gantry_plugin_abi::Symbol(find_symbol(&module.symbols, words)?.as_u32());
            sites.push(InlineSiteData { callee, call: words.position(module.files.len(), sites.len())? });
        }
        "asm" => {
            expect_index(words, "asm", asms.len())?;
            asms.push(read_asm(words)?);
        }
        word => return Err(format!("unknown fact '{word}'")),
    }
    words.finish()
}

/// Reads what `side_words` has written.
pub(super) fn read_side_words(words: &mut Words, body: &mut Body, inst: Inst) -> Result<(), String> {
    read_inst_counts(words, &body.func, inst, &mut body.facts.counts)?;
    let mut notes = InstNotes::default();
    read_inst_facts(words, 0, 0, &mut notes)?;
    body.facts.notes.insts.extend((notes != InstNotes::default()).then_some((inst, notes)));
    Ok(())
}

/// The reader leaves a callee whose number the text skips without a signature.
fn fill_skipped_callees(func: &mut Function) {
    let dfg = &mut func.dfg;
    let Some(any_signature) = dfg.signatures.keys().next() else { return };
    for callee in dfg.ext_funcs.values_mut().filter(|callee| !dfg.signatures.is_valid(callee.signature)) {
        callee.signature = any_signature;
    }
}

fn names_known_callee(body: &Body, module: &Module, data: InstructionData) -> bool {
    let is_symbol = |id| module.symbols.get(id).is_some();
    match data {
        InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
            match body.resolve(&body.func.dfg.ext_funcs[func_ref].name) {
                Some(Callee::Symbol(id)) => is_symbol(id),
                Some(Callee::Asm(asm)) => data.opcode().is_call() && body.asms.is_valid(asm),
                Some(Callee::Intrinsic(_) | Callee::Instruction(_)) => data.opcode().is_call(),
                None => false,
            }
        }
        InstructionData::UnaryGlobalValue { global_value, .. } => {
            body.global_symbol(global_value).is_some_and(|(id, _)| is_symbol(id))
        }
        _ => true,
    }
}

fn read_inst_facts(words: &mut Words, files: usize, sites: usize, notes: &mut InstNotes) -> Result<InstFacts, String> {
    let mut facts = InstFacts::default();
    while !words.is_done() {
        match (words.word()?, words.eat('=')) {
            ("at", true) => facts.position = words.position(files, sites)?,
            ("probability", true) => {
                facts.probability =
                    Some(words.number()?).filter(|&percent| percent < 100).ok_or("a probability is below 100")?;
            }
            ("access", true) => facts.access = words.pair().map(|(scalar, member)| AccessType { scalar, member })?,
            ("restrict", true) => {
                facts.restricted = words.pair().map(|(scope, pointer)| RestrictScope { scope, pointer })?
            }
            (word, true) if read_inst_word(word, words, notes)? => {}
            (word, false) if set_flag(&mut facts.flags, word) => {}
            (word, _) => return Err(format!("unknown fact '{word}'")),
        }
    }
    Ok(facts)
}

pub(super) fn read_slot_facts(
    words: &mut Words,
    files: usize,
    sites: usize,
    notes: &mut Notes,
) -> Result<SlotFacts, String> {
    let mut facts = SlotFacts::default();
    while !words.is_done() {
        match (words.word()?, words.eat('=')) {
            ("at", true) => facts.position = words.position(files, sites)?,
            ("note", true) => notes.push(read_note(words)?),
            ("variable", true) => facts.variable = words.string()?,
            (word, _) => return Err(format!("unknown fact '{word}'")),
        }
    }
    Ok(facts)
}

fn read_asm(words: &mut Words) -> Result<InlineAsm, String> {
    let mut asm = InlineAsm { template: words.string()?, ..InlineAsm::default() };
    while !words.is_done() {
        match words.word()? {
            "volatile" => asm.is_volatile = true,
            "clobber" => asm.clobbers.push(words.expect('=')?.string()?),
            "label" => asm.labels.push(words.expect('=')?.string()?),
            role => asm.operands.push(AsmOperand {
                role: role.parse().map_err(|_| format!("unknown part of an asm '{role}'"))?,
                constraint: words.expect('=')?.string()?,
                size: words.expect(':')?.number()?,
                name: words.expect(':')?.string()?,
            }),
        }
    }
    Ok(asm)
}
