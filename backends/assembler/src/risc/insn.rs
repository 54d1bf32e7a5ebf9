//! RISC-V's `.insn`, which writes an instruction as a number, or as a format and its fields.

use crate::cursor::{Cursor, Result, text};
use crate::parser::Parser;
use gantry_encodings::compressed;
use gantry_machine::{InstructionSet, Word};

const SET: InstructionSet = InstructionSet::Riscv64;
const FORMATS: [&str; 9] = ["r", "r4", "i", "s", "b", "sb", "u", "j", "uj"];
const OPCODE: u32 = 0x7f;
/// All of these bits are set in an instruction of more than 32.
const LONGER: u32 = 0x1f;
/// The major opcodes in order. Those that start longer instructions, and two more, have no name.
const OPCODE_NAMES: &str = "LOAD LOAD_FP CUSTOM_0 MISC_MEM OP_IMM AUIPC OP_IMM_32 - \
    STORE STORE_FP CUSTOM_1 AMO OP LUI OP_32 - MADD MSUB NMSUB NMADD OP_FP - CUSTOM_2 - \
    BRANCH JALR - JAL SYSTEM - CUSTOM_3";

impl Parser<'_> {
    pub(super) fn insn(&mut self, cursor: &mut Cursor) -> Result {
        self.start_instruction(SET)?;
        let mut ahead = *cursor;
        let first = text(ahead.word());
        let word = if FORMATS.contains(&&*first) {
            *cursor = ahead;
            self.formatted_instruction(&first, &text(cursor.take_rest()))?
        } else if ["cr", "ci", "ciw", "css", "cl", "cs", "ca", "cb", "cj"].contains(&&*first) {
            return Err(format!("the compressed format '{first}' is not supported; give the instruction as a number"));
        } else {
            self.whole_instruction(cursor)?
        };
        self.emit_word(word);
        Ok(())
    }

    /// `VALUE` or `SIZE, VALUE`.
    fn whole_instruction(&mut self, cursor: &mut Cursor) -> Result<Word> {
        let first: u32 = self.integer(cursor)?;
        let (size, bits) = if cursor.eat(b',') { (Some(first), self.integer(cursor)?) } else { (None, first) };
        if bits & LONGER == LONGER {
            return Err(format!("{bits:#x} starts an instruction of more than 32 bits, which is not supported"));
        }
        let own_size = u32::from(compressed::size_of(bits));
        if size.is_some_and(|size| size != own_size) || (own_size == 2 && bits > 0xffff) {
            return Err(format!("{bits:#x} is not an instruction of that size"));
        }
        Ok(Word::plain(bits))
    }

    /// The operands are encoded as those of an instruction of the same format whose function fields are zero.
    fn formatted_instruction(&mut self, format: &str, fields: &str) -> Result<Word> {
        let fields: Vec<&str> = fields.split(',').map(str::trim).collect();
        let (mnemonic, functions, operands): (_, &[(u32, u32)], _) = match (format, &fields[1..]) {
            ("r", [_, _, operands @ ..]) if operands.len() == 3 => ("add", &[(3, 12), (7, 25)], operands),
            ("r" | "r4", [_, _, operands @ ..]) if operands.len() == 4 => ("fmadd.s", &[(3, 12), (2, 25)], operands),
            ("i", [_, operands @ ..]) if operands.len() == 3 => ("addi", &[(3, 12)], operands),
            ("i", [_, operands @ ..]) if operands.len() == 2 => ("lb", &[(3, 12)], operands),
            ("s", [_, operands @ ..]) if operands.len() == 2 => ("sb", &[(3, 12)], operands),
            ("b" | "sb", [_, operands @ ..]) if operands.len() == 3 => ("beq", &[(3, 12)], operands),
            ("u", operands @ [_, value]) if value.contains("pcrel_hi") => ("auipc", &[], operands),
            ("u", operands @ [_, _]) => ("lui", &[], operands),
            ("j" | "uj", operands @ [_, _]) => ("jal", &[], operands),
            _ => return Err(format!("the format '{format}' has another number of fields")),
        };
        let (bank, rounding) = if mnemonic == "fmadd.s" { ('f', ", rne") } else { ('x', "") };
        let in_bank = |operand: &&str| match SET.register(operand) {
            Some(register) => format!("{bank}{}", register.number),
            None => (*operand).to_owned(),
        };
        let operands = operands.iter().map(in_bank).collect::<Vec<_>>().join(", ") + rounding;
        let mut word = self.long_word(mnemonic, &operands)?;
        word.bits = word.bits & !OPCODE | self.opcode(fields[0])?;
        for (&(width, position), written) in functions.iter().zip(&fields[1..]) {
            word.bits |= self.field(written, width)? << position;
        }
        Ok(word)
    }

    fn opcode(&mut self, written: &str) -> Result<u32> {
        let opcode = match OPCODE_NAMES.split(' ').position(|name| name == written && name != "-") {
            Some(index) => (index as u32) << 2 | 3,
            None => self.field(written, 7)?,
        };
        if opcode & 3 != 3 || opcode & LONGER == LONGER {
            return Err(format!("{opcode:#x} is not the opcode of a 32-bit instruction"));
        }
        Ok(opcode)
    }

    fn field(&mut self, written: &str, width: u32) -> Result<u32> {
        match self.whole_expression(written)?.as_constant() {
            Some(number) if (0..1 << width).contains(&number) => Ok(number as u32),
            _ => Err(format!("'{written}' is not a constant of {width} bits")),
        }
    }
}
