//! x86-64. Cranelift selects the instructions; the addresses, the frame and the order of the blocks are ours.
//!
//! `shape` rewrites the CLIF, and notes what stands for what. `lift` decodes Cranelift's bytes into a `listing`,
//! following those notes. `improve` edits that, `frame` lays the stack out for it, and `emit` writes the fragment.

mod allocate;
mod asm;
mod cranelift;
mod decode;
mod emit;
mod encode;
mod flow;
mod frame;
mod improve;
mod inst;
mod lift;
mod listing;
mod liveness;
mod properties;
mod registers;
mod shape;

use crate::error::Fault;
use crate::unit::{Unit, add_features, object_symbol};
use crate::{Allocator, Compiled};
use frame::Frame;
use gantry_ir::facts::Facts;
use gantry_ir::{Body, FunctionFlags, SymbolId};
use gantry_machine::{Format, Part, dwarf_register};
use gantry_targets::CpuFeatures;
use iced_x86::{Decoder, DecoderOptions, Encoder};
use inst::Address;
use shape::Variable;

/// The function being compiled.
#[derive(Clone, Copy)]
struct Subject<'a> {
    unit: &'a Unit<'a>,
    id: SymbolId,
    flags: FunctionFlags,
    features: CpuFeatures,
    allocator: Allocator,
}

pub(crate) fn compile(unit: &Unit, id: SymbolId, mut body: Body) -> Result<Compiled, Fault> {
    let flags = unit.module.symbols[id].function_flags();
    // Only this allocator gives each value a stack slot of its own, which is still intact at a second return.
    let returns_twice = flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
    let allocator = if returns_twice { Allocator::SinglePass } else { unit.options.allocator };
    let own_features = unit.module.symbols[id].function().map_or(&[][..], |function| &function.features);
    let features = add_features(unit.features, own_features)?;
    let subject = Subject { unit, id, flags, features, allocator };

    let mut notes = shape::shape(subject, &mut body)?;
    let backtracks = allocator == Allocator::Backtracking;
    let settings = cranelift::Settings { features: subject.features, backtracks, verifies: unit.options.verify };
    let code = cranelift::compile(&mut body.func, settings)?;
    let (pointers, variables) = (std::mem::take(&mut notes.pointers), std::mem::take(&mut notes.variables));
    let mut listing = lift::lift(subject, &body, notes, &code)?;
    drop((code, body.func));

    listing.skip_empty_blocks();
    let goal = unit.options.machine_passes;
    if allocator == Allocator::Greedy {
        // Each instruction may bring a few registers, and their numbers are limited.
        listing.exceeds_budget = listing.insts().count() >= registers::REG_LIMIT / 16;
        if !listing.exceeds_budget {
            allocate::reallocate(&mut listing, goal, unit.object.format == Format::Elf)?;
        }
    }
    if let Some(goal) = goal {
        improve::finish(&mut listing, goal);
    }
    let frame = Frame::new(subject, &listing)?;
    let (fragment, statements) = emit::emit(subject, &listing, &frame, &body.facts);
    let description = unit.module.debug.as_ref().map(|_| describe(id, &body.facts, &variables, &frame));
    Ok(Compiled {
        part: Part::Symbolic(fragment),
        statements,
        pointers,
        description,
        exceeds_budget: listing.exceeds_budget,
    })
}

/// iced builds them on first use.
pub(crate) fn build_tables() {
    const RET: [u8; 1] = [0xc3];
    let instruction = Decoder::new(64, &RET, DecoderOptions::NONE).decode();
    Encoder::new(64).encode(&instruction, 0).expect("what decodes also encodes");
}

fn describe(id: SymbolId, facts: &Facts, variables: &[Variable], frame: &Frame) -> gantry_dwarf::Compiled {
    let locate = |&Variable { slot, address, alignment }: &Variable| {
        let Address { base, offset, .. } = frame.resolve(address);
        Some((
            facts.slots[slot].clone(),
            gantry_dwarf::Location { register: dwarf_register(base?.to_iced(8))?, offset, alignment },
        ))
    };
    gantry_dwarf::Compiled {
        symbol: object_symbol(id),
        inline_sites: facts.inline_sites.values().copied().collect(),
        slots: variables.iter().filter_map(locate).collect(),
    }
}
