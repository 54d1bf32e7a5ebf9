//! Instructions: prefixes, a mnemonic and operands, matched against iced-x86's forms.

mod att;
mod fit;
pub(crate) mod forms;
mod implicit;
mod intel;
mod names;
mod operand;
mod select;

pub use operand::fits;

use crate::Syntax;
use crate::cursor::{Cursor, Result, lowercase, text};
use crate::parser::{Mode, Parser};
use forms::Flags;
use gantry_machine::{Expr, Item};
use iced_x86::{EncodingKind, Register};
use operand::{Decorations, Operand, Operands};
use select::{Choice, Request};
use smallvec::SmallVec;

const LOCK: u8 = 0xf0;
const REPNE: u8 = 0xf2;
const REP: u8 = 0xf3;

#[derive(Default)]
struct Prefixes {
    bytes: SmallVec<[u8; 8]>,
    encoding: Option<EncodingKind>,
}

impl Parser<'_> {
    pub fn instruction(&mut self, cursor: &mut Cursor) -> Result {
        self.require_contents()?;
        self.mark_own_line();
        let (mut prefixes, word) = prefixes(cursor)?;
        if word.is_empty() {
            return if cursor.is_at_end() {
                self.bytes(&prefixes.bytes)
            } else {
                Err(cursor.expected("an instruction"))
            };
        }
        let name = &*text(&word);
        prefixes.bytes.extend(cursor.attempt(branch_hint));
        let is_branch = ["j", "call", "loop", "xbegin", "lcall", "ljmp"].iter().any(|stem| name.starts_with(stem));
        let (operands, decorations) = self
            .operands(cursor, is_branch, name)
            .map_err(|error| if names::readings(name, self.syntax).is_empty() { unknown(name) } else { error })?;
        if let (Some(condition), &[Operand::Target(target)]) = (names::jump_condition(name), &operands[..]) {
            self.bytes(&prefixes.bytes)?;
            self.emit(Item::Jump(condition, target), None);
            return Ok(());
        }
        let (name, operands) = self.respell(name, operands);
        let readings = names::readings(&name, self.syntax);
        if readings.is_empty() {
            return Err(unknown(&name));
        }
        let request =
            Request { name: &name, readings: &readings, operands: &operands, decorations, encoding: prefixes.encoding };
        let choice = self.select(&request)?;
        self.emit_instruction(&name, choice, prefixes)
    }

    fn operands(&mut self, cursor: &mut Cursor, is_branch: bool, name: &str) -> Result<(Operands, Decorations)> {
        let (mut operands, mut decorations) = (Operands::new(), Decorations::default());
        let mut has_more = !cursor.is_at_end();
        while has_more {
            if cursor.peek() != Some(b'{') {
                let operand = match self.syntax {
                    Syntax::Att => self.att_operand(cursor, is_branch)?,
                    Syntax::Intel => self.intel_operand(cursor, is_branch, &mut decorations)?,
                };
                if let Operand::Memory(memory) = operand {
                    memory.check()?;
                }
                operands.push(operand);
            }
            decorations.read(cursor)?;
            has_more = cursor.eat(b',');
        }
        cursor.expect_end()?;
        if self.syntax == Syntax::Att && !name.starts_with("enter") {
            operands.reverse();
        }
        Ok((operands, decorations))
    }

    /// The cases in which GNU as takes a mnemonic for another.
    fn respell<'n>(&self, name: &'n str, operands: Operands) -> (std::borrow::Cow<'n, str>, Operands) {
        const ARITHMETIC: [&str; 6] = ["fadd", "fmul", "fsub", "fsubr", "fdiv", "fdivr"];
        if name == "int" && operands[..] == [Operand::Immediate(Expr::constant(3))] {
            return ("int3".into(), Operands::new());
        }
        let stem = name.strip_suffix('p').unwrap_or(name);
        if !ARITHMETIC.contains(&stem) {
            return (name.into(), operands);
        }
        let pops = stem != name || operands.is_empty();
        let is_into_other = matches!(operands[..], [Operand::Register(to), _] if to != Register::ST0);
        // AT&T syntax has the directions of subtraction and division the wrong way round, unless the result is in `st`.
        let stem = match stem {
            _ if self.syntax == Syntax::Intel || !(pops || is_into_other) => stem,
            "fsub" => "fsubr",
            "fsubr" => "fsub",
            "fdiv" => "fdivr",
            "fdivr" => "fdiv",
            stem => stem,
        };
        (format!("{stem}{}", if pops { "p" } else { "" }).into(), operands)
    }

    fn emit_instruction(&mut self, name: &str, choice: Choice, mut prefixes: Prefixes) -> Result {
        let Choice { form, mut symbolic } = choice;
        let instruction = &mut symbolic.instruction;
        let has_memory = instruction.op_kinds().any(|kind| kind == iced_x86::OpKind::Memory);
        if prefixes.bytes.contains(&LOCK) && !(form.flags.contains(Flags::LOCK) && has_memory) {
            return Err(format!("'{name}' cannot be locked with these operands"));
        }
        // A lone prefix joins its instruction, which then prints as it was written.
        match prefixes.bytes[..] {
            [LOCK] => instruction.set_has_lock_prefix(true),
            [REP] if instruction.is_string_instruction() => instruction.set_has_rep_prefix(true),
            [REPNE] if instruction.is_string_instruction() => instruction.set_has_repne_prefix(true),
            _ => {}
        }
        if instruction.has_lock_prefix() || instruction.has_rep_prefix() || instruction.has_repne_prefix() {
            prefixes.bytes.clear();
        }
        let rex = prefixes.bytes.iter().copied().filter(is_rex).reduce(|all, rex| all | rex);
        prefixes.bytes.retain(|byte| !is_rex(byte));
        let encoded = self.encoder.encode(&symbolic.placeholder());
        let mut bytes =
            SmallVec::<[u8; 16]>::from_slice(encoded.map_err(|why| format!("cannot encode '{name}': {why}"))?);
        let is_finished = symbolic.displacement.is_none() && symbolic.immediate.is_none();
        // A REX prefix counts only just before the opcode.
        let opcode = bytes.iter().take_while(|&&byte| is_legacy_prefix(byte)).count();
        match rex {
            None => {}
            Some(rex) if opcode == 0 && !is_rex(&bytes[0]) => prefixes.bytes.push(rex),
            Some(_) if !is_finished => return Err(format!("'{name}' with a symbol cannot take this REX prefix")),
            Some(rex) if is_rex(&bytes[opcode]) => bytes[opcode] |= rex,
            Some(rex) => bytes.insert(opcode, rex),
        }
        self.bytes(&prefixes.bytes)?;
        match is_finished {
            true if self.mode == Mode::File || rex.is_some() => return self.bytes(&bytes),
            true => self.emit(Item::Instruction(symbolic.instruction), Some(bytes.len())),
            false => self.emit(Item::Symbolic(Box::new(symbolic)), Some(bytes.len())),
        }
        Ok(())
    }
}

