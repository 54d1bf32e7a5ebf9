//! What is settled about a module's symbols before any function is compiled: their names in the object, their
//! sections, and how code reaches them.

use crate::error::Fault;
use crate::handlers::Chains;
use crate::labels::Labels;
use crate::sections::{ColdPart, place_by_counts};
use crate::{Options, Watcher};
use cranelift_codegen::entity::SecondaryMap;
use gantry_ir::{
    Data, DataFlags, Linkage, Module, ModuleFlags, Position, Symbol, SymbolFlags, SymbolId, SymbolKind, TlsModel,
    Visibility,
};
use gantry_machine::{self as machine, Binding, Format, Object, Role, Section, SectionFlags, SectionId, SourceFile};
use gantry_targets::{CpuFeatures, Target};

/// All that the threads share.
pub(crate) struct Unit<'a> {
    /// Without its bodies.
    pub module: &'a Module,
    pub target: &'a Target,
    pub options: &'a Options,
    /// Those of the function that is being compiled.
    pub features: CpuFeatures,
    pub object: &'a Object,
    pub placements: &'a Placements,
    pub labels: &'a Labels,
    pub chains: &'a Chains,
    pub watcher: Option<&'a dyn Watcher>,
}

pub(crate) struct Placements {
    pub symbols: SecondaryMap<SymbolId, Placement>,
    /// For the tables of the functions that share a section.
    pub read_only: SectionId,
    pub text: SectionId,
    /// For constants of 4, 8 and 16 bytes.
    pub constants: [SectionId; 3],
    /// If any function's variables are traced.
    pub location_lists: Option<gantry_dwarf::locations::Lists>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    /// Where it is defined.
    pub section: Option<SectionId>,
    /// Whether that is the section of all functions, or of all that are as busy.
    pub shares_section: bool,
    pub cold_part: Option<ColdPart>,
    pub reach: Reach,
    /// Under `-fcf-protection`, whether an indirect branch may arrive at it.
    pub is_branch_target: bool,
}

/// How code finds a symbol's address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It is at a fixed distance from the code.
    #[default]
    Direct,
    /// From ELF's global offset table.
    Table,
    /// From this entry of a COFF import table. Calls go through it too.
    Import(machine::SymbolId),
    /// From this pointer, which MinGW's start-up code adjusts if the symbol turns out to be in a DLL.
    Pointer(machine::SymbolId),
    Thread(TlsModel),
}

impl Unit<'_> {
    /// Whether a call takes its target from the global offset table, where the linker would give it a stub.
    pub fn calls_through_table(&self, callee: SymbolId) -> bool {
        let is_asked = self.options.no_plt || self.module.symbols[callee].flags.contains(SymbolFlags::NO_PLT);
        is_asked && self.placements.symbols[callee].reach == Reach::Table
    }
}

/// The object has the module's symbols under the same numbers.
pub(crate) fn object_symbol(id: SymbolId) -> machine::SymbolId {
    machine::SymbolId::from_u32(id.as_u32())
}

/// What any function adds to the module's. With `-flto`, that is all that its file has and another lacks.
pub(crate) fn features_of_functions(module: &Module) -> Vec<String> {
    let functions = module.bodies.iter().filter_map(|(id, _)| module.symbols[id].function());
    let switches = functions.flat_map(|function| &function.features);
    switches.filter(|switch| !switch.starts_with("no-")).cloned().collect()
}

pub(crate) fn add_features(mut features: CpuFeatures, switches: &[String]) -> Result<CpuFeatures, Fault> {
    for switch in switches {
        features.switch(switch).map_err(|error| Fault::at(Position::default(), error.to_string()))?;
    }
    Ok(features)
}

pub(crate) fn declare_symbols(module: &Module, target: &Target, options: &Options) -> Object {
    let mut object = Object::for_target(target, module.source_name.clone());
    object.libraries = module.libraries.clone();
    for (id, _) in module.symbols.iter() {
        object.symbols.push(describe(module, id, target.backend));
    }
    if options.line_marks {
        // As in assembly, it is the lack of a file 0 that makes the version 4.
        let main = SourceFile { directory: options.directory.clone(), name: module.source_name.clone() };
        object.files.push(if options.dwarf_version >= 5 { main } else { SourceFile::default() });
        let files = module.files.iter().map(|name| SourceFile { directory: String::new(), name: name.clone() });
        object.files.extend(files);
    }
    object
}

