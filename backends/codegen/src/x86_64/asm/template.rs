//! Substitutes a statement's operands into its template.

use super::{Assignment, Home};
use crate::asm_text::{Expander, Text, expand};
use crate::x86_64::inst::Address;
use crate::x86_64::registers::{Class, Reg};
use gantry_ir::{InlineAsm, Position};
use iced_x86::Register;

/// How the templates of the intrinsics headers start.
const ALWAYS_ATT: &str = ".att_syntax # throughout";

/// A statement's text, complete but for the addresses in the frame, which is not yet laid out.
pub struct Template {
    pub position: Position,
    is_intel: bool,
    code: Text<Address>,
}

struct Writer<'a> {
    asm: &'a InlineAsm,
    assignment: &'a Assignment,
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
        let mut writer = Writer { asm, assignment, template: Template { position, is_intel, code: Text::new() } };
        expand(&mut writer, asm, serial)?;
        Ok(writer.template)
    }

    pub fn render(&self, resolve: impl Fn(Address) -> Address) -> String {
        self.code.render(|address| {
            let Address { base, offset, .. } = resolve(address);
            self.memory(&offset.to_string(), base.expect("the frame has a base").to_iced(8))
        })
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

impl Expander for Writer<'_> {
    fn jump(&self) -> &'static str {
        "jmp"
    }

    fn dialect(&self) -> Option<usize> {
        Some(self.template.is_intel.into())
    }

    fn write(&mut self, text: &str) {
        self.template.code.text += text;
    }

    fn write_operand(&mut self, number: usize, modifier: Option<char>) -> Option<()> {
        let (home, own_size) = (&self.assignment.homes[number], self.asm.operands[number].size);
        let size = match modifier {
            Some('b' | 'h') => 1,
            Some('w') => 2,
            Some('k') => 4,
            Some('q' | 'a' | 'A') => 8,
            Some('x') => 16,
            Some('t') => 32,
            Some('g') => 64,
            None | Some('z' | 'c' | 'p' | 'P' | 'n' | 'V' | 'H' | 'y' | 'l' | 'X') => own_size,
            Some(_) => return None,
        };
        let template = &mut self.template;
        let is_bare = template.is_intel || matches!(modifier, Some('c' | 'p' | 'P' | 'a' | 'l' | 'X'));
        let (dollar, upper) = (if is_bare { "" } else { "$" }, if modifier == Some('H') { 8 } else { 0 });
        if template.is_intel
            && matches!(home, Home::Indirect(_) | Home::Local(_) | Home::Global(_))
            && modifier != Some('z')
        {
            template.code.text += intel_size(size);
        }
        let text = match (home, modifier) {
            (_, Some('z')) if template.is_intel => String::new(),
            (_, Some('z')) => ["b", "w", "l", "q"].get(size.max(1).ilog2() as usize)?.to_string(),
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
                template.code.add_hole(Address { offset: address.offset + upper, ..*address });
                String::new()
            }
            (Home::Register(reg), Some('h')) if reg.index() < 4 => template.register(Register::AH + reg.index() as u32),
            (Home::Register(_), Some('h')) | (Home::Flag(..), _) => return None,
            (Home::Register(reg), Some('V')) => template.register(sized(*reg, size)).replace('%', ""),
            (Home::Register(reg), Some('A')) if !template.is_intel => {
                format!("*{}", template.register(sized(*reg, size)))
            }
            (Home::Register(reg), _) => template.register(sized(*reg, size)),
            (Home::Pair, _) => template.register(Register::RAX),
            (Home::X87(depth), _) => format!("{}st({depth})", if template.is_intel { "" } else { "%" }),
        };
        template.code.text += &text;
        Some(())
    }

    fn write_results(&mut self, way: usize) {
        for home in &self.assignment.homes {
            if let Home::Flag(condition, reg) = home {
                self.write(&format!("\n\tset{condition} {}", self.template.register(reg.to_iced(1))));
            }
        }
        let Some(selector) = self.assignment.selector else { return };
        let selector = self.template.register(selector.to_iced(4));
        let operands =
            if self.template.is_intel { format!("{selector}, {way}") } else { format!("${way}, {selector}") };
        self.write(&format!("\n\tmov {operands}"));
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
