//! Exchanges the registers that a function saves, so that those with short encodings are named most often.

use crate::x86_64::inst::{Inst, Op, Operand};
use crate::x86_64::listing::{Allocation, Listing};
use crate::x86_64::registers::{Class, RBP, RBX, Reg, RegSet};

const GENERAL_COUNT: usize = 16;

/// How many instructions name a register in each way that some registers pay a byte for.
#[derive(Clone, Copy, Default)]
struct Mentions {
    /// It alone decides whether they have a REX prefix; and of those, the ones that name its low byte.
    narrow: u32,
    low_byte: u32,
    /// It is a base with no index, and a base with no offset.
    lone_base: u32,
    exact_base: u32,
}

impl Mentions {
    fn bytes_in(self, reg: Reg) -> u32 {
        let prefixes = match reg.index() {
            8.. => self.narrow,
            4.. => self.low_byte,
            _ => 0,
        };
        let addresses = match reg.index() % 8 {
            4 => self.lone_base,
            5 => self.exact_base,
            _ => 0,
        };
        prefixes + addresses
    }
}

pub fn rank(listing: &mut Listing) {
    if listing.allocation != Allocation::Gantry || !listing.statements.is_empty() {
        return;
    }
    let needs = &listing.needs;
    let mut free = (needs.registers & RegSet::of_class(Class::General)) - RegSet::clobbered_by(needs.convention);
    if needs.frame_pointer {
        free = free - RBP;
    }
    let (mut mentions, mut named) = ([Mentions::default(); GENERAL_COUNT], RegSet::EMPTY);
    for inst in listing.insts() {
        let fixed = inst.fixed();
        free = free - fixed.reads - fixed.writes - fixed.clobbers;
        let mut own = RegSet::EMPTY;
        inst.visit(|reg, _| own |= reg);
        (own & free).iter().for_each(|reg| note(&mut mentions[reg.index()], inst, reg, own - free));
        named |= own;
    }
    if ((named & free) - RBX).is_empty() {
        return;
    }
    // A push and a pop.
    (named & free).iter().for_each(|reg| mentions[reg.index()].narrow += 2);
    let places = cheapest_places(&mentions, free);
    for &block in &listing.order {
        for inst in &mut listing.blocks[block].insts {
            inst.visit_mut(|reg, _| *reg = places.get(reg.index()).copied().unwrap_or(*reg));
        }
    }
}

/// `others` are the registers that it names and that stay as they are.
fn note(mentions: &mut Mentions, inst: &Inst, reg: Reg, others: RegSet) {
    const HIGH: RegSet = RegSet::from_bits(0xff00_ff00);
    let makes_number = inst.op == Op::Mov && inst.operands[..2] == [reg.into(), Operand::Immediate];
    let is_wide = inst.size == 8 && !makes_number;
    if !is_wide && (others & HIGH).is_empty() {
        let is_low_byte = |operand: usize| inst.operands[operand] == reg.into() && inst.operand_size(operand) == 1;
        mentions.narrow += 1;
        mentions.low_byte += u32::from((0..2).any(is_low_byte));
    }
    if inst.address.base == Some(reg) {
        mentions.lone_base += u32::from(inst.address.index.is_none());
        mentions.exact_base += u32::from(inst.address.offset == 0);
    }
}

/// What each register becomes. Two change places for as long as that saves something.
fn cheapest_places(mentions: &[Mentions; GENERAL_COUNT], free: RegSet) -> [Reg; GENERAL_COUNT] {
    let mut places: [Reg; GENERAL_COUNT] = std::array::from_fn(Reg::real);
    let pairs = || free.iter().flat_map(|first| free.iter().map(move |second| (first.index(), second.index())));
    loop {
        let bytes = |reg: usize, like: usize| mentions[reg].bytes_in(places[like]);
        let saves = |&(a, b): &(usize, usize)| bytes(a, b) + bytes(b, a) < bytes(a, a) + bytes(b, b);
        let Some((first, second)) = pairs().find(saves) else { return places };
        places.swap(first, second);
    }
}
