//! What a function names outside itself. It numbers symbols and files in its own order, and is renumbered when
//! the module is put together, so that nothing depends on which thread ran first.

use super::Lowering;
use crate::builder::{Address, POINTER, placed_instructions};
use cranelift_codegen::ir::{
    ExtFuncData, ExternalName, FuncRef, GlobalValue, GlobalValueData, InstBuilder, InstructionData, Signature,
    UserExternalName, UserExternalNameRef,
};
use gantry_ir::{Body, Callee, File, Position, SymbolId};
use gantry_source::{Location, PathId, Sources};
use gantry_syntax::tree::{DeclFlags, GlobalId, LabelId, StringLiteral};
use rustc_hash::FxHashMap;

/// Differs from every namespace of the module's own.
const UNNUMBERED_NAMESPACE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Entity<'a> {
    Global(GlobalId),
    /// A private copy of an `always_inline` function that has only an inline definition. Its body may call the
    /// external function of the same name, as those of `_FORTIFY_SOURCE` do.
    InlineBody(GlobalId),
    Constant {
        bytes: &'a [u8],
        alignment: u8,
    },
    Label(LabelId),
    RuntimeFunction(&'static str),
    RuntimeData(&'static str),
    /// An index into the function's own [`References::check_data`].
    CheckData(usize),
}

impl<'a> Entity<'a> {
    pub fn string(literal: &'a StringLiteral) -> Entity<'a> {
        Entity::Constant { bytes: &literal.bytes, alignment: literal.element_size }
    }
}

#[derive(Default)]
pub(crate) struct References<'a> {
    entries: Vec<Reference<'a>>,
    indices: FxHashMap<Entity<'a>, usize>,
    pub files: Files,
    pub check_data: Vec<super::CheckData>,
}

struct Reference<'a> {
    entity: Entity<'a>,
    name: UserExternalNameRef,
    global_value: Option<GlobalValue>,
    last_callee: Option<FuncRef>,
    is_used: bool,
}

/// Source files, numbered in order of first use.
#[derive(Default)]
pub(crate) struct Files {
    pub paths: Vec<PathId>,
}

impl Files {
    pub fn id(&mut self, path: PathId) -> File {
        let index = self.paths.iter().rposition(|&known| known == path).unwrap_or_else(|| {
            self.paths.push(path);
            self.paths.len() - 1
        });
        File(index as u32)
    }

    pub fn position(&mut self, sources: &Sources, location: Location) -> Position {
        let Some(position) = sources.position(location) else { return Position::default() };
        Position { file: self.id(position.path), line: position.line, column: position.column, ..Position::default() }
    }
}

impl<'a> References<'a> {
    fn entry(&mut self, body: &mut Body, entity: Entity<'a>) -> &mut Reference<'a> {
        let index = *self.indices.entry(entity).or_insert_with(|| {
            let name = UserExternalName::new(UNNUMBERED_NAMESPACE, self.entries.len() as u32);
            let name = body.func.declare_imported_user_function(name);
            self.entries.push(Reference { entity, name, global_value: None, last_callee: None, is_used: false });
            self.entries.len() - 1
        });
        &mut self.entries[index]
    }

    pub(super) fn note_which_are_used(&mut self, body: &Body) {
        self.indices = FxHashMap::default();
        for inst in placed_instructions(&body.func) {
            let name = match body.func.dfg.insts[inst] {
                InstructionData::Call { func_ref, .. } => &body.func.dfg.ext_funcs[func_ref].name,
                InstructionData::UnaryGlobalValue { global_value, .. } => {
                    body.func.global_values[global_value].symbol_name()
                }
                _ => continue,
            };
            let ExternalName::User(name) = name else { continue };
            let name = &body.func.params.user_named_funcs()[*name];
            if name.namespace == UNNUMBERED_NAMESPACE {
                self.entries[name.index as usize].is_used = true;
            }
        }
    }

    /// Leaves out what only unreachable code named.
    pub fn used(&self) -> impl Iterator<Item = Entity<'a>> {
        self.entries.iter().filter(|entry| entry.is_used).map(|entry| entry.entity)
    }

    /// `symbol` is also told whether reachable code names the entity.
    pub fn renumber_symbols(&self, body: &mut Body, mut symbol: impl FnMut(Entity<'a>, bool) -> SymbolId) {
        for entry in &self.entries {
            body.func
                .params
                .reset_user_func_name(entry.name, Callee::Symbol(symbol(entry.entity, entry.is_used)).external_name());
        }
    }

    pub fn renumber_files(&self, body: &mut Body, module_files: &mut Files) {
        let ids: Vec<File> = self.files.paths.iter().map(|&path| module_files.id(path)).collect();
        if ids.iter().enumerate().all(|(index, id)| id.index() == index) {
            return;
        }
        let of_insts = body.facts.insts.values_mut().map(|facts| &mut facts.position);
        let of_slots = body.facts.slots.values_mut().map(|facts| &mut facts.position);
        let of_variables = body.facts.bindings.iter_mut().flat_map(|bindings| bindings.positions_mut());
        for position in of_insts.chain(of_slots).chain(of_variables).filter(|position| position.is_known()) {
            position.file = ids[position.file.index()];
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn address_of_entity(&mut self, entity: Entity<'a>) -> Address {
        let tls = matches!(entity, Entity::Global(id) if self.tree[id].flags.contains(DeclFlags::THREAD_LOCAL));
        let body = &mut self.builder.body;
        let entry = self.references.entry(body, entity);
        let name = ExternalName::User(entry.name);
        let symbol = *entry.global_value.get_or_insert_with(|| {
            body.func.create_global_value(GlobalValueData::Symbol { name, offset: 0.into(), colocated: false, tls })
        });
        if tls { self.builder.ins().tls_value(POINTER, symbol).into() } else { Address::of_symbol(symbol) }
    }

    pub(super) fn import_function(&mut self, entity: Entity<'a>, signature: Signature) -> FuncRef {
        let body = &mut self.builder.body;
        let entry = self.references.entry(body, entity);
        let dfg = &body.func.dfg;
        let same = entry.last_callee.filter(|&callee| dfg.signatures[dfg.ext_funcs[callee].signature] == signature);
        *entry.last_callee.insert(same.unwrap_or_else(|| {
            let (name, signature) = (ExternalName::User(entry.name), body.func.import_signature(signature));
            body.func.import_function(ExtFuncData { name, signature, colocated: false, patchable: false })
        }))
    }
}
