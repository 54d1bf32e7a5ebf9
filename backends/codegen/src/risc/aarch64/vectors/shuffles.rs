//! Cranelift finds an instruction for a shuffle only if its operands come in the instruction's order, and otherwise looks
//! each byte up in two fixed registers.

use crate::legalize::Editor;
use cranelift_codegen::ir::types::I8X16;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Value};
use std::sync::LazyLock;

/// For each byte of the result, its number among the 32 of the operands.
type Picks = [u8; 16];

/// What `ext`, `dup`, `rev`, `uzp`, `zip` and `trn` do.
static NATIVE: LazyLock<Vec<Picks>> = LazyLock::new(|| {
    let mut all: Vec<Picks> = (0..16).map(|start| of_lanes(1, |lane| lane + start)).collect();
    for size in [1, 2, 4, 8] {
        let count = 16 / size;
        all.extend((0..count).map(|chosen| of_lanes(size, |_| chosen)));
        let groups = [2, 4, 8].into_iter().filter(|&group| group > size);
        all.extend(groups.map(|group| of_lanes(size, |lane| lane ^ (group / size - 1))));
        for second in [0, 1] {
            all.push(of_lanes(size, |lane| lane * 2 + second));
            all.push(of_lanes(size, |lane| (lane + second * count) / 2 + lane % 2 * count));
            all.push(of_lanes(size, |lane| lane / 2 * 2 + second + lane % 2 * count));
        }
    }
    all
});

fn of_lanes(size: u8, pick: impl Fn(u8) -> u8) -> Picks {
    std::array::from_fn(|byte| pick(byte as u8 / size) * size + byte as u8 % size)
}

pub(super) fn simpler(editor: &mut Editor) -> Option<Value> {
    let InstructionData::Shuffle { args: [a, b], imm, .. } = editor.data() else { return None };
    let picks: Picks = editor.dfg().immediates[imm].as_slice().try_into().ok()?;
    if NATIVE.contains(&picks) || picks.iter().any(|&pick| pick >= 32) {
        return None;
    }
    let exchanged = picks.map(|pick| pick ^ 16);
    if NATIVE.contains(&exchanged) {
        return Some(shuffle(editor, b, a, &exchanged));
    }
    let source_of = |pick: u8| if pick < 16 { a } else { b };
    let only = source_of(picks[0]);
    if picks.iter().any(|&pick| editor.without_casts(source_of(pick)) != editor.without_casts(only)) {
        return None;
    }
    let within = picks.map(|pick| pick % 16);
    Some(match NATIVE.iter().find(|native| native.map(|pick| pick % 16) == within) {
        Some(native) => shuffle(editor, only, only, native),
        None => {
            let indices = editor.vector_constant(I8X16, &within);
            editor.ins().swizzle(only, indices)
        }
    })
}

fn shuffle(editor: &mut Editor, a: Value, b: Value, picks: &Picks) -> Value {
    let mask = editor.body.func.dfg.immediates.push(picks[..].into());
    editor.ins().shuffle(a, b, mask)
}
