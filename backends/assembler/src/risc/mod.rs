//! What AArch64 and RISC-V share: an instruction is looked up in the tables of `gantry_encodings`.

mod aarch64;
mod insn;
mod late;
mod options;
mod riscv64;

use crate::Options;
use crate::cursor::{Cursor, Result, text};
use crate::parser::Parser;
use gantry_encodings::Encoding;
use gantry_machine::{Alignment, Anchor, Expr, InstructionSet, Item, Modifier, SectionId, SymbolKind, Word};
use options::RiscvOptions;
use rustc_hash::FxHashMap;

/// What lasts from one `asm` statement to the next.
pub struct Settings {
    /// AArch64's `.req`.
    aliases: FxHashMap<String, String>,
    riscv: RiscvOptions,
    /// By `.option push`.
    saved_options: Vec<RiscvOptions>,
}

impl Settings {
    pub fn new(options: &Options) -> Settings {
        let is_position_independent = options.is_position_independent;
        let has = |name| options.features.map_or(name == "c", |features| features.has(name));
        let riscv =
            RiscvOptions { compresses: has("c"), is_position_independent, has_zba: has("zba"), has_zbb: has("zbb") };
        Settings { aliases: FxHashMap::default(), riscv, saved_options: Vec::new() }
    }
}

#[derive(Default)]
pub struct Progress {
    /// For each section that has contents, whether an instruction may follow them without padding.
    is_aligned: FxHashMap<SectionId, bool>,
    literals: aarch64::Literals,
    waiting: late::Waiting,
}

/// The bytes that an instruction's address is a multiple of.
fn alignment_of(set: InstructionSet) -> u32 {
    match set {
        InstructionSet::Aarch64 => 4,
        InstructionSet::Riscv64 => 2,
    }
}

impl Parser<'_> {
    pub fn risc_instruction(&mut self, set: InstructionSet, cursor: &mut Cursor) -> Result {
        let written = text(cursor.word()).into_owned();
        if written.is_empty() {
            return Err(cursor.expected("an instruction"));
        }
        if set == InstructionSet::Aarch64 && cursor.eat_word(".req") {
            return self.define_alias(written, cursor);
        }
        let (mnemonic, operands) = (written.to_ascii_lowercase(), text(cursor.take_rest()));
        self.start_instruction(set)?;
        match set {
            InstructionSet::Aarch64 => self.aarch64_instruction(&mnemonic, &operands),
            InstructionSet::Riscv64 => self.riscv_instruction(&mnemonic, &operands),
        }
    }

    /// `None` for a directive that is the same on every processor.
    pub fn risc_directive(&mut self, set: InstructionSet, name: &[u8], cursor: &mut Cursor) -> Option<Result> {
        Some(match (name, set) {
            (b"half", _) => self.integers(cursor, 2, Modifier::None),
            (b"word", _) => self.integers(cursor, 4, Modifier::None),
            (b"dword" | b"xword", _) => self.integers(cursor, 8, Modifier::None),
            (b"align", _) => self.align(cursor, true),
            (b"intel_syntax" | b"att_syntax" | b"nops" | b"tfloat", _) => {
                Err(format!("'.{}' is for x86-64", text(name)))
            }
            (_, InstructionSet::Aarch64) => return self.aarch64_directive(name, cursor),
            (_, InstructionSet::Riscv64) => return self.riscv_directive(name, cursor),
        })
    }

    /// Follows what is added to the current section; `item` is `None` for plain bytes.
    pub fn note_contents(&mut self, set: InstructionSet, item: Option<&Item>, size: Option<usize>) {
        let unit = alignment_of(set);
        let is_aligned = match item {
            Some(Item::Section(_) | Item::Branch(_)) => return,
            Some(&Item::Align(Alignment { bytes, limit, .. })) if bytes >= unit && limit >= bytes => true,
            Some(Item::Align(_)) => return,
            _ if size.is_some_and(|size| size % unit as usize == 0) => return,
            _ => false,
        };
        self.risc.is_aligned.insert(self.sections.current(), is_aligned);
    }

    fn start_instruction(&mut self, set: InstructionSet) -> Result {
        self.require_contents()?;
        match self.risc.is_aligned.get(&self.sections.current()) {
            Some(true) => {}
            Some(false) => self.emit(Item::align(alignment_of(set)), None),
            // This only raises the section's own alignment.
            None => self.emit(Item::align(alignment_of(set)), Some(0)),
        }
        self.mark_own_line();
        Ok(())
    }

    fn whole_expression(&mut self, written: &str) -> Result<Expr> {
        let mut cursor = Cursor::new(written.as_bytes());
        let expr = self.expression(&mut cursor)?;
        cursor.expect_end().map(|()| expr)
    }

    fn encode<'t>(&mut self, set: InstructionSet, mnemonic: &str, operands: &'t str) -> Result<Encoding<'t>> {
        set.encode(mnemonic, operands, &mut |written| Ok(self.whole_expression(written)?.as_constant()))
    }

    fn word_of(&mut self, set: InstructionSet, encoding: Encoding) -> Result<Word> {
        let Some(reference) = encoding.reference else { return Ok(Word::plain(encoding.bits)) };
        let target = self.whole_expression(reference.expression)?;
        self.referring_word(set, encoding.bits, reference.relocation, target)
    }

    fn referring_word(&mut self, set: InstructionSet, bits: u32, relocation: u32, target: Expr) -> Result<Word> {
        if !matches!(target.modifier, Modifier::None | Modifier::Plt) {
            return Err(format!("'@{}' is for x86-64", target.modifier.spelling()));
        }
        let is_thread_local = match set {
            InstructionSet::Aarch64 => aarch64::THREAD_LOCAL_RELOCATIONS.contains(&relocation),
            InstructionSet::Riscv64 => riscv64::THREAD_LOCAL_RELOCATIONS.contains(&relocation),
        };
        if let (Anchor::Symbol(symbol), true) = (target.anchor, is_thread_local) {
            self.object.symbols[symbol].kind = SymbolKind::ThreadLocal;
        }
        Ok(Word { bits, reference: Some((relocation, target.with(Modifier::None))) })
    }

    fn emit_word(&mut self, word: Word) {
        self.emit(Item::Word(word), Some(word.size(self.object.architecture)));
    }
}
