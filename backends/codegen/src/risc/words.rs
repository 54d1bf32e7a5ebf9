//! Cranelift's code as words to patch. Each patch first checks that it has the words that it was written for.

use crate::error::Fault;
use cranelift_codegen::ir::{Inst, Opcode};
use cranelift_codegen::{CompiledCode, Final, MachSrcLoc};
use gantry_ir::Body;
use std::collections::BTreeMap;
use std::ops::Range;

pub(super) const WORD: u32 = 4;

/// One word of a sequence that is replaced by another of the same length.
#[derive(Clone, Copy)]
pub(super) struct Step {
    expected: u32,
    /// The bits in which the word may differ from `expected`.
    operands: u32,
    becomes: u32,
    keeps_operands: bool,
    pub relocation: Option<(u32, Aim)>,
}

/// What a relocation refers to.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    Symbol,
    /// The sequence's first word, as the second half of a RISC-V address does.
    Start,
}

impl Step {
    pub const fn keep(expected: u32, operands: u32) -> Step {
        Step::change(expected, operands, expected)
    }

    /// Another operation on the same operands.
    pub const fn change(expected: u32, operands: u32, becomes: u32) -> Step {
        Step { expected, operands, becomes, keeps_operands: true, relocation: None }
    }

    pub const fn replace(expected: u32, operands: u32, becomes: u32) -> Step {
        Step { keeps_operands: false, ..Step::change(expected, operands, becomes) }
    }

    pub const fn relocated(self, kind: u32, aim: Aim) -> Step {
        Step { relocation: Some((kind, aim)), ..self }
    }
}

pub(super) struct Words<'a> {
    pub body: &'a Body,
    pub locations: &'a [MachSrcLoc<Final>],
    pub all: Vec<u32>,
}

impl<'a> Words<'a> {
    pub fn new(body: &'a Body, code: &'a CompiledCode) -> Words<'a> {
        let mut bytes = code.buffer.data().to_vec();
        bytes.resize(bytes.len().next_multiple_of(WORD as usize), 0);
        let all = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Words { body, locations: code.buffer.get_srclocs_sorted(), all }
    }

    pub fn end(&self) -> u32 {
        self.all.len() as u32 * WORD
    }

    pub fn at(&mut self, offset: u32) -> &mut [u32] {
        &mut self.all[(offset / WORD) as usize..]
    }

    pub fn get(&self, offset: u32) -> u32 {
        self.all[(offset / WORD) as usize]
    }

    pub fn rewrite(&mut self, offset: u32, steps: &[Step]) -> Result<(), Fault> {
        rewrite(self.at(offset), steps)
    }

    /// Each range of code, and the instruction that it was lowered from.
    pub fn origins(&self) -> impl Iterator<Item = (Range<u32>, Inst)> + use<'a> {
        let ranges = self.locations.iter().filter(|range| !range.loc.is_default());
        ranges.map(|range| (range.start..range.end, Inst::from_u32(range.loc.bits())))
    }

    /// The offset of the one machine instruction that passes `test`, in the code of each chosen instruction.
    /// Constants may lie within that code, and `next` gives the distance that leads over them.
    pub fn find_in_each(
        &self,
        is_chosen: impl Fn(Inst) -> bool,
        next: fn(u32) -> Option<u32>,
        test: fn(u32) -> bool,
    ) -> Result<Vec<u32>, Fault> {
        let mut found = BTreeMap::<Inst, Vec<u32>>::new();
        for (range, inst) in self.origins().filter(|&(_, inst)| is_chosen(inst)) {
            let following = |&offset: &u32| Some(offset + next(self.get(offset))?).filter(|next| range.contains(next));
            let offsets = std::iter::successors(Some(range.start), following);
            found.entry(inst).or_default().extend(offsets.filter(|&offset| test(self.get(offset))));
        }
        let only = |(inst, offsets): (Inst, Vec<u32>)| match offsets[..] {
            [offset] => Ok(offset),
            _ => {
                let (opcode, count) = (self.opcode(inst), offsets.len());
                Err(Fault::internal(format!("Cranelift's code for '{opcode}' has {count} words to patch, not one")))
            }
        };
        found.into_iter().map(only).collect()
    }

    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.body.func.dfg.insts[inst].opcode()
    }
}

fn rewrite(words: &mut [u32], steps: &[Step]) -> Result<(), Fault> {
    let Some(words) = words.get_mut(..steps.len()) else {
        return Err(Fault::internal("Cranelift's code ends within a sequence that is to be patched"));
    };
    for (word, step) in words.iter_mut().zip(steps) {
        if *word & !step.operands != step.expected {
            let expected = step.expected;
            return Err(Fault::internal(format!("Cranelift wrote {word:#010x} where {expected:#010x} was expected")));
        }
        let kept = if step.keeps_operands { *word & step.operands } else { 0 };
        *word = step.becomes | kept;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::rewrite;
    use crate::risc::{AARCH64, RISCV64};

    #[test]
    fn a_patch_keeps_the_registers() {
        // adrp x3, 0; ldr x3, [x3]
        let mut words = [0x9000_0003, 0xf940_0063];
        rewrite(&mut words, AARCH64.near_address).unwrap();
        assert_eq!(words, [0x9000_0003, 0x9100_0063]);
    }

    #[test]
    fn a_patch_refuses_other_words() {
        // auipc a0, 0; ld a0, 8(a0)
        assert!(rewrite(&mut [0x0000_0517, 0x0085_3503], RISCV64.near_address).is_err());
        assert!(rewrite(&mut [0x0000_0517], RISCV64.near_address).is_err());
    }
}
