//! Substitutes a statement's operands into its template.

use super::{Assignment, Home};
use crate::asm_text::{is_operand, operand_number, take_char};
use crate::x86_64::inst::Address;
use crate::x86_64::registers::{Class, Reg};
use gantry_ir::{InlineAsm, Position};
use iced_x86::Register;
use std::fmt::Write;

/// How the templates of the intrinsics headers start.
const ALWAYS_ATT: &str = ".att_syntax # throughout";

/// A statement's text, complete but for the addresses in the frame, which is not yet laid out.
pub struct Template {
    pub position: Position,
    is_intel: bool,
    text: String,
    /// Each goes at this offset in the text.
    locals: Vec<(usize, Address)>,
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
        asm: &InlineAsm,
        assignment: &Assignment,
        serial: &str,
        is_intel: bool,
        position: Position,
    ) -> Result<Template, String> {
        let is_intel = is_intel && !asm.template.starts_with(ALWAYS_ATT);
        let template = Template { position, is_intel, text: String::new(), locals: Vec::new() };
        let mut expander = Expander { asm, homes: &assignment.homes, serial, template };
        expander.expand()?;
        expander.append_results(assignment.selector);
        Ok(expander.template)
    }

    pub fn render(&self, resolve: impl Fn(Address) -> Address) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for &(offset, address) in &self.locals {
            let Address { base, offset: displacement, .. } = resolve(address);
            text += &self.text[std::mem::replace(&mut copied, offset)..offset];
            text += &self.memory(&displacement.to_string(), base.expect("the frame has a base").to_iced(8));
        }
        text + &self.text[copied..]
    }

    fn register(&self, register: Register) -> String {
        let name = format!("{register:?}").to_ascii_lowercase();
        let name = if register.is_gpr8() && name.starts_with('r') { name.replace('l', "b") } else { name };
        if self.is_intel { name } else { format!("%{name}") }
    }

    fn memory(&self, displacement: &str, base: Register) -> String {
        match (self.is_intel, self.register(base)) {
            (true, base) if displacement.is_empty() => format!("[{base}]"),
            (true, base) => format!("[{base}+{displacement}]"),
            (false, base) => format!("{displacement}({base})"),
        }
    }
}

