//! x86-64. Cranelift selects the instructions; the addresses, the frame and the order of the blocks are ours.
//!
//! `shape` rewrites the CLIF, and notes what stands for what. `lift` decodes Cranelift's bytes into a `listing`,
//! following those notes. `improve` edits that, `frame` lays the stack out for it, and `emit` writes the fragment.

mod asm;
mod cranelift;
mod decode;
mod emit;
mod encode;
mod frame;
mod inst;
mod lift;
mod listing;
mod registers;
mod shape;

use crate::error::Fault;
use crate::unit::Unit;
use crate::{Allocator, Compiled};
use gantry_ir::{Body, FunctionFlags, Position, SymbolId};
use gantry_targets::CpuFeatures;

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
    let subject = Subject { unit, id, flags, features: features(unit, id)?, allocator };

    let mut notes = shape::shape(subject, &mut body)?;
    let backtracks = allocator == Allocator::Backtracking;
    let settings = cranelift::Settings { features: subject.features, backtracks, verifies: unit.options.verify };
    let code = cranelift::compile(&mut body.func, settings)?;
    let pointers = std::mem::take(&mut notes.pointers);
    let mut listing = lift::lift(subject, &body, notes, &code)?;
    drop((code, body.func));

    listing.skip_empty_blocks();
    let frame = frame::Frame::new(subject, &listing)?;
    let (fragment, statements) = emit::emit(subject, &listing, &frame, &body.facts);
    Ok(Compiled { fragment, statements, pointers })
}

fn features(unit: &Unit, id: SymbolId) -> Result<CpuFeatures, Fault> {
    let own = unit.module.symbols[id].function().map_or(&[][..], |function| &function.features);
    let mut features = CpuFeatures::default();
    for switch in unit.module.features.iter().chain(own) {
        features.apply(switch).map_err(|error| Fault::at(Position::default(), error.to_string()))?;
    }
    Ok(features)
}
