//! Substitutes a statement's operands into its template.

use super::constraints::Home;
use crate::asm_text::{Expander, Text, expand};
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
    /// Each hole is for the register of this operand, spelled with this letter.
    code: Text<(u8, char)>,
    /// For each operand.
    unsuitable: Vec<RegSet>,
}

struct Writer<'a> {
    asm: &'a InlineAsm,
    homes: &'a [Home],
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
        let template = Template { position, set: processor.set, code: Text::new(), unsuitable };
        let mut writer = Writer { asm, homes, template };
        expand(&mut writer, asm, serial)?;
        Ok(writer.template)
    }

    pub fn unsuitable(&self, seat: Seat) -> RegSet {
        let Seat::Named(operand) = seat else { return RegSet::EMPTY };
        self.unsuitable.get(usize::from(operand)).copied().unwrap_or_default()
    }

    pub fn instruction_count(&self) -> usize {
        self.code.text.split(['\n', ';']).filter(|line| !line.trim().is_empty()).count()
    }

    /// The most bytes that it is taken to have. A directive that repeats may make any number.
    pub fn bound(&self) -> u64 {
        let repeats =
            [".rept", ".irp", ".fill", ".space", ".skip", ".zero"].iter().any(|name| self.code.text.contains(name));
        self.instruction_count() as u64 * BYTES_OF_A_LINE + if repeats { 1 << 16 } else { 0 }
    }

    pub fn render(&self, inst: &Inst) -> String {
        self.code.render(|(number, letter)| {
            let operand = inst.operands.iter().find(|operand| operand.seat == Seat::Named(number));
            self.name(operand.expect("the statement has each operand").reg, letter)
        })
    }

    fn name(&self, reg: Reg, letter: char) -> String {
        let bank = if reg.is_float() { Bank::Float } else { Bank::General };
        self.set.register_name(Register { bank, letter, number: reg.number() as u8 })
    }
}

impl Expander for Writer<'_> {
    fn jump(&self) -> &'static str {
        if self.template.set == InstructionSet::Aarch64 { "b" } else { "j" }
    }

    fn dialect(&self) -> Option<usize> {
        None
    }

    fn write(&mut self, text: &str) {
        self.template.code.text += text;
    }

    fn write_operand(&mut self, number: usize, modifier: Option<char>) -> Option<()> {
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
                self.write(if is_aarch64 { "[" } else { "0(" });
                self.register(number, Some('x').filter(|_| is_aarch64))?;
                if is_aarch64 { "]" } else { ")" }.to_owned()
            }
            (Home::Register(_) | Home::SameAs(_), _) => return self.register(number, modifier),
            _ => return None,
        };
        self.write(&text);
        Some(())
    }

    fn write_results(&mut self, way: usize) {
        for (operand, home) in self.homes.iter().enumerate() {
            let Home::Flag(condition) = home else { continue };
            self.write("\n\tcset ");
            self.hole(operand, 'w');
            self.write(&format!(", {condition}"));
        }
        if !self.asm.labels.is_empty() {
            self.write(if self.template.set == InstructionSet::Aarch64 { "\n\tmov " } else { "\n\tli " });
            self.hole(self.homes.len(), 'w');
            self.write(&format!(", {way}"));
        }
    }
}

impl Writer<'_> {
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
            Some(reg) => self.write(&self.template.name(Reg::new(reg.number() + later, reg.is_float()), letter)),
            None => self.hole(owner, letter),
        }
        Some(())
    }

    fn hole(&mut self, operand: usize, letter: char) {
        self.template.code.add_hole((operand as u8, letter));
    }
}