impl Expander<'_> {
    fn expand(&mut self) -> Result<(), String> {
        let wanted_dialect = usize::from(self.template.is_intel);
        // Which alternative of `{att|intel}` is being read, if any.
        let mut dialect = None;
        let mut rest = self.asm.template.as_str();
        while let Some(letter) = take_char(&mut rest) {
            match (letter, dialect) {
                ('{', None) => dialect = Some(0),
                ('|', Some(number)) => dialect = Some(number + 1),
                ('}', Some(_)) => dialect = None,
                ('%', Some(number)) if number != wanted_dialect => drop(take_char(&mut rest)),
                (_, Some(number)) if number != wanted_dialect => {}
                ('%', _) => self.escape(&mut rest)?,
                _ => self.template.text.push(letter),
            }
        }
        Ok(())
    }

    fn escape(&mut self, rest: &mut &str) -> Result<(), String> {
        let modifier = if is_operand(rest) { None } else { take_char(rest) };
        match modifier {
            Some(letter @ ('%' | '{' | '|' | '}')) => self.template.text.push(letter),
            Some('=') => self.template.text += self.serial,
            Some(';' | '!') => {}
            _ if !is_operand(rest) => return Err("operand number missing after '%' in asm".into()),
            _ => {
                let number = operand_number(self.asm, rest)?;
                match number.checked_sub(self.homes.len()) {
                    Some(label) => self.template.text += &self.label(label + 1),
                    None => self.operand(number, modifier)?,
                }
            }
        }
        Ok(())
    }

    fn label(&self, number: usize) -> String {
        format!(".Lgoto{}_{number}", self.serial)
    }

    fn operand(&mut self, number: usize, modifier: Option<char>) -> Result<(), String> {
        let invalid = || format!("invalid use of '%{}' on operand {number} in asm", modifier.unwrap_or(' '));
        let (home, own_size) = (&self.homes[number], self.asm.operands[number].size);
        let size = match modifier {
            Some('b' | 'h') => 1,
            Some('w') => 2,
            Some('k') => 4,
            Some('q' | 'a' | 'A') => 8,
            Some('x') => 16,
            Some('t') => 32,
            Some('g') => 64,
            None | Some('z' | 'c' | 'p' | 'P' | 'n' | 'V' | 'H' | 'y' | 'l' | 'X') => own_size,
            Some(_) => return Err(invalid()),
        };
        let template = &mut self.template;
        let is_bare = template.is_intel || matches!(modifier, Some('c' | 'p' | 'P' | 'a' | 'l' | 'X'));
        let (dollar, upper) = (if is_bare { "" } else { "$" }, if modifier == Some('H') { 8 } else { 0 });
        if template.is_intel
            && matches!(home, Home::Indirect(_) | Home::Local(_) | Home::Global(_))
            && modifier != Some('z')
        {
            template.text += intel_size(size);
        }
        let text = match (home, modifier) {
            (_, Some('z')) if template.is_intel => String::new(),
            (_, Some('z')) => ["b", "w", "l", "q"].get(size.max(1).ilog2() as usize).ok_or_else(invalid)?.to_string(),
            (Home::Number(value), Some('n')) => value.wrapping_neg().to_string(),
            (Home::Number(value), _) => format!("{dollar}{value}"),
            (Home::Symbol(name), Some('a')) => template.memory(name, Register::RIP),
            (Home::Symbol(name), _) => format!("{dollar}{name}"),
            (Home::Global(name), Some('p' | 'P' | 'c')) => name.clone(),
            (Home::Global(name), _) if upper == 0 => template.memory(name, Register::RIP),
            (Home::Global(name), _) => template.memory(&format!("{name}+{upper}"), Register::RIP),
            (Home::Indirect(reg), _) | (Home::Register(reg), Some('a')) => {
                template.memory(if upper == 0 { "" } else { "8" }, reg.to_iced(8))
            }
            (Home::Local(address), _) => {
                template.locals.push((template.text.len(), Address { offset: address.offset + upper, ..*address }));
                String::new()
            }
            (Home::Register(reg), Some('h')) if reg.index() < 4 => template.register(Register::AH + reg.index() as u32),
            (Home::Register(_), Some('h')) | (Home::Flag(..), _) => return Err(invalid()),
            (Home::Register(reg), Some('V')) => template.register(sized(*reg, size)).replace('%', ""),
            (Home::Register(reg), Some('A')) if !template.is_intel => {
                format!("*{}", template.register(sized(*reg, size)))
            }
            (Home::Register(reg), _) => template.register(sized(*reg, size)),
            (Home::Pair, _) => template.register(Register::RAX),
            (Home::X87(depth), _) => format!("{}st({depth})", if template.is_intel { "" } else { "%" }),
        };
        template.text += &text;
        Ok(())
    }

    /// Stores the flag outputs, and the number of the label, on each way out of the statement.
    fn append_results(&mut self, selector: Option<Reg>) {
        let mut flags = String::new();
        for home in self.homes {
            if let Home::Flag(condition, reg) = home {
                flags += &format!("\n\tset{condition} {}", self.template.register(reg.to_iced(1)));
            }
        }
        let Some(selector) = selector else { return self.template.text += &flags };
        let (selector, end) = (self.template.register(selector.to_iced(4)), self.label(0));
        for number in 0..=self.asm.labels.len() {
            let start = if number == 0 { String::new() } else { format!("\n\tjmp {end}\n{}:", self.label(number)) };
            let operands =
                if self.template.is_intel { format!("{selector}, {number}") } else { format!("${number}, {selector}") };
            write!(self.template.text, "{start}{flags}\n\tmov {operands}").expect("a string takes any text");
        }
        self.template.text += &format!("\n{end}:");
    }
}

fn sized(reg: Reg, size: u32) -> Register {
    let largest = if reg.class == Class::Vector { 64 } else { 8 };
    reg.to_iced(size.next_power_of_two().min(largest) as u8)
}

fn intel_size(size: u32) -> &'static str {
    match size {
        1 => "byte ptr ",
        2 => "word ptr ",
        4 => "dword ptr ",
        8 => "qword ptr ",
        16 => "xmmword ptr ",
        32 => "ymmword ptr ",
        64 => "zmmword ptr ",
        _ => "",
    }
}
