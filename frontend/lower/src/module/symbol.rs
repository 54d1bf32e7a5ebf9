//! The symbol for each entity: its name, linkage, visibility and attributes.

use super::{Assembly, has_private_inline_body, object_alignment};
use crate::function::Entity;
use gantry_ir::{
    Data, DataFlags, FunctionFlags, FunctionInfo, Hardening, Initializer, Linkage, Symbol, SymbolFlags, SymbolId,
    SymbolKind, TlsModel, Visibility, ZeroedRegisters,
};
use gantry_source::Diagnostic;
use gantry_syntax::tree::{self, DeclFlags, Global, GlobalId, LabelId};
use gantry_syntax::types::{Type, Types};
use gantry_targets::Relocation;

const SYMBOL_FLAGS: [(DeclFlags, SymbolFlags); 5] = [
    (DeclFlags::NO_PLT, SymbolFlags::NO_PLT),
    (DeclFlags::USED, SymbolFlags::USED),
    (DeclFlags::RETAIN, SymbolFlags::RETAIN),
    (DeclFlags::DLL_IMPORT, SymbolFlags::DLL_IMPORT),
    (DeclFlags::DLL_EXPORT, SymbolFlags::DLL_EXPORT),
];

const FUNCTION_FLAGS: [(DeclFlags, FunctionFlags); 16] = [
    (DeclFlags::NO_RETURN, FunctionFlags::NO_RETURN),
    (DeclFlags::RETURNS_TWICE, FunctionFlags::RETURNS_TWICE),
    (DeclFlags::ALWAYS_INLINE, FunctionFlags::ALWAYS_INLINE),
    (DeclFlags::NO_INLINE, FunctionFlags::NO_INLINE),
    (DeclFlags::INLINE, FunctionFlags::INLINE_HINT),
    (DeclFlags::FLATTEN, FunctionFlags::FLATTEN),
    (DeclFlags::NO_IPA, FunctionFlags::NO_IPA.union(FunctionFlags::NO_INLINE)),
    (DeclFlags::NO_STACK_PROTECTOR, FunctionFlags::NO_STACK_PROTECTOR),
    (DeclFlags::NO_PROFILE, FunctionFlags::NO_PROFILE),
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
        if let Some(body) = global.body() {
            self.add_labels(&body.address_taken_labels);
        }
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
        if !global.flags.contains(DeclFlags::INLINE_ONLY) {
            self.defined.insert(added);
        }
        added
    }

    /// Gives the symbol of the first.
    fn add_labels(&mut self, labels: &[LabelId]) -> SymbolId {
        let first = SymbolId::from_u32(self.module.symbols.len() as u32);
        for (index, &label) in (0..).zip(labels) {
            let name = format!("label.{}", self.symbols.len());
            let symbol = Symbol::new(name, Linkage::Private, SymbolKind::Label { first, index });
            self.symbols.insert(Entity::Label(label), self.module.symbols.add_unique(symbol));
        }
        first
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

    /// What only unreachable code names has no say in a symbol that another declaration has too.
    pub(super) fn symbol_for(&mut self, entity: Entity<'a>, is_used: bool) -> SymbolId {
        let (Entity::Global(id), false) = (entity, is_used || self.symbols.contains_key(&entity)) else {
            return self.symbol(entity);
        };
        let symbol = self.describe(&self.unit.tree[id], false);
        if symbol.linkage.is_local() {
            return self.symbol(entity);
        }
        let added = self.module.symbols.add(symbol);
        added.inspect(|&new| _ = self.placeholders.insert(new)).unwrap_or_else(|existing| existing)
    }

    pub(super) fn symbol(&mut self, entity: Entity<'a>) -> SymbolId {
        if let Some(&known) = self.symbols.get(&entity) {
            return known;
        }
        let external = |name, kind| Symbol::new(name, Linkage::External, kind);
        let id = match entity {
            Entity::Global(id) => {
                let global = &self.unit.tree[id];
                let symbol = self.describe(global, false);
                self.declare(symbol, global.flags.contains(DeclFlags::WEAK_REFERENCE))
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
            Entity::CheckData(_) => unreachable!("only its function knows it"),
            // Its function is not emitted.
            Entity::Label(label) => self.add_labels(&[label]),
            Entity::RuntimeFunction(name) => {
                self.declare(external(name, SymbolKind::Function(FunctionInfo::default())), false)
            }
            Entity::RuntimeData(name) => self.declare(external(name, SymbolKind::Data(Data::default())), false),
        };
        self.symbols.insert(entity, id);
        id
    }

    /// Asm labels may give several declarations one symbol, which then says only what is true for all of them.
    fn declare(&mut self, declared: Symbol, is_weak_reference: bool) -> SymbolId {
        let symbols = &mut self.module.symbols;
        let existing = symbols.find(declared.name()).filter(|_| !declared.linkage.is_local());
        let id = match existing {
            Some(id) if !self.placeholders.remove(&id) => {
                self.redeclare(id, &declared, is_weak_reference);
                return id;
            }
            Some(placeholder) => {
                symbols[placeholder] = declared;
                placeholder
            }
            None => symbols.add_unique(declared),
        };
        if is_weak_reference {
            self.weak_references.insert(id);
        }
        id
    }

    fn redeclare(&mut self, id: SymbolId, declared: &Symbol, is_weak_reference: bool) {
        let is_ours = self.defined.contains(&id);
        let symbol = &mut self.module.symbols[id];
        match (&mut symbol.kind, &declared.kind) {
            (SymbolKind::Function(known), SymbolKind::Function(other)) => known.reconcile(other),
            (SymbolKind::Data(known), SymbolKind::Data(other)) if !is_ours => {
                known.flags &= other.flags;
                known.size = known.size.max(other.size);
                symbol.alignment = symbol.alignment.min(declared.alignment);
            }
            _ => {}
        }
        if is_ours {
            return;
        }
        symbol.visibility = std::cmp::max_by_key(symbol.visibility, declared.visibility, |&kind| kind as u8);
        symbol.flags |= declared.flags;
        // As in the assembler, `weak` on any declaration makes the symbol weak, and `weakref` only on all.
        let takes_linkage =
            !is_weak_reference && (self.weak_references.remove(&id) || declared.linkage == Linkage::Weak);
        if takes_linkage && symbol.linkage != Linkage::InlineOnly {
            symbol.linkage = declared.linkage;
        }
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
            if crate::abi::may_return_through_memory(types, signature) {
                info.flags -= FunctionFlags::PURE | FunctionFlags::CONST;
            }
        }
        let is_ours = global.is_defined() && !global.flags.contains(DeclFlags::INLINE_ONLY);
        let own_name = global.name.map(|name| self.unit.context.names.text(name));
        if is_ours || self.unit.symbol_name(global) != own_name {
            info.flags -= FunctionFlags::LIBRARY;
        }
        if global.body().is_some() {
            info.hardening = self.hardening(global);
        }
        info.size_parameters = size_parameters(types, global).unwrap_or(0);
        if let Some(attributes) = global.attributes.as_deref().filter(|_| global.body().is_some()) {
            (info.constructor, info.destructor) = (attributes.constructor, attributes.destructor);
            info.features = self.own_features(global);
        }
        info
    }

    fn hardening(&mut self, function: &Global) -> Hardening {
        let written = function.attributes.as_ref().and_then(|attributes| attributes.zeroed_registers.as_deref());
        let zeroed_registers = written.and_then(|name| name.parse().ok());
        if written.is_some() && zeroed_registers.is_none() {
            let message = format!("the argument of 'zero_call_used_regs' must be {}", ZeroedRegisters::CHOICES);
            self.diagnostics.push(Diagnostic::error(function.location, message));
        }
        Hardening {
            zeroed_registers,
            branch_protection: self.own_branch_protection(function),
            realigns_stack: function.flags.contains(DeclFlags::REALIGNS_STACK),
            is_untracked: self.unit.tree.types.signature(function.ty).is_some_and(|signature| signature.is_untracked),
        }
    }

    fn own_branch_protection(&mut self, function: &Global) -> Option<gantry_ir::BranchProtection> {
        let items = &function.attributes.as_deref()?.target;
        let parsed = items.iter().rev().find_map(|item| item.strip_prefix("branch-protection="))?.parse();
        parsed.map_err(|message: String| self.diagnostics.push(Diagnostic::error(function.location, message))).ok()
    }

    /// How a `target` attribute changes the module's features.
    fn own_features(&mut self, function: &Global) -> Vec<String> {
        let of_module = self.unit.options.features;
        let features = self.unit.features_of(function).unwrap_or_else(|unknown| {
            self.diagnostics.push(Diagnostic::error(function.location, unknown.to_string()));
            of_module
        });
        features.difference_from(of_module)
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

/// The `alloc_size` attribute, where the parameters that it names have the same places in the IR.
fn size_parameters(types: &Types, function: &Global) -> Option<u32> {
    let (first, second) = function.attributes.as_ref()?.alloc_size?;
    let signature = types.signature(function.ty)?;
    let leading = signature.parameters.get(..=first.max(second.unwrap_or(0)) as usize)?;
    let is_word = |&ty: &Type| (types.is_integer(ty) || types.is_pointer(ty)) && types.size(ty) <= 8;
    if !types.is_pointer(signature.result) || !leading.iter().all(is_word) || second == Some(first) {
        return None;
    }
    Some(1u32.checked_shl(first)? | second.map_or(Some(0), |second| 1u32.checked_shl(second))?)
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
