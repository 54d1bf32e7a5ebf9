//! What `-fcf-protection` and `-mbranch-protection` ask of a module as a whole.

use crate::unit::Placements;
use crate::{Options, Protection};
use gantry_ir::{Module, SymbolFlags, SymbolId};
use gantry_machine::{Architecture, Expr, Format, Fragment, Item, Object, Section, SectionFlags, SectionKind};

const NT_GNU_PROPERTY_TYPE_0: u32 = 5;
const GNU_PROPERTY_X86_FEATURE_1_AND: u32 = 0xc000_0002;
const GNU_PROPERTY_AARCH64_FEATURE_1_AND: u32 = 0xc000_0000;

/// Notes the functions that an indirect branch may reach. Each of the others would be one more target for an attacker.
pub(crate) fn find_branch_targets(module: &Module, options: &Options, placements: &mut Placements) {
    let is_marked = |id: SymbolId| {
        let hardening = module.symbols[id].function().map(|info| info.hardening).unwrap_or_default();
        let marks_targets = hardening.branch_protection.unwrap_or(options.branch_protection).marks_targets;
        (marks_targets || options.protection.branches) && !hardening.is_untracked
    };
    if !module.symbols.ids().any(is_marked) {
        return;
    }
    let mut mark = |id: SymbolId| placements.symbols[id].is_branch_target = is_marked(id);
    for (id, symbol) in module.symbols.iter() {
        let is_listed = symbol.function().is_some_and(|info| info.constructor.or(info.destructor).is_some());
        if !symbol.linkage.is_local() || symbol.flags.contains(SymbolFlags::USED) || is_listed {
            mark(id);
        }
        match module.bodies.get(id) {
            Some(body) => {
                let others = body.insts().filter(|&inst| body.callee(inst).is_none());
                others.filter_map(|inst| body.referenced_symbol(inst)).for_each(&mut mark);
            }
            None => module.for_each_reference(id, &mut mark),
        }
    }
}

/// Tells the linker which rules the object's code keeps.
pub(crate) fn add_note(object: &mut Object, options: &Options) {
    let (kind, protection) = match object.architecture {
        Architecture::X86_64 => (GNU_PROPERTY_X86_FEATURE_1_AND, options.protection),
        Architecture::Aarch64 => {
            let (branches, returns) =
                (options.branch_protection.marks_targets, options.branch_protection.signs_returns);
            (GNU_PROPERTY_AARCH64_FEATURE_1_AND, Protection { branches, returns })
        }
        Architecture::Riscv64 => return,
    };
    let has_notes = match object.format {
        Format::Elf => true,
        Format::Coff => false,
    };
    if !has_notes || protection == Protection::default() {
        return;
    }
    let section = object.section(Section::new(".note.gnu.property", SectionKind::Note, SectionFlags::ALLOCATE));
    let header = [4, 16, NT_GNU_PROPERTY_TYPE_0, u32::from_le_bytes(*b"GNU\0")];
    let property = [kind, 4, protection.bits().into(), 0];
    let mut note = Fragment::new(section);
    note.push(Item::align(8));
    note.items.extend(header.into_iter().chain(property).map(|word| Item::Value(4, Expr::constant(word.into()))));
    object.push(note);
}
