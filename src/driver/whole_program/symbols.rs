//! What the optimizer may assume of each symbol, given all that the linker knows.

use super::inputs::Input;
use super::recipe::number_in;
use super::{Link, assembly};
use gantry_ir::{FunctionFlags, Linkage, Module, ModuleFlags, SymbolFlags, SymbolId, SymbolKind, Visibility};
use gantry_link_core::whole_program::Program;
use std::collections::{HashMap, HashSet};

pub type Names = HashSet<Vec<u8>>;
type Files = Vec<(Input, Module)>;

/// The files that can be merged, and those in which some name means what it does not mean in the others. Each of the
/// latter is optimized by itself.
pub fn partition(program: &Program, files: Files) -> (Files, Files) {
    let mut kinds = HashMap::new();
    for (input, module) in &files {
        for (id, symbol) in module.symbols.iter().filter(|(_, symbol)| !symbol.linkage.is_local()) {
            let kind = kinds.entry(symbol.name()).or_insert(Kind::of(module, id));
            if definer(program, symbol.name()) == Some(input.number) {
                *kind = Kind::of(module, id);
            }
        }
    }
    let can_merge = |(input, module): &(Input, Module)| {
        let mut globals = module.symbols.iter().filter(|(_, symbol)| !symbol.linkage.is_local());
        module.triple == files[0].1.triple
            && globals.all(|(id, symbol)| kinds[symbol.name()] == Kind::of(module, id))
            && !has_special_definition(program, input, module)
            && !has_private_names(program, input, module)
    };
    let mut verdicts = files.iter().map(can_merge).collect::<Vec<_>>().into_iter();
    files.into_iter().partition(|_| verdicts.next() == Some(true))
}

/// C does not let two files disagree on this, but linkers do.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Code,
    Data,
    ThreadLocal,
}

impl Kind {
    fn of(module: &Module, id: SymbolId) -> Kind {
        match module.symbols[module.resolve_alias(id)].data() {
            Some(data) if data.thread_local.is_some() => Kind::ThreadLocal,
            Some(_) => Kind::Data,
            None => Kind::Code,
        }
    }
}

fn definer(program: &Program, name: &str) -> Option<usize> {
    program.symbols.get(name.as_bytes())?.definer
}

fn has_special_definition(program: &Program, input: &Input, module: &Module) -> bool {
    module.symbols.iter().filter(|&(id, _)| module.is_defined(id)).any(|(_, symbol)| {
        let Some(resolution) = program.symbols.get(symbol.name().as_bytes()) else { return false };
        if symbol.linkage.is_local() {
            // Code generation would call it in the library's place, from code that has come from other files too.
            return gantry_codegen::is_helper(symbol.name());
        }
        // The list of constructors holds whichever function takes the name.
        let is_listed = symbol.function().is_some_and(|info| info.constructor.or(info.destructor).is_some());
        resolution.is_redirected || is_listed && resolution.definer != Some(input.number)
    })
}

/// Whether assembly may give a name a meaning that code from other files must not get, or that the file's own code
/// would lose elsewhere.
fn has_private_names(program: &Program, input: &Input, module: &Module) -> bool {
    if !assembly::is_tied(module) {
        return false;
    }
    let in_object: HashSet<&[u8]> = program.files[input.number].names.iter().copied().collect();
    assembly::texts(module).into_iter().any(|text| {
        let mut rebound = assembly::rebound_names(text).filter_map(|name| module.symbols.find(name));
        rebound.any(|id| module.is_defined(id))
            || assembly::words(text).any(|word| {
                let own = module.symbols.find(word);
                let is_global_in_c = own.is_some_and(|id| !module.symbols[id].linkage.is_local());
                let is_global = is_global_in_c || program.symbols.contains_key(word.as_bytes());
                word == ".symver" || is_global && !in_object.contains(word.as_bytes())
            })
    })
}

