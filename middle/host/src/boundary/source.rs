//! The host functions for what passes see of the source.

use super::kept::{Kept, c_text, keep};
use super::loading::register;
use super::{find, read, serve, text};
use crate::scope::Scope;
use gantry_edit::function::Func;
use gantry_edit::{Checked, require};
use gantry_ir::bindings::Part;
use gantry_ir::debug::{self, Encoding, Length, Point, Qualifier, TypeRef};
use gantry_ir::notes::InstNotes;
use gantry_ir::source::{self, Declared, SourceFacts};
use gantry_plugin_abi::*;
use std::ffi::c_char;
use std::sync::LazyLock;

thread_local! {
    static MEMBERS: Kept<MemberInfo> = Kept::default();
    static PARAMETERS: Kept<Declaration> = Kept::default();
    static STEPS: Kept<PathStep> = Kept::default();
}

pub extern "C" fn want_source(facts: SourceFlags) {
    register("want_source", |registration| {
        registration.requests.facts |= facts;
        Ok(())
    });
}

pub extern "C" fn add_attribute(name: *const c_char, places: Annotatable) {
    register("add_attribute", |registration| registration.requests.add_attribute(&text(name), places));
}

pub extern "C" fn add_pragma(name: *const c_char, places: Annotatable) {
    register("add_pragma", |registration| registration.requests.add_pragma(&text(name), places));
}

pub(super) fn source_of<'a>(scope: &'a Scope) -> &'a SourceFacts {
    static NOTHING: LazyLock<SourceFacts> = LazyLock::new(SourceFacts::default);
    scope.unit().module.source.as_deref().unwrap_or(&NOTHING)
}

pub(super) fn position(Point(file, line, column): Point) -> Position {
    if line == 0 { Position::default() } else { Position { file: File(file), line, column, ..Position::default() } }
}

fn handle(ty: TypeRef) -> CType {
    ty.map_or(CType::NONE, CType)
}

pub(super) fn check_type(source: &SourceFacts, ty: CType) -> Checked<TypeRef> {
    require!(ty == CType::NONE || ty.index() < source.types.len(), "the handle {ty} is not one of this module's");
    Ok(ty.some().map(|ty| ty.0))
}

pub(super) fn check_declaration(source: &SourceFacts, declaration: Declaration) -> Checked<&source::Declaration> {
    let found = source.declarations.get(declaration.index());
    found.ok_or_else(|| format!("the handle {declaration} is not one of this module's declarations"))
}

pub extern "C" fn symbol_section(symbol: Symbol) -> *const c_char {
    serve("symbol_section", |scope| Ok(c_text(scope.symbols().check(symbol)?.section.as_deref().unwrap_or_default())))
}

pub extern "C" fn type_count() -> u32 {
    serve("type_count", |scope| Ok(source_of(scope).types.len() as u32))
}

pub extern "C" fn type_info(ty: CType) -> CTypeInfo {
    serve("type_info", |scope| {
        let source = source_of(scope);
        let ty = check_type(source, ty)?;
        let (typedef_name, renames) = match source.get(source.unqualified(ty)) {
            Some(debug::Type::Typedef { name, ty, .. }) => (name.as_str(), *ty),
            _ => ("", source.unqualified(ty)),
        };
        let mut info = CTypeInfo {
            kind: CTypeKind::Void,
            is_const: source.has_qualifier(ty, Qualifier::Const),
            is_volatile: source.has_qualifier(ty, Qualifier::Volatile),
            is_restrict: source.has_qualifier(ty, Qualifier::Restrict),
            is_atomic: source.has_qualifier(ty, Qualifier::Atomic),
            has_size: source.size(ty).is_some(),
            has_prototype: false,
            is_variadic: false,
            plain: handle(source.plain(ty)),
            target: CType::NONE,
            renames: handle(renames),
            size: source.size(ty).unwrap_or_default(),
            length: 0,
            spelling: c_text(&source.spelling(ty)),
            tag: c"".as_ptr(),
            typedef_name: c_text(typedef_name),
            position: Position::default(),
        };
        source.get(source.plain(ty)).into_iter().for_each(|plain| describe_plain(plain, &mut info));
        Ok(info)
    })
}

