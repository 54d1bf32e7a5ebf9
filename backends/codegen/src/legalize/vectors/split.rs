//! An operation on wide vectors as two on their halves.

use super::build::{half_of, is_wide};
use super::{convert, expand};
use crate::legalize::Editor;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Value, types};
use gantry_ir::Intrinsic;
use smallvec::SmallVec;

/// False for a call or a return, which cannot be split.
pub(crate) fn split(editor: &mut Editor) -> bool {
    let result = match (editor.vector_operation(), editor.data()) {
        (Some(Intrinsic::MaskedStore), _) => return masked_store(editor),
        (Some(intrinsic), _) => match operation(editor, intrinsic) {
            Some(result) => result,
            None => return expand::by_lanes(editor, intrinsic),
        },
        (_, InstructionData::Store { args: [vector, address], flags, offset, .. }) => {
            let flags = editor.dfg().mem_flags[flags];
            for (index, half) in editor.halves(vector).into_iter().enumerate() {
                let address = part_address(editor, address, index, editor.type_of(half).bytes());
                let store = editor.ins().store(flags, half, address, offset);
                editor.body.facts.insts[store] = editor.body.facts.insts[editor.inst];
            }
            return editor.replace(&[]);
        }
        (_, data) if data.opcode().is_call() || data.opcode().is_terminator() => return false,
        _ => instruction(editor),
    };
    editor.replace(&[result])
}

fn part_address(editor: &mut Editor, address: Value, index: usize, size: u32) -> Value {
    if index == 0 { address } else { editor.ins().iadd_imm_u(address, i64::from(size)) }
}

/// One half of each vector among the arguments, and the others as they are.
fn half_arguments(editor: &mut Editor, index: usize) -> SmallVec<[Value; 8]> {
    let mut arguments = editor.arguments();
    for argument in &mut arguments {
        if is_wide(editor.type_of(*argument)) {
            *argument = editor.half(*argument, index);
        }
    }
    arguments
}

fn instruction(editor: &mut Editor) -> Value {
    let (ty, data) = (editor.result_type(), editor.data());
    if !is_wide(ty) {
        return reduce(editor);
    }
    let half = half_of(ty);
    let make_half = |index: usize| match data {
        InstructionData::UnaryConst { .. } => editor.half(editor.dfg().first_result(editor.inst), index),
        InstructionData::Load { arg, flags, offset, .. } => {
            let (flags, address) = (editor.dfg().mem_flags[flags], part_address(editor, arg, index, half.bytes()));
            let loaded = editor.ins().load(half, flags, address, offset);
            let load = editor.dfg().value_def(loaded).unwrap_inst();
            editor.body.facts.insts[load] = editor.body.facts.insts[editor.inst];
            loaded
        }
        InstructionData::Unary { opcode: Opcode::ScalarToVector, .. } if index == 1 => editor.repeated(half, 0),
        InstructionData::TernaryImm8 { args: [vector, scalar], imm, .. } => {
            let (old, count) = (editor.half(vector, index), half.lane_count() as u8);
            if usize::from(imm / count) == index { editor.ins().insertlane(old, scalar, imm % count) } else { old }
        }
        InstructionData::Ternary { opcode: Opcode::Select | Opcode::SelectSpectreGuard, .. } => {
            let arguments = half_arguments(editor, index);
            editor.ins().select(arguments[0], arguments[1], arguments[2])
        }
        _ => {
            let arguments = half_arguments(editor, index);
            editor.repeat(&arguments, half)
        }
    };
    let halves = [0, 1].map(make_half);
    editor.concat(halves)
}

/// For an instruction that gives a scalar.
fn reduce(editor: &mut Editor) -> Value {
    let (ty, vector) = (editor.result_type(), editor.argument(0));
    let count = editor.type_of(vector).lane_count() as u8 / 2;
    if let InstructionData::BinaryImm8 { imm, .. } = editor.data() {
        let half = editor.half(vector, usize::from(imm / count));
        return editor.ins().extractlane(half, imm % count);
    }
    let halves = editor.halves(vector);
    match editor.opcode() {
        Opcode::VanyTrue => {
            let either = editor.ins().bor(halves[0], halves[1]);
            editor.ins().vany_true(either)
        }
        Opcode::VallTrue => {
            let [low, high] = halves.map(|half| editor.ins().vall_true(half));
            editor.ins().band(low, high)
        }
        _ => {
            let [low, high] = halves.map(|half| {
                let bits = editor.ins().vhigh_bits(if count > 32 { types::I64 } else { types::I32 }, half);
                editor.resize(types::I64, bits, false)
            });
            let high = editor.ins().ishl_imm_u(high, i64::from(count));
            let all = editor.ins().bor(low, high);
            editor.resize(ty, all, false)
        }
    }
}

/// `None` if it must go lane by lane.
fn operation(editor: &mut Editor, intrinsic: Intrinsic) -> Option<Value> {
    let ty = editor.result_type();
    let halves = match intrinsic {
        Intrinsic::ConvertSigned | Intrinsic::ConvertUnsigned => return Some(convert::split(editor, intrinsic)),
        Intrinsic::Gather => return None,
        Intrinsic::Permute => {
            let picks = editor.constant_picks()?;
            let (low, high) = picks.split_at(picks.len() / 2);
            [low, high].map(|picks| permute_half(editor, picks))
        }
        Intrinsic::NarrowWrapping | Intrinsic::NarrowSigned | Intrinsic::NarrowUnsigned => [0, 1].map(|index| {
            let halves = editor.halves(editor.argument(index));
            editor.operate(intrinsic, &halves, half_of(ty))
        }),
        _ => [0, 1].map(|index| {
            let mut arguments = half_arguments(editor, index);
            if intrinsic == Intrinsic::MaskedLoad {
                arguments[0] = part_address(editor, arguments[0], index, ty.bytes() / 2);
            }
            editor.operate(intrinsic, &arguments, half_of(ty))
        }),
    };
    Some(editor.concat(halves))
}

/// A half of the result may draw on all four halves of the operands.
fn permute_half(editor: &mut Editor, picks: &[u8]) -> Value {
    let count = picks.len() as u32;
    let source_of = |lane: u32| u32::from(picks[lane as usize]) / count;
    let sources: SmallVec<[u32; 4]> =
        (0..4).filter(|&source| (0..count).any(|lane| source_of(lane) == source)).collect();
    let mut from_pair = |pair: &[u32]| {
        let (first, last) = (pair[0], pair[pair.len() - 1]);
        let [a, b] = [first, last].map(|source| editor.half(editor.argument(source as usize / 2), source as usize % 2));
        let start = |lane| if source_of(lane) == last && last != first { count } else { 0 };
        editor.permute(a, b, |lane| start(lane) + u32::from(picks[lane as usize]) % count)
    };
    let parts: SmallVec<[Value; 2]> = sources.chunks(2).map(&mut from_pair).collect();
    match parts[..] {
        [first, second] => {
            editor.permute(first, second, |lane| if source_of(lane) > sources[1] { count + lane } else { lane })
        }
        _ => parts[0],
    }
}

fn masked_store(editor: &mut Editor) -> bool {
    for index in 0..2 {
        let mut arguments = half_arguments(editor, index);
        let size = editor.type_of(arguments[1]).bytes();
        arguments[0] = part_address(editor, arguments[0], index, size);
        editor.call_operation(Intrinsic::MaskedStore, &arguments, None);
    }
    editor.replace(&[])
}
