//! AArch64 and RISC-V. Cranelift selects the instructions; the registers, the frame and the order of the blocks are Gantry's.
//!
//! `expand`, `lanes`, `narrow` and `sums` replace what Cranelift lowers badly or not at all. What CLIF cannot say goes through it
//! as an `operation`, which `asm`, `locals`, `variadic` and `jumps` build. `long_lives` bounds its work. `lift` makes a
//! `listing` of Cranelift's words, `improve` and `allocate` work on that, and `emit` writes it with its `frame`.
//! What differs is in a [`Processor`], and what is relied on in Cranelift's code is in `assumptions`.

mod aarch64;
mod allocate;
mod asm;
mod assumptions;
mod check;
mod cranelift;
mod emit;
mod expand;
mod flow;
mod frame;
mod improve;
mod inst;
mod jumps;
mod lanes;
mod lift;
mod listing;
mod locals;
mod long_lives;
mod narrow;
mod operation;
mod print;
mod processor;
mod registers;
mod riscv64;
mod sums;
#[cfg(test)]
mod tests;
mod variables;
mod variadic;
mod vectors_as_integers;
mod words;

pub(crate) use aarch64::AARCH64;
pub(crate) use riscv64::RISCV64;

use crate::error::Fault;
use crate::legalize::{Editor, NonlocalJump, STACK_ALIGNMENT, SlotLayout, Walk, vectors};
use crate::listing::Steps;
use crate::unit::Unit;
use crate::{Allocator, Compiled, Goal};
use cranelift_codegen::ir::{self, StackSlotData, StackSlotKind};
use frame::Frame;
use gantry_dwarf::locations::Tracer;
use gantry_ir::{Body, Callee, FunctionFlags, Intrinsic, Position, SymbolId};
use gantry_machine::{InstructionSet, Part};
use listing::FrameNeeds;
use operation::Operations;
use processor::Processor;
use variables::{Follower, Sightings};
use words::Words;

pub(crate) fn compile(
    unit: &Unit,
    processor: &'static Processor,
    id: SymbolId,
    mut body: Body,
) -> Result<Compiled, Fault> {
    let flags = unit.module.symbols[id].function_flags();
    let (goal, chain) = (unit.options.machine_passes, unit.chains.get(&id));
    // A return address is signed as it is saved.
    let needs_leaf_frame = unit.options.leaf_frames || unit.options.branch_protection.signs_in_leaves;
    let wants_pointer = unit.options.frame_pointers || needs_leaf_frame || chain.is_some() || goal.is_none();
    let is_naked = flags.contains(FunctionFlags::NAKED);
    let mut needs = FrameNeeds {
        is_naked,
        reserved: asm::reserved_registers(processor, unit)?,
        returns_twice: flags.contains(FunctionFlags::CALLS_RETURNS_TWICE),
        frame_pointer: wants_pointer && !is_naked,
        ..FrameNeeds::default()
    };
    let plan = variables::plan(unit, processor, &body);
    let layout = SlotLayout::new(&body, goal.is_some() && !needs.returns_twice);
    let inst = body.insts().next().ok_or_else(|| Fault::internal("the function has no instructions"))?;
    let editor = &mut Editor { body: &mut body, unit, inst, copy_size: 16 };
    let mut operations = Operations::default();
    let no_room = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, STACK_ALIGNMENT.ilog2() as u8);
    let (locals, cells) = (editor.body.func.create_sized_stack_slot(no_room), operations.slot(editor));

    legalize(editor, processor, id, &mut operations, &mut needs)?;
    // Only the single-pass allocator gives each value a stack slot of its own, still intact at a second return.
    let backtracks = unit.options.allocator != Allocator::SinglePass && !needs.returns_twice;
    if !processor.has_vectors {
        vectors_as_integers::convert(editor);
    }
    let has_long_lives = backtracks && long_lives::move_to_frame(editor);
    let slots = lift::Slots { locals, cells, promotes_spills: goal.is_some() && backtracks };
    let locals = locals::place(editor, &mut operations, (layout, slots), flags, &mut needs);
    // The single-pass allocator reports next to nothing.
    plan.iter().filter(|_| backtracks).for_each(|plan| variables::label_values(plan, editor.body));
    let allocates = goal.is_some() || !operations.is_empty() || needs.reserved.meets(processor.allocatable);
    let code = cranelift::run(&mut body, unit, processor, backtracks)?;
    needs.has_wide_floats = processor.has_vectors && has_wide_values(&body);

    let mut words = Words::new(&body, &code);
    #[cfg(test)]
    assumptions::tests::sabotage(&mut words);
    assumptions::account(&words)?;
    (processor.patch_floats)(&mut words)?;
    let may_jump = matches!(goal, Some(Goal::Speed | Goal::Size)) && chain.is_none() && !needs.returns_twice;
    let source = lift::Source { unit, processor, words: &words, code: &code, slots, may_jump };
    let mut listing = lift::lift(&source, operations, needs, Sightings::new(&words, &code))?;
    asm::check_frame_pointer(&listing)?;
    let arguments = lift::argument_registers(processor, &body.func.signature.params).0;
    improve::Passes(Steps { unit, id }).run(&mut listing, allocates.then_some(arguments))?;

    if unit.options.separates_products && processor.set == InstructionSet::Aarch64 {
        aarch64::separate_products(&mut listing);
    }

    let frame = Frame::new(&listing);
    if is_naked && frame.size() != 0 {
        return Err(Fault::at(Position::default(), "a naked function has no frame, but this one needs one"));
    }
    let slots = if unit.shows_slots(&body.facts) { locals.locate_slots(&frame) } else { Vec::new() };
    let follower = plan.as_ref().zip(unit.placements.location_lists).and_then(|(plan, lists)| {
        let mut tracer = Tracer::new(plan, &body.facts, &slots, lists.version)?;
        if listing.insts().any(|inst| matches!(inst.op, inst::Op::TailCall(_))) {
            tracer.trace_all_slots(&slots);
        }
        Some(Follower::new(tracer, lists, &listing, &frame, &body.facts))
    });
    let (mut fragment, statements, traced) = emit::emit(unit, (id, &body.facts), (&listing, &frame), follower);
    if let Some(chain) = chain {
        let (register, offset) =
            locals.place_of(chain.cell, &frame).ok_or_else(|| Fault::internal("a slot has no place"))?;
        chain.locate(&mut fragment, unit.placements.read_only, register, offset)?;
    }
    let description = unit.describe(id, &body.facts, &slots, traced);
    Ok(Compiled {
        part: Part::Symbolic(fragment),
        statements,
        pointers: Vec::new(),
        description,
        exceeds_budget: listing.exceeds_budget || has_long_lives,
    })
}

