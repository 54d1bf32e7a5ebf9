//! AArch64 and RISC-V. Cranelift's code is kept as it is, so all that CLIF cannot say is said before it runs, or
//! patched in without moving an instruction.
//!
//! `operations` and `lanes` replace what Cranelift does not lower, `frame` places the locals, `variadic` and
//! `save_area` save registers, `jumps` lead to addresses, and `emit` patches the `words` and makes a fragment of them.
//! What differs is in a [`Processor`], and what the patches rely on is in `assumptions`.

mod aarch64;
mod assumptions;
mod emit;
mod frame;
mod jumps;
mod lanes;
mod operations;
mod riscv64;
mod save_area;
mod text;
mod variables;
mod variadic;
mod vectors_as_integers;
mod words;

pub(crate) use aarch64::AARCH64;
pub(crate) use riscv64::RISCV64;

use crate::error::Fault;
use crate::legalize::{Editor, NonlocalJump, SlotLayout, Walk, vectors};
use crate::unit::Unit;
use crate::{Allocator, Compiled};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExtFuncData, ExternalName, FuncRef, Function, Inst, Signature, SourceLoc};
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_codegen::{CompiledCode, Context, isa};
use gantry_ir::{Body, Callee, FunctionFlags, Position, SymbolId};
use gantry_machine::Part;
use save_area::SaveArea;
use words::{Step, Words};

pub(crate) struct Processor {
    cranelift_triple: &'static str,
    cranelift_features: &'static [&'static str],
    has_vectors: bool,
    has_overflow_flags: bool,
    /// Whether it can round to an integral value and raise no exception.
    has_rounding: bool,
    /// Whether a word may write a register that the callee must save, and that Cranelift does not.
    writes_unsaved_register: Option<fn(u32) -> bool>,
    /// Makes the floating-point instructions heed the environment as C's operators do.
    patch_floats: fn(&mut Words) -> Result<(), Fault>,
    variadics: variadic::Style,
    /// DWARF's numbers.
    frame_pointer: u16,
    return_address: u16,
    first_float_register: u16,
    first_argument_register: u16,
    /// A bit for each general register that a call preserves, and for each floating-point one.
    saved_registers: [u32; 2],
    /// The ELF type of one of Cranelift's relocations.
    relocation: fn(Reloc) -> Option<u32>,
    /// Computes an address that Cranelift loads from the GOT.
    near_address: &'static [Step],
    /// The two models of thread-local storage that make no call, in the place of the one that Cranelift has.
    initial_exec: &'static [Step],
    local_exec: &'static [Step],
    /// A call whose distance is still zero, and how to point it at code this many bytes after it.
    call: &'static [Step],
    aim_call: fn(&mut [u32], u32),
    routine: fn(Routine) -> &'static [u32],
    breakpoint: u32,
    no_operation: u32,
    /// If a jump through a table of so many entries starts here, makes it go to the address whose low half is its
    /// index. Gives the distance from here to where each entry leads.
    jump_past_table: fn(&mut [u32], usize) -> Option<Vec<u32>>,
}

/// Code that follows a function which calls it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Routine {
    /// `(to, size)`: sets the stack pointer to `to`, touching each page on the way down, and copies the `size` bytes
    /// that were at the old one.
    MoveFrame,
    Nothing,
    /// `(buffer)`
    LongJump,
}

impl Routine {
    const ALL: [Routine; 3] = [Routine::MoveFrame, Routine::Nothing, Routine::LongJump];

    fn name(self) -> ExternalName {
        ExternalName::testcase(format!("{self:?}"))
    }

    fn named(name: &ExternalName) -> Option<Routine> {
        let ExternalName::TestCase(_) = name else { return None };
        Routine::ALL.into_iter().find(|routine| routine.name() == *name)
    }

    fn import(self, func: &mut Function, signature: Signature) -> FuncRef {
        let signature = func.import_signature(signature);
        func.import_function(ExtFuncData { name: self.name(), signature, colocated: true, patchable: false })
    }
}