fn describe_plain(plain: &debug::Type, info: &mut CTypeInfo) {
    if let debug::Type::Record { tag, at, .. } | debug::Type::Enum { tag, at, .. } = plain {
        (info.tag, info.position) = (c_text(tag.as_deref().unwrap_or_default()), position(*at));
    }
    let (kind, target) = match *plain {
        debug::Type::Scalar { encoding, .. } => (scalar_kind(encoding), None),
        debug::Type::Pointer { to, .. } => (CTypeKind::Pointer, to),
        debug::Type::Array { element, ref length } => {
            info.length = if let Length::Fixed(count) = *length { count } else { 0 };
            (CTypeKind::Array, element)
        }
        debug::Type::Vector { element, lanes } => {
            info.length = lanes.into();
            (CTypeKind::Vector, element)
        }
        debug::Type::Record { is_union: true, .. } => (CTypeKind::Union, None),
        debug::Type::Record { .. } => (CTypeKind::Struct, None),
        debug::Type::Enum { underlying, .. } => (CTypeKind::Enum, underlying),
        debug::Type::Function(ref signature) => {
            (info.has_prototype, info.is_variadic) = (signature.has_prototype, signature.is_variadic);
            (CTypeKind::Function, signature.result)
        }
        debug::Type::Qualified(..) | debug::Type::Typedef { .. } => (CTypeKind::Void, None),
    };
    (info.kind, info.target) = (kind, handle(target));
}

fn scalar_kind(encoding: Encoding) -> CTypeKind {
    match encoding {
        Encoding::Boolean => CTypeKind::Bool,
        Encoding::Signed | Encoding::SignedCharacter => CTypeKind::Signed,
        Encoding::Unsigned | Encoding::UnsignedCharacter => CTypeKind::Unsigned,
        Encoding::Float => CTypeKind::Float,
        Encoding::ComplexFloat | Encoding::ComplexInteger => CTypeKind::Complex,
    }
}

pub extern "C" fn type_members(ty: CType) -> List<MemberInfo> {
    serve("type_members", |scope| {
        let source = source_of(scope);
        let plain = source.plain(check_type(source, ty)?);
        let blank = MemberInfo { name: c"".as_ptr(), ty: handle(plain), first_bit: 0, bits: 0, offset: 0, value: 0 };
        let field = |member: &debug::Member| {
            let (first_bit, bits) = member.bits.unwrap_or_default();
            let name = c_text(member.name.as_deref().unwrap_or_default());
            MemberInfo { name, ty: handle(member.ty), first_bit, bits, offset: member.offset, value: 0 }
        };
        let constant = |(name, value): &(String, i64)| MemberInfo { name: c_text(name), value: *value, ..blank };
        let parameter = |&ty: &TypeRef| MemberInfo { ty: handle(ty), ..blank };
        let members = match source.get(plain) {
            Some(debug::Type::Record { members, .. }) => members.iter().map(field).collect(),
            Some(debug::Type::Enum { values, .. }) => values.iter().map(constant).collect(),
            Some(debug::Type::Function(signature)) => signature.parameters.iter().map(parameter).collect(),
            _ => Vec::new(),
        };
        Ok(keep(&MEMBERS, members))
    })
}

pub extern "C" fn declaration_info(declaration: Declaration) -> DeclarationInfo {
    serve("declaration_info", |scope| {
        let declared = check_declaration(source_of(scope), declaration)?;
        Ok(DeclarationInfo {
            kind: match declared.kind {
                Declared::Function => DeclarationKind::Function,
                Declared::Static => DeclarationKind::Static,
                Declared::Local => DeclarationKind::Local,
                Declared::Parameter => DeclarationKind::Parameter,
            },
            ty: handle(declared.ty),
            name: c_text(&declared.name),
            position: position(declared.at),
            parameters: keep(&PARAMETERS, declared.parameters.iter().copied().map(Declaration).collect()),
        })
    })
}

