//! The object of `-fno-fat-lto-objects`: a module's global symbols, without their code or data.

use crate::Options;
use crate::unit::{self, Reach, object_symbol};
use gantry_ir::{Linkage, Module, SymbolKind};
use gantry_machine::{Binding, Expr, Fragment, Item, Object, Role, Section, Visibility};
use gantry_targets::Target;

/// Each definition is a pointer to this, which nothing defines. So another linker fails, with these words.
const MARK: &str = "only_gantry_can_link_objects_of_fno_fat_lto_objects";

pub fn outline(module: &Module, target: &Target, options: &Options) -> Object {
    let mut object = unit::declare_symbols(module, target, &Options::default());
    let placements = unit::place_symbols(module, &mut object, options);
    let mark = object.symbol_named(MARK);
    (object.symbols[mark].binding, object.symbols[mark].visibility) = (Binding::Global, Visibility::Hidden);
    let mut fragment = Fragment::new(placements.text);
    let mut references = vec![mark];
    for (id, symbol) in module.symbols.iter() {
        if symbol.linkage == Linkage::InlineOnly {
            continue;
        }
        module.for_each_reference(id, |used| {
            let name = match placements.symbols[used].reach {
                Reach::Import(entry) => entry,
                _ => object_symbol(used),
            };
            let declared = &module.symbols[used];
            let is_own = module.is_defined(used) && declared.linkage != Linkage::InlineOnly;
            if !is_own && !declared.linkage.is_local() && declared.name() != gantry_ir::handlers::CHAIN {
                references.push(name);
            }
        });
        if symbol.linkage.is_local() || symbol.linkage == Linkage::Common || !module.is_defined(id) {
            continue;
        }
        let role = match &module.symbols[module.resolve_alias(id)].kind {
            SymbolKind::Data(data) if data.thread_local.is_some() => Role::ThreadData,
            SymbolKind::Data(_) => Role::Data,
            _ => Role::Text,
        };
        let section = match symbol.linkage {
            Linkage::OneOf => Section::separate(object.format, role, symbol.name()).one_of(object_symbol(id)),
            _ => Section::standard(object.format, role),
        };
        fragment.push(Item::Section(object.section(section)));
        fragment.push(Item::Symbol(object_symbol(id)));
        fragment.push(Item::Value(8, Expr::from(mark)));
    }
    references.sort_unstable();
    references.dedup();
    // `strip` keeps a symbol that a relocation names, and no linker drops this section.
    let constructors = object.standard_section(Role::Constructors(u16::MAX));
    fragment.items.extend([Item::Section(constructors), Item::align(8)]);
    fragment.items.extend(references.into_iter().map(|symbol| Item::Value(8, symbol.into())));
    object.push(fragment);
    object
}
