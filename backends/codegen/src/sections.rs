//! The sections that a profile gives to code: `.text.hot` for busy functions, and `.text.unlikely` for functions and
//! parts of functions that never ran. The linker gathers each, so the code that runs takes few pages.

use crate::Options;
use crate::unit::Placement;
use gantry_ir::{Body, FunctionFlags, Linkage, Module, SymbolFlags, SymbolId};
use gantry_machine::{self as machine, Architecture, Binding, Format, Object, Role, Section, SectionId};

const HOT: &str = ".text.hot";
const UNLIKELY: &str = ".text.unlikely";

/// Where the blocks of a function that never ran may go, and the symbol that they then have.
#[derive(Clone, Copy)]
pub(crate) struct ColdPart {
    pub section: SectionId,
    pub symbol: machine::SymbolId,
}

pub(crate) fn never_ran(body: &Body) -> bool {
    body.facts.counts.function.is_some_and(|counts| counts.entry == 0)
}

/// Changes the placement of a function that has a profile and no need of a particular section.
pub(crate) fn place_by_counts(
    module: &Module,
    id: SymbolId,
    object: &mut Object,
    options: &Options,
    placement: &mut Placement,
) {
    let symbol = &module.symbols[id];
    let Some((body, counts)) = module.bodies.get(id).and_then(|body| Some((body, body.facts.counts.function?))) else {
        return;
    };
    let is_free = match object.format {
        Format::Elf => symbol.linkage != Linkage::OneOf,
        Format::Coff => !matches!(symbol.linkage, Linkage::OneOf | Linkage::Weak) && !options.function_sections,
    };
    let is_optimized =
        options.machine_passes.is_some() && !symbol.function_flags().contains(FunctionFlags::UNOPTIMIZED);
    if !is_free || !is_optimized || symbol.section.is_some() || symbol.flags.contains(SymbolFlags::RETAIN) {
        return;
    }
    let section = |object: &mut Object, stem: &str| {
        let name = if options.function_sections { format!("{stem}.{}", symbol.name()) } else { stem.to_owned() };
        object.section(Section::named(object.format, Role::Text, &name))
    };
    let is_hot = counts.entry >= counts.hot || symbol.function_flags().contains(FunctionFlags::HOT);
    if options.reorders_functions && (never_ran(body) || is_hot) {
        placement.section = Some(section(object, if never_ran(body) { UNLIKELY } else { HOT }));
    }
    let can_split = match object.format {
        Format::Elf => object.architecture == Architecture::X86_64,
        // The unwinder takes a jump out of a function's range for the end of an epilogue.
        Format::Coff => false,
    };
    let name = format!("{}.cold", symbol.name());
    if can_split && options.splits_functions && !never_ran(body) && module.symbols.find(&name).is_none() {
        let symbol = object.symbols.push(machine::Symbol::new(name, Binding::Local, machine::SymbolKind::Function));
        placement.cold_part = Some(ColdPart { section: section(object, UNLIKELY), symbol });
    }
}