fn describe(module: &Module, id: SymbolId, format: Format) -> machine::Symbol {
    let symbol = &module.symbols[id];
    let binding = match symbol.linkage {
        Linkage::Private => Binding::Private,
        Linkage::Internal => Binding::Local,
        Linkage::Weak => Binding::Weak,
        Linkage::OneOf if format.traits().one_of_is_weak => Binding::Weak,
        Linkage::External | Linkage::Common | Linkage::OneOf | Linkage::InlineOnly => Binding::Global,
    };
    let types_declarations = match format {
        Format::Coff => true,
        Format::Elf => false,
    };
    let kind = match &module.symbols[module.resolve_alias(id)].kind {
        SymbolKind::Data(data) if data.thread_local.is_some() => machine::SymbolKind::ThreadLocal,
        SymbolKind::Label { .. } => machine::SymbolKind::Unknown,
        _ if !is_emitted(module, id) && !types_declarations => machine::SymbolKind::Unknown,
        SymbolKind::Function(_) => machine::SymbolKind::Function,
        SymbolKind::IndirectFunction(_) => machine::SymbolKind::IndirectFunction,
        SymbolKind::Data(_) | SymbolKind::Alias(_) => machine::SymbolKind::Data,
    };
    let visibility = match symbol.visibility {
        _ if symbol.linkage.is_local() => machine::Visibility::Default,
        Visibility::Default => machine::Visibility::Default,
        Visibility::Protected => machine::Visibility::Protected,
        Visibility::Hidden => machine::Visibility::Hidden,
        Visibility::Internal => machine::Visibility::Internal,
    };
    let common = symbol.data().filter(|_| symbol.linkage == Linkage::Common && is_emitted(module, id));
    machine::Symbol {
        visibility,
        common: common.map(|data| machine::Common { size: data.size.max(1), alignment: symbol.alignment }),
        exported: symbol.flags.contains(SymbolFlags::DLL_EXPORT) && is_emitted(module, id),
        ..machine::Symbol::new(symbol.name(), binding, kind)
    }
}

fn is_emitted(module: &Module, id: SymbolId) -> bool {
    module.is_defined(id) && module.symbols[id].linkage != Linkage::InlineOnly
}

pub(crate) fn place_symbols(module: &Module, object: &mut Object, options: &Options) -> Placements {
    let mut placements = Placements {
        symbols: SecondaryMap::with_capacity(module.symbols.len()),
        text: object.standard_section(Role::Text),
        read_only: object.standard_section(Role::ReadOnly),
        location_lists: crate::debugging::place_lists(module, object, options),
        constants: [4, 8, 16].map(|size| object.standard_section(Role::Constants(size))),
    };
    for id in module.symbols.ids() {
        placements.symbols[id].reach = match object.format {
            Format::Elf => elf_reach(module, id, options),
            Format::Coff => coff_reach(module, id, object),
        };
    }
    for (id, symbol) in module.symbols.iter() {
        let section = match &symbol.kind {
            _ if !is_emitted(module, id) || symbol.linkage == Linkage::Common => None,
            SymbolKind::Function(_) => Some(choose_section(object, id, symbol, Role::Text, options.function_sections)),
            SymbolKind::Data(data) => {
                let role = data_role(module, symbol, data, |id| placements.symbols[id].reach);
                Some(choose_section(object, id, symbol, role, options.data_sections))
            }
            SymbolKind::Alias(_) | SymbolKind::IndirectFunction(_) | SymbolKind::Label { .. } => None,
        };
        let placement = &mut placements.symbols[id];
        (placement.section, placement.shares_section) = (section, section == Some(placements.text));
        if section.is_some() {
            place_by_counts(module, id, object, options, placement);
        }
    }
    placements
}

fn choose_section(object: &mut Object, id: SymbolId, symbol: &Symbol, role: Role, separate: bool) -> SectionId {
    let is_retained = symbol.flags.contains(SymbolFlags::RETAIN) && object.format.traits().retains_sections;
    let is_one_of = symbol.linkage == Linkage::OneOf;
    let must_come_first = match object.format {
        // MinGW's assembler gets a weak symbol right only at the start of a section.
        Format::Coff => symbol.linkage == Linkage::Weak,
        Format::Elf => false,
    };
    let mut section = match &symbol.section {
        Some(name) => Section::named(object.format, role, name),
        None if separate || is_retained || is_one_of || must_come_first => {
            Section::separate(object.format, role, symbol.name())
        }
        None => return object.standard_section(role),
    };
    section.flags.set(SectionFlags::RETAIN, is_retained);
    object.section(if is_one_of { section.one_of(object_symbol(id)) } else { section })
}

