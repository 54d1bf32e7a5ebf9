//! The numbers by which source facts refer to each other: changing them when modules merge, and checking a file's.

use super::{Declaration, Holder, Path, SourceFacts, StepKind};
use crate::debug::{Point, Type, TypeRef};
use crate::renumber::{Redescribing, Renumbering};
use crate::{File, Module, SymbolId};
use std::cell::{Cell, RefCell};

/// Gives the new number for each old one.
pub trait Numbering {
    fn file(&self, file: u32) -> u32;
    fn ty(&self, ty: u32) -> u32;
    fn declaration(&self, declaration: u32) -> u32;
    fn path(&self, path: u32) -> u32;

    fn point(&self, Point(file, line, column): Point) -> Point {
        if line == 0 { Point::default() } else { Point(self.file(file), line, column) }
    }
}

/// Where one module's facts have gone in another's tables.
struct Shift<'a> {
    files: &'a [File],
    types: Vec<u32>,
    first_declaration: u32,
    first_path: u32,
}

impl Numbering for Shift<'_> {
    fn file(&self, file: u32) -> u32 {
        self.files[file as usize].0
    }

    fn ty(&self, ty: u32) -> u32 {
        self.types[ty as usize]
    }

    fn declaration(&self, declaration: u32) -> u32 {
        self.first_declaration + declaration
    }

    fn path(&self, path: u32) -> u32 {
        self.first_path + path
    }
}

/// Moves a module's facts to those of others, and gives its symbols and functions the numbers that they have there.
pub fn merge(merged: &mut Option<Box<SourceFacts>>, module: &mut Module, files: &[File]) {
    let shift = add(merged, module.source.take(), files);
    renumber_users(module, &shift);
}

/// A struct, union or enumeration that both have becomes one type.
fn add<'a>(merged: &mut Option<Box<SourceFacts>>, added: Option<Box<SourceFacts>>, files: &'a [File]) -> Shift<'a> {
    let mut shift = Shift { files, types: Vec::new(), first_declaration: 0, first_path: 0 };
    let Some(mut added) = added else { return shift };
    let merged = merged.get_or_insert_default();
    if merged.definitions.is_empty() {
        merged.definitions = merged.identities().collect();
    }
    (shift.first_declaration, shift.first_path) = (merged.declarations.len() as u32, merged.paths.len() as u32);

    let mut identities = added.identities().peekable();
    let (mut next, mut new_definitions, mut is_new) = (merged.types.len() as u32, Vec::new(), Vec::new());
    for index in 0..added.types.len() as u32 {
        let identity = identities.next_if(|&(_, of)| of == index).map(|(identity, _)| identity);
        let known = identity.as_ref().and_then(|identity| merged.definitions.get(identity)).copied();
        shift.types.push(known.unwrap_or(next));
        is_new.push(known.is_none());
        if known.is_none() {
            new_definitions.extend(identity.map(|identity| (identity, next)));
            next += 1;
        }
    }
    drop(identities);
    merged.definitions.extend(new_definitions);

    added.renumber(&shift);
    merged.types.extend(added.types.into_iter().zip(is_new).filter_map(|(ty, is_new)| is_new.then_some(ty)));
    merged.declarations.extend(added.declarations);
    merged.paths.extend(added.paths);
    for (holder, notes) in added.notes {
        merged.notes.entry(holder).or_default().unite(&notes);
    }
    (merged.locals, merged.nicknames) = Default::default();
    shift
}

impl SourceFacts {
    /// For each complete struct, union and enumeration, a text that those which C takes for the same have in common.
    fn identities(&self) -> impl Iterator<Item = (String, u32)> {
        self.types.iter().zip(0..).filter_map(|(ty, index)| {
            let contents = match ty {
                Type::Record { size: Some(size), is_union, members, .. } => {
                    let members = members.iter().map(|it| (&it.name, it.offset, it.bits, self.spelling(it.ty)));
                    format!("{size} {is_union} {:?}", members.collect::<Vec<_>>())
                }
                Type::Enum { size, values, .. } => format!("{size} {values:?}"),
                _ => return None,
            };
            Some((format!("{} {contents}", self.spelling(Some(index))), index))
        })
    }

