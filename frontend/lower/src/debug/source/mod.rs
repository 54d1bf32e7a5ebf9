//! Describes the source for plugins: its declarations, the paths of its accesses, and its annotations.

mod paths;

use super::Describer;
use super::types::Key;
use crate::function::{Entity, Files, Origins};
use crate::{Options, Unit};
use gantry_ir::notes::{Argument, InstNotes, Note, Notes, SourceLoop};
use gantry_ir::source::{Declaration, Declared, Holder, Path, SourceFacts, SourceFlags};
use gantry_ir::{Body, Module, SymbolId};
use gantry_source::{Location, Name};
use gantry_syntax::tree::{Annotated, AnnotationArgument, DeclFlags, FieldId, GlobalId, LocalId, RecordId};
use gantry_syntax::types::{Type, TypeKind};
use gantry_syntax::{EntityRef, TranslationUnit};
use rustc_hash::FxHashMap;

struct Recorder<'a> {
    describer: Describer<'a>,
    tree: &'a TranslationUnit,
    facts: SourceFacts,
    globals: FxHashMap<GlobalId, u32>,
    locals: FxHashMap<LocalId, u32>,
    paths: FxHashMap<Path, u32>,
    /// The index of each field among the described members of its record.
    members: FxHashMap<RecordId, FxHashMap<FieldId, u32>>,
    loop_notes: FxHashMap<Location, Notes>,
}

/// Adds the facts that those which were asked for rest on, and those through which annotations are found.
pub(crate) fn settle_source_facts(tree: &TranslationUnit, options: &mut Options) {
    let facts = &mut options.source_facts;
    for subject in tree.annotations.keys() {
        *facts |= match subject {
            Annotated::Unit | Annotated::Global(_) => SourceFlags::EMPTY,
            Annotated::Loop(_) => SourceFlags::LOOPS,
            Annotated::Local(..) => SourceFlags::VARIABLES,
            Annotated::Member(..) => SourceFlags::ACCESSES,
            Annotated::Typedef(..) | Annotated::Record(_) | Annotated::Enum(_) => SourceFlags::DECLARATIONS,
        };
    }
    if facts.intersects(SourceFlags::VARIABLES | SourceFlags::ACCESSES) {
        *facts |= SourceFlags::DECLARATIONS;
    }
}

/// `emitted` are the definitions that the module holds, and `origins` those of their bodies.
pub(crate) fn record_source<'a>(
    unit: &'a Unit<'a>,
    files: &'a mut Files,
    module: &mut Module,
    symbols: &FxHashMap<Entity, SymbolId>,
    emitted: &[(GlobalId, SymbolId)],
    origins: &FxHashMap<GlobalId, Origins>,
) {
    let mut recorder = Recorder {
        describer: Describer::new(unit, files),
        tree: unit.tree,
        facts: SourceFacts::default(),
        globals: FxHashMap::default(),
        locals: FxHashMap::default(),
        paths: FxHashMap::default(),
        members: FxHashMap::default(),
        loop_notes: FxHashMap::default(),
    };
    let named = symbols.iter().filter_map(|(&entity, &symbol)| match entity {
        Entity::Global(id) | Entity::InlineBody(id) => Some((id, symbol)),
        _ => None,
    });
    let mut named: Vec<_> = named.chain(emitted.iter().copied()).collect();
    named.sort_unstable();
    let wants_declarations = unit.options.source_facts.contains(SourceFlags::DECLARATIONS);
    for (id, symbol) in named {
        let symbol = &mut module.symbols[symbol];
        symbol.notes.unite(&recorder.notes(Annotated::Global(id)));
        if wants_declarations && (symbol.declaration.is_none() || unit.tree[id].is_defined()) {
            symbol.declaration = recorder.global(id);
        }
    }
    for &(id, symbol) in emitted {
        let (Some(source), Some(body)) = (unit.tree[id].body(), module.bodies.get_mut(symbol)) else { continue };
        let locals = source.locals.clone().map(LocalId::new);
        for local in locals.filter(|&local| wants_declarations && unit.tree[local].name.is_some()) {
            recorder.local(local);
        }
        origins.get(&id).into_iter().for_each(|origins| recorder.attach(body, origins));
    }
    module.source = Some(Box::new(recorder.finish(wants_declarations)));
}

