//! RISC-V's compression, the pseudo-instructions that stand for several instructions, and its directives.

use crate::cursor::{Cursor, Result};
use crate::parser::Parser;
use gantry_encodings::compressed;
use gantry_machine::{Anchor, Branch, InstructionSet, Item, Modifier, Reach, Word};

const SET: InstructionSet = InstructionSet::Riscv64;
pub const THREAD_LOCAL_RELOCATIONS: [u32; 6] = [21, 22, 29, 30, 31, 32];
const MODULE_OFFSET_32: u32 = 8;
const MODULE_OFFSET_64: u32 = 9;
const CALL: u32 = 19;
const RELATIVE_LOW: u32 = 24;
const RELATIVE_LOW_OF_STORE: u32 = 25;

/// The compressed instructions whose one register is both the result and an operand.
const TWO_ADDRESS: &str = "add addw and or xor sub subw addi addiw andi slli srli srai addi16sp";

impl Parser<'_> {
    pub(super) fn riscv_instruction(&mut self, mnemonic: &str, operands: &str) -> Result {
        if let Some(long) = mnemonic.strip_prefix("c.") {
            return self.compressed_instruction(long, operands);
        }
        let list: Vec<&str> = operands.split(',').map(str::trim).collect();
        let is_symbol = |operand: &str| {
            let base = operand.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
            base.is_none_or(|(_, base)| SET.register(base.trim()).is_none())
        };
        match (mnemonic, &list[..]) {
            ("li", &[target, value]) => {
                let value = self.whole_expression(value)?.as_constant().ok_or("'li' needs a constant")?;
                self.load_constant(target, value, "addi")
            }
            ("lla", &[target, symbol]) => self.relative_pair("pcrel_hi", symbol, target, ["addi", target]),
            ("la", &[target, symbol]) => self.load_address(target, symbol),
            ("la.tls.ie", &[target, symbol]) => self.relative_pair("tls_ie_pcrel_hi", symbol, target, ["ld", target]),
            ("la.tls.gd", &[target, symbol]) => self.relative_pair("tls_gd_pcrel_hi", symbol, target, ["addi", target]),
            ("lb" | "lh" | "lw" | "ld" | "lbu" | "lhu" | "lwu", &[target, symbol]) if is_symbol(symbol) => {
                self.relative_pair("pcrel_hi", symbol, target, [mnemonic, target])
            }
            ("sb" | "sh" | "sw" | "sd" | "flw" | "fld" | "fsw" | "fsd", &[register, symbol, scratch]) => {
                self.relative_pair("pcrel_hi", symbol, scratch, [mnemonic, register])
            }
            ("call", [_, link_and_symbol @ ..]) if SET.register(list[0]).is_some() && !link_and_symbol.is_empty() => {
                self.far_call(list[0], "t1", &link_and_symbol.join(","))
            }
            ("call", _) => self.far_call("ra", "ra", operands),
            ("tail", _) => self.far_call("zero", "t1", operands),
            ("jump", [symbol @ .., scratch]) => self.far_call("zero", scratch, &symbol.join(",")),
            ("sext.b" | "sext.h" | "zext.h", _) if self.state.risc.riscv.has_zbb => self.plain(mnemonic, operands),
            ("zext.w", _) if self.state.risc.riscv.has_zba => self.plain(mnemonic, operands),
            ("sext.b", &[target, source]) => self.extend(target, source, "srai", 8),
            ("sext.h", &[target, source]) => self.extend(target, source, "srai", 16),
            ("zext.h", &[target, source]) => self.extend(target, source, "srli", 16),
            ("zext.w", &[target, source]) => self.extend(target, source, "srli", 32),
            // GNU as compresses these only in their shortest spellings, and nothing that has `%lo` or its kin.
            ("jal", _) | ("jalr" | "jr", [_, _, ..]) => self.single(mnemonic, operands, false),
            ("jalr" | "jr", [address]) if address.ends_with(')') => self.single(mnemonic, operands, false),
            ("mv" | "move", [_, "zero" | "x0"]) => self.single(mnemonic, operands, false),
            _ if list.iter().any(|operand| operand.starts_with('%')) => self.single(mnemonic, operands, false),
            _ => self.plain(mnemonic, operands),
        }
    }

    fn plain(&mut self, mnemonic: &str, operands: &str) -> Result {
        self.single(mnemonic, operands, self.state.risc.riscv.compresses)
    }

    fn single(&mut self, mnemonic: &str, operands: &str, may_compress: bool) -> Result {
        let word = self.long_word(mnemonic, operands)?;
        match word.reference {
            Some((relocation, target)) if Reach::of(SET, relocation).is_some() => {
                self.emit(Item::Branch(Branch { bits: word.bits, may_compress, target }), None);
            }
            Some(_) => self.emit_word(word),
            None => {
                let short = compressed::compress(word.bits).filter(|_| may_compress);
                self.emit_word(short.map_or(word, |short| Word::plain(short.into())));
            }
        }
        Ok(())
    }

    pub(super) fn long_word(&mut self, mnemonic: &str, operands: &str) -> Result<Word> {
        let encoding = self.encode(SET, mnemonic, operands)?;
        if encoding.distance.is_some() {
            return Err("the target must be a label; write a distance as '.+8'".to_owned());
        }
        self.word_of(SET, encoding)
    }

    fn compressed_instruction(&mut self, name: &str, operands: &str) -> Result {
        let first = operands.split(',').next().unwrap_or_default();
        let is_two_address = TWO_ADDRESS.split(' ').any(|known| known == name);
        let operands = if is_two_address { format!("{first},{operands}") } else { operands.to_owned() };
        let mnemonic = ["16sp", "4spn", "sp"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
        let word = self.long_word(mnemonic, &operands)?;
        let short = compressed::compress(word.bits).ok_or_else(|| format!("'c.{name}' cannot hold these operands"))?;
        match word.reference {
            Some((relocation, _)) if Reach::of(SET, relocation).is_some() => {
                return self.single(mnemonic, &operands, true);
            }
            Some(_) => return Err(format!("'c.{name}' cannot hold an address")),
            None => self.emit_word(Word::plain(short.into())),
        }
        Ok(())
    }

    /// `from_zero` is the instruction for a value of twelve bits.
    fn load_constant(&mut self, target: &str, value: i64, from_zero: &str) -> Result {
        let low = value << 52 >> 52;
        let high = value.wrapping_sub(low);
        let addition = if high == 0 {
            return self.plain(from_zero, &format!("{target}, zero, {low}"));
        } else if i32::try_from(value).is_ok() {
            self.plain("lui", &format!("{target}, {}", high as u32 >> 12))?;
            "addiw"
        } else {
            let shift = high.trailing_zeros();
            self.load_constant(target, high >> shift, "addiw")?;
            self.plain("slli", &format!("{target}, {target}, {shift}"))?;
            "addi"
        };
        if low == 0 { Ok(()) } else { self.plain(addition, &format!("{target}, {target}, {low}")) }
    }

    fn load_address(&mut self, target: &str, symbol: &str) -> Result {
        let address = self.whole_expression(symbol)?;
        match address.anchor {
            Anchor::Zero => self.load_constant(target, address.addend, "addiw"),
            _ if !self.state.risc.riscv.is_position_independent => {
                self.relative_pair("pcrel_hi", symbol, target, ["addi", target])
            }
            _ if address.addend != 0 => Err("the GOT has no entry for a symbol plus a number; use 'lla'".to_owned()),
            _ => self.relative_pair("got_pcrel_hi", symbol, target, ["ld", target]),
        }
    }

    /// An `auipc`, and the instruction that adds the rest of the distance.
    fn relative_pair(
        &mut self,
        modifier: &str,
        symbol: &str,
        scratch: &str,
        [mnemonic, register]: [&str; 2],
    ) -> Result {
        let upper = self.long_word("auipc", &format!("{scratch}, %{modifier}({symbol})"))?;
        let start = self.here();
        self.emit_word(upper);
        let operands =
            if mnemonic == "addi" { format!("{register}, {scratch}, 0") } else { format!("{register}, ({scratch})") };
        let is_store = mnemonic.trim_start_matches('f').starts_with('s');
        let reference = Some((if is_store { RELATIVE_LOW_OF_STORE } else { RELATIVE_LOW }, start));
        let lower = self.long_word(mnemonic, &operands)?;
        self.emit_word(Word { reference, ..lower });
        Ok(())
    }

    fn far_call(&mut self, link: &str, scratch: &str, symbol: &str) -> Result {
        let target = self.whole_expression(symbol)?.with(Modifier::None);
        let upper = self.long_word("auipc", &format!("{scratch}, 0"))?;
        self.emit_word(Word { reference: Some((CALL, target)), ..upper });
        self.single("jalr", &format!("{link}, {scratch}"), false)
    }

    fn extend(&mut self, target: &str, source: &str, shift_right: &str, bits: u32) -> Result {
        self.plain("slli", &format!("{target}, {source}, {}", 64 - bits))?;
        self.plain(shift_right, &format!("{target}, {target}, {}", 64 - bits))
    }

    pub(super) fn riscv_directive(&mut self, name: &[u8], cursor: &mut Cursor) -> Option<Result> {
        Some(match name {
            b"option" => self.option(cursor),
            b"insn" => self.insn(cursor),
            b"attribute" => self.attribute(cursor),
            b"dtprelword" => self.module_offset(cursor, MODULE_OFFSET_32, 4),
            b"dtpreldword" => self.module_offset(cursor, MODULE_OFFSET_64, 8),
            _ => return None,
        })
    }

    /// How debugging information finds a thread-local variable.
    fn module_offset(&mut self, cursor: &mut Cursor, relocation: u32, size: usize) -> Result {
        self.require_contents()?;
        let variable = self.expression(cursor)?;
        self.mark(Item::Relocation(relocation, variable));
        self.bytes(&[0; 8][..size])
    }
}
