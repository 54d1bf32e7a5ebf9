//! Gives every vector the type `i128`, once `lanes` has left only operations that move bits.

use super::lanes::wide_constant;
use crate::legalize::Editor;
use cranelift_codegen::ir::{Function, Inst, InstBuilder, InstructionData, Opcode, Type, Value, types};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) fn convert(editor: &mut Editor) {
    let insts: Vec<Inst> = editor.body.insts().collect();
    let dfg = editor.dfg();
    let vector_in = |&inst: &Inst| {
        let mut values = dfg.inst_results(inst).iter().chain(dfg.inst_args(inst));
        Some((inst, values.find_map(|&value| Some(dfg.value_type(value)).filter(|ty| ty.is_vector()))?))
    };
    let to_rewrite: Vec<(Inst, Type)> = insts.iter().filter_map(vector_in).collect();
    retype(&mut editor.body.func, &insts);
    for (inst, ty) in to_rewrite {
        editor.inst = inst;
        if let Some(result) = rewrite(editor, ty.lane_type()) {
            editor.replace(&[result]);
        }
    }
}

fn retype(func: &mut Function, insts: &[Inst]) {
    let (dfg, layout) = (&mut func.stencil.dfg, &func.stencil.layout);
    let mut renamed = FxHashMap::default();
    let is_vector = |dfg: &cranelift_codegen::ir::DataFlowGraph, value: Value| dfg.value_type(value).is_vector();
    for parameter in layout.blocks().flat_map(|block| dfg.block_params(block)).copied().collect::<Vec<_>>() {
        if is_vector(dfg, parameter) {
            renamed.insert(parameter, dfg.replace_block_param(parameter, types::I128));
        }
    }
    for result in insts.iter().flat_map(|&inst| dfg.inst_results(inst)).copied().collect::<Vec<_>>() {
        if is_vector(dfg, result) {
            renamed.insert(result, dfg.replace_result(result, types::I128));
        }
    }
    // The aliases stay, since the debugger's plan may name them.
    for &inst in insts {
        let resolved = dfg.inst_values(inst).map(|value| dfg.resolve_aliases(value));
        let values: SmallVec<[Value; 4]> =
            resolved.map(|value| renamed.get(&value).copied().unwrap_or(value)).collect();
        dfg.overwrite_inst_values(inst, values.into_iter());
    }
    for signature in dfg.signatures.values_mut().chain([&mut func.stencil.signature]) {
        let parameters = signature.params.iter_mut().chain(&mut signature.returns);
        parameters
            .filter(|parameter| parameter.value_type.is_vector())
            .for_each(|vector| vector.value_type = types::I128);
    }
}

/// `None` for an operation that means the same on an integer.
fn rewrite(editor: &mut Editor, lane_type: Type) -> Option<Value> {
    Some(match editor.data() {
        InstructionData::UnaryConst { constant_handle, .. } => {
            let bytes =
                editor.dfg().constants.get(constant_handle).as_slice().try_into().expect("a vector has 16 bytes");
            wide_constant(editor, i128::from_le_bytes(bytes))
        }
        InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }
            if editor.type_of(arg) == editor.result_type() =>
        {
            arg
        }
        InstructionData::Unary { opcode: Opcode::ScalarToVector, arg } => {
            let (low, zero) = (lane_bits(editor, arg), editor.ins().iconst(types::I64, 0));
            editor.ins().iconcat(low, zero)
        }
        InstructionData::BinaryImm8 { arg, imm, .. } => {
            let (half, shift) = position(lane_type, imm);
            let halves = <[Value; 2]>::from(editor.ins().isplit(arg));
            let shifted = editor.ins().ushr_imm_u(halves[half], shift);
            let bits = editor.resize(lane_type.as_int(), shifted, false);
            if lane_type.is_int() { bits } else { editor.cast(lane_type, bits) }
        }
        InstructionData::TernaryImm8 { args: [vector, lane], imm, .. } => {
            let (half, shift) = position(lane_type, imm);
            let mut halves = <[Value; 2]>::from(editor.ins().isplit(vector));
            let mask = (u64::MAX >> (64 - lane_type.bits())) << shift;
            let (others, bits) = (editor.ins().band_imm_s(halves[half], !mask as i64), lane_bits(editor, lane));
            let placed = editor.ins().ishl_imm_u(bits, shift);
            halves[half] = editor.ins().bor(others, placed);
            editor.ins().iconcat(halves[0], halves[1])
        }
        _ => return None,
    })
}

/// Which half a lane is in, and its first bit there.
fn position(lane_type: Type, lane: u8) -> (usize, i64) {
    let bit = lane_type.bits() * u32::from(lane);
    (bit as usize / 64, i64::from(bit % 64))
}

fn lane_bits(editor: &mut Editor, lane: Value) -> Value {
    let ty = editor.type_of(lane);
    let bits = if ty.is_int() { lane } else { editor.cast(ty.as_int(), lane) };
    editor.resize(types::I64, bits, false)
}
