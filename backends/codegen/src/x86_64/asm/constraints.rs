//! Gives each operand of a statement a home that its constraint allows.

use super::{Given, Home};
use crate::x86_64::registers::{Class, RAX, RBP, RBX, RCX, RDI, RDX, REAL_COUNT, RSI, RSP, Reg, RegSet};
use cranelift_codegen::ir::types;
use gantry_ir::{AsmOperand, AsmRole, InlineAsm};
use iced_x86::Register;

/// Those that a function must save come last.
const PREFERENCE: [usize; 14] = [0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 12, 13, 14, 15];

pub struct Assignment {
    pub homes: Vec<Home>,
    pub clobbers: RegSet,
    /// How many x87 inputs the statement pops.
    pub popped: usize,
    /// Where an `asm goto` leaves the number of the label that it took.
    pub selector: Option<Reg>,
}

/// What one alternative of a constraint asks for.
#[derive(Clone, PartialEq)]
enum Wish {
    Home(Home),
    /// Any of these registers.
    Register(RegSet),
    Flag(String),
    /// Any place in the x87's stack.
    X87,
    SameAs(usize),
}

/// The registers that are still free while the statement starts, and while it ends.
struct Pool {
    for_inputs: RegSet,
    for_outputs: RegSet,
}

pub fn assign(asm: &InlineAsm, given: &[Given], registers: RegSet) -> Result<Assignment, String> {
    let wishes = wishes(asm, given, registers)?;
    let (clobbers, clobbered_x87) = read_clobbers(&asm.clobbers)?;
    let mut reserved = clobbers;
    for wish in &wishes {
        match wish {
            Wish::Home(Home::Register(reg)) => reserved |= *reg,
            Wish::Home(Home::Pair) => reserved = reserved | RAX | RDX,
            _ => {}
        }
    }
    let free = registers - RBP - reserved;
    let mut pool = Pool { for_inputs: free, for_outputs: free };

    // The operands with the fewest registers to choose from go first.
    let mut order: Vec<usize> = (0..wishes.len()).collect();
    order.sort_by_key(|&index| if let Wish::Register(set) = wishes[index] { set.len() } else { u32::MAX });
    let mut homes = vec![Home::Pair; wishes.len()];
    let mut x87_depth = wishes.iter().filter(|wish| matches!(wish, Wish::Home(Home::X87(_)))).count().min(2) as u8;
    for index in order {
        let operand = &asm.operands[index];
        let is_input = operand.role != AsmRole::Output || wishes.contains(&Wish::SameAs(index));
        let is_output = matches!(operand.role, AsmRole::Output | AsmRole::InOut);
        let mut take = |set| pool.take(set, is_input || operand.constraint.contains('&'), is_output);
        homes[index] = match &wishes[index] {
            Wish::Home(home) => home.clone(),
            Wish::Register(set) if is_memory(operand) => Home::Indirect(take(*set)?),
            Wish::Register(set) => Home::Register(take(*set)?),
            Wish::Flag(condition) => Home::Flag(condition.clone(), take(RegSet::of_class(Class::General))?),
            Wish::X87 => {
                x87_depth += 1;
                Home::X87(x87_depth - 1)
            }
            Wish::SameAs(_) => continue,
        };
    }
    let mut popped = clobbered_x87;
    for (index, wish) in wishes.iter().enumerate() {
        if let Wish::SameAs(output) = *wish {
            homes[index] = homes[output].clone();
        }
        let is_consumed = matches!(wish, Wish::SameAs(_)) || asm.operands[index].role == AsmRole::InOut;
        if let (Home::X87(depth), true) = (&homes[index], is_consumed) {
            popped |= 1 << depth;
        }
    }
    let selector = (!asm.labels.is_empty()).then(|| pool.take(RegSet::of_class(Class::General), false, true));
    Ok(Assignment { homes, clobbers, popped: popped.count_ones() as usize, selector: selector.transpose()? })
}

impl Pool {
    fn take(&mut self, allowed: RegSet, is_input: bool, is_output: bool) -> Result<Reg, String> {
        let mut acceptable = allowed;
        for (applies, free) in [(is_input, self.for_inputs), (is_output, self.for_outputs)] {
            acceptable = if applies { acceptable & free } else { acceptable };
        }
        // A register of its own forgives a missing `&`.
        let candidates = [acceptable & self.for_inputs & self.for_outputs, acceptable];
        let in_order =
            |set: RegSet| PREFERENCE.into_iter().chain(16..REAL_COUNT).map(Reg::real).find(|&reg| set.contains(reg));
        let reg =
            candidates.into_iter().find_map(in_order).ok_or("the asm operands need more registers than there are")?;
        for (applies, free) in [(is_input, &mut self.for_inputs), (is_output, &mut self.for_outputs)] {
            *free = if applies { *free - reg } else { *free };
        }
        Ok(reg)
    }
}

fn is_memory(operand: &AsmOperand) -> bool {
    matches!(operand.role, AsmRole::MemoryInput | AsmRole::MemoryOutput)
}

/// Those of the first alternative that suits every operand.
fn wishes(asm: &InlineAsm, given: &[Given], registers: RegSet) -> Result<Vec<Wish>, String> {
    let alternative = |number: usize| {
        let wish = |(operand, given): (&AsmOperand, &Given)| {
            let letters = operand.constraint.split(',').nth(number).unwrap_or(&operand.constraint);
            let letters = letters.trim_start_matches(['&', '%', '=', '+']);
            wish(asm, operand, given, letters, registers)
                .ok_or_else(|| format!("impossible constraint '{}' in asm", operand.constraint))
        };
        asm.operands.iter().zip(given).map(wish).collect::<Result<Vec<Wish>, String>>()
    };
    let count = asm.operands.first().map_or(1, |operand| operand.constraint.split(',').count());
    (1..count).fold(alternative(0), |found, number| found.or_else(|_| alternative(number)))
}