fn legalize(
    editor: &mut Editor,
    processor: &Processor,
    id: SymbolId,
    operations: &mut Operations,
    needs: &mut FrameNeeds,
) -> Result<(), Fault> {
    let unit = editor.unit;
    vectors::narrow_types(editor, vectors::widest_vector(editor.body), 16)?;
    if unit.module.symbols[id].function_flags().contains(FunctionFlags::VARIADIC) && !needs.is_naked {
        needs.saves_arguments = variadic::receive(editor, operations, processor.variadics);
    }
    unit.labels.of(id).into_iter().for_each(|own| jumps::prepare_labels(editor, operations, own));
    if processor.has_vectors && unit.options.machine_passes.is_some() {
        aarch64::join_halves(editor, operations);
    }
    let mut walk = Walk::new(editor.body);
    while let Some(inst) = walk.current(editor.body) {
        editor.inst = inst;
        match editor.body.callee(inst) {
            Some(Callee::Symbol(callee)) if let Some(jump) = NonlocalJump::made_by(editor, callee) => {
                needs.returns_twice |= jump == NonlocalJump::Set;
                needs.frame_pointer |= jump == NonlocalJump::Set;
                jumps::jump_nonlocally(editor, operations, processor, jump);
            }
            Some(Callee::Asm(statement)) => {
                let statement = editor.body.asms[statement].clone();
                let expanded = asm::expand(editor, operations, processor, id, &statement);
                expanded.map_err(|message| Fault::at(editor.body.facts.insts[inst].position, message))?;
            }
            Some(Callee::Intrinsic(Intrinsic::Prefetch)) if processor.set == InstructionSet::Aarch64 => {
                aarch64::prefetch(editor, operations);
            }
            _ if aarch64::shorten_atomic(editor, operations) => {}
            _ if processor.set == InstructionSet::Riscv64 && riscv64::widen_atomic(editor, operations) => {}
            _ if processor.has_vectors && aarch64::select_neon(editor) => {}
            _ if expand::expand(editor, processor)? => {}
            _ => walk.pass(inst),
        }
    }
    if unit.options.branch_protection.signs_returns {
        aarch64::strip_return_addresses(editor, operations);
    }
    if unit.options.machine_passes.is_some() {
        (processor.prepare)(editor);
    }
    Ok(())
}

fn first_inst(body: &Body) -> ir::Inst {
    body.insts().next().expect("the function has instructions")
}

/// Cranelift also counts the bits of a 128-bit integer in a whole vector register.
fn has_wide_values(body: &Body) -> bool {
    let dfg = &body.func.dfg;
    body.insts().any(|inst| {
        let mut values = dfg.inst_values(inst).chain(dfg.inst_results(inst).iter().copied());
        let counts_bits = dfg.insts[inst].opcode() == ir::Opcode::Popcnt;
        values.any(|value| dfg.value_type(value).bytes() > 8 && (counts_bits || !dfg.value_type(value).is_int()))
    })
}
