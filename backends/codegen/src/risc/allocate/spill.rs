//! Shortens the virtual registers that got no real one. Such a value gets a slot, which each definition writes, unless
//! it can be computed afresh.

use super::liveness::{self, LiveIn};
use super::ranges::Ranges;
use crate::flow::BlockId;
use crate::risc::inst::{Area, Base, Inst, Op, Spot};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// What has been done to a register. Each time that it gets no home, it goes on to a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Whole,
    /// It is fetched again after each call.
    BetweenCalls,
    /// It lives within a block, and between calls.
    Local,
    /// It serves one instruction.
    Minimal,
}

#[derive(Clone)]
enum Backing {
    Slot(i64),
    Formula(Inst),
}

#[derive(Default)]
pub struct Spiller {
    spilled: FxHashMap<Reg, (Stage, Backing)>,
}

/// The next stage of each register that is being spilled, and whether its slot is new.
type Plan = FxHashMap<Reg, (Stage, bool)>;

impl Spiller {
    pub fn is_minimal(&self, reg: Reg) -> bool {
        self.spilled.get(&reg).is_some_and(|(stage, _)| *stage == Stage::Minimal)
    }

    /// `is_pressed` gives up on keeping anything in a register.
    pub fn spill(&mut self, listing: &mut Listing, ranges: &Ranges, live_in: &LiveIn, regs: &[Reg], is_pressed: bool) {
        let mut formulas = find_formulas(listing, regs);
        let mut plan = Plan::default();
        for &reg in regs {
            let (range, is_new) = (&ranges.of[reg.index()], !self.spilled.contains_key(&reg));
            let (stage, _) = self.spilled.entry(reg).or_insert_with(|| {
                let formula = formulas.remove(&reg).flatten();
                (Stage::Whole, formula.map_or_else(|| Backing::Slot(new_slot(listing, reg)), Backing::Formula))
            });
            // Fetching after each call makes more code than fetching for each use, and so must gain much.
            let calls_are_rare = range.calls > 0.0 && range.calls * 3.0 < range.reads && !listing.needs.returns_twice;
            *stage = match *stage {
                _ if is_pressed => Stage::Minimal,
                Stage::Whole if calls_are_rare => Stage::BetweenCalls,
                Stage::Whole | Stage::BetweenCalls => Stage::Local,
                Stage::Local | Stage::Minimal => Stage::Minimal,
            };
            plan.insert(reg, (*stage, is_new));
        }
        for index in 0..listing.order.len() {
            self.rewrite(listing, listing.order[index], &plan, live_in);
        }
        listing.sweep();
    }

    fn rewrite(&mut self, listing: &mut Listing, block: BlockId, plan: &Plan, live_in: &LiveIn) {
        let mut crossing = find_crossing(listing, block, plan, live_in);
        let mut stand_ins: FxHashMap<Reg, Reg> = FxHashMap::default();
        let mut out = Vec::new();
        for mut inst in std::mem::take(&mut listing.blocks[block].insts) {
            self.sight_in_slots(&mut inst, plan);
            let planned = inst.operands.iter().map(|operand| operand.reg).filter(|reg| plan.contains_key(reg));
            let mut regs: SmallVec<[Reg; 2]> = planned.collect();
            regs.sort_unstable();
            regs.dedup();
            let mut after = Vec::new();
            for reg in regs {
                let ((stage, _), backing) = (plan[&reg], self.spilled[&reg].1.clone());
                let (reads, writes) = (inst.reads().any(|it| it == reg), inst.writes().any(|it| it == reg));
                if backing.is_transfer(&inst, reg) {
                    // An earlier stage's fetch or store, or the one definition of a formula.
                    if stage != Stage::BetweenCalls {
                        inst.delete();
                    }
                    continue;
                }
                if stage != Stage::BetweenCalls && !stand_ins.contains_key(&reg) && inst.op == Op::Copy {
                    let other = if reads { inst.first() } else { inst.last() };
                    if !plan.contains_key(&other) && other.is_real() && other != listing.processor.scratch {
                        let transfer =
                            if reads { backing.fetch(listing, other) } else { backing.store(listing, other) };
                        inst.become_like(transfer);
                        continue;
                    }
                }
                let known = if stage == Stage::BetweenCalls { Some(reg) } else { stand_ins.get(&reg).copied() };
                let stand_in = known.filter(|_| reads || stage == Stage::BetweenCalls).unwrap_or_else(|| {
                    let stand_in = listing.new_reg(reg.is_float());
                    self.spilled.insert(stand_in, (stage, backing.clone()));
                    out.extend(reads.then(|| backing.fetch(listing, stand_in).coming_from(inst.origin)));
                    stand_in
                });
                if stage == Stage::Local {
                    stand_ins.insert(reg, stand_in);
                }
                inst.operands.iter_mut().filter(|operand| operand.reg == reg).for_each(|it| it.reg = stand_in);
                if writes && !inst.ends_block() {
                    after.push(backing.store(listing, stand_in).coming_from(inst.origin));
                }
            }
            if inst.calls() {
                stand_ins.clear();
                let fetch = |reg: Reg| self.spilled[&reg].1.fetch(listing, reg).coming_from(inst.origin);
                after.extend(crossing.pop().into_iter().flatten().map(fetch));
            }
            out.push(inst);
            out.append(&mut after);
        }
        listing.blocks[block].insts = out;
    }

