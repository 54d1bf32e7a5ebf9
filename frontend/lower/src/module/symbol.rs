//! The symbol for each entity: its name, linkage, visibility and attributes.

use super::{Assembly, has_private_inline_body, object_alignment};
use crate::function::Entity;
use gantry_ir::{
    Data, DataFlags, FunctionFlags, FunctionInfo, Initializer, Linkage, Symbol, SymbolFlags, SymbolId, SymbolKind,
    TlsModel, Visibility,
};
use gantry_source::Diagnostic;
use gantry_syntax::tree::{self, DeclFlags, Global, GlobalId};
use gantry_targets::Relocation;

const SYMBOL_FLAGS: [(DeclFlags, SymbolFlags); 4] = [
    (DeclFlags::USED, SymbolFlags::USED),
    (DeclFlags::RETAIN, SymbolFlags::RETAIN),
    (DeclFlags::DLL_IMPORT, SymbolFlags::DLL_IMPORT),
    (DeclFlags::DLL_EXPORT, SymbolFlags::DLL_EXPORT),
];

const FUNCTION_FLAGS: [(DeclFlags, FunctionFlags); 14] = [
    (DeclFlags::NO_RETURN, FunctionFlags::NO_RETURN),
    (DeclFlags::RETURNS_TWICE, FunctionFlags::RETURNS_TWICE),
    (DeclFlags::ALWAYS_INLINE, FunctionFlags::ALWAYS_INLINE),
    (DeclFlags::NO_INLINE, FunctionFlags::NO_INLINE),
    (DeclFlags::INLINE, FunctionFlags::INLINE_HINT),
    (DeclFlags::FLATTEN, FunctionFlags::FLATTEN),
    (DeclFlags::NO_IPA, FunctionFlags::NO_IPA.union(FunctionFlags::NO_INLINE)),
    (DeclFlags::PURE, FunctionFlags::PURE),
    (DeclFlags::CONST, FunctionFlags::CONST.union(FunctionFlags::PURE)),
    (DeclFlags::MALLOC, FunctionFlags::MALLOC),
    (DeclFlags::COLD, FunctionFlags::COLD),
    (DeclFlags::HOT, FunctionFlags::HOT),
    (DeclFlags::LIBRARY, FunctionFlags::LIBRARY),
    (DeclFlags::NAKED, FunctionFlags::NAKED.union(FunctionFlags::NO_INLINE).union(FunctionFlags::NO_IPA)),
];

fn translate<T: Copy + FromIterator<T>>(flags: DeclFlags, table: &[(DeclFlags, T)]) -> T {
    table.iter().filter(|(declared, _)| flags.contains(*declared)).map(|&(_, translated)| translated).collect()
}

impl<'a> Assembly<'a> {
    /// Definitions are added before anything else, so that declarations of the same name find them.
    pub(super) fn add_definition(&mut self, id: GlobalId) -> SymbolId {
        let global = &self.unit.tree[id];
        if has_private_inline_body(global) {
            return self.symbol(Entity::InlineBody(id));
        }
        let symbol = self.describe(global, true);
        let added = if symbol.linkage.is_local() && global.asm_label().is_none() {
            self.module.symbols.add_unique(symbol)
        } else {
            self.module.symbols.add(symbol.clone()).unwrap_or_else(|existing| self.redefine(existing, symbol, global))
        };
        self.symbols.insert(Entity::Global(id), added);
        added
    }

    /// Asm labels gave two definitions one name, which is fine if one of them is only for inlining.
    fn redefine(&mut self, existing: SymbolId, symbol: Symbol, global: &Global) -> SymbolId {
        let name = symbol.name().to_owned();
        if self.module.symbols[existing].linkage == Linkage::InlineOnly {
            self.module.symbols.rename(existing, format!("{name}.inline"));
            self.module.symbols[existing].linkage = Linkage::Internal;
        } else if symbol.linkage == Linkage::InlineOnly {
            let id = self.module.symbols.add_unique(symbol);
            self.module.symbols[id].linkage = Linkage::Internal;
            return id;
        } else {
            self.diagnostics.push(Diagnostic::error(global.location, format!("symbol '{name}' is already defined")));
        }
        self.module.symbols.add_unique(symbol)
    }