pub extern "C" fn symbol_declaration(symbol: Symbol) -> Declaration {
    serve("symbol_declaration", |scope| {
        Ok(scope.symbols().check(symbol)?.declaration.map_or(Declaration::NONE, Declaration))
    })
}

pub extern "C" fn slot_declaration(function: *const Function, slot: Slot) -> Declaration {
    read("slot_declaration", function, |func, scope| variable_in_slot(source_of(scope), func, slot))
}

pub(super) fn variable_in_slot(source: &SourceFacts, func: &Func, slot: Slot) -> Checked<Declaration> {
    func.check_slot(slot)?;
    let SlotData { size, position, .. } = func.slots[slot];
    let found = source.find_local(&func.slot_variables[slot], position.into(), Some(size.into()));
    Ok(found.map_or(Declaration::NONE, Declaration))
}

pub extern "C" fn value_variable(function: *const Function, value: Value) -> HeldVariable {
    read("value_variable", function, |func, scope| variable_in_value(source_of(scope), func, value))
}

pub(super) fn variable_in_value(source: &SourceFacts, func: &Func, value: Value) -> Checked<HeldVariable> {
    func.check_value(value)?;
    let mut held = HeldVariable { declaration: Declaration::NONE, offset: 0, size: 0 };
    let Some(variable) = func.variable_of(value) else { return Ok(held) };
    match variable.part {
        Part::Whole => {}
        Part::Bytes { offset, size } => (held.offset, held.size) = (offset.into(), size.into()),
        Part::Address => return Ok(held),
    }
    let whole_size = (variable.part == Part::Whole).then(|| func.ty(value).bytes().into());
    let found = source.find_local(&variable.name, variable.position.into(), whole_size);
    Ok(HeldVariable { declaration: found.map_or(Declaration::NONE, Declaration), ..held })
}

pub extern "C" fn access_path(function: *const Function, inst: Inst) -> AccessPath {
    serve("access_path", |scope| path_of(scope, find(scope, function)?, inst, |notes| notes.path))
}

pub extern "C" fn copied_path(function: *const Function, inst: Inst) -> AccessPath {
    serve("copied_path", |scope| path_of(scope, find(scope, function)?, inst, |notes| notes.copied_path))
}

fn path_of(scope: &Scope, func: &Func, inst: Inst, which: fn(&InstNotes) -> Option<u32>) -> Checked<AccessPath> {
    func.check_inst(inst)?;
    let (source, opcode) = (source_of(scope), func.op(inst).opcode);
    // An access keeps its notes when it is rewritten, perhaps as something else.
    let notes = func.notes.insts.get(&inst).filter(|_| opcode.address_index().is_some() || opcode.is_call());
    let Some(path) = notes.and_then(which).map(|path| &source.paths[path as usize]) else {
        return Ok(AccessPath {
            text: std::ptr::null(),
            ty: CType::NONE,
            root: Declaration::NONE,
            steps: List::default(),
        });
    };
    Ok(AccessPath {
        text: c_text(&path.text),
        ty: handle(path.ty),
        root: path.root.map_or(Declaration::NONE, Declaration),
        steps: keep(&STEPS, path.steps.iter().map(|&step| describe_step(source, step)).collect()),
    })
}

fn describe_step(source: &SourceFacts, step: source::Step) -> PathStep {
    let (kind, member) = match step.kind {
        source::StepKind::Member(member) => (StepKind::Member, member),
        source::StepKind::Element => (StepKind::Element, 0),
        source::StepKind::Dereference => (StepKind::Dereference, 0),
        source::StepKind::Cast => (StepKind::Cast, 0),
    };
    let name = match (kind, source.get(step.from)) {
        (StepKind::Member, Some(debug::Type::Record { members, .. })) => members[member as usize].name.as_deref(),
        _ => None,
    };
    PathStep { kind, from: handle(step.from), to: handle(step.to), member, name: c_text(name.unwrap_or_default()) }
}