/// The global names that are used in ways that the merged module does not show.
pub fn pinned_names(program: &Program, together: &Files, apart: &Files) -> Names {
    let mut modules = vec![None; program.files.len()];
    together.iter().for_each(|(input, module)| modules[input.number] = Some(module));
    let mut pinned = Names::new();
    for (file, module) in program.files.iter().zip(modules) {
        let is_shown = |name: &[u8]| {
            let found = module.zip(str::from_utf8(name).ok()).and_then(|(module, name)| module.symbols.find(name));
            found.is_some()
        };
        pinned.extend(file.names.iter().filter(|name| !is_shown(name)).map(|name| name.to_vec()));
        let texts = module.into_iter().flat_map(assembly::texts);
        let named = texts.flat_map(assembly::words).map(str::as_bytes);
        pinned.extend(named.filter(|name| program.symbols.contains_key(name)).map(<[u8]>::to_vec));
    }
    pinned.extend(together.iter().flat_map(|(input, _)| &input.kept).map(|name| name.clone().into_bytes()));
    // A pass may yet turn their code into calls that their objects do not have.
    let declared = apart.iter().flat_map(|(_, module)| module.symbols.iter());
    pinned.extend(declared.filter(|(_, symbol)| !symbol.linkage.is_local()).map(|(_, symbol)| symbol.name().into()));
    pinned
}

/// Marks what each file's options and assembly forbid, before the files lose their borders.
pub fn prepare(link: &Link, inputs: &mut [Input], modules: &mut [Module]) {
    let directories: HashSet<&str> = inputs.iter().map(|input| &*input.recipe.directory).collect();
    let joins_paths = directories.iter().filter(|directory| !directory.is_empty()).count() > 1;
    weaken_declarations(link.program, inputs, modules);
    let mut conventions = Vec::new();
    for (input, module) in inputs.iter_mut().zip(modules) {
        let options = &link.session_of(input).options;
        let mut placing = ModuleFlags::POSITION_INDEPENDENT;
        placing.set(ModuleFlags::SHARED, !link.program.is_executable);
        let convention = (
            options.codegen.conventions(),
            module.flags & placing,
            module.reserved_registers.clone(),
            (input.recipe.plugins.clone(), options.passes.joins.clone()),
            link.sessions.is_for_debugging(input),
        );
        let conventions = number_in(&mut conventions, convention) as u32;
        for id in module.symbols.ids() {
            let (is_defined, symbol) = (module.is_defined(id), &mut module.symbols[id]);
            symbol.home.conventions = conventions;
            if is_defined && options.language.no_reorder && symbol.linkage != Linkage::Private {
                symbol.flags |= SymbolFlags::USED;
            }
        }
        anchor(module);
        input.set_aside(module, joins_paths);
    }
}

/// A module also declares what only its dead code has used, and that must not bind the other files. The linker has
/// already heard of each strong or hidden reference that counts.
fn weaken_declarations(program: &Program, inputs: &[Input], modules: &mut [Module]) {
    let declarations = |module: &Module| -> Vec<SymbolId> {
        module.symbols.ids().filter(|&id| !module.is_defined(id) && !module.symbols[id].linkage.is_local()).collect()
    };
    let mut weak = HashSet::new();
    for module in &*modules {
        let declared = declarations(module).into_iter().map(|id| &module.symbols[id]);
        weak.extend(declared.filter(|symbol| symbol.linkage == Linkage::Weak).map(|symbol| symbol.name().to_owned()));
    }
    for (input, module) in inputs.iter().zip(modules) {
        let in_object: HashSet<&[u8]> = program.files[input.number].names.iter().copied().collect();
        for id in declarations(module) {
            let symbol = &mut module.symbols[id];
            if !in_object.contains(symbol.name().as_bytes()) {
                symbol.visibility = Visibility::Default;
            }
            if symbol.linkage == Linkage::External && weak.contains(symbol.name()) {
                symbol.linkage = Linkage::Weak;
            }
        }
    }
}

