//! Proves that a step which moves values between registers and slots left each instruction its inputs.
//!
//! As regalloc2's checker does, it runs the code on symbolic values until nothing changes. Here the listings from
//! before and after the step run side by side. Each has its own cells and its own transfers between them. Their
//! other instructions must pair up and read equal values, and each pair gives its two results one new value. Where
//! paths meet, two cells stay equal only if they are so on every path.

use super::cells::{Cell, live_at_entries};
use super::state::{EntryState, Held, Side, State, Value, WHOLE, meet, write};
use super::{Computation, Flaw, Provable, Source, Transfer};
use crate::flow::{BlockId, Turn};
use crate::listing::{Instruction, KEPT_BYTES, RegSet};
use cranelift_codegen::entity::{EntityRef, PrimaryMap, SecondaryMap};
use cranelift_codegen::ir;
use rustc_hash::FxHashMap;

/// The listing before the step. Until the comparison, each instruction's origin is a number of its own.
pub struct Witness<L: Provable> {
    insts: SecondaryMap<BlockId, Vec<L::Inst>>,
    exits: SecondaryMap<BlockId, Exit>,
    block_count: usize,
    live: SecondaryMap<BlockId, Vec<Cell>>,
    /// By those numbers.
    numbered: PrimaryMap<ir::Inst, Original>,
}

#[derive(Clone, Default)]
struct Exit {
    flag_test: Option<u8>,
    targets: Vec<BlockId>,
}

struct Original {
    origin: Option<ir::Inst>,
    is_computation: bool,
}

struct Checker<'a, L: Provable> {
    witness: &'a Witness<L>,
    listing: &'a L,
    live_after: SecondaryMap<BlockId, Vec<Cell>>,
    at_entries: SecondaryMap<BlockId, Option<EntryState>>,
    is_stale: SecondaryMap<BlockId, bool>,
    constants: FxHashMap<L::Constant, u32>,
    computed: u32,
}

impl<L: Provable> Witness<L> {
    pub fn new(listing: &mut L) -> Self {
        let mut witness = Self {
            insts: SecondaryMap::new(),
            exits: SecondaryMap::new(),
            block_count: listing.block_count(),
            live: live_at_entries(&*listing),
            numbered: PrimaryMap::new(),
        };
        for block in listing.order().to_vec() {
            witness.exits[block] =
                Exit { flag_test: listing.flag_test(block), targets: listing.targets(block).to_vec() };
            let mut insts = std::mem::take(listing.insts_of_mut(block));
            for inst in &mut insts {
                let is_transfer = listing.as_transfer(inst).is_some_and(|transfer| !transfer.may_extend());
                let is_computation = !is_transfer && !L::is_idle(inst);
                let number = witness.numbered.push(Original { origin: L::origin(inst), is_computation });
                L::set_origin(inst, Some(number));
            }
            witness.insts[block].clone_from(&insts);
            *listing.insts_of_mut(block) = insts;
        }
        witness
    }

    /// Also gives the instructions their origins back.
    pub fn compare(self, listing: &mut L) -> Result<(), Flaw> {
        let checker = Checker {
            witness: &self,
            listing: &*listing,
            live_after: live_at_entries(&*listing),
            at_entries: SecondaryMap::new(),
            is_stale: SecondaryMap::new(),
            constants: FxHashMap::default(),
            computed: 0,
        };
        checker.run()?;
        for block in listing.order().to_vec() {
            for inst in listing.insts_of_mut(block) {
                let origin = L::origin(inst).and_then(|number| self.numbered[number].origin);
                L::set_origin(inst, origin);
            }
        }
        Ok(())
    }

    fn comes_from_computation(&self, inst: &L::Inst) -> bool {
        L::origin(inst).is_some_and(|number| self.numbered[number].is_computation)
    }
}

