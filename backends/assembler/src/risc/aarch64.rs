//! AArch64's register aliases, literal pools and directives.

use crate::cursor::{Cursor, Result, text};
use crate::parser::{Mode, Parser};
use gantry_machine::{Alignment, Cfi, Expr, InstructionSet, Item, Label, Reach, SectionId, Word, is_name_byte};
use rustc_apfloat::ieee::{BFloat, Half};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const SET: InstructionSet = InstructionSet::Aarch64;
pub const THREAD_LOCAL_RELOCATIONS: RangeInclusive<u32> = 512..=573;
const TLS_DESCRIPTOR_CALL: u32 = 569;
const JUMP: u32 = 0x1400_0000;
/// `DW_CFA_AARCH64_negate_ra_state`
const TOGGLE_SIGNED_RETURN: u8 = 0x2d;

/// The values of `ldr x0, =value` that have no place yet, by section and size.
#[derive(Default)]
pub struct Literals(BTreeMap<(SectionId, u8), Pool>);

#[derive(Default)]
struct Pool {
    entries: Vec<(Label, Literal)>,
    labels: FxHashMap<Literal, Label>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Literal {
    Scalar(Expr),
    Vector(u128),
}

impl Parser<'_> {
    pub(super) fn aarch64_instruction(&mut self, mnemonic: &str, operands: &str) -> Result {
        // A label may have the name of an alias.
        let has_target = SET.may_have_target(mnemonic) && !operands.contains('[');
        let registers_end = if has_target { operands.rfind(',').unwrap_or(0) } else { operands.len() };
        let (registers, target) = operands.split_at(registers_end);
        let operands = self.without_aliases(registers) + target;
        if let Some((register, value)) = operands.split_once(',')
            && let Some(value) = value.trim_start().strip_prefix('=')
        {
            return self.load_literal(mnemonic, register, value);
        }
        let encoding = match self.encode(SET, mnemonic, &operands) {
            Err(_) if self.postpone(SET, mnemonic, &operands) => return Ok(()),
            encoding => encoding?,
        };
        if mnemonic == "adrp" && encoding.distance.is_some() {
            return Err("the target of 'adrp' must be a symbol".to_owned());
        }
        let word = self.word_of(SET, encoding)?;
        self.emit_word(word);
        Ok(())
    }

    pub(super) fn aarch64_directive(&mut self, name: &[u8], cursor: &mut Cursor) -> Option<Result> {
        match name {
            b"inst" => return Some(self.list(cursor, Self::numeric_instruction)),
            b"float16" => return Some(self.list(cursor, Self::float::<Half>)),
            b"bfloat16" => return Some(self.list(cursor, Self::float::<BFloat>)),
            b"tlsdesccall" => {
                return Some(
                    self.expression(cursor).map(|name| self.mark(Item::Relocation(TLS_DESCRIPTOR_CALL, name))),
                );
            }
            b"unreq" => drop(self.state.risc.aliases.remove(&text(cursor.word()).to_ascii_lowercase())),
            b"ltorg" | b"pool" => self.place_literals(self.sections.current()),
            b"cfi_negate_ra_state" | b"cfi_window_save" => {
                self.mark(Item::Cfi(Cfi::Escape([TOGGLE_SIGNED_RETURN].into())))
            }
            // Every instruction is available.
            b"arch_extension" | b"cpu" => _ = cursor.take_rest(),
            _ => return None,
        }
        Some(Ok(()))
    }

    fn numeric_instruction(&mut self, cursor: &mut Cursor) -> Result {
        let bits = self.constant(cursor)?;
        if !matches!(bits >> 32, 0 | -1) {
            return Err(format!("{bits:#x} has more than 32 bits"));
        }
        self.start_instruction(SET)?;
        self.emit_word(Word::plain(bits as u32));
        Ok(())
    }