/// Keeps in its file the code that cannot leave it, and keeps the local symbols that assembly names.
fn anchor(module: &mut Module) {
    let is_label = |id: SymbolId| matches!(module.symbols[id].kind, SymbolKind::Label { .. });
    let mut anchored = Vec::new();
    if module.symbols.ids().any(is_label) {
        for (id, body) in module.bodies.iter() {
            body.for_each_symbol(|used| anchored.extend(is_label(used).then_some(id)));
        }
    }
    if assembly::is_tied(module) {
        let with_statements = assembly::functions_with_statements(module);
        anchored.extend(&with_statements);
        let words = assembly::texts(module).into_iter().flat_map(assembly::words);
        let named: Vec<SymbolId> = words.filter_map(|word| module.symbols.find(word)).collect();
        // A statement may define a label or a macro for others.
        for id in named.into_iter().chain(with_statements) {
            module.symbols[id].flags |= SymbolFlags::USED;
        }
    }
    for id in anchored {
        if let Some(function) = module.symbols[id].function_mut() {
            function.flags |= FunctionFlags::NO_IPA;
        }
    }
}

/// Hides the files that are for debugging from the passes that the other files bring to the link. Gives the functions
/// that are marked as unoptimized only for that.
pub fn shield(link: &Link, inputs: &[Input], module: &mut Module) -> Vec<SymbolId> {
    let is_shielded: Vec<bool> = inputs.iter().map(|input| link.sessions.is_for_debugging(input)).collect();
    let mut marked = Vec::new();
    if is_shielded.iter().all(|&is_shielded| is_shielded) {
        return marked;
    }
    for id in module.symbols.ids() {
        let (is_defined, symbol) = (module.is_defined(id), &mut module.symbols[id]);
        if !is_defined || symbol.linkage == Linkage::Private || !is_shielded[symbol.home.file as usize - 1] {
            continue;
        }
        symbol.flags |= SymbolFlags::USED;
        if let Some(function) = symbol.function_mut() {
            marked.extend((!function.flags.contains(FunctionFlags::UNOPTIMIZED)).then_some(id));
            function.flags |= FunctionFlags::UNOPTIMIZED | FunctionFlags::NO_IPA;
        }
    }
    marked
}

pub fn unshield(module: &mut Module, marked: &[SymbolId]) {
    for &id in marked {
        if let Some(function) = module.symbols[id].function_mut() {
            function.flags -= FunctionFlags::UNOPTIMIZED;
        }
    }
}

/// Makes local each definition that only the merged files use, and final each that nothing can replace.
pub fn make_local(link: &Link, inputs: &[Input], module: &mut Module, pinned: &Names) {
    let interposing = inputs.iter().filter(|input| link.session_of(input).options.lowering.semantic_interposition);
    let interposable: HashSet<&[u8]> =
        interposing.flat_map(|input| &link.program.files[input.number].names).copied().collect();
    for id in module.symbols.ids() {
        let is_indirect = matches!(module.symbols[module.resolve_alias(id)].kind, SymbolKind::IndirectFunction(_));
        let (is_defined, symbol) = (module.is_defined(id), &mut module.symbols[id]);
        let name = symbol.name().as_bytes();
        let resolution = link.program.symbols.get(name).filter(|_| is_defined && !symbol.linkage.is_local());
        let Some(resolution) = resolution else { continue };
        // Passes and code generation add calls to these.
        let is_library =
            gantry_codegen::is_helper(symbol.name()) || symbol.function_flags().contains(FunctionFlags::LIBRARY);
        let is_marked = symbol.flags.intersects(SymbolFlags::USED | SymbolFlags::RETAIN | SymbolFlags::DLL_EXPORT);
        // What has a section of its own may be found by its place there.
        let stays = pinned.contains(name) || is_library || is_marked || is_indirect || symbol.section.is_some();
        if !resolution.is_needed && !stays {
            (symbol.linkage, symbol.visibility) = (Linkage::Internal, Visibility::Default);
            symbol.flags -= SymbolFlags::INTERPOSABLE;
        } else if !resolution.may_be_replaced {
            symbol.flags -= SymbolFlags::INTERPOSABLE;
        } else if symbol.visibility == Visibility::Default && interposable.contains(name) {
            let is_bound_at_home = !symbol.flags.contains(SymbolFlags::INTERPOSABLE);
            match symbol.function_mut() {
                Some(function) if is_bound_at_home => function.flags |= FunctionFlags::NO_IPA,
                _ => symbol.flags |= SymbolFlags::INTERPOSABLE,
            }
        }
    }
}