fn is_rex(byte: &u8) -> bool {
    byte & 0xf0 == 0x40
}

fn is_legacy_prefix(byte: u8) -> bool {
    matches!(byte, LOCK | REP | REPNE | 0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67)
}

fn unknown(name: &str) -> String {
    format!("unknown instruction '{name}'")
}

/// Reads the prefixes, and the word after them in lower case.
fn prefixes(cursor: &mut Cursor) -> Result<(Prefixes, SmallVec<[u8; 32]>)> {
    let mut prefixes = Prefixes::default();
    loop {
        if cursor.eat(b'{') {
            match &lowercase(cursor.word())[..] {
                b"vex" | b"vex2" | b"vex3" => prefixes.encoding = Some(EncodingKind::VEX),
                b"evex" => prefixes.encoding = Some(EncodingKind::EVEX),
                other => return Err(format!("the prefix '{{{}}}' is not supported", text(other))),
            }
            cursor.expect(b'}')?;
            continue;
        }
        let word = lowercase(cursor.word());
        match prefix_byte(&word) {
            Some(byte) => prefixes.bytes.push(byte),
            None => return Ok((prefixes, word)),
        }
    }
}

fn prefix_byte(word: &[u8]) -> Option<u8> {
    Some(match word {
        b"lock" => LOCK,
        b"rep" | b"repe" | b"repz" | b"xrelease" => REP,
        b"repne" | b"repnz" | b"xacquire" | b"bnd" => REPNE,
        b"data16" => 0x66,
        b"addr32" => 0x67,
        b"es" => 0x26,
        b"cs" => 0x2e,
        b"ss" => 0x36,
        b"ds" | b"notrack" => 0x3e,
        b"fs" => 0x64,
        b"gs" => 0x65,
        b"rex" => 0x40,
        b"rex64" => 0x48,
        [b'r', b'e', b'x', b'.', bits @ ..] => {
            bits.iter().try_fold(0x40, |rex, bit| Some(rex | 1 << b"bxrw".iter().position(|known| known == bit)?))?
        }
        _ => return None,
    })
}

/// The `,pt` or `,pn` after a jump's mnemonic.
fn branch_hint(cursor: &mut Cursor) -> Option<u8> {
    match (cursor.eat(b','), cursor.word()) {
        (true, b"pt") => Some(0x3e),
        (true, b"pn") => Some(0x2e),
        _ => None,
    }
}
