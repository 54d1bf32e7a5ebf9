//! How often each virtual register is set and read, and the removal of what nothing reads.

use crate::x86_64::inst::{Inst, Role};
use crate::x86_64::listing::{BlockId, Listing};
use crate::x86_64::liveness::{Liveness, flags_before};
use crate::x86_64::registers::Reg;

#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// Not counting the instruction that modifies it.
    pub reads: u32,
    /// The instructions that set it afresh, and those that modify it.
    pub definitions: u32,
    pub modifications: u32,
    /// The last that sets it afresh.
    pub site: Option<(BlockId, u32)>,
}

/// It stays true while instructions are replaced through it, and none is moved.
pub struct Usage {
    counts: Vec<Counts>,
    pub liveness: Liveness,
}

impl std::ops::Index<Reg> for Usage {
    type Output = Counts;

    fn index(&self, reg: Reg) -> &Counts {
        &self.counts[reg.index()]
    }
}

impl Usage {
    pub fn new(listing: &Listing) -> Usage {
        let mut usage =
            Usage { counts: vec![Counts::default(); listing.reg_count], liveness: Liveness::of_flags(listing) };
        for &block in &listing.order {
            (0..).zip(&listing.blocks[block].insts).for_each(|(index, inst)| usage.count(inst, Some((block, index))));
        }
        usage
    }

    /// Counts an instruction at a site, or with none takes it off the count.
    #[inline]
    fn count(&mut self, inst: &Inst, site: Option<(BlockId, u32)>) {
        inst.visit(|reg, role| {
            let counts = &mut self.counts[reg.index()];
            let counter = match role {
                Role::Use => &mut counts.reads,
                Role::Def | Role::Early => &mut counts.definitions,
                Role::Both => &mut counts.modifications,
            };
            *counter = if site.is_some() { *counter + 1 } else { *counter - 1 };
            if role == Role::Def && site.is_some() {
                counts.site = site;
            }
        });
    }

    pub fn replace(&mut self, listing: &mut Listing, block: BlockId, index: usize, new: Inst) {
        let old = std::mem::replace(&mut listing.blocks[block].insts[index], new);
        self.count(&old, None);
        self.count(&new, Some((block, index as u32)));
    }

    /// Whether it keeps one value once it is complete.
    pub fn is_stable(&self, reg: Reg) -> bool {
        !reg.is_real() && self[reg].definitions == 1
    }

    /// The one instruction that sets it.
    pub fn definition<'a>(&self, listing: &'a Listing, reg: Reg) -> Option<&'a Inst> {
        let (block, index) = self[reg].site.filter(|_| self.is_stable(reg) && self[reg].modifications == 0)?;
        Some(&listing.blocks[block].insts[index as usize]).filter(|inst| inst.result() == Some(reg))
    }

    pub fn remove_dead(&mut self, listing: &mut Listing) {
        for position in (0..listing.order.len()).rev() {
            let block = listing.order[position];
            let mut flags_are_live = self.liveness.at_exit(listing, block).flags;
            for index in (0..listing.blocks[block].insts.len()).rev() {
                let inst = &listing.blocks[block].insts[index];
                let mut is_needed = flags_are_live && inst.writes_flags();
                inst.visit(|reg, role| {
                    let counts = &self[reg];
                    // What modifies it may be kept for the flags alone.
                    let is_modified = role == Role::Def && counts.modifications > 0;
                    is_needed |= role.writes() && (reg.is_real() || counts.reads > 0 || is_modified);
                });
                if is_needed || !inst.is_pure() {
                    flags_are_live = flags_before(inst, flags_are_live);
                } else {
                    self.replace(listing, block, index, Inst::deleted());
                }
            }
        }
    }
}