    pub(super) fn define_alias(&mut self, name: String, cursor: &mut Cursor) -> Result {
        let register = self.without_aliases(&text(cursor.take_rest()));
        if SET.register(&register).is_none() {
            return Err(format!("'{register}' is not a register"));
        }
        let known = self.state.risc.aliases.entry(name.to_ascii_lowercase()).or_insert_with(|| register.clone());
        if SET.register(known) != SET.register(&register) {
            self.warn(format!("'{name}' names another register already, and goes on doing so"));
        }
        Ok(())
    }

    pub fn without_aliases(&self, operands: &str) -> String {
        let aliases = &self.state.risc.aliases;
        if aliases.is_empty() {
            return operands.to_owned();
        }
        let ends_name = |character: char| character.is_ascii() && !is_name_byte(character as u8);
        let mut is_expression = false;
        let replace = |part: &str| {
            let (name, rest) = part.split_at(part.find(|it| it == '.' || ends_name(it)).unwrap_or(part.len()));
            let register = aliases.get(&name.to_ascii_lowercase()).filter(|_| !is_expression);
            is_expression = part.ends_with(['#', ':', '=', '\'']) || (is_expression && !part.ends_with(','));
            [register.map_or(name, String::as_str), rest].concat()
        };
        operands.split_inclusive(ends_name).map(replace).collect()
    }

    fn load_literal(&mut self, mnemonic: &str, register: &str, value: &str) -> Result {
        let size = match SET.register(register.trim()).map(|register| register.letter) {
            Some('w' | 's') => 4,
            Some('x') if mnemonic == "ldrsw" => 4,
            Some('x' | 'd') => 8,
            Some('q') => 16,
            _ => return Err("only a register of 32, 64 or 128 bits can be loaded with '='".to_owned()),
        };
        let load = self.encode(SET, mnemonic, &format!("{register}, ."))?.reference.map(|it| it.relocation);
        if load != Some(Reach::Literal.relocation()) {
            return Err(format!("'{mnemonic}' cannot load a value with '='"));
        }
        let bits = self.encode(SET, mnemonic, &format!("{register}, 0"))?.bits;
        let mut cursor = Cursor::new(value.as_bytes());
        let value = match size {
            16 => Literal::Vector(self.wide_constant(&mut cursor)?),
            _ => Literal::Scalar(self.expression(&mut cursor)?),
        };
        cursor.expect_end()?;
        let pool = self.risc.literals.0.entry((self.sections.current(), size)).or_default();
        let label = *pool.labels.entry(value).or_insert_with(|| {
            let label = self.fragment.new_label();
            pool.entries.push((label, value));
            label
        });
        self.emit_word(Word { bits, reference: Some((Reach::Literal.relocation(), label.into())) });
        Ok(())
    }

    fn place_literals(&mut self, section: SectionId) {
        for size in [4, 8, 16] {
            let Some(pool) = self.risc.literals.0.remove(&(section, size)) else { continue };
            self.emit(Item::Align(Alignment { bytes: size.into(), limit: u32::MAX, fill: Some(0) }), None);
            for (label, value) in pool.entries {
                self.mark(Item::Label(label));
                match value {
                    Literal::Scalar(value) => self.emit(Item::Value(size, value), Some(size.into())),
                    Literal::Vector(value) => {
                        for half in [value, value >> 64] {
                            self.emit(Item::Value(8, Expr::constant(half as i64)), Some(8));
                        }
                    }
                }
            }
        }
    }

    /// What no `.ltorg` has placed goes at the end of its section.
    pub fn finish_literals(&mut self) {
        while let Some(&(section, _)) = self.risc.literals.0.keys().next() {
            self.switch(section, 0);
            let after = self.fragment.new_label();
            // The rest of the function follows an `asm` statement.
            if self.mode == Mode::Inline && section == self.fragment.section {
                self.emit_word(Word { bits: JUMP, reference: Some((Reach::Jump.relocation(), after.into())) });
            }
            self.place_literals(section);
            self.mark(Item::Label(after));
        }
    }
}
