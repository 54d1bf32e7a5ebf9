//! x86-64. Cranelift selects the instructions; the addresses, the frame and the order of the blocks are ours.
//!
//! `disguise` rewrites the CLIF, and notes what stands for what. `lift` decodes Cranelift's bytes into a `listing`,
//! following those notes and checking the `assumptions`. `allocate` and `improve` edit that in `steps`, each of which
//! can be printed and checked. `frame` lays the stack out for it, and `emit` writes the fragment.

mod allocate;
mod asm;
mod assumptions;
mod check;
mod cranelift;
mod decode;
mod disguise;
mod distant;
mod emit;
mod encode;
mod flow;
mod forms;
mod frame;
mod general_registers;
mod improve;
mod inst;
mod lift;
mod listing;
mod liveness;
mod print;
mod properties;
mod registers;
mod steps;
#[cfg(test)]
mod tests;
mod upper_halves;

use crate::error::Fault;
use crate::unit::{Unit, add_features, object_symbol};
use crate::{Allocator, Compiled};
use disguise::{Notes, Variable};
use frame::Frame;
use gantry_ir::facts::Facts;
use gantry_ir::{Body, FunctionFlags, Hardening, Position, SymbolId};
use gantry_machine::{Part, dwarf_register};
use gantry_targets::CpuFeatures;
use iced_x86::{Decoder, DecoderOptions, Encoder};
use inst::Address;
use listing::{Allocation, Listing};
use registers::RegSet;

/// The function being compiled.
#[derive(Clone, Copy)]
struct Subject<'a> {
    unit: &'a Unit<'a>,
    id: SymbolId,
    flags: FunctionFlags,
    hardening: Hardening,
    features: CpuFeatures,
    allocator: Allocator,
    /// Those of global register variables, which are neither given out nor saved.
    reserved: RegSet,
}

impl Subject<'_> {
    /// Those that the function's CPU has. The upper sixteen vectors are used only if nearly every instruction takes them.
    fn registers(self) -> RegSet {
        let present = match self.features.has("avx512f") {
            true if ["avx512vl", "avx512bw", "avx512dq"].iter().all(|name| self.features.has(name)) => RegSet::USABLE,
            true => RegSet::USABLE - RegSet::UPPER_VECTORS,
            false => RegSet::USABLE & RegSet::BASIC,
        };
        present - self.reserved
    }

    fn zeroed_registers(self) -> gantry_ir::ZeroedRegisters {
        self.hardening.zeroed_registers.unwrap_or(self.unit.options.zeroed_registers)
    }
}

pub(crate) fn compile(unit: &Unit, id: SymbolId, mut body: Body) -> Result<Compiled, Fault> {
    let flags = unit.module.symbols[id].function_flags();
    // Only this allocator gives each value a stack slot of its own, which is still intact at a second return.
    let returns_twice = flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
    let reserved = asm::reserved_registers(&unit.module.reserved_registers)?;
    let allocator = match returns_twice {
        // Cranelift's allocators cannot leave a register alone.
        _ if !reserved.is_empty() => Allocator::Greedy,
        true => Allocator::SinglePass,
        false => unit.options.allocator,
    };
    let own_features = unit.module.symbols[id].function().map_or(&[][..], |function| &function.features);
    let features = add_features(unit.features, own_features)?;
    let mut hardening = unit.module.symbols[id].function().map(|function| function.hardening).unwrap_or_default();
    hardening.realigns_stack |= unit.options.realigns_stack;
    hardening.realigns_stack &= !flags.contains(FunctionFlags::NAKED);
    let subject = Subject { unit, id, flags, hardening, features, allocator, reserved };

    distant::pass_values_to_distant_blocks(&mut body);
    let mut notes = disguise::disguise(subject, &mut body)?;
    if !features.has("sse2") {
        general_registers::require(&body)?;
    }
    let mut listing = select_instructions(subject, &mut body, &mut notes)?;
    drop(body.func);
    if allocator == Allocator::Greedy {
        allocate::reallocate(subject, &mut listing, &body.facts)?;
    }
    if !reserved.is_empty() && listing.allocation != Allocation::Gantry {
        return Err(Fault::at(
            Position::default(),
            "a global register variable needs 'machine-allocate', which did not run",
        ));
    }
    if let Some(goal) = unit.options.machine_passes {
        improve::finish(subject, &mut listing, goal)?;
    }
    if listing.needs.vector_size > 16 {
        let step = subject.begin_required("machine-upper-halves", Some(&listing));
        upper_halves::clear(&mut listing);
        step.end(&mut listing)?;
    }
    check::check_alignment(&listing).map_err(|flaw| Fault::internal(flaw.describe(&listing, unit.object)))?;
    let frame = Frame::new(subject, &listing)?;
    let (mut fragment, statements) = emit::emit(subject, &listing, &frame, &body.facts);
    if let Some((chain, cell)) = unit.chains.get(&id).zip(listing.needs.chain) {
        let cell = frame.resolve(cell);
        if cell.base != Some(registers::RBP) {
            return Err(Fault::internal("the frame pointer does not lead to the chain of handlers"));
        }
        let pointer = dwarf_register(iced_x86::Register::RBP).expect("DWARF numbers every register");
        chain.locate(&mut fragment, unit.placements.read_only, pointer, cell.offset)?;
    }
    let description = unit.module.debug.as_ref().map(|_| describe(id, &body.facts, &notes.variables, &frame));
    Ok(Compiled {
        part: Part::Symbolic(fragment),
        statements,
        pointers: notes.pointers,
        description,
        exceeds_budget: listing.exceeds_budget,
    })
}

fn select_instructions(subject: Subject, body: &mut Body, notes: &mut Notes) -> Result<Listing, Fault> {
    let backtracks = subject.allocator == Allocator::Backtracking;
    let settings =
        cranelift::Settings { features: subject.features, backtracks, verifies: subject.unit.options.verify };
    let code = cranelift::compile(&mut body.func, settings)?;
    let step = subject.begin_required("machine-lift", None);
    let mut listing = lift::lift(subject, body, notes, &code)?;
    step.end(&mut listing)?;
    lift::account(&body.func, notes, &listing)?;
    listing.skip_empty_blocks();
    Ok(listing)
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
        inline_sites: facts.inline_sites.clone(),
        slots: variables.iter().filter_map(locate).collect(),
    }
}
