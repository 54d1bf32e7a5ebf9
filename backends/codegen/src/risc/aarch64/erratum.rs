//! The Cortex-A53's erratum 835769: a 64-bit multiply-add may go wrong straight after an access to memory.

use crate::risc::inst::{Base, Inst, Op};
use crate::risc::listing::Listing;

const NOP: u32 = 0xd503_201f;

/// Puts a `nop` between each such pair. The code must have its final order.
pub fn separate_products(listing: &mut Listing) {
    let mut previous: Option<Inst> = None;
    for &id in &listing.order {
        let block = &mut listing.blocks[id];
        if block.opens_frame {
            // The prologue may end with one.
            previous = Some(Inst::new(Op::Store(Base::Register)));
        }
        let mut index = 0;
        while let Some(inst) = block.insts.get(index) {
            let follows_access = || match index {
                0 => previous.as_ref().is_some_and(|before| endangers(before, inst)),
                _ => endangers(&block.insts[index - 1], inst),
            };
            if accumulates(inst) && follows_access() {
                block.insts.insert(index, Inst::word(Op::Effect, NOP));
            }
            index += 1;
        }
        // A jump to the next block takes no word.
        match &block.insts[..] {
            [.., last, exit] if exit.op == Op::Jump => previous = Some(last.clone()),
            [exit] if exit.op == Op::Jump => {}
            _ => previous = None,
        }
    }
}

/// `madd`, `msub` and their widening forms, unless they add zero.
fn accumulates(inst: &Inst) -> bool {
    if inst.op != Op::Pure || inst.bits >> 24 != 0x9b {
        return false;
    }
    let word = inst.filled();
    matches!(word >> 21 & 7, 0 | 1 | 5) && word >> 10 & 31 != 31
}

/// A product that waits for what was loaded is safe.
fn endangers(before: &Inst, product: &Inst) -> bool {
    match before.op {
        Op::Load(_) => !before.writes().any(|loaded| product.reads().any(|read| read == loaded)),
        Op::Effect => before.bits & 0x0a00_0000 == 0x0800_0000,
        Op::Store(_) | Op::Literal(_) | Op::Address(..) | Op::Run(_) | Op::Assembly(_) | Op::MoveStack { .. } => true,
        _ => false,
    }
}
