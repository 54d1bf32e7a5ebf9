//! A vector of 64 bits is an `f64`. This spares the moves that take one out of a register's high half, or put one there.
//!
//! An intrinsic's operand has the constraint `Uh` if its instruction has a second form, such as `umull2` or `xtn2`, which
//! reads or writes the high half instead.

use super::{call, instruction};
use crate::legalize::Editor;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::types::{F64, F64X2};
use cranelift_codegen::ir::{Inst, InstBuilder, InstructionData, Opcode, Value};
use gantry_ir::{AsmRole, Callee, InlineAsm};
use rustc_hash::FxHashMap;

const HALF: &str = "Uh";

/// For a constant of 64 bits, the vector that has it twice.
type Doubled = FxHashMap<Value, Value>;

/// Where a register has 64 bits.
#[derive(Clone, Copy)]
enum Half {
    /// The value may have only those.
    Low(Value),
    High(Value),
}

pub(super) fn moves_half(editor: &Editor, inst: Inst) -> bool {
    let dfg = editor.dfg();
    matches!(dfg.insts[inst].opcode(), Opcode::Extractlane | Opcode::Insertlane) && dfg.ctrl_typevar(inst) == F64X2
}

pub(super) fn join(editor: &mut Editor) {
    let insts: Vec<Inst> = editor.body.insts().collect();
    let mut use_counts = SecondaryMap::<Value, u32>::new();
    for value in insts.iter().flat_map(|&inst| editor.dfg().inst_values(inst)) {
        use_counts[editor.dfg().resolve_aliases(value)] += 1;
    }
    let mut doubled = Doubled::default();
    // A narrowing instruction that is taken in comes before the one that takes it.
    for inst in insts {
        editor.inst = inst;
        if let Some([low, high]) = combined(editor) {
            let is_private = use_counts[high] == 1;
            if is_private && narrow_into_high_half(editor, low, high) {
                continue;
            }
            let whole = combine(editor, low, high);
            editor.replace(&[whole]);
        } else if let Some(result) = read_high_halves(editor, &mut doubled) {
            editor.replace(&[result]);
        }
    }
}

fn definition(editor: &Editor, value: Value) -> Option<InstructionData> {
    editor.definition(editor.dfg().resolve_aliases(value))
}

/// The halves of which the instruction makes a vector.
fn combined(editor: &Editor) -> Option<[Value; 2]> {
    let InstructionData::TernaryImm8 { opcode: Opcode::Insertlane, args: [rest, high], imm: 1 } = editor.data() else {
        return None;
    };
    let InstructionData::Unary { opcode: Opcode::Splat, arg: low } = definition(editor, rest)? else { return None };
    (editor.type_of(high) == F64).then(|| [low, high].map(|half| editor.dfg().resolve_aliases(half)))
}

fn locate(editor: &Editor, half: Value) -> Half {
    match definition(editor, half) {
        Some(InstructionData::BinaryImm8 { opcode: Opcode::Extractlane, arg, imm: 1 }) => Half::High(arg),
        _ => Half::Low(half),
    }
}

fn constant_bits(editor: &Editor, half: Value) -> Option<u64> {
    let InstructionData::UnaryIeee64 { imm, .. } = definition(editor, half)? else { return None };
    Some(imm.bits())
}

fn combine(editor: &mut Editor, low: Value, high: Value) -> Value {
    match [low, high].map(|half| constant_bits(editor, half)) {
        [Some(low), Some(high)] => return editor.lane_constants(F64X2, |lane| [low, high][lane as usize] as i64),
        [_, Some(0)] => return editor.ins().scalar_to_vector(F64X2, low),
        _ => {}
    }
    let (template, role, sources) = match (locate(editor, low), locate(editor, high)) {
        (Half::Low(a), Half::Low(b)) => ("zip1 %0.2d, %1.2d, %2.2d", AsmRole::Output, [a, b]),
        (Half::High(a), Half::High(b)) => ("zip2 %0.2d, %1.2d, %2.2d", AsmRole::Output, [a, b]),
        (Half::High(a), Half::Low(b)) => ("ext %0.16b, %1.16b, %2.16b, #8", AsmRole::Output, [a, b]),
        (Half::Low(a), Half::High(b)) => ("ins %0.d[1], %1.d[1]", AsmRole::InOut, [a, b]),
    };
    instruction(editor, template, role, &sources, F64X2)
}