    fn renumber(&mut self, numbers: &impl Numbering) {
        self.types.iter_mut().for_each(|ty| ty.renumber(&mut ForTypes(numbers)));
        let change = |ty: &mut TypeRef| *ty = ty.map(|ty| numbers.ty(ty));
        for Declaration { ty, at, parameters, .. } in &mut self.declarations {
            change(ty);
            *at = numbers.point(*at);
            parameters.iter_mut().for_each(|parameter| *parameter = numbers.declaration(*parameter));
        }
        for Path { ty, root, steps, .. } in &mut self.paths {
            change(ty);
            *root = root.map(|root| numbers.declaration(root));
            steps.iter_mut().flat_map(|step| [&mut step.from, &mut step.to]).for_each(change);
        }
        for (holder, mut notes) in std::mem::take(&mut self.notes) {
            notes.renumber(numbers);
            let holder = match holder {
                Holder::Module => Holder::Module,
                Holder::Type(ty) => Holder::Type(numbers.ty(ty)),
                Holder::Member(ty, member) => Holder::Member(numbers.ty(ty), member),
                Holder::Declaration(declaration) => Holder::Declaration(numbers.declaration(declaration)),
            };
            self.notes.insert(holder, notes);
        }
    }

    fn has_member(&self, record: TypeRef, member: u32) -> bool {
        matches!(self.get(record), Some(Type::Record { members, .. }) if (member as usize) < members.len())
    }
}

/// For the types, which name no symbol.
struct ForTypes<'a, N>(&'a N);

impl<N: Numbering> Renumbering for ForTypes<'_, N> {
    fn symbol(&mut self, symbol: SymbolId) -> SymbolId {
        symbol
    }

    fn definition(&mut self, symbol: SymbolId) -> SymbolId {
        symbol
    }

    fn mention(&self, symbol: SymbolId) -> Option<SymbolId> {
        Some(symbol)
    }

    fn file(&mut self, file: File) -> File {
        File(self.0.file(file.0))
    }
}

impl<N: Numbering> Redescribing for ForTypes<'_, N> {
    fn ty(&mut self, ty: u32) -> u32 {
        self.0.ty(ty)
    }

    fn name(&mut self, symbol: &str) -> String {
        symbol.to_owned()
    }
}

fn renumber_users(module: &mut Module, numbers: &impl Numbering) {
    for id in module.symbols.ids() {
        let symbol = &mut module.symbols[id];
        symbol.declaration = symbol.declaration.map(|declaration| numbers.declaration(declaration));
        symbol.notes.renumber(numbers);
    }
    module.bodies.iter_mut().for_each(|(_, body)| body.facts.notes.renumber(numbers));
}

/// Changes no number, and remembers one that is out of range.
#[derive(Default)]
struct Checker {
    files: usize,
    types: usize,
    declarations: usize,
    paths: usize,
    names_a_file: Cell<bool>,
    fault: RefCell<Option<String>>,
}

impl Checker {
    fn check(&self, kind: &str, number: u32, count: usize) -> u32 {
        if number as usize >= count {
            self.fault.borrow_mut().get_or_insert_with(|| format!("{kind} {number} is used, but not declared"));
        }
        number
    }
}

impl Numbering for Checker {
    fn file(&self, file: u32) -> u32 {
        self.names_a_file.set(true);
        self.check("file", file, self.files)
    }

    fn ty(&self, ty: u32) -> u32 {
        self.check("type", ty, self.types)
    }

    fn declaration(&self, declaration: u32) -> u32 {
        self.check("declaration", declaration, self.declarations)
    }

    fn path(&self, path: u32) -> u32 {
        self.check("path", path, self.paths)
    }
}

/// Checks that all which the source facts and the notes of a module refer to is there.
pub fn check(module: &mut Module) -> Result<(), String> {
    let mut checker = Checker { files: module.files.len(), ..Checker::default() };
    if let Some(source) = &mut module.source {
        (checker.types, checker.paths) = (source.types.len(), source.paths.len());
        checker.declarations = source.declarations.len();
        source.renumber(&checker);
        for step in source.paths.iter().flat_map(|path| &path.steps) {
            if matches!(step.kind, StepKind::Member(member) if !source.has_member(step.from, member)) {
                return Err("a path leads through a member that its type lacks".to_owned());
            }
        }
    }
    renumber_users(module, &checker);
    if checker.names_a_file.get() {
        module.source.get_or_insert_default();
    }
    checker.fault.into_inner().map_or(Ok(()), Err)
}
