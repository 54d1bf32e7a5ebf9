//! What passes see of the C source, once a plugin has asked for it with [`Registry::want_source`].

use crate::boundary::{c_string, host_str, items};
use crate::*;
use gantry_plugin_abi::{self as abi, Span};

/// A C type. All but `spelling`, `typedef_name` and `renames` look through typedefs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CTypeInfo {
    /// What it is.
    pub kind: CTypeKind,
    /// As a cast would have it. A struct without a tag goes by its typedef, or by the member whose type it is.
    pub spelling: &'static str,
    /// That of a struct, union or enumeration; otherwise empty.
    pub tag: &'static str,
    /// Empty unless it is a typedef.
    pub typedef_name: &'static str,
    /// The same type without typedefs and qualifiers.
    pub plain: CType,
    /// What it points to, its element, its result, or an enumeration's integer type.
    pub target: CType,
    /// For a typedef, the type that it names; for any other, itself without qualifiers.
    pub renames: CType,
    /// In bytes, if it is known.
    pub size: Option<u64>,
    /// The elements of an array or a vector; 0 if that is not a constant.
    pub length: u64,
    /// Whether it is `const`.
    pub is_const: bool,
    /// Whether it is `volatile`.
    pub is_volatile: bool,
    /// Whether it is `restrict`.
    pub is_restrict: bool,
    /// Whether it is `_Atomic`.
    pub is_atomic: bool,
    /// For a function, whether its parameters are declared.
    pub has_prototype: bool,
    /// For a function, whether they end in `...`.
    pub is_variadic: bool,
    /// Where a struct, union or enumeration is defined.
    pub position: Position,
}

/// A member of a struct or union, a constant of an enumeration, or a parameter of a function's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberInfo {
    /// Empty for an anonymous member and for a parameter.
    pub name: &'static str,
    /// Its type.
    pub ty: CType,
    /// A member's place in bytes.
    pub offset: u64,
    /// For a bit-field, its first bit after `offset`, and its width.
    pub bits: Option<(u8, u8)>,
    /// A constant's value.
    pub value: i64,
}

/// A function or a variable as the source declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclarationInfo {
    /// What it declares.
    pub kind: DeclarationKind,
    /// The identifier; empty for a parameter that has none.
    pub name: &'static str,
    /// Its type.
    pub ty: CType,
    /// Where it is.
    pub position: Position,
    /// Those of a function that the module defines.
    pub parameters: Vec<Declaration>,
}

/// How the source names the object that an instruction accesses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccessPath {
    /// About as it was written, less its casts: `list->items[i].key`.
    pub text: &'static str,
    /// The object's type; for a call, the function's.
    pub ty: CType,
    /// The variable that it starts from, unless it starts from something else, such as a call.
    pub root: Option<Declaration>,
    /// The way from there, of which the last 16 steps are kept.
    pub steps: Vec<PathStep>,
}

/// One step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PathStep {
    /// How it goes.
    pub kind: StepKind,
    /// The type that it starts from: for a member, the struct or union, without typedefs and qualifiers.
    pub from: CType,
    /// The type that it leads to.
    pub to: CType,
    /// For a member, its index in [`Symbols::type_members`].
    pub member: u32,
    /// For a member, its name; otherwise empty.
    pub name: &'static str,
}

/// Asking for facts of the source, and adding to the language.
impl Registry {
    /// Has the front end record these facts of the source.
    pub fn want_source(&mut self, facts: SourceFlags) {
        host!(want_source(facts));
    }

    /// Registers the attribute `name` or `vendor::name`, each use of which becomes a [`Note`] of that name.
    pub fn add_attribute(&mut self, name: &str, places: Annotatable) {
        host!(add_attribute(c_string(name).as_ptr(), places));
    }

    /// Registers a pragma of one or two words, which becomes a [`Note`] on what follows it.
    pub fn add_pragma(&mut self, name: &str, places: Annotatable) {
        host!(add_pragma(c_string(name).as_ptr(), places));
    }
}

/// The source's types and declarations.
impl Symbols {
    /// The section that the source chose for a symbol.
    pub fn section(&self, symbol: Symbol) -> Option<&'static str> {
        Some(host_str(host!(symbol_section(symbol)))).filter(|name| !name.is_empty())
    }

    /// Every type that a declaration or a path leads to.
    pub fn types(&self) -> Handles<CType> {
        Span { start: 0, count: host!(type_count()) }.handles()
    }

    /// Describes a type; [`CType::NONE`] is `void`.
    pub fn type_info(&self, ty: CType) -> CTypeInfo {
        let info = host!(type_info(ty));
        CTypeInfo {
            kind: info.kind,
            spelling: host_str(info.spelling),
            tag: host_str(info.tag),
            typedef_name: host_str(info.typedef_name),
            plain: info.plain,
            target: info.target,
            renames: info.renames,
            size: info.has_size.then_some(info.size),
            length: info.length,
            is_const: info.is_const,
            is_volatile: info.is_volatile,
            is_restrict: info.is_restrict,
            is_atomic: info.is_atomic,
            has_prototype: info.has_prototype,
            is_variadic: info.is_variadic,
            position: info.position,
        }
    }

    /// The members of a struct or union, the constants of an enumeration, or the parameters of a function's type.
    pub fn type_members(&self, ty: CType) -> Vec<MemberInfo> {
        let convert = |&abi::MemberInfo { name, ty, first_bit, bits, offset, value }: &abi::MemberInfo| MemberInfo {
            name: host_str(name),
            ty,
            offset,
            bits: (bits != 0).then_some((first_bit, bits)),
            value,
        };
        items(&host!(type_members(ty))).iter().map(convert).collect()
    }

    /// The declaration of a function or an object.
    pub fn symbol_declaration(&self, symbol: Symbol) -> Option<Declaration> {
        host!(symbol_declaration(symbol)).some()
    }

    /// Describes a declaration.
    pub fn declaration_info(&self, declaration: Declaration) -> DeclarationInfo {
        let abi::DeclarationInfo { kind, ty, name, position, parameters } = host!(declaration_info(declaration));
        DeclarationInfo { kind, name: host_str(name), ty, position, parameters: items(&parameters).to_vec() }
    }
}

/// How the source names slots, values and what instructions access.
impl Function {
    /// The declaration of the variable that lives in a slot.
    pub fn slot_declaration(&self, slot: Slot) -> Option<Declaration> {
        host!(slot_declaration(self.raw(), slot)).some()
    }

    /// A variable that holds a value.
    pub fn value_variable(&self, value: Value) -> Option<HeldVariable> {
        Some(host!(value_variable(self.raw(), value))).filter(|held| held.declaration != Declaration::NONE)
    }

    /// What an instruction loads, stores, fills, copies to or calls through.
    pub fn access_path(&self, inst: Inst) -> Option<AccessPath> {
        convert_path(host!(access_path(self.raw(), inst)))
    }

    /// What the assignment of a struct copies from.
    pub fn copied_path(&self, inst: Inst) -> Option<AccessPath> {
        convert_path(host!(copied_path(self.raw(), inst)))
    }
}

fn convert_path(abi::AccessPath { text, ty, root, steps }: abi::AccessPath) -> Option<AccessPath> {
    let convert = |&abi::PathStep { kind, from, to, member, name }: &abi::PathStep| PathStep {
        kind,
        from,
        to,
        member,
        name: host_str(name),
    };
    let steps = items(&steps).iter().map(convert).collect();
    (!text.is_null()).then(|| AccessPath { text: host_str(text), ty, root: root.some(), steps })
}
