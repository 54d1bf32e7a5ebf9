//! What every architecture does for a debugger in the same way.

use crate::Options;
use crate::unit::{Reach, Unit, object_symbol};
use cranelift_codegen::ir::{Inst, Signature, StackSlot};
use gantry_dwarf::Location;
use gantry_dwarf::locations::{Lists, Plan, Traced};
use gantry_ir::facts::Facts;
use gantry_ir::{Body, Module, SymbolId};
use gantry_machine::{LineFlags, LineMark, Object};
use smallvec::SmallVec;

/// Each with its place and its size.
pub(crate) type Slots = Vec<(StackSlot, Location, u32)>;

pub(crate) fn place_lists(module: &Module, object: &mut Object, options: &Options) -> Option<Lists> {
    let is_traced = module.debug.is_some() && module.bodies.iter().any(|(_, body)| body.facts.bindings.is_some());
    is_traced.then(|| Lists::new(object, options.dwarf_version, options.symbolic))
}

impl Unit<'_> {
    /// `None` unless the function's variables are to be traced.
    pub fn plan_locations(
        &self,
        body: &Body,
        registers: impl Fn(&Signature) -> SmallVec<[Option<u16>; 8]>,
    ) -> Option<Plan> {
        self.placements.location_lists?;
        // Naming a symbol that the object does not define would change what the linker looks for.
        let has_address = |symbol: SymbolId| {
            let placement = self.placements.symbols[symbol];
            placement.section.is_some() && placement.reach == Reach::Direct
        };
        Plan::new(body, registers, has_address)
    }

    /// With no bindings to say otherwise, a slot of optimized code may lag behind its variable.
    pub fn shows_slots(&self, facts: &Facts) -> bool {
        let is_unoptimized = self.options.machine_passes.is_none();
        self.module
            .debug
            .as_ref()
            .is_some_and(|info| facts.bindings.is_some() || info.slots_are_current && is_unoptimized)
    }

    pub fn describe(
        &self,
        id: SymbolId,
        facts: &Facts,
        slots: &Slots,
        traced: Traced,
    ) -> Option<gantry_dwarf::Compiled> {
        self.module.debug.as_ref()?;
        let named = slots.iter().filter(|&&(slot, ..)| !facts.slots[slot].variable.is_empty());
        Some(gantry_dwarf::Compiled {
            symbol: object_symbol(id),
            inline_sites: facts.inline_sites.clone(),
            slots: named.map(|&(slot, location, _)| (facts.slots[slot].clone(), location)).collect(),
            traced,
        })
    }
}

/// Chooses the rows of a function's line table.
#[derive(Default)]
pub(crate) struct Rows {
    last: Option<LineMark>,
    /// For the next statement.
    pending: LineFlags,
}

impl Rows {
    pub fn end_prologue(&mut self) {
        (self.last, self.pending) = (None, LineFlags::PROLOGUE_END);
    }

    /// The next position gets a row, even if it is that of the last.
    pub fn restart(&mut self) {
        self.last = None;
    }

    /// `None` if the code goes on with the row before it.
    pub fn for_inst(&mut self, facts: &Facts, inst: Inst) -> Option<LineMark> {
        let is_displaced = facts.bindings.as_ref().is_some_and(|bindings| bindings.state(inst.as_u32()).is_displaced);
        self.row(facts.insts[inst].position, !is_displaced)
    }

    pub fn row(&mut self, position: gantry_ir::Position, is_statement: bool) -> Option<LineMark> {
        if !position.is_known() {
            return None;
        }
        // The object's first file is the compilation itself.
        let mut mark = LineMark::new(position.file.0 + 1, position.line, position.column);
        mark.site = position.inlined_at.some().map_or(0, |site| site.0 + 1);
        mark.flags.set(LineFlags::STATEMENT, is_statement);
        if self.last.replace(mark) == Some(mark) {
            return None;
        }
        if is_statement {
            mark.flags |= std::mem::take(&mut self.pending);
        }
        Some(mark)
    }
}
