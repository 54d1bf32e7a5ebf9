//! All that differs between the processors.

use super::emit::Encoder;
use super::improve::{Definitions, Width, Widths};
use super::inst::{Inst, Model, Op};
use super::lift::{Decoded, Site};
use super::listing::{Block, Listing};
use super::registers::{Reg, RegSet};
use super::variadic;
use super::words::Words;
use crate::error::Fault;
use crate::legalize::Editor;
use cranelift_codegen::binemit::Reloc;
use gantry_machine::InstructionSet;

/// How an address is found, or `None` for a call; the register that gets it; and the number of words.
pub type Relocated = (Option<Model>, Reg, usize);
/// One word, and how far it may jump.
pub type Step = (Inst, Option<i64>);

pub struct Processor {
    pub(super) set: InstructionSet,
    pub(super) cranelift_triple: &'static str,
    pub(super) cranelift_features: &'static [&'static str],
    pub(super) has_vectors: bool,
    pub(super) has_overflow_flags: bool,
    /// Whether it can round to an integral value and raise no exception.
    pub(super) has_rounding: bool,
    /// Whether it can compare fewer than 64 bits.
    pub(super) has_narrow_comparisons: bool,
    /// Whether a 32-bit argument or result travels with its sign extended.
    pub(super) extends_words: bool,

    pub(super) variadics: variadic::Style,
    /// Its number, in both classes.
    pub(super) first_argument: u32,
    /// Where the address for a large result goes, unless that is an argument like any other.
    pub(super) result_address: Option<Reg>,
    /// Whether an argument of two registers starts at an even one, and is never split.
    pub(super) aligns_pairs: bool,

    /// Its number, which is also DWARF's.
    pub(super) stack_pointer: u32,
    pub(super) frame_pointer: Reg,
    pub(super) link: Reg,
    /// Kept free for the instructions that take several words.
    pub(super) scratch: Reg,
    /// The number of another that holds nothing when a function starts.
    pub(super) spare_at_entry: u32,
    /// By a call, though only 64 bits of each.
    pub(super) preserved: RegSet,
    /// What the call that finds a thread-local variable destroys.
    pub(super) thread_lookup_clobbers: RegSet,
    pub(super) allocatable: RegSet,
    /// The order in which the general and the floating-point registers are tried.
    pub(super) preference: [&'static [u8]; 2],
    pub(super) first_float_in_dwarf: u16,
    /// Whether each function that calls has a frame record, at the bottom of its saves.
    pub(super) chains_frames: bool,
    /// What an instruction needs, and what a function gets for speed.
    pub(super) function_alignment: [u32; 2],

    /// Cranelift's.
    pub(super) trap: u32,
    /// Each takes the buffer in the first argument's register, where the first leaves its result.
    pub(super) set_jump: &'static [u32],
    pub(super) long_jump: &'static [u32],

    /// Rewrites the IR so that Cranelift selects better instructions.
    pub(super) prepare: fn(&mut Editor),
    /// Makes the floating-point instructions heed the environment as C's operators do.
    pub(super) patch_floats: fn(&mut Words) -> Result<(), Fault>,
    pub(super) decode: fn(Site) -> Option<Decoded>,
    pub(super) decode_relocated: fn(Site, Reloc) -> Option<Relocated>,
    pub(super) step: fn(u32) -> Option<Step>,
    /// The load or the store of so many bytes of a register.
    pub(super) transfer: fn(Op, Reg, i64) -> Inst,

    /// A guess at those of a branch being taken.
    pub(super) odds: fn(&Inst) -> f32,
    /// That of a word's or a load's result, given those of its operands.
    pub(super) width: fn(&Inst, Widths) -> Width,
    /// A simpler instruction with the same result, given those of its operands.
    pub(super) use_widths: fn(&Inst, Widths) -> Option<Inst>,
    /// An instruction with the same result, that takes in the work of one before it.
    pub(super) combine: fn(&Inst, &Definitions) -> Option<Inst>,
    /// Makes the most of the flags, if there are any. The registers are virtual.
    pub(super) use_flags: fn(&mut Listing),
    /// What the address must be a multiple of for this access to take a symbol's low bits, if it can.
    pub(super) symbol_alignment: fn(&Inst) -> Option<i64>,
    /// Joins neighbours, whether their registers are virtual or real.
    pub(super) polish: fn(&mut Block),
    pub(super) encoder: &'static dyn Encoder,
}

impl Processor {
    pub(super) fn dwarf_number(&self, reg: Reg) -> u16 {
        reg.number() as u16 + if reg.is_float() { self.first_float_in_dwarf } else { 0 }
    }
}
