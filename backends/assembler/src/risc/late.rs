//! Immediates that depend on constants and labels further on. Their instructions have four bytes whatever the values,
//! so the fragment is laid out once without them, and they are encoded afterwards.

use super::alignment_of;
use crate::cursor::Result;
use crate::parser::{Mode, Parser};
use gantry_encodings::Reference;
use gantry_machine::{Anchor, Expr, InstructionSet, Item, Label, Origin, Reach, Word};
use rustc_hash::FxHashMap;

/// The instructions that wait, each by a label just before its place.
pub type Waiting = FxHashMap<Label, Instruction>;

pub struct Instruction {
    mnemonic: String,
    operands: String,
    /// Each expression's text, and what that meant where it stood.
    expressions: Vec<(String, Expr)>,
}

impl Parser<'_> {
    /// Keeps a place for an instruction that cannot be encoded yet. `false` if there is nothing to wait for.
    pub(super) fn postpone(&mut self, set: InstructionSet, mnemonic: &str, operands: &str) -> bool {
        let mut expressions = Vec::new();
        let mut record = |written: &str| {
            let expr = self.whole_expression(written)?;
            expressions.push((written.to_owned(), expr));
            Ok(expr.as_constant())
        };
        _ = set.encode(mnemonic, operands, &mut record);
        if expressions.iter().all(|(_, expr)| expr.as_constant().is_some()) {
            return false;
        }
        let label = self.fragment.new_label();
        self.mark(Item::Label(label));
        self.emit_word(Word::plain(0));
        let instruction = Instruction { mnemonic: mnemonic.to_owned(), operands: operands.to_owned(), expressions };
        self.risc.waiting.insert(label, instruction);
        true
    }

    pub fn finish_late_instructions(&mut self) {
        let Some(set) = self.set else { return };
        let late = self.late_instructions(set);
        let expressions = late.iter().flat_map(|(.., instruction)| &instruction.expressions);
        let expressions: Vec<Expr> = expressions.map(|&(_, expr)| expr).collect();
        let mut numbers = FxHashMap::default();
        if !late.is_empty() && self.has_final_distances(set) {
            // Whatever keeps it from being laid out is reported when that is next tried.
            let found = self.fragment.numbers(self.object, &expressions).unwrap_or_default();
            numbers.extend(expressions.into_iter().zip(found).filter_map(|(expr, number)| Some((expr, number?))));
        }
        for (index, origin, instruction) in late {
            match self.late_word(set, &instruction, &numbers) {
                Ok(word) => self.fragment.items[index] = Item::Word(word),
                Err(message) => self.report(origin, message),
            }
        }
    }

    /// With the number of each one's item.
    fn late_instructions(&mut self, set: InstructionSet) -> Vec<(usize, Origin, Instruction)> {
        let mut waiting = std::mem::take(&mut self.risc.waiting);
        let mut late = Vec::new();
        let mut origin = Origin::default();
        for (index, item) in self.fragment.items.iter().enumerate() {
            match *item {
                Item::Source(source) => origin = source,
                Item::Label(label) => late.extend(waiting.remove(&label).map(|found| (index + 1, origin, found))),
                Item::Word(word) => late.extend(self.doubtful_reference(set, word).map(|found| (index, origin, found))),
                _ => {}
            }
        }
        late
    }

    /// An instruction with `:lo12:` or the like of what was taken for an address, and may be a number.
    fn doubtful_reference(&self, set: InstructionSet, word: Word) -> Option<Instruction> {
        const STAND_IN: &str = "value";
        let (relocation, target) = word.reference?;
        let may_be_number = match target.anchor {
            Anchor::Symbol(symbol) => self.state.variables.contains_key(&symbol),
            Anchor::Term(_) => true,
            Anchor::Zero | Anchor::Label(_) => false,
        };
        if !may_be_number || Reach::of(set, relocation).is_some() {
            return None;
        }
        let text = set.decode(word.bits, Some(Reference { relocation, expression: STAND_IN }))?;
        // Only a modifier names a part of a number.
        let has_modifier = text.operands.contains([':', '%']);
        let expressions = vec![(STAND_IN.to_owned(), target)];
        has_modifier.then(|| Instruction { mnemonic: text.mnemonic.to_owned(), operands: text.operands, expressions })
    }

    /// In an `asm` statement, padding and the sizes of branches depend on the code around it.
    fn has_final_distances(&self, set: InstructionSet) -> bool {
        let may_change = |item: &Item| match item {
            Item::Align(alignment) => alignment.bytes > alignment_of(set),
            Item::Origin(..) | Item::Branch(_) => true,
            _ => false,
        };
        self.mode == Mode::File || !self.fragment.items.iter().any(may_change)
    }

    fn late_word(&mut self, set: InstructionSet, late: &Instruction, numbers: &FxHashMap<Expr, i64>) -> Result<Word> {
        let mut meaning_of = |written: &str| match late.expressions.iter().find(|(text, _)| text == written) {
            Some(&(_, expr)) => Ok(expr),
            None => self.whole_expression(written),
        };
        let mut evaluate = |written: &str| {
            let expr = meaning_of(written)?;
            Ok(expr.as_constant().or(numbers.get(&expr).copied()))
        };
        let encoding = set.encode(&late.mnemonic, &late.operands, &mut evaluate)?;
        let Some(reference) = encoding.reference else { return Ok(Word::plain(encoding.bits)) };
        let target = meaning_of(reference.expression)?;
        self.referring_word(set, encoding.bits, reference.relocation, target)
    }
}