impl Recorder<'_> {
    fn notes(&mut self, subject: Annotated) -> Notes {
        let argument = |argument: &AnnotationArgument| match argument {
            AnnotationArgument::Number(number) => Argument::Number(*number),
            AnnotationArgument::String(text) => Argument::String(text.clone()),
            AnnotationArgument::Word(text) => Argument::Word(text.clone()),
        };
        let annotations = self.tree.annotations.get(&subject).into_iter().flatten();
        let notes = annotations.map(|annotation| Note {
            name: annotation.name.clone(),
            arguments: annotation.arguments.iter().map(argument).collect(),
            at: self.describer.point(annotation.location),
        });
        notes.collect()
    }

    fn annotate(&mut self, holder: Holder, subject: Annotated) {
        if self.tree.annotations.contains_key(&subject) {
            let notes = self.notes(subject);
            self.facts.notes.insert(holder, notes);
        }
    }

    fn declare(&mut self, kind: Declared, name: Option<Name>, ty: Type, location: Location) -> u32 {
        self.facts.declarations.push(Declaration {
            name: self.describer.name(name).unwrap_or_default(),
            kind,
            ty: self.describer.type_ref(ty),
            at: self.describer.point(location),
            parameters: Vec::new(),
        });
        self.facts.declarations.len() as u32 - 1
    }

    /// `None` for a compound literal.
    fn global(&mut self, id: GlobalId) -> Option<u32> {
        let global = &self.tree[id];
        if global.name.is_none() || self.globals.contains_key(&id) {
            return self.globals.get(&id).copied();
        }
        let kind = if self.tree.types.is_function(global.ty) { Declared::Function } else { Declared::Static };
        let number = self.declare(kind, global.name, global.ty, global.location);
        self.globals.insert(id, number);
        self.annotate(Holder::Declaration(number), Annotated::Global(id));
        let parameters = global.body().into_iter().flat_map(|body| &body.parameters);
        self.facts.declarations[number as usize].parameters = parameters.map(|&id| self.local(id)).collect();
        Some(number)
    }

    fn local(&mut self, id: LocalId) -> u32 {
        if let Some(&known) = self.locals.get(&id) {
            return known;
        }
        let local = &self.tree[id];
        let kind = if local.flags.contains(DeclFlags::PARAMETER) { Declared::Parameter } else { Declared::Local };
        let number = self.declare(kind, local.name, local.ty, local.location);
        self.locals.insert(id, number);
        self.annotate(Holder::Declaration(number), Annotated::Local(local.name, local.location));
        number
    }

    /// `None` for a field that the description of its record leaves out.
    fn member_index(&mut self, field: FieldId) -> Option<u32> {
        let (describer, record) = (&self.describer, self.tree[field].record);
        let indices =
            self.members.entry(record).or_insert_with(|| describer.described_fields(record).zip(0..).collect());
        indices.get(&field).copied()
    }

    fn attach(&mut self, body: &mut Body, origins: &Origins) {
        for inst in body.insts().collect::<Vec<_>>() {
            let notes = InstNotes {
                own: Notes::default(),
                path: origins.accesses.get(&inst).and_then(|&origin| self.path(origin)),
                copied_path: origins.copied.get(&inst).and_then(|&origin| self.path(origin)),
                within: origins.loops.get(&inst).map(|&(depth, keyword)| self.source_loop(depth, keyword)),
            };
            if notes != InstNotes::default() {
                let known = body.facts.notes.insts.entry(inst).or_default();
                *known = InstNotes { own: std::mem::take(&mut known.own), ..notes };
            }
        }
    }

    fn source_loop(&mut self, depth: u32, keyword: Location) -> SourceLoop {
        let notes = self.loop_notes.get(&keyword).cloned().unwrap_or_else(|| self.notes(Annotated::Loop(keyword)));
        self.loop_notes.insert(keyword, notes.clone());
        SourceLoop { depth, notes }
    }

    fn finish(mut self, has_types: bool) -> SourceFacts {
        self.annotate(Holder::Module, Annotated::Unit);
        if has_types {
            self.facts.types = self.describer.finish_types();
        }
        for (number, key) in (0..).zip(self.describer.type_keys()) {
            self.annotate_type(number, key);
        }
        self.facts
    }

    fn annotate_type(&mut self, number: u32, key: Key) {
        let tree = self.tree;
        match key {
            Key::Typedef(id) => {
                let typedef = tree.types.typedefs[id];
                self.annotate(Holder::Type(number), Annotated::Typedef(typedef.name, typedef.location));
            }
            Key::Plain(TypeKind::Enum(id)) => self.annotate(Holder::Type(number), Annotated::Enum(id)),
            Key::Plain(TypeKind::Record(id)) => {
                self.annotate(Holder::Type(number), Annotated::Record(id));
                for (index, field) in (0..).zip(self.describer.described_fields(id).collect::<Vec<_>>()) {
                    self.annotate(
                        Holder::Member(number, index),
                        Annotated::Member(tree[field].name, tree[field].location),
                    );
                }
            }
            _ => {}
        }
    }
}
