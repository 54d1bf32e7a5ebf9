//! One instruction of a listing. It names each register that it reads or writes, but for the zero register, the stack
//! pointer, a frame pointer, the scratch register and AArch64's flags. No pass moves a word that may use those.

pub use crate::listing::Role;

use super::registers::{Reg, RegSet};
use cranelift_codegen::ir::{self, Value};
use gantry_ir::SymbolId;
use smallvec::SmallVec;

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    /// The machine word, with zero in the fields of the operands and of any offset.
    pub bits: u32,
    pub immediate: i64,
    /// What it writes comes first.
    pub operands: SmallVec<[Operand; 3]>,
    pub clobbers: RegSet,
    pub is_volatile: bool,
    pub origin: Option<ir::Inst>,
    /// It also stands for instructions with other origins.
    pub is_shared: bool,
    /// For a debugger: what holds just before it runs. These keep nothing alive.
    pub sightings: Vec<(Value, Spot)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Deleted,
    /// A word that only computes its result.
    Pure,
    /// Any other word that control passes through.
    Effect,
    /// Of a whole register.
    Copy,
    Constant,
    /// To 64 bits, from so many, and then a shift to the left by the immediate.
    Extend {
        bits: u8,
        is_signed: bool,
    },
    /// The symbol's, plus the immediate.
    Address(SymbolId, Model),
    /// Loads the listing's literal of this number.
    Literal(u32),
    /// This and the next two take the immediate as an offset.
    FrameAddress(Area),
    Load(Base),
    /// With no operand for its data, it stores zero.
    Store(Base),
    /// The listing's run of words of this number. Each operand is named by the register that the words have.
    Run(u32),
    /// The listing's statement of this number.
    Assembly(u32),
    /// Defines a label whose address is taken.
    Mark(SymbolId),
    /// Makes its last operand the address of [`Area::Dynamic`], and may touch each page on the way down.
    MoveStack {
        probes: bool,
    },
    /// Through its last operand if there is no symbol. The immediate is 32 if the first result has its sign extended
    /// from so many bits.
    Call(Option<SymbolId>),
    // The rest end a block.
    Jump,
    /// To the first successor if its condition holds.
    Branch,
    /// To the successor whose number is in its last operand.
    Table,
    /// To the successor whose address is in its operand.
    JumpTo,
    Return,
    TailCall(Option<SymbolId>),
    Trap,
    Unreachable,
}

/// How a symbol's address is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Model {
    Near,
    Table,
    LocalExec,
    InitialExec,
    /// By a call, which leaves it in the first argument's register.
    Dynamic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// The last operand.
    Register,
    Frame(Area),
    /// One at a fixed distance from the code.
    Symbol(SymbolId),
}

/// A part of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// At the stack pointer.
    Outgoing,
    /// What `alloca` gave last, which is just above the outgoing arguments.
    Dynamic,
    Spills,
    Locals,
    Incoming,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub reg: Reg,
    pub role: Role,
    pub seat: Seat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Seat {
    /// The five bits of the word from this one up.
    Field(u8),
    /// It must be this register.
    Fixed(Reg),
    /// The instruction's text or words know it by this number.
    Named(u8),
    /// Its place among the operands tells what it is.
    Listed,
}

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spot {
    Register(Reg),
    Spill(i64),
}

impl Inst {
    pub fn new(op: Op) -> Inst {
        Inst {
            op,
            bits: 0,
            immediate: 0,
            operands: SmallVec::new(),
            clobbers: RegSet::EMPTY,
            is_volatile: false,
            origin: None,
            is_shared: false,
            sightings: Vec::new(),
        }
    }

    pub fn word(op: Op, bits: u32) -> Inst {
        Inst { bits, ..Inst::new(op) }
    }

    pub fn copy(to: Reg, from: Reg) -> Inst {
        Inst::unary(Op::Copy, to, from)
    }

    pub fn unary(op: Op, to: Reg, from: Reg) -> Inst {
        Inst::new(op).with(to, Role::Def, Seat::Listed).with(from, Role::Use, Seat::Listed)
    }

    /// One that reads no register.
    pub fn define(op: Op, to: Reg, immediate: i64) -> Inst {
        Inst { immediate, ..Inst::new(op) }.with(to, Role::Def, Seat::Listed)
    }

    pub fn with(mut self, reg: Reg, role: Role, seat: Seat) -> Inst {
        self.operands.push(Operand { reg, role, seat });
        self
    }

    pub fn coming_from(self, origin: Option<ir::Inst>) -> Inst {
        Inst { origin, ..self }
    }

    /// Takes the register in a field of the word as an operand.
    pub fn lift_field(&mut self, position: u8, is_float: bool, role: Role) {
        let reg = Reg::new(self.bits >> position & 31, is_float);
        self.bits &= !(31 << position);
        self.operands.push(Operand { reg, role, seat: Seat::Field(position) });
    }

    /// The word with its registers.
    pub fn filled(&self) -> u32 {
        let field = |operand: &Operand| match operand.seat {
            Seat::Field(position) => operand.reg.number() << position,
            _ => 0,
        };
        self.operands.iter().fold(self.bits, |bits, operand| bits | field(operand))
    }

    pub fn field(&self, position: u8) -> Option<Reg> {
        self.operands.iter().find(|operand| operand.seat == Seat::Field(position)).map(|operand| operand.reg)
    }

    pub fn first(&self) -> Reg {
        self.operands[0].reg
    }

    pub fn last(&self) -> Reg {
        self.operands[self.operands.len() - 1].reg
    }

    pub fn reads(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter(|operand| operand.role.reads()).map(|operand| operand.reg)
    }

    pub fn writes(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter(|operand| operand.role.writes()).map(|operand| operand.reg)
    }

    /// Does the other's work instead, and keeps its own place in the source.
    pub fn become_like(&mut self, other: Inst) {
        *self = Inst { origin: self.origin, sightings: std::mem::take(&mut self.sightings), ..other };
    }

    pub fn delete(&mut self) {
        self.become_like(Inst::new(Op::Deleted));
    }

    /// All that decides what it does.
    pub fn essence(&self) -> (Op, u32, i64, &[Operand], RegSet) {
        (self.op, self.bits, self.immediate, &self.operands, self.clobbers)
    }

    /// Whether it gives the same result wherever in the function it runs, and does nothing else.
    pub fn is_invariant(&self) -> bool {
        matches!(
            self.op,
            Op::Constant
                | Op::Literal(_)
                | Op::Address(_, Model::Near | Model::Table)
                | Op::FrameAddress(Area::Locals | Area::Incoming)
        )
    }

    /// Whether it can go if nothing reads its result.
    pub fn is_pure(&self) -> bool {
        self.is_invariant() || matches!(self.op, Op::Pure | Op::Copy | Op::Extend { .. } | Op::FrameAddress(_))
    }

    pub fn calls(&self) -> bool {
        matches!(self.op, Op::Call(_))
    }

    pub fn area(&self) -> Option<Area> {
        match self.op {
            Op::FrameAddress(area) | Op::Load(Base::Frame(area)) | Op::Store(Base::Frame(area)) => Some(area),
            _ => None,
        }
    }

    pub fn ends_block(&self) -> bool {
        use Op::*;
        matches!(self.op, Jump | Branch | Table | JumpTo | Return | TailCall(_) | Trap | Unreachable)
    }
}
