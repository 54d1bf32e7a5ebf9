//! What can be seen of a run from outside, and how the old run records it.

use super::Machine;
use crate::inputs::Inputs;
use crate::memory::{Contents, Kind, Region, Sight};
use crate::word::{Parts, Word};
use crate::{Step, Stop};
use gantry_plugin_abi::{Block, Inst, Op, Symbol, Type};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// A call to the unknown function at this address.
    Call(u64),
    Assembly {
        identity: u64,
        touches_memory: bool,
    },
    /// An atomic access, a fence or `va_start`.
    Operation(Op),
    VolatileLoad,
    VolatileStore,
    Trap,
    Return,
}

pub struct Event {
    pub action: Action,
    /// None unless the root function does it.
    pub inst: Inst,
    pub operands: Vec<(Type, Parts)>,
    /// A private object follows the one through which its address escapes.
    pub objects: Vec<Seen>,
}

/// An object that the outside can read at an event.
pub struct Seen {
    pub region: Region,
    /// The offset and contents of each line with stores, and a bit for each byte of those. Sorted.
    pub lines: Vec<(i64, Word, u16)>,
}

/// The record of an old run.
#[derive(Default)]
pub struct Trace {
    pub inputs: Inputs,
    pub events: Vec<Event>,
    /// How many of the events the new run must repeat. A call may never return, so all up to the last call count even if
    /// the run then does what is undefined.
    pub binding_events: usize,
    /// How many events came before the run first reached code that the pass changed.
    pub first_change: Option<usize>,
    /// The root's blocks, each with how much of the tape had been used on entering it.
    pub visits: Vec<(Block, usize)>,
    /// Those that it called or accessed.
    pub symbols: FxHashSet<Symbol>,
    /// Whether either run took a function for unknown whose body the pass could see.
    pub skips_body: bool,
    pub makes_rewritten_call: bool,
}

impl Action {
    pub fn reads_memory(self) -> bool {
        self == Action::Return || self.writes_memory()
    }

    pub fn writes_memory(self) -> bool {
        matches!(self, Action::Call(_) | Action::Operation(_) | Action::Assembly { touches_memory: true, .. })
    }
}

impl Trace {
    pub fn clear(&mut self) {
        self.inputs.clear();
        self.events.clear();
        self.visits.clear();
        self.symbols.clear();
        (self.binding_events, self.first_change) = (0, None);
        (self.skips_body, self.makes_rewritten_call) = (false, false);
    }

    pub(super) fn visit(&mut self, block: Block, is_changed: bool, tape_used: usize) {
        self.visits.push((block, tape_used));
        if is_changed {
            self.first_change.get_or_insert(self.events.len());
        }
    }

    /// Whether a new run would show anything about the change.
    pub fn tests_change(&self) -> bool {
        self.first_change.is_some_and(|time| time < self.binding_events)
    }
}

impl Machine<'_, '_> {
    /// Records an event, or compares it with the record. Then the outside has its turn.
    pub(super) fn event(&mut self, action: Action, operands: &[(Type, Parts)]) -> Step {
        if self.frame.pure_depth > 0 && action != Action::Return {
            return Err(Stop::FalsePromise("has an effect, and so breaks the promise 'pure'"));
        }
        self.fuel -= self.objects.len() as i64;
        if self.is_old() {
            self.record(action, operands)
        } else {
            self.replay(action, operands)?
        }
        self.time += 1;
        if !self.is_old() && self.time == self.trace.binding_events {
            return Err(Stop::Finished);
        }
        if action.writes_memory() {
            self.calls += 1;
            self.hand_over_memory();
        }
        Ok(())
    }

    /// An unknown function may leave anything in any object that it can reach.
    fn hand_over_memory(&mut self) {
        let calls = self.calls;
        self.objects.retain(|_, object| object.sight != Sight::Shared);
        for &Seen { region, .. } in &self.trace.events[self.time - 1].objects {
            let own = self.partners.get(&region).copied().unwrap_or(region);
            if let Some(object) = self.objects.get_mut(&own) {
                object.refill(Contents::Given { region, calls });
            }
        }
    }

    fn record(&mut self, action: Action, operands: &[(Type, Parts)]) {
        let objects = if action.reads_memory() { self.visible_objects(action, operands) } else { Vec::new() };
        let inst = if self.frame.func.view.symbol == self.setup.root { self.frame.inst } else { Inst::NONE };
        self.trace.events.push(Event { action, inst, operands: operands.to_vec(), objects });
        if action.reads_memory() || action == Action::Trap {
            self.trace.binding_events = self.trace.events.len();
        }
    }

    fn visible_objects(&mut self, action: Action, operands: &[(Type, Parts)]) -> Vec<Seen> {
        let returns = action == Action::Return;
        if returns {
            self.objects.retain(|region, _| region.kind != Kind::Local);
        }
        let is_visible = |region: Region, sight: Sight| {
            matches!(sight, Sight::Shared | Sight::Escaped) || (returns && region.kind == Kind::Restricted)
        };
        let visible = self.objects.iter().filter(|(region, object)| is_visible(**region, object.sight));
        let mut regions: Vec<Region> = visible.map(|(&region, _)| region).collect();
        regions.sort_unstable();
        for &word in operands.iter().flat_map(|(_, parts)| parts) {
            self.let_escape(word, u16::MAX, &mut regions);
        }
        let mut seen = Vec::new();
        while let Some(&region) = regions.get(seen.len()) {
            let written = self.objects[&region].lines.iter().filter(|(_, line)| line.written != 0);
            let mut lines: Vec<_> = written.map(|(&offset, line)| (offset, line.word, line.written)).collect();
            lines.sort_unstable_by_key(|&(offset, ..)| offset);
            lines.iter().for_each(|&(_, word, bytes)| self.let_escape(word, bytes, &mut regions));
            seen.push(Seen { region, lines });
        }
        seen
    }

    /// Adds the private objects that a word points into.
    fn let_escape(&mut self, word: Word, bytes: u16, regions: &mut Vec<Region>) {
        for (half, _) in halves(word, bytes).filter(|&(half, bytes)| bytes == u8::MAX && half.is_known()) {
            let Some((region, _)) = Region::at(half.bits as u64) else { continue };
            if region.kind != Kind::Outside
                && !regions.contains(&region)
                && let Some(object) =
                    self.object(region).filter(|object| object.sight == Sight::Private && !object.is_dead)
            {
                object.sight = Sight::Escaped;
                regions.push(region);
            }
        }
    }
}

/// The two places for a pointer in a word, each with its bits of `bytes`.
pub fn halves(word: Word, bytes: u16) -> impl Iterator<Item = (Word, u8)> {
    [word.field(0, 64), word.field(64, 64)].into_iter().zip(bytes.to_le_bytes())
}