    pub(super) fn symbol(&mut self, entity: Entity<'a>) -> SymbolId {
        if let Some(&known) = self.symbols.get(&entity) {
            return known;
        }
        let external = |name, kind| Symbol::new(name, Linkage::External, kind);
        let id = match entity {
            Entity::Global(id) => {
                let symbol = self.describe(&self.unit.tree[id], false);
                self.declare(symbol)
            }
            Entity::InlineBody(id) => {
                let external = self.describe(&self.unit.tree[id], true);
                let mut symbol = Symbol::new(format!("{}.inline", external.name()), Linkage::Internal, external.kind);
                symbol.position = external.position;
                symbol.function_mut().into_iter().for_each(|info| info.flags -= FunctionFlags::LIBRARY);
                self.module.symbols.add_unique(symbol)
            }
            Entity::Constant { bytes, alignment } => {
                let flags = DataFlags::READ_ONLY | DataFlags::MERGEABLE;
                let initializer = Some(Initializer::from_bytes(bytes.to_vec()));
                let data = SymbolKind::Data(Data { size: bytes.len() as u64, flags, initializer, ..Data::default() });
                let mut symbol = Symbol::new(format!("constant.{}", self.symbols.len()), Linkage::Private, data);
                symbol.alignment = alignment.into();
                self.module.symbols.add_unique(symbol)
            }
            Entity::RuntimeFunction(name) => {
                self.declare(external(name, SymbolKind::Function(FunctionInfo::default())))
            }
            Entity::RuntimeData(name) => self.declare(external(name, SymbolKind::Data(Data::default()))),
        };
        self.symbols.insert(entity, id);
        id
    }

    fn declare(&mut self, symbol: Symbol) -> SymbolId {
        if symbol.linkage.is_local() {
            return self.module.symbols.add_unique(symbol);
        }
        self.module.symbols.add(symbol).unwrap_or_else(|existing| existing)
    }

    /// A symbol without contents.
    fn describe(&mut self, global: &'a Global, is_emitted: bool) -> Symbol {
        let unit = self.unit;
        let name = match (unit.symbol_name(global), global.owner.and_then(|owner| unit.symbol_name(&unit.tree[owner])))
        {
            (Some(name), Some(function)) if global.asm_label().is_none() => format!("{function}.{name}"),
            (name, _) => name.unwrap_or("literal.0").to_owned(),
        };
        let is_function = unit.tree.types.is_function(global.ty);
        let kind = if is_function { SymbolKind::Function(self.function_info(global)) } else { self.data_kind(global) };
        let mut symbol = Symbol::new(name, linkage(global, is_emitted), kind);
        let is_ours = global.is_defined() && !global.flags.contains(DeclFlags::INLINE_ONLY);
        if !symbol.linkage.is_local() {
            symbol.visibility = global
                .visibility
                .or(is_ours.then_some(unit.options.visibility))
                .map_or(Visibility::Default, visibility);
        }
        symbol.flags = translate(global.flags, &SYMBOL_FLAGS);
        symbol.flags.set(SymbolFlags::INTERPOSABLE, self.is_interposable(&symbol));
        if is_ours {
            symbol.flags -= SymbolFlags::DLL_IMPORT;
        }
        symbol.section = global.attributes.as_ref().and_then(|attributes| attributes.section.clone());
        // Objects in a named section are often read as one array, which extra alignment would leave gaps in.
        let may_raise = is_ours && symbol.section.is_none();
        symbol.alignment = if may_raise {
            object_alignment(&unit.tree.types, global.ty, global.alignment)
        } else {
            global.alignment.max(1)
        };
        if is_emitted {
            symbol.position = self.files.position(&unit.context.sources, global.location);
        }
        symbol
    }

