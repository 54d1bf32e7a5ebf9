//! Inline assembly: where GCC's constraints put each operand, and the text that results.

mod constraints;
mod template;

pub use constraints::{Assignment, assign};
pub use template::Template;

use super::inst::Address;
use super::registers::{RBP, Reg, RegSet};
use crate::error::Fault;
use cranelift_codegen::ir::Type;
use cranelift_codegen::isa::CallConv;
use gantry_ir::Position;

/// What is known about an operand before it is given a home.
#[derive(Clone, Debug)]
pub struct Given {
    /// That of its value, or of its address if it is in memory.
    pub ty: Type,
    /// A home that needs no register.
    pub direct: Option<Home>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    Register(Reg),
    /// `rdx:rax`
    Pair,
    /// This deep in the x87's stack.
    X87(u8),
    /// The flags meet this condition, which is then stored in the register.
    Flag(String, Reg),
    Number(i64),
    /// A symbol's address, as an expression.
    Symbol(String),
    /// Memory that the register points at.
    Indirect(Reg),
    /// Memory in the frame.
    Local(Address),
    /// Memory at this expression.
    Global(String),
}

pub fn reserved_registers(names: &[String]) -> Result<RegSet, Fault> {
    let kept = RegSet::USABLE - RegSet::clobbered_by(CallConv::SystemV) - RBP;
    let reserve = |name: &String| {
        let reg = constraints::named_register(name).filter(|&reg| kept.contains(reg));
        reg.ok_or_else(|| Fault::at(Position::default(), format!("the register '{name}' cannot be reserved")))
    };
    names.iter().map(reserve).collect()
}
