//! Saying what is wrong with a reference: the symbol, the function and object that make it, and the cure.

use crate::model::{ALLOCATED, EXECUTABLE, Link, Relocation, SectionId, Symbol};
use crate::options::{Kind, Reaction};
use crate::resolve::Role;
use anyhow::Result;
use gantry_link_core::messages::{self, demangle, fail_on, first_few, text};
use gantry_targets::Architecture;
use object::elf;
use rustc_hash::FxHashSet;

pub(crate) struct Fault {
    pub section: SectionId,
    pub relocation: Relocation,
    pub problem: Problem,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Problem {
    Undefined,
    /// The symbol has a `.gnu.warning`.
    Warned,
    Discarded,
    ThreadLocalMismatch,
    UnknownSequence,
    NotPositionIndependent,
    InAnotherFile,
    Protected,
    Absolute,
    /// The distance to a weak symbol that is missing.
    MissingWeak,
    UnknownSize,
    TextRelocation,
    OutOfRange,
    Misaligned,
    NoPartner,
}

impl Link<'_> {
    /// Fails if any fault is an error, and notes the others as warnings.
    pub fn report_faults(&mut self, mut faults: Vec<Fault>) -> Result<()> {
        let mut seen = FxHashSet::default();
        faults.retain(|Fault { section, relocation, problem }| {
            let (object, symbol) = (self.sections[*section].object, relocation.symbol);
            let is_own = *problem == Problem::Warned
                && self.symbols[symbol].object == object
                && self.symbols[symbol].is_defined();
            let key = match problem {
                Problem::TextRelocation | Problem::NotPositionIndependent => (Some(object), None),
                Problem::Undefined if self.options.reports.once => (None, Some(symbol)),
                _ => (Some(object), Some(symbol)),
            };
            !is_own && seen.insert((*problem, key))
        });
        let (warnings, errors): (Vec<_>, Vec<_>) = faults.into_iter().partition(|fault| match fault.problem {
            Problem::Warned => true,
            Problem::Undefined => self.options.symbols.undefined_only_warns,
            Problem::TextRelocation => self.options.loader.text_relocations != Some(Reaction::Fail),
            _ => false,
        });
        let are_undefined = errors.iter().all(|fault| fault.problem == Problem::Undefined);
        fail_on(&first_few(&errors, if are_undefined { "undefined references" } else { "errors" }, |fault| {
            self.describe(fault)
        }))?;
        let warnings = first_few(&warnings, "warnings", |fault| self.describe(fault));
        self.journal.warnings.extend(warnings);
        Ok(())
    }

