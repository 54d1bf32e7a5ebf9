//! Going through every reference in memory once, to decide what it needs: an entry in the GOT or the PLT, a copy of a
//! variable, work from the loader, or a refusal.

use crate::diagnose::{Fault, Problem};
use crate::machine::{Base, Code, Howto, Slot, Target};
use crate::model::{
    ALLOCATED, Definition, EXECUTABLE, Link, NO_SYMBOL, Relocation, SectionId, State, Symbol, SymbolId,
};
use crate::model::{THREAD_LOCAL, WRITABLE};
use crate::options::{Kind, Reaction};
use crate::provided::{LARGE, moves_with_file};
use crate::tables::Word;
use anyhow::Result;
use gantry_targets::Architecture;
use object::elf;

/// The best way for code to find a thread-local variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ThreadAccess {
    /// Its distance from the thread's pointer is known now.
    Constant,
    /// That distance is known when the program starts.
    Load,
    Call,
}

impl Link<'_> {
    pub fn scan_relocations(&mut self) -> Result<()> {
        let mut sections = self.live_sections();
        sections.retain(|id| self.sections[*id].has(ALLOCATED));
        let small = sections.iter().map(|id| &self.sections[*id]).filter(|section| !section.has(LARGE));
        let size = small.fold(0, |size: u64, section| size.saturating_add(section.size + section.alignment));
        let is_placed_freely = !self.options.layout.section_starts.is_empty();
        self.tables.is_all_near = size < 0x7000_0000 && !is_placed_freely && !self.options.layout.no_relaxation;

        let mut faults = Vec::new();
        for id in sections {
            if self.sections[id].relocations.is_empty() {
                continue;
            }
            let is_code = self.sections[id].has(EXECUTABLE);
            let mut code = Code::take_from(&mut self.sections[id]);
            for index in 0..code.relocations.len() {
                let stated = code.relocations[index];
                let mut note = |problem| faults.push(Fault { section: id, relocation: stated, problem });
                if self.symbol_warnings.contains_key(&stated.symbol) {
                    note(Problem::Warned);
                }
                let checked = self.check_target(id, &stated).and_then(|()| {
                    let is_sound = !is_code || self.options.machine.relax(self, &mut code, index);
                    if is_sound { self.scan(id, &code.relocations[index]) } else { Err(Problem::UnknownSequence) }
                });
                checked.unwrap_or_else(note);
            }
            code.put_in(&mut self.sections[id]);
        }
        self.report_faults(faults)
    }

    /// `-r` leaves its references to the final link, which could not tell that a target has been discarded.
    pub fn check_kept_references(&mut self) -> Result<()> {
        let mut faults = Vec::new();
        for (id, section) in self.sections.iter().filter(|(_, section)| section.is_live() && section.has(ALLOCATED)) {
            let lost = section
                .relocations
                .iter()
                .filter(|relocation| self.check_target(id, relocation) == Err(Problem::Discarded));
            faults.extend(lost.map(|&relocation| Fault { section: id, relocation, problem: Problem::Discarded }));
        }
        self.report_faults(faults)
    }

    pub fn thread_access(&self, symbol: SymbolId) -> ThreadAccess {
        match (self.options.is_program(), self.symbols[symbol].is_preemptible) {
            (true, false) => ThreadAccess::Constant,
            (true, true) => ThreadAccess::Load,
            (false, _) => ThreadAccess::Call,
        }
    }

    /// Whether code can work out the address that the GOT would hold.
    pub fn may_bypass_got(&self, symbol: SymbolId) -> bool {
        let symbol = &self.symbols[symbol];
        let is_near = symbol.section().is_some_and(|section| !self.sections[section].has(LARGE));
        // A static program that relocates itself calls functions before it has.
        let is_essential =
            self.options.kind == Kind::Pie && self.options.loader.has_no_interpreter && symbol.is_function();
        is_near
            && (self.tables.is_all_near || is_essential)
            && !symbol.is_preemptible
            && symbol.kind != elf::STT_GNU_IFUNC
    }

    /// Whether the output may lack a definition for a strong reference.
    pub fn may_stay_undefined(&self, symbol: &Symbol) -> bool {
        let is_ignored = self.options.ignores_undefined(symbol.name);
        let can_be_bound_later = symbol.visibility() == elf::STV_DEFAULT && symbol.version.is_none();
        self.options.is_partial() || can_be_bound_later && (is_ignored || self.options.objects_may_lack_symbols())
    }

    fn check_target(&self, section: SectionId, relocation: &Relocation) -> Result<(), Problem> {
        let (symbol, howto) = (&self.symbols[relocation.symbol], self.options.machine.howto_of(relocation));
        if matches!(howto.target, Target::Nothing | Target::Partner | Target::Table | Target::Size | Target::Term) {
            return Ok(());
        }
        let is_thread_local = match symbol.definition {
            Definition::In(target) if self.sections[target].state == State::Discarded => {
                // Tables about a function may outlive it.
                let name = self.sections[section].name;
                let is_table = name == b".eh_frame" || name.starts_with(b".gcc_except_table");
                return if is_table { Ok(()) } else { Err(Problem::Discarded) };
            }
            Definition::In(target) => self.sections[target].has(THREAD_LOCAL),
            Definition::Undefined => return Ok(()),
            _ => symbol.kind == elf::STT_TLS,
        };
        let agrees = is_thread_local == howto.is_thread_local() || howto.target == Target::Got(Slot::Module);
        if agrees { Ok(()) } else { Err(Problem::ThreadLocalMismatch) }
    }

    fn scan(&mut self, section: SectionId, relocation: &Relocation) -> Result<(), Problem> {
        let (id, howto) = (relocation.symbol, self.options.machine.howto_of(relocation));
        let symbol = &self.symbols[id];
        if howto.target == Target::Nothing || self.is_dropped(symbol) {
            return Ok(());
        }
        let is_missing =
            symbol.definition == Definition::Undefined && !symbol.is_weak() && !self.may_stay_undefined(symbol);
        let goes_through_plt = symbol.is_preemptible || symbol.is_own_indirect_function();
        let is_elsewhere = symbol.definition == Definition::Imported;
        let is_left_to_loader = symbol.definition == Definition::Undefined && symbol.is_preemptible;
        if !symbol.is_defined() {
            self.tables.used_imports.insert(id);
        }
        self.tables.uses_base |= howto.target == Target::Table || matches!(howto.base, Base::Table | Base::TablePage);
        match howto.target {
            Target::Callee if goes_through_plt => self.tables.add_call(id),
            Target::Got(slot) => self.tables.add_slot(self.slot_key(slot, relocation)),
            _ => {}
        }
        let planned = match howto.target {
            Target::Address => self.scan_address(section, relocation, howto),
            Target::Callee if !goes_through_plt => self.check_distance(id, howto),
            Target::ThreadOffset if !self.options.is_program() => Err(Problem::NotPositionIndependent),
            Target::ThreadOffset | Target::ModuleOffset | Target::Term if is_elsewhere => Err(Problem::InAnotherFile),
            Target::Size if is_left_to_loader && !self.options.is_program() => Err(Problem::UnknownSize),
            _ => Ok(()),
        };
        if is_missing { Err(Problem::Undefined) } else { planned }
    }

    fn scan_address(&mut self, section: SectionId, relocation: &Relocation, howto: &Howto) -> Result<(), Problem> {
        let (id, options) = (relocation.symbol, self.options);
        let symbol = &self.symbols[id];
        let is_writable = self.sections[section].output.is_some_and(|output| self.outputs[output].has(WRITABLE));
        let is_movable = options.is_position_independent();
        let varies = symbol.is_preemptible || is_movable && moves_with_file(symbol.definition);
        let cannot_be_copied = options.loader.refuses_copies && !symbol.is_function();
        if howto.is_word() && varies && (is_writable || is_movable || cannot_be_copied) {
            return self.leave_to_loader(section, relocation, is_writable);
        }
        let is_absolute_in_movable_file = is_movable && varies && howto.base == Base::Zero;
        // A program can make a library's symbol its own. Nothing else can fix the distance to one that is chosen later.
        let is_chosen_later =
            symbol.is_preemptible && (options.kind == Kind::Shared || is_movable && symbol.import.is_none());
        if is_absolute_in_movable_file || is_chosen_later && howto.base != Base::InPage {
            return Err(Problem::NotPositionIndependent);
        }
        // It would give the file's own address for null. On the other processors GNU ld lets that pass.
        let is_missing_weak = symbol.definition == Definition::Undefined && symbol.is_weak();
        let is_x86_64_code = options.machine.0 == Architecture::X86_64 && self.sections[section].has(EXECUTABLE);
        if is_missing_weak && is_movable && is_x86_64_code && howto.base == Base::Place {
            return Err(Problem::MissingWeak);
        }
        if symbol.is_own_indirect_function() {
            self.make_canonical(id);
        } else if let Some(import) = symbol.import.filter(|_| symbol.is_preemptible && options.is_program()) {
            let is_protected =
                self.libraries[import.library].symbol(import.index).st_visibility() == elf::STV_PROTECTED;
            match symbol.is_function() {
                _ if is_protected => return Err(Problem::Protected),
                true => self.make_canonical(id),
                false if options.loader.refuses_copies => return Err(Problem::NotPositionIndependent),
                false => _ = self.tables.copies.insert(id),
            }
        }
        self.check_distance(id, howto)
    }

    fn leave_to_loader(
        &mut self,
        section: SectionId,
        relocation: &Relocation,
        is_writable: bool,
    ) -> Result<(), Problem> {
        // The loader cannot add anything to what a resolver returns.
        if self.symbols[relocation.symbol].is_own_indirect_function() && relocation.addend != 0 {
            self.make_canonical(relocation.symbol);
        }
        self.tables.words.push(Word { section, relocation: *relocation });
        self.dynamic.has_text_relocations |= !is_writable;
        let is_quiet = is_writable || self.options.loader.text_relocations == Some(Reaction::Ignore);
        if is_quiet { Ok(()) } else { Err(Problem::TextRelocation) }
    }

    /// The distance to a fixed address is not known until the file is loaded.
    fn check_distance(&self, id: SymbolId, howto: &Howto) -> Result<(), Problem> {
        let is_fixed = self.symbols[id].definition == Definition::Absolute && id != NO_SYMBOL;
        let is_distance = !matches!(howto.base, Base::Zero | Base::InPage);
        if is_fixed && is_distance && self.options.is_position_independent() { Err(Problem::Absolute) } else { Ok(()) }
    }

    fn make_canonical(&mut self, id: SymbolId) {
        self.symbols[id].has_canonical_entry = true;
        self.tables.add_call(id);
    }
}
