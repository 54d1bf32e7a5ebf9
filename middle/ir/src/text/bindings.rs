//! The words for what variables hold: numbered lines before the blocks, and a state after each instruction.

use super::read_module::expect_index;
use super::words::{PositionWord, SymbolName, Words, quoted};
use crate::bindings::{BindingId, Bindings, Operation, Part, State, Term, TermId, Variable, VariableId};
use crate::{Body, Module, SymbolTable};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{Inst, StackSlot, Value};
use rustc_hash::FxHashSet;

pub(super) const KEYWORDS: [&str; 3] = ["variable", "term", "binding"];

/// `renumber` gives the name that a value or a slot has in the text.
pub(super) fn lines(body: &Body, symbols: &SymbolTable, mut renumber: impl FnMut(&str) -> String) -> Vec<String> {
    let Some(bindings) = &body.facts.bindings else { return Vec::new() };
    let slots: FxHashSet<StackSlot> = body.insts().filter_map(|inst| body.func.dfg.insts[inst].stack_slot()).collect();
    let mut lines = vec!["bindings".to_owned()];
    for (id, variable) in &bindings.variables {
        let part = match variable.part {
            Part::Whole => "whole".to_owned(),
            Part::Address => "address".to_owned(),
            Part::Bytes { offset, size } => format!("bytes {offset}:{size}"),
        };
        let (name, position) = (quoted(&variable.name), PositionWord(variable.position));
        let fixed = if variable.is_fixed { " fixed" } else { "" };
        lines.push(format!("variable {} {name} {position} {part}{fixed}", id.index()));
    }
    for (id, term) in bindings.terms.iter().skip(Bindings::default().terms.len()) {
        let words = match *term {
            Term::Value(value) => format!("value {}", renumber(&Value::from_u32(value).to_string())),
            Term::Constant(bits) => format!("constant {bits}"),
            Term::Symbol { symbol, offset } => format!("symbol {} {offset}", SymbolName(symbols[symbol].name())),
            Term::Slot { slot, offset } if slots.contains(&StackSlot::from_u32(slot)) => {
                format!("slot {} {offset}", renumber(&StackSlot::from_u32(slot).to_string()))
            }
            Term::Apply(Operation { opcode, condition, size }, [first, second]) => {
                let condition = condition.map_or(String::new(), |condition| format!(" {condition}"));
                format!("apply {opcode} {size} {}:{}{condition}", first.index(), second.index())
            }
            _ => "unknown".to_owned(),
        };
        lines.push(format!("term {} {words}", id.index()));
    }
    for (id, binding) in bindings.tree.iter().skip(1) {
        let (parent, variable, term) = (binding.parent.index(), binding.variable.index(), binding.term.index());
        lines.push(format!("binding {} {parent} {variable}={term}", id.index()));
    }
    lines
}

pub(super) fn state_words(body: &Body, inst: Inst) -> String {
    let state = body.facts.bindings.as_ref().map(|bindings| bindings.state(inst.as_u32())).unwrap_or_default();
    let binding = state.binding.expand().map_or(String::new(), |binding| format!(" binding={}", binding.index()));
    binding + if state.is_displaced { " displaced" } else { "" }
}

fn declared<E: EntityRef>(index: usize, count: usize, what: &str) -> Result<E, String> {
    if index < count { Ok(E::new(index)) } else { Err(format!("{what} {index} is not declared")) }
}

fn numbered(words: &mut Words, prefix: &str) -> Result<u32, String> {
    let word = words.word()?;
    let number = word.strip_prefix(prefix).and_then(|number| number.parse().ok());
    number
        .filter(|&number| number < u32::MAX)
        .ok_or_else(|| format!("expected a name like '{prefix}0', found '{word}'"))
}

