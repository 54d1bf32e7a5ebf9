//! Folds a `lea` into the addresses that are made from its result.

use super::Combiner;
use crate::Goal;
use crate::x86_64::inst::{Address, Inst, Op, Place};
use crate::x86_64::registers::{Class, Reg};

/// A load that follows a `lea` by no more instructions than this does not wait for it.
const NEAR: usize = 4;

impl Combiner<'_> {
    pub(super) fn fold_address(&mut self, index: usize) -> bool {
        let inst = *self.inst(index);
        let Address { base, index: scaled, scale, .. } = inst.address;
        if scaled.is_some_and(|reg| reg.class == Class::Vector) {
            return false;
        }
        let width = if inst.op == Op::Lea { inst.size } else { 8 };
        let addend = |reg: Option<Reg>| {
            let definition = self.available(reg?).filter(|it| it.op == Op::Lea && it.size >= width)?;
            // Its own operands would otherwise live longer, beside its result.
            let is_only_use = self.usage[reg?].reads == 1 && self.written_at(reg?).is_some();
            let is_free = definition.address.is_constant() || is_only_use || self.would_wait_for(&inst, index, reg?);
            is_free.then_some(definition.address)
        };
        let by_base = addend(base).and_then(|inner| add(Address { base: None, ..inst.address }, inner, 1));
        let by_index = || add(Address { index: None, scale: 1, ..inst.address }, addend(scaled)?, scale);
        let Some(address) = by_base.or_else(by_index) else { return false };
        self.replace(index, inst.at(address));
        true
    }

    /// Whether an instruction in a loop reads memory through a sum that has only just been made. Repeating the sum takes
    /// a cycle or two off a chain of loads, and keeps its terms alive for next to no time.
    fn would_wait_for(&self, inst: &Inst, index: usize, sum: Reg) -> bool {
        let node = &self.flow.nodes[self.block];
        let is_load = inst.op != Op::Lea && !inst.may_write_memory();
        let Some((block, at)) = self.written[sum.index()] else { return false };
        if self.goal != Goal::Speed || !is_load || node.header.is_none() || node.is_cold {
            return false;
        }
        let count = |insts: &[Inst]| insts.iter().filter(|inst| inst.op != Op::Deleted).take(NEAR + 1).count();
        let (before, own) = (&self.listing.blocks[block].insts, &self.listing.blocks[self.block].insts);
        match node.predecessors[..] {
            _ if block == self.block => count(&own[at..index]) <= NEAR,
            [only] if only.block == block => count(&before[at..]) + count(&own[..index]) <= NEAR,
            _ => false,
        }
    }
}

/// `outer + inner * scale`, if one operand can say that.
fn add(outer: Address, inner: Address, scale: u8) -> Option<Address> {
    let place = match (outer.place, inner.place) {
        (place, Place::Zero) => place,
        (Place::Zero, place) if scale == 1 => place,
        _ => return None,
    };
    let terms = [(outer.base, 1), (outer.index, outer.scale), (inner.base, scale), (inner.index, inner.scale * scale)];
    let (start, added) = if place == outer.place { (outer, inner) } else { (inner, outer) };
    let mut sum = Address::at(place, start.offset).plus(i64::from(added.offset) * i64::from(scale))?;
    let (has_base, has_index) = match place {
        Place::Zero | Place::Offset(..) => (true, true),
        Place::Frame(_) => (false, true),
        _ => (false, false),
    };
    for (reg, scale) in terms.into_iter().filter(|(reg, _)| reg.is_some()) {
        match scale {
            1 if has_base && sum.base.is_none() => sum.base = reg,
            1 | 2 | 4 | 8 if has_index && sum.index.is_none() => (sum.index, sum.scale) = (reg, scale),
            _ => return None,
        }
    }
    Some(sum)
}
