//! The names of registers.

use crate::InstructionSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    General,
    /// AArch64's, whose number is the zero register's.
    StackPointer,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub bank: Bank,
    /// Which part of it is named: one of `wxbhsdqv` on AArch64, and `x` or `f` on RISC-V.
    pub letter: char,
    pub number: u8,
}

const RISCV_GENERAL: &str =
    "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6";
const RISCV_FLOAT: &str = "ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 \
    fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11";
const LONGEST_NAME: usize = 4;

impl InstructionSet {
    pub fn register(self, name: &str) -> Option<Register> {
        if name.len() > LONGEST_NAME {
            return None;
        }
        match self {
            InstructionSet::Aarch64 => aarch64_register(&name.to_ascii_lowercase()),
            InstructionSet::Riscv64 => riscv_register(name),
        }
    }

    pub fn register_name(self, register: Register) -> String {
        let Register { bank, letter, number } = register;
        match (self, bank) {
            (InstructionSet::Aarch64, Bank::StackPointer) => if letter == 'w' { "wsp" } else { "sp" }.to_owned(),
            (InstructionSet::Aarch64, Bank::General) if number == 31 => format!("{letter}zr"),
            (InstructionSet::Aarch64, _) => format!("{letter}{number}"),
            (InstructionSet::Riscv64, _) => {
                let names = if bank == Bank::Float { RISCV_FLOAT } else { RISCV_GENERAL };
                names.split(' ').nth(number.into()).unwrap_or_default().to_owned()
            }
        }
    }

    pub fn dwarf_number(self, register: Register) -> u16 {
        let first_float = match self {
            InstructionSet::Aarch64 => 64,
            InstructionSet::Riscv64 => 32,
        };
        u16::from(register.number) + if register.bank == Bank::Float { first_float } else { 0 }
    }
}

fn numbered(name: &str) -> Option<(char, u8)> {
    let mut characters = name.chars();
    let (letter, digits) = (characters.next()?, characters.as_str());
    let is_plain = digits == "0" || digits.starts_with(|first| matches!(first, '1'..='9'));
    Some((letter, digits.parse().ok().filter(|&number| number < 32 && is_plain)?))
}

fn aarch64_register(name: &str) -> Option<Register> {
    let (bank, (letter, number)) = match name {
        "sp" => (Bank::StackPointer, ('x', 31)),
        "wsp" => (Bank::StackPointer, ('w', 31)),
        "xzr" => (Bank::General, ('x', 31)),
        "wzr" => (Bank::General, ('w', 31)),
        "ip0" => (Bank::General, ('x', 16)),
        "ip1" => (Bank::General, ('x', 17)),
        "fp" => (Bank::General, ('x', 29)),
        "lr" => (Bank::General, ('x', 30)),
        _ => match numbered(name)? {
            found @ ('w' | 'x', ..31) => (Bank::General, found),
            found @ ('b' | 'h' | 's' | 'd' | 'q' | 'v', _) => (Bank::Float, found),
            _ => return None,
        },
    };
    Some(Register { bank, letter, number })
}

fn riscv_register(name: &str) -> Option<Register> {
    let name = if name == "fp" { "s0" } else { name };
    let among = |names: &str, letter| Some((letter, names.split(' ').position(|known| known == name)? as u8));
    let plain = numbered(name).filter(|(letter, _)| matches!(letter, 'x' | 'f'));
    let (letter, number) = plain.or_else(|| among(RISCV_GENERAL, 'x')).or_else(|| among(RISCV_FLOAT, 'f'))?;
    Some(Register { bank: if letter == 'f' { Bank::Float } else { Bank::General }, letter, number })
}
