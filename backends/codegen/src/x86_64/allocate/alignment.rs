//! Aligns the stack of a function that is likely to spill wide vectors. They are right anywhere, but slow where they
//! cross a cache line. It costs the frame pointer, so it is decided before any register is given out.

use super::Values;
use crate::x86_64::listing::{FrameNeeds, Listing};
use crate::x86_64::registers::{Class, RBP, RegSet};

/// Other values take some of the vector registers too.
const SPARE_REGISTERS: i32 = 2;

/// If it does so, gives what the frame needs should nothing be spilled after all.
pub fn align_wide_spills(listing: &mut Listing, values: &Values) -> Option<FrameNeeds> {
    if listing.needs.vector_size <= 16 || listing.needs.is_dynamic {
        return None;
    }
    let wide = values.values().filter(|value| value.width > 16 && !value.is_constant);
    let mut changes: Vec<_> =
        wide.flat_map(|value| &value.segments).flat_map(|it| [(it.start, 1), (it.end, -1)]).collect();
    changes.sort_unstable();
    let counts = changes.iter().scan(0, |live, &(_, change)| {
        *live += change;
        Some(*live)
    });
    let registers = (listing.needs.registers & RegSet::of_class(Class::Vector)).len() as i32;
    let is_crowded = counts.max().is_some_and(|most| most + SPARE_REGISTERS > registers);
    let can_have_pointer =
        !listing.blocks[listing.entry()].is_early && !listing.insts().any(|inst| inst.real_registers().1.contains(RBP));
    let unaligned = (is_crowded && can_have_pointer).then(|| listing.needs.clone())?;
    let needs = &mut listing.needs;
    (needs.alignment, needs.frame_pointer) = (needs.alignment.max(needs.vector_size.into()), true);
    Some(unaligned)
}