/// Reads the rest of a line that starts with one of the [`KEYWORDS`].
pub(super) fn read_line(
    keyword: &str,
    words: &mut Words,
    bindings: &mut Bindings,
    module: &Module,
    sites: usize,
) -> Result<(), String> {
    match keyword {
        "variable" => {
            expect_index(words, keyword, bindings.variables.len())?;
            let (name, position) = (words.string()?.into(), words.position(module.files.len(), sites)?);
            let part = match words.word()? {
                "whole" => Part::Whole,
                "address" => Part::Address,
                "bytes" => words.pair().map(|(offset, size)| Part::Bytes { offset, size })?,
                word => return Err(format!("unknown part of a variable '{word}'")),
            };
            bindings.variables.push(Variable { name, position, part, is_fixed: take_word(words, "fixed") });
        }
        "term" => {
            expect_index(words, keyword, bindings.terms.len())?;
            let term = read_term(words, bindings.terms.len(), &module.symbols)?;
            bindings.terms.push(term);
        }
        _ => {
            expect_index(words, keyword, bindings.tree.len())?;
            let parent: BindingId = declared(words.number()?, bindings.tree.len(), "binding")?;
            let variable: VariableId = declared(words.number()?, bindings.variables.len(), "variable")?;
            let term: TermId = declared(words.expect('=')?.number()?, bindings.terms.len(), "term")?;
            bindings.bind(parent, variable, term);
        }
    }
    Ok(())
}

fn read_term(words: &mut Words, earlier: usize, symbols: &SymbolTable) -> Result<Term, String> {
    Ok(match words.word()? {
        "unknown" => Term::Unknown,
        "value" => Term::Value(numbered(words, "v")?),
        "constant" => Term::Constant(words.number()?),
        "symbol" => {
            let (symbol, offset) = (symbols.find(&words.symbol_name()?), words.number()?);
            symbol.map_or(Term::Unknown, |symbol| Term::Symbol { symbol, offset })
        }
        "slot" => Term::Slot { slot: numbered(words, "ss")?, offset: words.number()? },
        "apply" => {
            let (opcode, size, (first, second)) = (words.parse("an opcode")?, words.number()?, words.pair()?);
            let operands = [declared(first, earlier, "term")?, declared(second, earlier, "term")?];
            let condition = if words.is_done() { None } else { Some(words.parse("a condition")?) };
            Term::Apply(Operation { opcode, condition, size }, operands)
        }
        word => return Err(format!("unknown term '{word}'")),
    })
}

fn take_word(words: &mut Words, wanted: &str) -> bool {
    let mut ahead = Words(words.0);
    let is_there = ahead.word() == Ok(wanted);
    if is_there {
        words.0 = ahead.0;
    }
    is_there
}

/// Takes an instruction's state from the start of its facts.
pub(super) fn read_state(words: &mut Words, inst: Inst, bindings: &mut Bindings) -> Result<(), String> {
    let mut state = State::default();
    if take_word(words, "binding") {
        let binding: BindingId = declared(words.expect('=')?.number()?, bindings.tree.len(), "binding")?;
        state.binding = binding.into();
    }
    state.is_displaced = take_word(words, "displaced");
    bindings.set_state(inst.as_u32(), state);
    Ok(())
}

/// That the terms name only values and slots that the function has.
pub(super) fn check(body: &Body) -> Result<(), String> {
    let Some(bindings) = &body.facts.bindings else { return Ok(()) };
    let (dfg, layout) = (&body.func.dfg, &body.func.layout);
    let params = layout.blocks().flat_map(|block| dfg.block_params(block));
    let values: FxHashSet<&Value> = params.chain(body.insts().flat_map(|inst| dfg.inst_results(inst))).collect();
    for (id, term) in &bindings.terms {
        let is_there = match *term {
            Term::Value(value) => values.contains(&Value::from_u32(value)),
            Term::Slot { slot, .. } => body.func.sized_stack_slots.is_valid(StackSlot::from_u32(slot)),
            _ => true,
        };
        if !is_there {
            return Err(format!("term {} names what the function does not have", id.index()));
        }
    }
    Ok(())
}
