//! Substitutes a statement's operands into its template.

use super::constraints::Home;
use crate::asm_text::{is_operand, operand_number, take_char};
use crate::risc::Processor;
use crate::risc::inst::{Inst, Seat};
use crate::risc::registers::{Reg, RegSet};
use gantry_ir::{InlineAsm, Position};
use gantry_machine::{Bank, InstructionSet, Register};

/// What one line of a statement may take: GCC allows less, and so programs do not rely on more.
const BYTES_OF_A_LINE: u64 = 32;

/// A statement's text, complete but for the registers that the allocator chooses.
pub struct Template {
    pub position: Position,
    set: InstructionSet,
    text: String,
    /// At this offset in the text goes the register of this operand, spelled with this letter.
    holes: Vec<(usize, u8, char)>,
    /// For each operand.
    unsuitable: Vec<RegSet>,
}

struct Expander<'a> {
    asm: &'a InlineAsm,
    homes: &'a [Home],
    /// Different for each statement in the module.
    serial: &'a str,
    template: Template,
}

impl Template {
    pub fn new(
        processor: &Processor,
        asm: &InlineAsm,
        homes: &[Home],
        serial: &str,
        position: Position,
    ) -> Result<Template, String> {
        let unsuitable =
            |home: &Home| if let Home::Register(request) = home { request.unsuitable } else { RegSet::EMPTY };
        let unsuitable = homes.iter().map(unsuitable).collect();
        let template = Template { position, set: processor.set, text: String::new(), holes: Vec::new(), unsuitable };
        let mut expander = Expander { asm, homes, serial, template };
        let mut rest = asm.template.as_str();
        while let Some(letter) = take_char(&mut rest) {
            if letter == '%' { expander.escape(&mut rest)? } else { expander.template.text.push(letter) }
        }
        expander.append_results();
        Ok(expander.template)
    }

    pub fn unsuitable(&self, seat: Seat) -> RegSet {
        let Seat::Named(operand) = seat else { return RegSet::EMPTY };
        self.unsuitable.get(usize::from(operand)).copied().unwrap_or_default()
    }

    pub fn instruction_count(&self) -> usize {
        self.text.split(['\n', ';']).filter(|line| !line.trim().is_empty()).count()
    }

    /// The most bytes that it is taken to have. A directive that repeats may make any number.
    pub fn bound(&self) -> u64 {
        let repeats =
            [".rept", ".irp", ".fill", ".space", ".skip", ".zero"].iter().any(|name| self.text.contains(name));
        self.instruction_count() as u64 * BYTES_OF_A_LINE + if repeats { 1 << 16 } else { 0 }
    }

    pub fn render(&self, inst: &Inst) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for &(offset, number, letter) in &self.holes {
            let operand = inst.operands.iter().find(|operand| operand.seat == Seat::Named(number));
            text += &self.text[std::mem::replace(&mut copied, offset)..offset];
            text += &self.name(operand.expect("the statement has each operand").reg, letter);
        }
        text + &self.text[copied..]
    }

    fn name(&self, reg: Reg, letter: char) -> String {
        let bank = if reg.is_float() { Bank::Float } else { Bank::General };
        self.set.register_name(Register { bank, letter, number: reg.number() as u8 })
    }
}

