//! What GCC's constraints ask for each operand of a statement.

use super::Lists;
use crate::risc::Processor;
use crate::risc::aarch64::is_immediate as suits_aarch64;
use crate::risc::registers::{Reg, RegSet};
use cranelift_codegen::ir::{Type, Value};
use gantry_ir::{AsmOperand, AsmRole, InlineAsm};
use gantry_machine::{Bank, InstructionSet};

const CONDITIONS: &str = "eq ne cs hs cc lo mi pl vs vc hi ls ge lt gt le";

/// What is known about an operand.
pub struct Given {
    /// That of its value, or of its address if it is in memory.
    pub ty: Type,
    /// A home that needs no register.
    pub direct: Option<Home>,
    /// Its input, without any casts.
    pub value: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    Register(Request),
    /// Memory that a register points at.
    Indirect,
    /// The flags meet this condition, which is then stored in a register.
    Flag(String),
    SameAs(usize),
    StackPointer,
    Number(i64),
    /// A symbol's address, as an expression.
    Symbol(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Request {
    pub is_float: bool,
    /// Two general registers.
    pub is_pair: bool,
    /// In the register after that of the operand before it.
    pub follows: bool,
    pub fixed: Option<Reg>,
    pub unsuitable: RegSet,
}

impl Home {
    /// The operand whose register it has, and what that asks for.
    pub fn request(&self, index: usize, homes: &[Home]) -> Option<(usize, Request)> {
        match *self {
            Home::Register(request) => Some((index, request)),
            Home::Indirect | Home::Flag(_) => Some((index, Request::default())),
            Home::SameAs(output) => homes[output].request(output, homes),
            Home::StackPointer | Home::Number(_) | Home::Symbol(_) => None,
        }
    }
}

/// Those of the first alternative that suits every operand.
pub fn assign(
    processor: &Processor,
    asm: &InlineAsm,
    given: &[Given],
    [clobbers, reserved]: [RegSet; 2],
    lists: &mut Lists,
) -> Result<Vec<Home>, String> {
    let alternative = |number: usize| {
        let home = |(operand, given): (&AsmOperand, &Given)| {
            let letters = operand.constraint.split(',').nth(number).unwrap_or(&operand.constraint);
            home(processor, asm, operand, given, letters.trim_start_matches(['&', '%', '=', '+']))
                .ok_or_else(|| format!("impossible constraint '{}' in asm", operand.constraint))
        };
        asm.operands.iter().zip(given).map(home).collect::<Result<Vec<Home>, String>>()
    };
    if asm.operands.len() > usize::from(u8::MAX) / 2 {
        return Err("too many operands in asm".into());
    }
    asm.operands.iter().zip(given).try_for_each(|(operand, given)| check_range(operand, given))?;
    let count = asm.operands.first().map_or(1, |operand| operand.constraint.split(',').count());
    let mut homes = (1..count).fold(alternative(0), |found, number| found.or_else(|_| alternative(number)))?;
    check_fixed(asm, &homes, clobbers)?;
    lists.place(&mut homes, given, processor.allocatable - (clobbers | reserved))?;
    Ok(homes)
}

fn check_range(operand: &AsmOperand, given: &Given) -> Result<(), String> {
    let Some(range) = operand.immediate_range() else { return Ok(()) };
    let value = if let Some(Home::Number(value)) = given.direct { Some(value) } else { None };
    gantry_ir::check_immediate(&operand.name, &range, value)
}

pub(super) fn fixed_register(home: &Home) -> Option<Reg> {
    if let Home::Register(request) = home { request.fixed } else { None }
}

fn check_fixed(asm: &InlineAsm, homes: &[Home], clobbers: RegSet) -> Result<(), String> {
    let mut outputs = RegSet::EMPTY;
    for (operand, reg) in asm.operands.iter().zip(homes).filter_map(|(it, home)| Some((it, fixed_register(home)?))) {
        let is_output = matches!(operand.role, AsmRole::Output | AsmRole::InOut);
        if clobbers.contains(reg) || (is_output && outputs.contains(reg)) {
            return Err("an asm operand's register conflicts with a clobber or with another output".into());
        }
        outputs |= if is_output { reg.into() } else { RegSet::EMPTY };
    }
    Ok(())
}

fn home(processor: &Processor, asm: &InlineAsm, operand: &AsmOperand, given: &Given, letters: &str) -> Option<Home> {
    let (is_aarch64, size) = (processor.set == InstructionSet::Aarch64, given.ty.bytes());
    if matches!(operand.role, AsmRole::MemoryInput | AsmRole::MemoryOutput) {
        return Some(Home::Indirect);
    }
    if let Some(condition) = letters.strip_prefix("@cc") {
        let is_known = is_aarch64 && CONDITIONS.split(' ').any(|known| known == condition);
        return is_known.then(|| Home::Flag(condition.to_owned()));
    }
    let general = Request { is_pair: size == 16, ..Request::default() };
    let float = (size <= 8 || is_aarch64).then_some(Request { is_float: true, ..Request::default() });
    if let Some(name) = letters.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        let Some(reg) = named_register(processor, name)? else { return Some(Home::StackPointer) };
        return Some(Home::Register(Request { fixed: Some(reg), ..if reg.is_float() { float? } else { general } }));
    }
    let named = letters.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let number = letters.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok();
    if let Some(output) = named.map_or(number, |name| asm.operands.iter().position(|other| other.name == name)) {
        let may_tie = asm.operands.get(output)?.role == AsmRole::Output && operand.role == AsmRole::Input;
        return may_tie.then_some(Home::SameAs(output));
    }
    if operand.immediate_range().is_some() {
        return given.direct.clone();
    }
    if matches!(letters, "Un" | "Uh") && is_aarch64 {
        return Some(Home::Register(Request { follows: letters == "Un", ..float? }));
    }
    if let Some(home) = given.direct.as_ref().filter(|home| letters.chars().any(|it| is_immediate(processor, it, home)))
    {
        return Some(home.clone());
    }
    let lower = |count: u32| Some(Request { unsuitable: RegSet::of(0, u32::MAX << count), ..float? });
    let request = |letter| match letter {
        'r' | 'g' | 'p' | 'X' => Some(general),
        'w' if is_aarch64 => float,
        'x' if is_aarch64 => lower(16),
        'y' if is_aarch64 => lower(8),
        'f' if !is_aarch64 => float,
        _ => None,
    };
    let in_own_class = letters.chars().filter_map(request).find(|request| request.is_float != given.ty.is_int());
    in_own_class.or_else(|| letters.chars().find_map(request)).map(Home::Register)
}

fn is_immediate(processor: &Processor, letter: char, home: &Home) -> bool {
    let &Home::Number(value) = home else { return matches!(letter, 'i' | 's' | 'S' | 'X') };
    match (letter, processor.set) {
        ('i' | 'n' | 'g' | 'X', _) => true,
        (_, InstructionSet::Aarch64) => suits_aarch64(letter, value),
        ('I', InstructionSet::Riscv64) => (-2048..2048).contains(&value),
        ('J', InstructionSet::Riscv64) => value == 0,
        ('K', InstructionSet::Riscv64) => (0..32).contains(&value),
        (_, InstructionSet::Riscv64) => false,
    }
}

/// `Some(None)` for the stack pointer.
pub fn named_register(processor: &Processor, name: &str) -> Option<Option<Reg>> {
    let name = name.trim_start_matches(['%', '#']);
    let spelled = match name.strip_prefix('r').unwrap_or(name) {
        number if number.parse::<u8>().is_ok() => format!("x{number}"),
        _ => name.to_owned(),
    };
    let register = processor.set.register(&spelled)?;
    let reg = Reg::new(register.number.into(), register.bank == Bank::Float);
    Some((reg != Reg::general(processor.stack_pointer)).then_some(reg))
}

pub fn read_clobbers(processor: &Processor, names: &[String]) -> Result<RegSet, String> {
    let mut registers = RegSet::EMPTY;
    for name in names.iter().filter(|name| !matches!(name.as_str(), "memory" | "cc")) {
        let reg = named_register(processor, name).ok_or_else(|| format!("unknown register name '{name}' in asm"))?;
        registers |= reg.map_or(RegSet::EMPTY, RegSet::from);
    }
    Ok(registers)
}
