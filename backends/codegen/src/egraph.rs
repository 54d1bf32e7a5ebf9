//! Cranelift's optimizer, as a step from the module's CLIF to the module's CLIF.

use crate::Error;
use crate::error::Fault;
use crate::legalize::keep_volatile_load;
use crate::legalize::vectors::widest_vector;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Inst, InstBuilder, InstructionData, Opcode};
use cranelift_codegen::settings::{self, Configurable, Flags};
use gantry_ir::{Body, FunctionFlags, InstFlags, TRAP_UNREACHABLE};
use std::sync::LazyLock;

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let mut builder = settings::builder();
    for (name, value) in [("opt_level", "speed"), ("enable_verifier", "false")] {
        builder.set(name, value).expect("Cranelift has this setting");
    }
    Flags::new(builder)
});

/// Runs the e-graph on the body of a function with these flags.
pub fn run_egraph(body: &mut Body, flags: FunctionFlags) -> Result<(), Error> {
    Ok(Fault::catch(|| simplify(body, flags))?)
}

fn simplify(body: &mut Body, flags: FunctionFlags) -> Result<(), Fault> {
    // It would forward a store made before `setjmp` to a load after the second return.
    if flags.contains(FunctionFlags::CALLS_RETURNS_TWICE) {
        return Ok(());
    }
    // Its rules take every vector to have at most 128 bits.
    if widest_vector(body) > 16 {
        return Ok(());
    }
    if heeds_float_environment(flags) && computes_with_floats(body) {
        return Ok(());
    }
    // It does not say what becomes of a value or a store.
    body.facts.bindings = None;
    fence_accesses(body);
    let mut context = Context::for_function(std::mem::replace(&mut body.func, cranelift_codegen::ir::Function::new()));
    context.flowgraph();
    let outcome = context.eliminate_unreachable_code(&*FLAGS).and_then(|()| {
        context.remove_constant_phis(&*FLAGS)?;
        context.func.dfg.resolve_all_aliases();
        context.egraph_pass(&*FLAGS, &mut ControlPlane::default())
    });
    body.func = context.func;
    clean_up(body);
    outcome.map_err(|error| Fault::internal(error.to_string()))
}

/// To the e-graph floating point is pure. It folds an overflow, moves an operation out of its loop whatever guards it,
/// and merges two across a change of the rounding mode.
fn heeds_float_environment(flags: FunctionFlags) -> bool {
    !flags.contains(FunctionFlags::NO_TRAPPING_MATH) || flags.contains(FunctionFlags::ROUNDING_MATH)
}

fn computes_with_floats(body: &Body) -> bool {
    let dfg = &body.func.dfg;
    body.insts().any(|inst| {
        let opcode = dfg.insts[inst].opcode();
        let only_moves = opcode.can_load() || opcode.can_store() || opcode.is_call() || opcode.is_terminator();
        let mut values = dfg.inst_args(inst).iter().chain(dfg.inst_results(inst));
        !only_moves && values.any(|&value| dfg.value_type(value).lane_type().is_float())
    })
}

/// The e-graph knows nothing of volatile, and merges even atomic stores. It moves no access past a sequence point.
fn fence_accesses(body: &mut Body) {
    let is_ordered = |&inst: &Inst| {
        body.facts.insts[inst].flags.contains(InstFlags::VOLATILE)
            || matches!(body.func.dfg.insts[inst].opcode(), Opcode::AtomicLoad | Opcode::AtomicStore)
    };
    for inst in body.insts().filter(is_ordered).collect::<Vec<_>>() {
        keep_volatile_load(&mut body.func.dfg, inst);
        FuncCursor::new(&mut body.func).at_inst(inst).ins().sequence_point();
        FuncCursor::new(&mut body.func).after_inst(inst).ins().sequence_point();
    }
}

fn clean_up(body: &mut Body) {
    let mut cursor = FuncCursor::new(&mut body.func);
    while cursor.next_block().is_some() {
        while let Some(inst) = cursor.next_inst() {
            match cursor.func.dfg.insts[inst] {
                InstructionData::NullAry { opcode: Opcode::SequencePoint }
                | InstructionData::CondTrap { code: TRAP_UNREACHABLE, .. } => {
                    cursor.remove_inst_and_step_back();
                }
                // An instruction now stands for all that computed the same, whatever they promised.
                _ => {
                    body.facts.insts[inst].flags -= InstFlags::NO_SIGNED_WRAP
                        | InstFlags::NO_UNSIGNED_WRAP
                        | InstFlags::EXACT
                        | InstFlags::IN_OBJECT
                }
            }
        }
    }
}
