//! Does ahead of a branch what both of its sides start with.

use crate::x86_64::inst::{Inst, Op};
use crate::x86_64::listing::{BlockId, Exit, Listing};
use cranelift_codegen::entity::SecondaryMap;

/// How far into each side an instruction is looked for.
const WINDOW: usize = 6;

pub fn merge(listing: &mut Listing) {
    let mut entries: SecondaryMap<BlockId, u32> = SecondaryMap::new();
    listing.order.iter().flat_map(|&block| listing.successors(block)).for_each(|&next| entries[next] += 1);
    // Later blocks go first, so that an instruction may rise through several branches.
    for &block in listing.order.iter().rev() {
        let Exit::Branch { targets: [left, right], .. } = listing.blocks[block].exit else { continue };
        if entries[left] != 1 || entries[right] != 1 {
            continue;
        }
        while let Some((in_left, in_right)) = find_shared(&listing.blocks[left].insts, &listing.blocks[right].insts) {
            listing.blocks[right].insts.remove(in_right);
            let inst = listing.blocks[left].insts.remove(in_left);
            listing.blocks[block].append(inst);
        }
    }
}

fn find_shared(left: &[Inst], right: &[Inst]) -> Option<(usize, usize)> {
    could_be_first(left).find_map(|index| {
        let twin = could_be_first(right).find(|&other| left[index].does_the_same_as(&right[other]))?;
        Some((index, twin))
    })
}

/// The indices of the instructions that could start the block, and that leave the flags to the branch.
fn could_be_first(insts: &[Inst]) -> impl Iterator<Item = usize> {
    let is_plain = |inst: &Inst| !matches!(inst.op, Op::Special(..) | Op::Bytes(_) | Op::Other(_)) && !inst.is_pinned;
    let count = insts.iter().take(WINDOW).take_while(|inst| is_plain(inst)).count();
    (0..count).filter(|&index| {
        let inst = &insts[index];
        !inst.writes_flags() && !inst.reads_flags() && insts[..index].iter().all(|earlier| commute(earlier, inst))
    })
}

fn commute(first: &Inst, second: &Inst) -> bool {
    let ((first_reads, first_changes), (reads, changes)) = (first.real_registers(), second.real_registers());
    let is_access = |inst: &Inst| inst.memory_operand().is_some() && inst.op != Op::Lea;
    let may_collide = is_access(first) && is_access(second) && (first.may_write_memory() || second.may_write_memory());
    !may_collide && (first_changes & (reads | changes)).is_empty() && (first_reads & changes).is_empty()
}