/// The statement that an instruction calls, as its second form, if the operands that this changes have the role.
fn second_form(editor: &Editor, inst: Inst, role: AsmRole) -> Option<InlineAsm> {
    let Callee::Asm(statement) = editor.body.callee(inst)? else { return None };
    let first = &editor.body.asms[statement];
    let has_half = first.operands.iter().any(|operand| operand.constraint == HALF && operand.role == role);
    if !has_half || first.has_effects() || first.template.contains('\n') {
        return None;
    }
    let mut second = InlineAsm { template: first.template.replacen(' ', "2 ", 1), ..first.clone() };
    for (number, operand) in second.operands.iter_mut().enumerate().filter(|(_, it)| it.constraint == HALF) {
        operand.constraint = "w".to_owned();
        for (half, whole) in [("8b", "16b"), ("4h", "8h"), ("2s", "4s")] {
            second.template = second.template.replace(&format!("%{number}.{half}"), &format!("%{number}.{whole}"));
        }
    }
    Some(second)
}

/// True if it replaced the editor's instruction and that which computes `high`.
fn narrow_into_high_half(editor: &mut Editor, low: Value, high: Value) -> bool {
    let layout = &editor.body.func.layout;
    let is_near = |&inst: &Inst| layout.inst_block(inst) == layout.inst_block(editor.inst);
    let Some(narrowing) = editor.dfg().value_def(high).inst().filter(is_near) else { return false };
    let Some(mut asm) = second_form(editor, narrowing, AsmRole::Output) else { return false };
    asm.operands[0].role = AsmRole::InOut;
    let arguments = [&[low], editor.dfg().inst_args(narrowing)].concat();
    let whole = call(editor, asm, &arguments, F64X2);
    // A fault in an immediate is reported where the program has it.
    let joined = editor.dfg().value_def(whole).unwrap_inst();
    editor.body.facts.insts[joined].position = editor.body.facts.insts[narrowing].position;
    editor.body.func.layout.remove_inst(narrowing);
    editor.replace(&[whole])
}

fn read_high_halves(editor: &mut Editor, doubled: &mut Doubled) -> Option<Value> {
    let Callee::Asm(statement) = editor.body.callee(editor.inst)? else { return None };
    let inputs = editor.body.asms[statement].operands.iter().filter(|operand| operand.role != AsmRole::Output);
    let halves: Vec<usize> = inputs.enumerate().filter(|(_, it)| it.constraint == HALF).map(|(at, _)| at).collect();
    let mut arguments = editor.arguments();
    if !halves.iter().any(|&at| matches!(locate(editor, arguments[at]), Half::High(_))) {
        return None;
    }
    let asm = second_form(editor, editor.inst, AsmRole::Input)?;
    for at in halves {
        arguments[at] = in_high_half(editor, doubled, arguments[at])?;
    }
    Some(call(editor, asm, &arguments, editor.result_type()))
}

/// A vector whose high half has these bits, if that takes no move.
fn in_high_half(editor: &mut Editor, doubled: &mut Doubled, half: Value) -> Option<Value> {
    if let Some(bits) = constant_bits(editor, half) {
        // It goes where the half is made, which may be outside a loop.
        let made_by = editor.dfg().value_def(half).inst()?;
        let user = std::mem::replace(&mut editor.inst, made_by);
        let whole = *doubled.entry(half).or_insert_with(|| editor.repeated(F64X2, bits as i64));
        editor.inst = user;
        return Some(whole);
    }
    let InstructionData::BinaryImm8 { opcode: Opcode::Extractlane, arg, imm } = definition(editor, half)? else {
        return None;
    };
    let is_uniform = definition(editor, editor.without_casts(arg)).is_some_and(|data| data.opcode() == Opcode::Splat);
    (imm == 1 || is_uniform).then_some(arg)
}