impl<L: Provable> Checker<'_, L> {
    fn run(mut self) -> Result<(), Flaw> {
        let (listing, mut state) = (self.listing, State::default());
        listing.entry_registers().iter().for_each(|reg| self.define(&mut state, reg.into(), reg.into(), WHOLE));
        self.arrive(listing.entry(), &state);
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for &block in listing.order() {
                if std::mem::take(&mut self.is_stale[block]) {
                    self.run_block(block)?;
                    is_changing = true;
                }
            }
        }
        Ok(())
    }

    fn run_block(&mut self, id: BlockId) -> Result<(), Flaw> {
        let (witness, listing) = (self.witness, self.listing);
        let mut state: State = self.at_entries[id].iter().flatten().copied().collect();
        let mut old_insts = witness.insts[id].iter();
        for (index, new) in listing.insts_of(id).iter().enumerate() {
            let is_computation = witness.comes_from_computation(new) && !L::may_be_added(new);
            let outcome = if is_computation {
                match self.next_computation(&mut state, &mut old_insts) {
                    Some(old) if L::origin(old) == L::origin(new) => self.compute(&mut state, old, new),
                    _ => Err("an instruction is lost, repeated or out of order".to_owned()),
                }
            } else {
                self.transfer(&mut state, Side::After, new)
            };
            outcome.map_err(|message| Flaw::new(id, index, message))?;
        }
        if self.next_computation(&mut state, &mut old_insts).is_some() {
            return Err(Flaw::at_exit(id, "an instruction is lost"));
        }
        self.leave(id, &state).map_err(|message| Flaw::at_exit(id, message))
    }

    /// Runs the old listing up to its next computation.
    fn next_computation<'i>(
        &mut self,
        state: &mut State,
        insts: &mut std::slice::Iter<'i, L::Inst>,
    ) -> Option<&'i L::Inst> {
        loop {
            let inst = insts.next()?;
            if self.witness.comes_from_computation(inst) {
                return Some(inst);
            }
            self.transfer(state, Side::Before, inst).expect("what computes nothing is a transfer");
        }
    }

    fn read(&mut self, state: &State, side: Side, source: Source<L::Constant>) -> Option<Held> {
        let value = match source {
            Source::Cell(cell) => return state.get(&(side, cell)).copied(),
            Source::Number(number) => Value::Number(number),
            Source::Constant(constant) => {
                let next = self.constants.len() as u32;
                Value::Constant(*self.constants.entry(constant).or_insert(next))
            }
        };
        Some(Held { value, bytes: WHOLE })
    }

    fn transfer(&mut self, state: &mut State, side: Side, inst: &L::Inst) -> Result<(), String> {
        if L::is_idle(inst) {
            return Ok(());
        }
        let Transfer { to, from, size, clobbers_flags } =
            self.listing.as_transfer(inst).ok_or("an instruction is new")?;
        let held = self.read(state, side, from);
        // A constant that is made in a register fills it.
        let size = if matches!((to, from), (Cell::Reg(_), Source::Constant(..))) { WHOLE } else { size };
        write(state, side, to, held.map(|held| Held { bytes: held.bytes.min(size), ..held }));
        if clobbers_flags {
            write(state, side, Cell::Flags, None);
        }
        Ok(())
    }

    fn compute(&mut self, state: &mut State, old_inst: &L::Inst, new_inst: &L::Inst) -> Result<(), String> {
        let [old, mut new] = [old_inst, new_inst].map(|inst| self.listing.as_computation(inst));
        if old.operation != new.operation
            || (old.inputs.len(), old.outputs.len()) != (new.inputs.len(), new.outputs.len())
        {
            return Err("the operation has changed".to_owned());
        }
        if new.commutes && self.compare_inputs(state, &old, &new).is_err() {
            new.inputs.reverse();
        }
        self.compare_inputs(state, &old, &new)?;
        for reg in old.clobbers.iter() {
            write(state, Side::After, reg.into(), None);
            if L::READS_UNSET_REGISTERS {
                write(state, Side::Before, reg.into(), None);
            }
        }
        if new_inst.calls() {
            for reg in (RegSet::<L::Reg>::ALL - old.clobbers).iter() {
                state.entry((Side::After, reg.into())).and_modify(|held| held.bytes = held.bytes.min(KEPT_BYTES));
            }
        }
        // If `mulx` names one register for both its results, the first stays.
        for (&(before, _), &(after, bytes)) in old.outputs.iter().zip(&new.outputs).rev() {
            self.define(state, before, after, bytes);
        }
        let flags = self.new_value();
        for (side, computation) in [(Side::Before, &old), (Side::After, &new)] {
            if computation.writes_flags {
                write(state, side, Cell::Flags, Some(flags));
            }
        }
        Ok(())
    }

    fn compare_inputs(&mut self, state: &State, old: &Computation<L>, new: &Computation<L>) -> Result<(), String> {
        let mut pairs = old.inputs.iter().zip(&new.inputs);
        pairs.try_for_each(|(&(before, _), &(after, size))| self.compare_input(state, [before, after], size))
    }

    fn compare_input(
        &mut self,
        state: &State,
        [before, after]: [Source<L::Constant>; 2],
        size: u8,
    ) -> Result<(), String> {
        let name = |source| if let Source::Cell(cell) = source { cell.name::<L>() } else { "a constant".to_owned() };
        let wanted = match self.read(state, Side::Before, before) {
            Some(wanted) => wanted,
            // What was never set may become anything.
            None if L::READS_UNSET_REGISTERS => return Ok(()),
            None => return Err(format!("{} held nothing before the step", name(before))),
        };
        let found = self.read(state, Side::After, after);
        if found.is_some_and(|found| found.value == wanted.value && found.bytes >= wanted.bytes.min(size)) {
            return Ok(());
        }
        Err(format!("{} does not hold the value of {}", name(after), name(before)))
    }

    fn new_value(&mut self) -> Held {
        self.computed += 1;
        Held { value: Value::Computed(self.computed), bytes: WHOLE }
    }

    fn define(&mut self, state: &mut State, before: Cell, after: Cell, bytes: u8) {
        let held = self.new_value();
        write(state, Side::Before, before, Some(held));
        write(state, Side::After, after, Some(Held { bytes, ..held }));
    }

    fn leave(&mut self, id: BlockId, state: &State) -> Result<(), String> {
        let (witness, listing) = (self.witness, self.listing);
        let (Exit { flag_test, targets: old_targets }, new_targets) = (&witness.exits[id], listing.targets(id));
        if *flag_test != listing.flag_test(id) || old_targets.len() != new_targets.len() {
            return Err("the exit has changed".to_owned());
        }
        if flag_test.is_some() {
            self.compare_input(state, [Source::Cell(Cell::Flags); 2], 0)?;
        }
        for (&old, &new) in old_targets.iter().zip(new_targets) {
            if new == old {
                self.arrive(old, state);
                continue;
            }
            let is_relay = new.index() >= witness.block_count && matches!(listing.turn(new), Turn::Jump);
            if !is_relay || listing.targets(new) != [old] {
                return Err(format!("the edge to {old} leads to {new}"));
            }
            let mut on_edge = state.clone();
            listing.insts_of(new).iter().try_for_each(|inst| self.transfer(&mut on_edge, Side::After, inst))?;
            self.arrive(old, &on_edge);
        }
        Ok(())
    }

    fn arrive(&mut self, block: BlockId, state: &State) {
        let met = match &self.at_entries[block] {
            Some(known) => meet(known.iter().copied(), state),
            None => {
                let before = self.witness.live[block].iter().map(|&cell| (Side::Before, cell));
                let after = self.live_after[block].iter().map(|&cell| (Side::After, cell));
                meet(before.chain(after).filter_map(|key| Some((key, *state.get(&key)?))), state)
            }
        };
        if self.at_entries[block].as_ref() != Some(&met) {
            (self.at_entries[block], self.is_stale[block]) = (Some(met), true);
        }
    }
}
