//! Links modules into one, for work on a whole program.

use crate::function::{Func, Table};
use crate::{Checked, Error};
use gantry_ir::numbers::symbol_id;
use gantry_ir::{self as ir, Linkage, Module};
use gantry_plugin_abi::{File, Handle, Position, Symbol};

/// Resolves names as a linker would. Local symbols whose names clash are renamed.
pub fn merge(modules: Vec<Module>) -> Result<Module, Error> {
    let mut modules = modules.into_iter();
    let mut merged = modules.next().ok_or("there is no module to merge".to_owned())?;
    for module in modules {
        let name = module.source_name.clone();
        add(&mut merged, module).map_err(|reason| format!("cannot merge '{name}': {reason}"))?;
    }
    Ok(merged)
}

/// Which of two symbols of one name prevails.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Strength {
    WeakDeclaration,
    Declaration,
    InlineOnly,
    Replaceable,
    Common,
    Definition,
}

fn strength(module: &Module, id: ir::SymbolId) -> Strength {
    match (module.symbols[id].linkage, module.is_defined(id)) {
        (Linkage::Weak, false) => Strength::WeakDeclaration,
        (_, false) => Strength::Declaration,
        (Linkage::InlineOnly, _) => Strength::InlineOnly,
        (Linkage::Weak | Linkage::OneOf, _) => Strength::Replaceable,
        (Linkage::Common, _) => Strength::Common,
        _ => Strength::Definition,
    }
}

fn add(merged: &mut Module, mut module: Module) -> Checked {
    merge_settings(merged, &module)?;
    let files: Vec<File> = module.files.iter().map(|path| add_file(merged, path)).collect();
    let (mut places, mut prevailing) = (Table::<Symbol, ir::SymbolId>::default(), Vec::new());
    for id in module.symbols.ids() {
        let (place, prevails) = place_symbol(merged, &module, id)?;
        places.push(place);
        if prevails {
            prevailing.push((id, place));
        }
    }
    let place = |id: ir::SymbolId| places[Symbol(id.as_u32())];
    for (id, new) in prevailing {
        merged.undefine(new);
        let is_own = strength(&module, id) > Strength::InlineOnly;
        let (from, to) = (&mut module.symbols[id], &mut merged.symbols[new]);
        std::mem::swap(&mut to.kind, &mut from.kind);
        if !is_own && let (Some(kept), Some(displaced)) = (to.function_mut(), from.function()) {
            kept.reconcile(displaced);
        }
        (to.linkage, to.section, to.position) = (from.linkage, from.section.take(), from.position);
        to.flags =
            from.flags | to.flags & (ir::SymbolFlags::USED | ir::SymbolFlags::RETAIN | ir::SymbolFlags::DLL_EXPORT);
        to.position.file = files.get(to.position.file.index()).copied().unwrap_or_default();
        match &mut to.kind {
            ir::SymbolKind::Alias(target) | ir::SymbolKind::IndirectFunction(target) => *target = place(*target),
            ir::SymbolKind::Data(data) => {
                let pointers = data.initializer.iter_mut().flat_map(|contents| &mut contents.relocations);
                pointers.for_each(|pointer| pointer.symbol = place(pointer.symbol));
                for distance in data.initializer.iter_mut().flat_map(|contents| &mut contents.distances) {
                    (distance.to, distance.from) = (place(distance.to), place(distance.from));
                }
            }
            ir::SymbolKind::Label { first, .. } => *first = place(*first),
            ir::SymbolKind::Function(_) => {}
        }
        if let Some(body) = module.bodies.take(id) {
            let mut func = Func::import(Symbol(id.as_u32()), &body)?;
            func.rename_symbols(|symbol| Symbol(place(symbol_id(symbol)).as_u32()));
            rename_files(&mut func, &files);
            merged.bodies.insert(new, Box::new(func.export()));
        }
    }
    // Types and variables are numbered within their own module, so only the source positions carry over.
    merged.debug = (merged.debug.is_some() || module.debug.is_some()).then(Box::default);
    merged.assembly.append(&mut module.assembly);
    merged.reserved_registers.append(&mut module.reserved_registers);
    module.libraries.retain(|library| !merged.libraries.contains(library));
    merged.libraries.append(&mut module.libraries);
    Ok(())
}

/// The merged module may assume only what both may.
fn merge_settings(merged: &mut Module, module: &Module) -> Checked {
    require!(merged.triple == module.triple, "it is for {}, and the others are for {}", module.triple, merged.triple);
    require!(
        merged.features == module.features,
        "it was compiled for other CPU features; give every file the same -m options"
    );
    merged.flags = ir::allowed_by_both(merged.flags, module.flags);
    Ok(())
}

/// A symbol's id in the merged module, and whether its definition is the one to keep.
fn place_symbol(merged: &mut Module, module: &Module, id: ir::SymbolId) -> Checked<(ir::SymbolId, bool)> {
    let symbol = &module.symbols[id];
    let mut existing = merged.symbols.find(symbol.name()).filter(|_| !symbol.linkage.is_local());
    if let Some(local) = existing.take_if(|other| merged.symbols[*other].linkage.is_local()) {
        merged.symbols.rename(local, symbol.name().to_owned());
    }
    let Some(existing) = existing else {
        let mut blank = ir::Symbol::new(symbol.name(), symbol.linkage, ir::SymbolKind::Data(ir::Data::default()));
        (blank.visibility, blank.alignment) = (symbol.visibility, symbol.alignment);
        return Ok((merged.symbols.add_unique(blank), true));
    };
    let (old, new) = (strength(merged, existing), strength(module, id));
    require!(old != Strength::Definition || new != Strength::Definition, "'{}' is defined twice", symbol.name());
    let other = &mut merged.symbols[existing];
    other.alignment = other.alignment.max(symbol.alignment);
    other.visibility = std::cmp::max_by_key(other.visibility, symbol.visibility, |visibility| *visibility as u8);
    let are_declarations = old <= Strength::InlineOnly && new <= Strength::InlineOnly;
    if are_declarations && let (Some(kept), Some(declared)) = (other.function_mut(), symbol.function()) {
        kept.reconcile(declared);
    }
    let size = |symbol: &ir::Symbol| symbol.data().map(|data| data.size);
    Ok((existing, new > old || new == Strength::Common && old == new && size(symbol) > size(other)))
}

fn add_file(merged: &mut Module, path: &str) -> File {
    if let Some(known) = merged.files.iter().position(|known| known == path) {
        return File::new(known);
    }
    merged.files.push(path.to_owned());
    File::new(merged.files.len() - 1)
}

fn rename_files(func: &mut Func, files: &[File]) {
    let insts = func.facts.0.iter_mut().map(|facts| &mut facts.position);
    let slots = func.slots.0.iter_mut().map(|slot| &mut slot.position);
    let sites = func.inline_sites.0.iter_mut().map(|site| &mut site.call);
    for Position { file, .. } in insts.chain(slots).chain(sites) {
        *file = files.get(file.index()).copied().unwrap_or(File::NONE);
    }
}
