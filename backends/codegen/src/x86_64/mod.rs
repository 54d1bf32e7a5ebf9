//! x86-64. Cranelift selects the instructions; the addresses, the frame and the order of the blocks are ours.
//!
//! `disguise` rewrites the CLIF, and notes what stands for what. `lift` decodes Cranelift's bytes into a `listing`,
//! following those notes and checking the `assumptions`. `allocate` and `improve` edit that in steps, each of which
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
mod partition;
mod print;
mod properties;
mod registers;
#[cfg(test)]
mod tests;
mod upper_halves;
mod variables;

use crate::debugging::Slots;
use crate::error::Fault;
use crate::flow::chance;
use crate::listing::{Steps, Watched};
use crate::unit::Unit;
use crate::{Allocator, Compiled};
use disguise::{Notes, Variable};
use frame::Frame;
use gantry_ir::{Body, FunctionFlags, Hardening, Position, SymbolId};
use gantry_machine::{Part, dwarf_register};
use gantry_targets::CpuFeatures;
use iced_x86::{Decoder, DecoderOptions, Encoder};
use inst::Address;
use listing::{Allocation, Listing};
use registers::RegSet;
use variables::{Follower, Search};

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

impl<'a> Subject<'a> {
    fn steps(self) -> Steps<'a> {
        Steps { unit: self.unit, id: self.id }
    }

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
    let features = unit.features;
    let mut hardening = unit.module.symbols[id].function().map(|function| function.hardening).unwrap_or_default();
    hardening.realigns_stack |= unit.options.realigns_stack;
    hardening.realigns_stack &= !flags.contains(FunctionFlags::NAKED);
    let subject = Subject { unit, id, flags, hardening, features, allocator, reserved };

    let mut search = Search::plan(subject, &body);
    distant::pass_values_to_distant_blocks(&mut body);
    let mut notes = disguise::disguise(subject, &mut body)?;
    search.iter_mut().for_each(|search| search.see_through_disguise(&body.func, &notes));
    if !features.has("sse2") {
        general_registers::require(&body)?;
    }
    let mut listing = select_instructions(subject, &mut body, &mut notes)?;
    match &mut search {
        Some(search) => search.func = Some(body.func),
        None => drop(body.func),
    }
    if allocator == Allocator::Greedy {
        allocate::reallocate(subject, &mut listing, &body.facts, search.as_mut())?;
    }
    search.iter_mut().for_each(|search| search.accept_allocation(&mut listing));
    if !reserved.is_empty() && listing.allocation != Allocation::Gantry {
        return Err(Fault::at(
            Position::default(),
            "a global register variable needs 'machine-allocate', which did not run",
        ));
    }
    if let Some(goal) = unit.options.machine_passes {
        improve::finish(subject, &mut listing, goal)?;
    }
    // A personality routine and the thunk that realigns the stack each belong to one entry of the unwind table.
    if unit.placements.symbols[id].cold_part.is_some() && !unit.chains.contains_key(&id) && !hardening.realigns_stack {
        subject.steps().pass("machine-partition", &mut listing, partition::partition)?;
    }
    if listing.needs.vector_size > 16 {
        let step = subject.steps().begin_required("machine-upper-halves", Some(&listing));
        upper_halves::clear(&mut listing);
        step.end(&mut listing)?;
    }
    check::check_alignment(&listing).map_err(|flaw| Fault::internal(listing.describe(flaw, unit)))?;
    let frame = Frame::new(subject, &listing)?;
    let slots = locate_slots(&notes.variables, &frame);
    let traced = search.as_mut().zip(unit.placements.location_lists);
    let mut follower =
        traced.and_then(|(search, lists)| Follower::new(search, (&listing, &frame, &body.facts), &slots, lists));
    let (mut fragment, statements) = emit::emit(subject, &listing, &frame, &body.facts, &mut follower);
    if let Some((chain, cell)) = unit.chains.get(&id).zip(listing.needs.chain) {
        let cell = frame.resolve(cell);
        if cell.base != Some(registers::RBP) {
            return Err(Fault::internal("the frame pointer does not lead to the chain of handlers"));
        }
        let pointer = dwarf_register(iced_x86::Register::RBP).expect("DWARF numbers every register");
        chain.locate(&mut fragment, unit.placements.read_only, pointer, cell.offset)?;
    }
    let final_object = (!unit.options.symbolic && statements.is_empty()).then_some(unit.object);
    let traced = follower.map(|follower| follower.finish(&mut fragment, final_object)).unwrap_or_default();
    let description = unit.describe(id, &body.facts, &slots, traced);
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
    let step = subject.steps().begin_required("machine-lift", None);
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

fn locate_slots(variables: &[Variable], frame: &Frame) -> Slots {
    let locate = |&Variable { slot, address, alignment, size }: &Variable| {
        let Address { base, offset, .. } = frame.resolve(address);
        Some((slot, gantry_dwarf::Location { register: dwarf_register(base?.to_iced(8))?, offset, alignment }, size))
    };
    variables.iter().filter_map(locate).collect()
}