pub(crate) fn compile(unit: &Unit, processor: &Processor, id: SymbolId, mut body: Body) -> Result<Compiled, Fault> {
    let flags = unit.module.symbols[id].function_flags();
    if flags.contains(FunctionFlags::NAKED) {
        return Err(Fault::at(
            Position::default(),
            format!("naked functions are not supported on {}", unit.target.triple),
        ));
    }
    let returns_twice = flags.contains(FunctionFlags::CALLS_RETURNS_TWICE);
    let plan = variables::plan(unit, processor, &body);
    let slots = SlotLayout::new(&body, unit.options.machine_passes.is_some() && !returns_twice);
    let inst = body.insts().next().ok_or_else(|| Fault::internal("the function has no instructions"))?;
    let editor = &mut Editor { body: &mut body, unit, inst, copy_size: 16 };

    vectors::narrow_types(editor, vectors::widest_vector(editor.body), 16)?;
    let mut area = SaveArea::default();
    if flags.contains(FunctionFlags::VARIADIC) {
        area = variadic::receive(editor, processor.variadics);
    }
    // Code that reaches into the caller's stack must know the area's size before the registers are allocated.
    if processor.writes_unsaved_register.is_some() {
        area.has_fs1 |= save_area::skip_fs1_in_parameters(editor);
    }
    let own_labels = unit.labels.of(id);
    let breakpoints = own_labels.map_or(Vec::new(), |own| jumps::prepare_labels(editor, own));
    let mut walk = Walk::new(editor.body);
    while let Some(inst) = walk.current(editor.body) {
        editor.inst = inst;
        if let Some(Callee::Symbol(callee)) = editor.body.callee(inst)
            && let Some(jump) = NonlocalJump::made_by(editor, callee)
        {
            // The functions that a jump leaves may have changed any register.
            area.has_fs1 |= jump == NonlocalJump::Set && processor.writes_unsaved_register.is_some();
            jumps::jump_nonlocally(editor, jump);
        } else if !operations::expand(editor, processor)? {
            walk.pass(inst);
        }
    }
    // Only the single-pass allocator gives each value a stack slot of its own, still intact at a second return.
    let backtracks = unit.options.allocator != Allocator::SinglePass && !returns_twice;
    // The single-pass allocator reports next to nothing.
    plan.iter().filter(|_| backtracks).for_each(|plan| variables::label_values(plan, editor.body));
    if !processor.has_vectors {
        vectors_as_integers::convert(editor);
    }
    let frame = frame::place_locals(editor, slots, flags);
    let chain = unit.chains.get(&id);
    let is_inspected = frame.is_inspected || chain.is_some();
    let needs_frame_pointer = is_inspected || unit.options.frame_pointers || !backtracks || area.bytes() > 0;
    let code = run_cranelift(&mut body, unit, processor, backtracks, needs_frame_pointer)?;

    let mut words = Words::new(&body, &code);
    #[cfg(test)]
    assumptions::tests::sabotage(&mut words);
    assumptions::account(&words)?;
    area.has_fs1 |= processor.writes_unsaved_register.is_some_and(|writes| words.all.iter().copied().any(writes));
    let places = own_labels.map(|own| jumps::place_labels(&mut words, processor, own, &breakpoints)).transpose()?;
    let (mut fragment, start) =
        emit::Emitter::new(unit, processor, words, &code, area).finish(id, &places.unwrap_or_default())?;
    if unit.options.symbolic {
        text::split_into_words(&mut fragment, unit.object.architecture);
    }
    if let Some(chain) = chain {
        let offset = frame.offset_of(chain.cell, &code).ok_or_else(|| Fault::internal("a slot has no place"))?;
        chain.locate(&mut fragment, unit.placements.read_only, processor.frame_pointer, offset)?;
    }
    let slots = if unit.shows_slots(&body.facts) { frame.locate_slots(processor, &code) } else { Vec::new() };
    let trace = |(plan, lists)| {
        variables::Code { processor, body: &body, compiled: &code, start }.trace(&plan, &slots, lists, &mut fragment)
    };
    let traced = plan.zip(unit.placements.location_lists).map(trace).unwrap_or_default();
    let description = unit.describe(id, &body.facts, &slots, traced);
    Ok(Compiled {
        part: Part::Symbolic(fragment),
        statements: Vec::new(),
        pointers: Vec::new(),
        description,
        exceeds_budget: false,
    })
}

fn first_inst(body: &Body) -> Inst {
    body.insts().next().expect("the function has instructions")
}

fn run_cranelift(
    body: &mut Body,
    unit: &Unit,
    processor: &Processor,
    backtracks: bool,
    needs_frame_pointer: bool,
) -> Result<CompiledCode, Fault> {
    let mut shared = settings::builder();
    for (name, value) in [
        ("regalloc_algorithm", if backtracks { "backtracking" } else { "single_pass" }),
        ("enable_verifier", &unit.options.verify.to_string()),
        ("preserve_frame_pointers", &needs_frame_pointer.to_string()),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("is_pic", "true"),
        ("tls_model", "elf_gd"),
    ] {
        shared.set(name, value).expect("Cranelift has this setting");
    }
    let mut builder = isa::lookup_by_name(processor.cranelift_triple).expect("Cranelift is built with this processor");
    processor
        .cranelift_features
        .iter()
        .for_each(|feature| builder.enable(feature).expect("Cranelift has this feature"));
    let isa = builder.finish(Flags::new(shared)).expect("the settings agree");

    // Each instruction's location is its own number. They are stored relative to the first, which must be the least.
    body.func.params.ensure_base_srcloc(SourceLoc::new(0));
    for inst in body.insts().collect::<Vec<_>>() {
        body.func.set_srcloc(inst, SourceLoc::new(inst.as_u32()));
    }
    for callee in body.func.dfg.ext_funcs.keys() {
        let named = body.resolve(&body.func.dfg.ext_funcs[callee].name);
        let uses_table = matches!(named, Some(gantry_ir::Callee::Symbol(symbol)) if unit.calls_through_table(symbol));
        body.func.dfg.ext_funcs[callee].colocated = !uses_table;
    }
    let mut context = Context::new();
    std::mem::swap(&mut context.func, &mut body.func);
    context.flowgraph();
    let compiled = context.compile(&*isa, &mut ControlPlane::default()).map(drop);
    compiled.map_err(|error| Fault::internal(format!("Cranelift failed: {:?}", error.inner)))?;
    std::mem::swap(&mut context.func, &mut body.func);
    Ok(context.take_compiled_code().expect("the function was compiled"))
}