fn wish(asm: &InlineAsm, operand: &AsmOperand, given: &Given, letters: &str, registers: RegSet) -> Option<Wish> {
    let (general, vectors) = (RegSet::of_class(Class::General), RegSet::of_class(Class::Vector) & RegSet::BASIC);
    if is_memory(operand) {
        return Some(given.direct.clone().map_or(Wish::Register(general), Wish::Home));
    }
    if let Some(condition) = letters.strip_prefix("@cc") {
        return Some(Wish::Flag(condition.to_owned()));
    }
    let fits = |reg: Reg| {
        given.ty != types::F16
            && match reg.class {
                Class::General => given.ty.bytes() <= 8,
                Class::Vector => given.ty.bytes() >= 4,
                Class::Mask => given.ty.is_int() && given.ty.bytes() <= 8,
            }
    };
    let exactly = |reg: Reg| fits(reg).then_some(Wish::Home(Home::Register(reg)));
    let any_of = |set: RegSet| set.iter().next().is_some_and(fits).then_some(Wish::Register(set));
    if let Some(name) = letters.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return exactly(named_register(name)?);
    }
    let named = letters.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let number = letters.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().ok();
    if let Some(output) = named.map_or(number, |name| asm.operands.iter().position(|other| other.name == name)) {
        return (asm.operands.get(output)?.role == AsmRole::Output).then_some(Wish::SameAs(output));
    }
    if let Some(home) = given.direct.as_ref().filter(|home| letters.chars().any(|letter| is_immediate(letter, home))) {
        return Some(Wish::Home(home.clone()));
    }
    if letters.contains("Yz") {
        return exactly(Reg::xmm(0));
    }
    let is_x87 = matches!(given.ty, types::F32 | types::F64 | types::F128);
    letters.chars().find_map(|letter| match letter {
        'r' | 'q' | 'l' | 'p' => any_of(general),
        'g' | 'X' => any_of(general).or(any_of(vectors)),
        'Q' => any_of(RegSet::from_iter([RAX, RBX, RCX, RDX])),
        'R' => any_of(RegSet::from_iter([RAX, RBX, RCX, RDX, RSI, RDI])),
        'x' => any_of(vectors),
        'v' => any_of(RegSet::of_class(Class::Vector) & registers),
        'k' => any_of(RegSet::of_class(Class::Mask) & registers),
        'A' if given.ty == types::I128 => Some(Wish::Home(Home::Pair)),
        'a' | 'A' => exactly(RAX),
        'b' => exactly(RBX),
        'c' => exactly(RCX),
        'd' => exactly(RDX),
        'S' => exactly(RSI),
        'D' => exactly(RDI),
        't' if is_x87 => Some(Wish::Home(Home::X87(0))),
        'u' if is_x87 => Some(Wish::Home(Home::X87(1))),
        'f' if is_x87 => Some(if operand.role == AsmRole::Input { Wish::X87 } else { Wish::Home(Home::X87(0)) }),
        _ => None,
    })
}

fn is_immediate(letter: char, home: &Home) -> bool {
    let &Home::Number(value) = home else { return matches!(letter, 'i' | 's' | 'X') };
    match letter {
        'i' | 'n' | 'X' => true,
        'g' | 'e' => i32::try_from(value).is_ok(),
        'Z' => u32::try_from(value).is_ok(),
        'I' => (0..32).contains(&value),
        'J' => (0..64).contains(&value),
        'K' => i8::try_from(value).is_ok(),
        'L' => [0xff, 0xffff, 0xffff_ffff].contains(&value),
        'M' => (0..4).contains(&value),
        'N' => u8::try_from(value).is_ok(),
        'O' => (0..128).contains(&value),
        _ => false,
    }
}

fn iced_register(name: &str) -> Option<Register> {
    let name = name.trim_start_matches(['%', '#']);
    name.parse().map_or_else(|_| gantry_machine::parse_register(name.as_bytes()), numbered_register)
}

/// GCC also takes the number that it has for a register within itself.
fn numbered_register(number: u32) -> Option<Register> {
    use Register::*;
    match number {
        0..8 => Some([RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP][number as usize]),
        20..28 => Some(XMM0 + (number - 20)),
        36..44 => Some(R8 + (number - 36)),
        44..68 => Some(XMM8 + (number - 44)),
        _ => Option::None,
    }
}

pub(super) fn named_register(name: &str) -> Option<Reg> {
    Reg::from_iced(iced_register(name)?)
}

/// The registers, and a bit for each place in the x87's stack.
fn read_clobbers(names: &[String]) -> Result<(RegSet, u8), String> {
    let (mut registers, mut x87) = (RegSet::EMPTY, 0);
    for name in names {
        match name.trim_start_matches('%') {
            "memory" | "cc" | "flags" | "fpsr" | "fpcr" | "dirflag" | "redzone" => {}
            bare if let Some(depth) = x87_depth(bare) => x87 |= 1 << depth,
            bare => match iced_register(bare) {
                // No value is ever kept in a register of another kind.
                Some(register) => registers |= Reg::from_iced(register).map_or(RegSet::EMPTY, RegSet::from),
                None => return Err(format!("unknown register name '{name}' in asm")),
            },
        }
    }
    Ok((registers - RSP, x87))
}

fn x87_depth(name: &str) -> Option<u8> {
    let depth = name.strip_prefix("st")?.trim_matches(['(', ')']);
    if depth.is_empty() { Some(0) } else { depth.parse().ok().filter(|&depth| depth < 8) }
}