    fn sight_in_slots(&self, inst: &mut Inst, plan: &Plan) {
        inst.sightings.retain_mut(|(_, spot)| match *spot {
            Spot::Register(reg) if plan.get(&reg).is_some_and(|(stage, _)| *stage != Stage::BetweenCalls) => {
                let Backing::Slot(offset) = self.spilled[&reg].1 else { return false };
                *spot = Spot::Spill(offset);
                // Between a definition and its store, the slot is behind.
                plan[&reg].1
            }
            _ => true,
        });
    }
}

impl Backing {
    fn fetch(&self, listing: &Listing, reg: Reg) -> Inst {
        match self {
            Backing::Slot(offset) => transfer(listing, reg, *offset, true),
            Backing::Formula(formula) => {
                Inst { bits: formula.bits, ..Inst::define(formula.op, reg, formula.immediate) }
            }
        }
    }

    fn store(&self, listing: &Listing, reg: Reg) -> Inst {
        match self {
            Backing::Slot(offset) => transfer(listing, reg, *offset, false),
            Backing::Formula(_) => Inst::new(Op::Deleted),
        }
    }

    fn is_transfer(&self, inst: &Inst, reg: Reg) -> bool {
        match self {
            Backing::Slot(offset) => inst.area() == Some(Area::Spills) && inst.immediate == *offset,
            Backing::Formula(_) => inst.is_invariant() && inst.first() == reg,
        }
    }
}

fn slot_size(listing: &Listing, reg: Reg) -> i64 {
    if reg.is_float() && listing.needs.has_wide_floats { 16 } else { 8 }
}

fn new_slot(listing: &mut Listing, reg: Reg) -> i64 {
    let size = slot_size(listing, reg);
    let offset = (listing.needs.spills + size - 1) & -size;
    listing.needs.spills = offset + size;
    offset
}

fn transfer(listing: &Listing, reg: Reg, offset: i64, is_load: bool) -> Inst {
    let base = Base::Frame(Area::Spills);
    let op = if is_load { Op::Load(base) } else { Op::Store(base) };
    Inst { immediate: offset, ..(listing.processor.transfer)(op, reg, slot_size(listing, reg)) }
}

/// The definition of each of these registers, if it has only one, which can be repeated anywhere.
fn find_formulas(listing: &Listing, regs: &[Reg]) -> FxHashMap<Reg, Option<Inst>> {
    let (wanted, mut formulas) = (regs.iter().collect::<FxHashSet<_>>(), FxHashMap::default());
    for inst in listing.insts() {
        for reg in inst.writes().filter(|reg| wanted.contains(reg)) {
            let formula = (inst.is_invariant() && !formulas.contains_key(&reg)).then(|| inst.clone());
            formulas.insert(reg, formula);
        }
    }
    formulas
}

/// What must be fetched again after each call of the block, from the last to the first.
fn find_crossing(listing: &Listing, block: BlockId, plan: &Plan, live_in: &LiveIn) -> Vec<Vec<Reg>> {
    let is_wanted = |reg: &Reg| plan.get(reg).is_some_and(|(stage, _)| *stage == Stage::BetweenCalls);
    let (insts, mut crossing) = (&listing.blocks[block].insts, Vec::new());
    if !insts.iter().any(Inst::calls) {
        return crossing;
    }
    let mut live: Vec<Reg> = liveness::live_out(listing, live_in, block).filter(is_wanted).collect();
    for inst in insts.iter().rev() {
        live.retain(|&reg| inst.writes().all(|written| written != reg));
        if inst.calls() {
            live.sort_unstable();
            live.dedup();
            // The fetch after this call is a definition.
            crossing.push(std::mem::take(&mut live));
        }
        live.extend(inst.reads().filter(is_wanted));
    }
    crossing
}