    fn is_interposable(&self, symbol: &Symbol) -> bool {
        let unit = self.unit;
        let is_exported = symbol.linkage == Linkage::External
            && symbol.visibility == Visibility::Default
            && unit.relocation() == Relocation::Pic
            && unit.target.backend.traits().interposes_symbols;
        // An executable may copy a library's data, whatever the option says.
        let may_differ = unit.options.semantic_interposition || symbol.function().is_none();
        matches!(symbol.linkage, Linkage::Weak | Linkage::Common) || (is_exported && may_differ)
    }

    fn function_info(&mut self, global: &Global) -> FunctionInfo {
        let types = &self.unit.tree.types;
        let mut info = FunctionInfo { flags: translate(global.flags, &FUNCTION_FLAGS), ..FunctionInfo::default() };
        if let Some(signature) = types.signature(global.ty) {
            info.flags.set(FunctionFlags::VARIADIC, signature.is_variadic);
            if crate::abi::returns_through_memory(types, signature) {
                info.flags -= FunctionFlags::PURE | FunctionFlags::CONST;
            }
        }
        if global.is_defined() && !global.flags.contains(DeclFlags::INLINE_ONLY) {
            info.flags -= FunctionFlags::LIBRARY;
        }
        if let Some(attributes) = global.attributes.as_deref().filter(|_| global.body().is_some()) {
            (info.constructor, info.destructor) = (attributes.constructor, attributes.destructor);
            info.features = self.added_features(global);
        }
        info
    }

    /// What a `target` attribute turns on beyond the module's features.
    fn added_features(&mut self, function: &Global) -> Vec<String> {
        let of_module = self.unit.options.features;
        let features = self.unit.features_of(function).unwrap_or_else(|unknown| {
            self.diagnostics.push(Diagnostic::error(function.location, unknown.to_string()));
            of_module
        });
        features.iter().filter(|feature| !of_module.has(feature.name)).map(|feature| feature.name.to_owned()).collect()
    }

    fn data_kind(&self, global: &Global) -> SymbolKind {
        let model = global.attributes.as_ref().and_then(|attributes| attributes.tls_model);
        let model = match model.unwrap_or(self.unit.options.tls_model) {
            tree::TlsModel::GlobalDynamic => TlsModel::GlobalDynamic,
            tree::TlsModel::LocalDynamic => TlsModel::LocalDynamic,
            tree::TlsModel::InitialExec => TlsModel::InitialExec,
            tree::TlsModel::LocalExec => TlsModel::LocalExec,
        };
        SymbolKind::Data(Data {
            size: self.unit.tree.types.size(global.ty),
            flags: translate(global.flags, &[(DeclFlags::READ_ONLY, DataFlags::READ_ONLY)]),
            thread_local: global.flags.contains(DeclFlags::THREAD_LOCAL).then_some(model),
            initializer: None,
        })
    }
}

fn linkage(global: &Global, is_emitted: bool) -> Linkage {
    let has = |flag| global.flags.contains(flag);
    match global.linkage {
        tree::Linkage::None if global.name.is_none() => Linkage::Private,
        tree::Linkage::None | tree::Linkage::Internal if global.is_defined() => Linkage::Internal,
        _ if has(DeclFlags::INLINE_ONLY) && is_emitted => Linkage::InlineOnly,
        _ if has(DeclFlags::WEAK) => Linkage::Weak,
        _ if has(DeclFlags::SELECT_ANY) && is_emitted => Linkage::OneOf,
        _ if has(DeclFlags::COMMON) && is_emitted => Linkage::Common,
        _ => Linkage::External,
    }
}

fn visibility(declared: tree::Visibility) -> Visibility {
    match declared {
        tree::Visibility::Default => Visibility::Default,
        tree::Visibility::Protected => Visibility::Protected,
        tree::Visibility::Hidden => Visibility::Hidden,
        tree::Visibility::Internal => Visibility::Internal,
    }
}