fn data_role(module: &Module, symbol: &Symbol, data: &Data, reach: impl Fn(SymbolId) -> Reach) -> Role {
    let Some(contents) = &data.initializer else { return Role::Zeros };
    let is_foreign_function = |id| module.symbols[id].function().is_some() && reach(id) == Reach::Table;
    let moves = module.flags.contains(ModuleFlags::POSITION_INDEPENDENT);
    let is_relocated = contents.relocations.iter().any(|pointer| moves || is_foreign_function(pointer.symbol));
    match (data.thread_local, data.flags.contains(DataFlags::READ_ONLY)) {
        (Some(_), _) if contents.is_zero() => Role::ThreadZeros,
        (Some(_), _) => Role::ThreadData,
        (None, true) if is_relocated => Role::RelocatedReadOnly,
        (None, true) if is_mergeable_string(symbol, data) => Role::Strings,
        (None, true) => Role::ReadOnly,
        (None, false) if contents.is_zero() => Role::Zeros,
        (None, false) => Role::Data,
    }
}

fn is_mergeable_string(symbol: &Symbol, data: &Data) -> bool {
    let Some(contents) = &data.initializer else { return false };
    let [chunk] = &contents.chunks[..] else { return false };
    let length = chunk.bytes.iter().position(|&byte| byte == 0).unwrap_or(chunk.bytes.len());
    data.flags.contains(DataFlags::MERGEABLE)
        && symbol.linkage == Linkage::Private
        && symbol.alignment == 1
        && contents.has_only_bytes()
        && chunk.offset == 0
        && length as u64 + 1 == data.size
}

fn thread_model(module: &Module, id: SymbolId) -> Option<TlsModel> {
    module.symbols[module.resolve_alias(id)].data()?.thread_local
}

fn elf_reach(module: &Module, id: SymbolId, options: &Options) -> Reach {
    let symbol = &module.symbols[id];
    let is_shared = module.flags.contains(ModuleFlags::SHARED);
    let is_defined = is_emitted(module, id);
    let is_ours = symbol.linkage.is_local() || symbol.visibility != Visibility::Default || (is_defined && !is_shared);
    if let Some(model) = thread_model(module, id) {
        return Reach::Thread(match model {
            TlsModel::LocalExec => model,
            _ if is_shared => model,
            _ if is_ours => TlsModel::LocalExec,
            _ => TlsModel::InitialExec,
        });
    }
    let is_direct = match module.symbols[module.resolve_alias(id)].kind {
        _ if symbol.linkage == Linkage::Weak && !is_defined => false,
        // Even in a program at a fixed address, only the table has the address that a library's function knows as its own.
        SymbolKind::Function(_) if !options.freestanding => is_ours,
        _ if !module.flags.contains(ModuleFlags::POSITION_INDEPENDENT) => true,
        SymbolKind::IndirectFunction(_) => false,
        // The linker copies a library's variable into the program.
        SymbolKind::Data(_) => is_ours || !is_shared,
        SymbolKind::Function(_) | SymbolKind::Alias(_) | SymbolKind::Label { .. } => is_ours,
    };
    if is_direct { Reach::Direct } else { Reach::Table }
}

fn coff_reach(module: &Module, id: SymbolId, object: &mut Object) -> Reach {
    let symbol = &module.symbols[id];
    let mut prefixed = |prefix: &str| object.symbol_named(&format!("{prefix}{}", symbol.name()));
    match thread_model(module, id) {
        Some(model) => Reach::Thread(model),
        None if is_emitted(module, id) || symbol.linkage.is_local() => Reach::Direct,
        None if symbol.visibility == Visibility::Internal && symbol.linkage != Linkage::Weak => Reach::Direct,
        None if symbol.flags.contains(SymbolFlags::DLL_IMPORT) => Reach::Import(prefixed("__imp_")),
        None if symbol.data().is_some() || symbol.linkage == Linkage::Weak => Reach::Pointer(prefixed(".refptr.")),
        None => Reach::Direct,
    }
}
