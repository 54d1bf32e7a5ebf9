//! Cranelift's code as words, and the instructions of the IR that they come from.

use crate::error::Fault;
use cranelift_codegen::ir::{Inst, Opcode};
use cranelift_codegen::{CompiledCode, Final, MachSrcLoc};
use gantry_ir::Body;
use std::collections::BTreeMap;
use std::ops::Range;

pub const WORD: u32 = 4;

pub struct Words<'a> {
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

    pub fn at(&mut self, offset: u32) -> &mut [u32] {
        &mut self.all[(offset / WORD) as usize..]
    }

    pub fn get(&self, offset: u32) -> u32 {
        self.all[(offset / WORD) as usize]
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