impl Expander<'_> {
    fn escape(&mut self, rest: &mut &str) -> Result<(), String> {
        let modifier = if is_operand(rest) { None } else { take_char(rest) };
        match modifier {
            Some(letter @ ('%' | '{' | '|' | '}')) => self.template.text.push(letter),
            Some('=') => self.template.text += self.serial,
            _ if !is_operand(rest) => return Err("operand number missing after '%' in asm".into()),
            _ => {
                let number = operand_number(self.asm, rest)?;
                let invalid = || format!("invalid use of '%{}' on operand {number} in asm", modifier.unwrap_or(' '));
                match number.checked_sub(self.homes.len()) {
                    Some(label) => self.template.text += &self.label(label + 1),
                    None => self.operand(number, modifier).ok_or_else(invalid)?,
                }
            }
        }
        Ok(())
    }

    fn label(&self, number: usize) -> String {
        format!(".Lgoto{}_{number}", self.serial)
    }

    fn operand(&mut self, number: usize, modifier: Option<char>) -> Option<()> {
        let is_aarch64 = self.template.set == InstructionSet::Aarch64;
        let home = &self.homes[number];
        let text = match (home, modifier) {
            (Home::Number(_) | Home::Symbol(_), Some('i')) if !is_aarch64 => "i".to_owned(),
            (_, Some('i')) if !is_aarch64 => String::new(),
            (Home::Number(0), Some(letter @ ('w' | 'x'))) if is_aarch64 => format!("{letter}zr"),
            (Home::Number(0), Some('z')) if !is_aarch64 => "zero".to_owned(),
            (Home::Number(value), Some('n')) => value.wrapping_neg().to_string(),
            (Home::Number(value), None | Some('c' | 'w' | 'x' | 'z')) => value.to_string(),
            (Home::Symbol(name), None | Some('c' | 'A' | 'a')) => name.clone(),
            (Home::Symbol(name), Some('L')) if is_aarch64 => format!(":lo12:{name}"),
            (Home::StackPointer, None | Some('x')) => "sp".to_owned(),
            (Home::Indirect, None | Some('a')) | (Home::Register(_) | Home::SameAs(_), Some('a')) => {
                self.template.text += if is_aarch64 { "[" } else { "0(" };
                self.register(number, Some('x').filter(|_| is_aarch64))?;
                if is_aarch64 { "]" } else { ")" }.to_owned()
            }
            (Home::Register(_) | Home::SameAs(_), _) => return self.register(number, modifier),
            _ => return None,
        };
        self.template.text += &text;
        Some(())
    }

    fn register(&mut self, number: usize, modifier: Option<char>) -> Option<()> {
        let (owner, request) = self.homes[number].request(number, self.homes)?;
        let (letter, later) = match (self.template.set, request.is_float, modifier) {
            (InstructionSet::Riscv64, _, None | Some('z')) => ('x', 0),
            (InstructionSet::Riscv64, ..) => return None,
            (_, false, None | Some('Q')) => ('x', 0),
            (_, false, Some(letter @ ('w' | 'x'))) => (letter, 0),
            (_, false, Some('H' | 'R')) if request.is_pair => ('x', 1),
            (_, true, None | Some('S')) => ('v', 0),
            (_, true, Some(letter @ ('b' | 'h' | 's' | 'd' | 'q'))) => (letter, 0),
            _ => return None,
        };
        match request.fixed {
            Some(reg) => {
                self.template.text += &self.template.name(Reg::new(reg.number() + later, reg.is_float()), letter)
            }
            None => self.hole(owner, letter),
        }
        Some(())
    }

    fn hole(&mut self, operand: usize, letter: char) {
        self.template.holes.push((self.template.text.len(), operand as u8, letter));
    }

    /// Stores the flag outputs, and the number of the label, on each way out of the statement.
    fn append_results(&mut self) {
        let (jump, load) = if self.template.set == InstructionSet::Aarch64 { ("b", "mov") } else { ("j", "li") };
        for number in 0..=self.asm.labels.len() {
            if number > 0 {
                self.template.text += &format!("\n\t{jump} {}\n{}:", self.label(0), self.label(number));
            }
            for (operand, home) in self.homes.iter().enumerate() {
                let Home::Flag(condition) = home else { continue };
                self.template.text += "\n\tcset ";
                self.hole(operand, 'w');
                self.template.text += &format!(", {condition}");
            }
            if !self.asm.labels.is_empty() {
                self.template.text += &format!("\n\t{load} ");
                self.hole(self.homes.len(), 'w');
                self.template.text += &format!(", {number}");
            }
        }
        if !self.asm.labels.is_empty() {
            self.template.text += &format!("\n{}:", self.label(0));
        }
    }
}