    fn describe(&self, Fault { section, relocation, problem }: &Fault) -> String {
        let symbol = &self.symbols[relocation.symbol];
        let (name, place) = (self.name_of(symbol), self.describe_place(*section, relocation.offset));
        let reference =
            format!("the {} reference to '{name}' in {place}", self.options.machine.howto_of(relocation).name);
        let (output, option) =
            if self.options.kind == Kind::Shared { ("a shared library", "-fPIC") } else { ("a PIE", "-fPIE") };
        let home = match symbol.import {
            Some(import) => self.libraries[import.library].origin,
            None => self.objects[symbol.object].origin,
        };
        match problem {
            Problem::Undefined => messages::undefined(&name, &place) + &self.advice_for_undefined(symbol),
            Problem::Warned => {
                // Each object of a library that warns of the symbol has added its copy of the text.
                let copies = text(self.symbol_warnings[&relocation.symbol]);
                format!("{place}: {}", copies.split('\0').next().unwrap_or_default())
            }
            Problem::Discarded => format!("{reference} leads to a discarded section of {home}"),
            Problem::ThreadLocalMismatch if self.options.machine.howto_of(relocation).is_thread_local() => {
                format!(
                    "{place} takes '{name}' for thread-local, but in {home} it is not; use the header that declares it"
                )
            }
            Problem::ThreadLocalMismatch => {
                format!("'{name}' is thread-local in {home}, but not to {place}; use the header that declares it")
            }
            Problem::UnknownSequence => format!("{reference} is not in the instructions that the ABI gives for it"),
            Problem::NotPositionIndependent if self.options.is_position_independent() => {
                format!("{reference} cannot be used in {output}; recompile with {option}")
            }
            Problem::NotPositionIndependent => {
                format!("{reference} needs a copy, which -z nocopyreloc forbids; recompile with -fPIC")
            }
            Problem::InAnotherFile => format!("{reference} cannot reach into {home}; recompile with -fPIC"),
            Problem::Protected => {
                format!(
                    "{reference} would give it a second address, as it is protected in {home}; recompile with -fPIC"
                )
            }
            Problem::Absolute => {
                format!("{reference} cannot reach an absolute address from {output}; link with -no-pie")
            }
            Problem::MissingWeak => {
                format!("{reference} cannot give a null address in {output}; define it, or load it from the GOT")
            }
            Problem::UnknownSize => format!("{reference} needs its size; link with the file that defines it"),
            Problem::TextRelocation => {
                let section = text(self.sections[*section].name);
                let effect = format!("makes the loader write to the read-only section {section} (DT_TEXTREL)");
                format!("{reference} {effect}; recompile with {option}")
            }
            Problem::OutOfRange => format!("{reference} is out of range{}", self.advice_for_range(*section)),
            Problem::Misaligned => format!("{reference} needs a better aligned address than the symbol has"),
            Problem::NoPartner => format!("{reference} does not label the instruction that has the upper part"),
        }
    }

    fn advice_for_undefined(&self, symbol: &Symbol) -> String {
        let mut indirect = self.libraries.values().filter(|library| library.role == Role::Indirect);
        match indirect.find(|library| library.definition_for(symbol).is_some()) {
            Some(library) => format!("; {} has it, and must be named on the command line", library.origin),
            None if symbol.visibility() != elf::STV_DEFAULT => {
                "; it is hidden or protected, so no shared library can supply it".to_owned()
            }
            None => String::new(),
        }
    }

    fn advice_for_range(&self, section: SectionId) -> &'static str {
        match self.options.machine.0 {
            _ if !self.sections[section].has(ALLOCATED) => "",
            Architecture::X86_64 | Architecture::Riscv64 => "; code and static data must fit in 2 GiB",
            Architecture::Aarch64 => "; code and static data must fit in 4 GiB",
        }
    }

    fn describe_place(&self, id: SectionId, offset: u64) -> String {
        let section = &self.sections[id];
        let is_named = |symbol: &&Symbol| {
            !symbol.name.is_empty() && !symbol.name.starts_with(b".L") && !symbol.name.starts_with(b"$")
        };
        let holds_offset =
            |symbol: &&Symbol| symbol.value <= offset && (symbol.size == 0 || offset - symbol.value < symbol.size);
        let inside =
            self.symbols.values().filter(|symbol| symbol.section() == Some(id) && symbol.kind != elf::STT_SECTION);
        let nearest = inside.filter(is_named).filter(holds_offset).max_by_key(|symbol| (symbol.size > 0, symbol.value));
        let name = nearest.map(|symbol| self.name_of(symbol));
        messages::place(self.objects[section.object].origin, section.has(EXECUTABLE), name.as_deref())
    }

    pub fn name_of(&self, symbol: &Symbol) -> String {
        let mut name = match symbol.section() {
            Some(section) if symbol.name.is_empty() => self.readable(self.sections[section].name),
            _ => self.readable(symbol.name),
        };
        name.extend(symbol.version.map(|version| format!("@{}", text(version))));
        name
    }

    pub fn readable(&self, name: &[u8]) -> String {
        let demangled = demangle(name).filter(|_| !self.options.reports.keeps_mangled_names);
        demangled.unwrap_or_else(|| text(name).into_owned())
    }
}
