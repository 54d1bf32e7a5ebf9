//! The types that functions and variables lead to. Each gets its number first and its description later, so that
//! neither cycles nor long chains recurse.

use super::Describer;
use gantry_ir::debug::{self, Encoding, Length, Member, Qualifier, TypeRef};
use gantry_syntax::EntityRef;
use gantry_syntax::tree::{EnumId, FieldId, RecordId, TypedefId};
use gantry_syntax::types::{ArrayLength, IntKind, Qualifiers, Signature, Type, TypeKind};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Table {
    numbers: FxHashMap<Key, u32>,
    /// With a type that has the key's size.
    keys: Vec<(Key, Type)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// An index into `QUALIFIERS`.
    Qualified(usize, TypeRef),
    Typedef(TypedefId),
    Plain(TypeKind),
}

const QUALIFIERS: [(Qualifiers, Qualifier); 4] = [
    (Qualifiers::ATOMIC, Qualifier::Atomic),
    (Qualifiers::RESTRICT, Qualifier::Restrict),
    (Qualifiers::VOLATILE, Qualifier::Volatile),
    (Qualifiers::CONST, Qualifier::Const),
];

impl Table {
    fn number(&mut self, key: Key, ty: Type) -> TypeRef {
        Some(*self.numbers.entry(key).or_insert_with(|| {
            self.keys.push((key, ty));
            self.keys.len() as u32 - 1
        }))
    }
}

impl<'a> Describer<'a> {
    pub(super) fn type_ref(&mut self, ty: Type) -> TypeRef {
        let types = &self.unit.tree.types;
        let (mut number, implied) = match (types.typedef(ty), types.kind(ty)) {
            (Some(id), _) => (self.types.number(Key::Typedef(id), ty), types.typedefs[id].ty.qualifiers()),
            (_, TypeKind::Void | TypeKind::Invalid) => (None, Qualifiers::empty()),
            (_, kind @ TypeKind::Array { .. }) => (self.types.number(Key::Plain(kind), ty), ty.qualifiers()),
            (_, kind) => (self.types.number(Key::Plain(kind), ty), Qualifiers::empty()),
        };
        for (index, (flag, _)) in QUALIFIERS.iter().enumerate() {
            if (ty.qualifiers() - implied).contains(*flag) {
                number = self.types.number(Key::Qualified(index, number), ty);
            }
        }
        number
    }

    /// Without typedefs and qualifiers.
    pub(super) fn plain_type_ref(&mut self, ty: Type) -> TypeRef {
        self.types.number(Key::Plain(self.unit.tree.types.kind(ty)), ty)
    }

    /// In the order of the types' numbers.
    pub(super) fn type_keys(&self) -> Vec<Key> {
        self.types.keys.iter().map(|&(key, _)| key).collect()
    }

    /// Padding is left out, and so is a member whose place is only known at run time.
    pub(super) fn described_fields(&self, record: RecordId) -> impl Iterator<Item = FieldId> + use<'a> {
        let tree = self.unit.tree;
        let is_padding = |id: FieldId| tree[id].name.is_none() && tree[id].bit_field.is_some();
        tree.types.records[record].field_ids().filter(move |&id| !is_padding(id) && tree[id].base.is_none())
    }

    pub(super) fn finish_types(&mut self) -> Vec<debug::Type> {
        let types = &self.unit.tree.types;
        // The program's own enumerations count even if only their constants are used.
        for (id, definition) in &types.enums {
            if definition.is_complete && !self.unit.context.sources.is_in_system_header(definition.location) {
                self.types.number(Key::Plain(TypeKind::Enum(id)), definition.underlying);
            }
        }
        let mut described = Vec::new();
        while let Some(&(key, ty)) = self.types.keys.get(described.len()) {
            described.push(match key {
                Key::Qualified(index, inner) => debug::Type::Qualified(QUALIFIERS[index].1, inner),
                Key::Typedef(id) => {
                    let typedef = types.typedefs[id];
                    let name = self.name(Some(typedef.name)).unwrap_or_default();
                    debug::Type::Typedef { name, at: self.point(typedef.location), ty: self.type_ref(typedef.ty) }
                }
                Key::Plain(kind) => self.plain_type(kind, ty),
            });
        }
        described
    }

    fn plain_type(&mut self, kind: TypeKind, ty: Type) -> debug::Type {
        let types = &self.unit.tree.types;
        let size = types.size(ty);
        let encoding = match kind {
            TypeKind::Pointer(to) => return debug::Type::Pointer { to: self.type_ref(to), size },
            TypeKind::NullPointer => return debug::Type::Pointer { to: None, size },
            TypeKind::Array { element, length } => {
                let length = match length {
                    ArrayLength::Fixed(count) => Length::Fixed(count),
                    ArrayLength::Variable(local) => Length::Variable(format!("${}", local.index())),
                    ArrayLength::Unknown | ArrayLength::Unspecified => Length::Unknown,
                };
                return debug::Type::Array { element: self.type_ref(element), length };
            }
            TypeKind::Vector { element, lanes } => {
                return debug::Type::Vector { element: self.type_ref(element), lanes };
            }
            TypeKind::Record(id) => return self.record(id, size),
            TypeKind::Enum(id) => return self.enumeration(id),
            TypeKind::Function(id) => return debug::Type::Function(self.signature(&types.signatures[id])),
            TypeKind::Float(_) => Encoding::Float,
            TypeKind::Complex(part) if types.is_float(part) => Encoding::ComplexFloat,
            TypeKind::Complex(_) => Encoding::ComplexInteger,
            TypeKind::Int(IntKind::Bool) => Encoding::Boolean,
            TypeKind::Int(_) if size == 1 && types.is_signed(ty) => Encoding::SignedCharacter,
            TypeKind::Int(_) if size == 1 => Encoding::UnsignedCharacter,
            _ if types.is_signed(ty) => Encoding::Signed,
            _ => Encoding::Unsigned,
        };
        let name = types.display(ty.unqualified(), &self.unit.context.names).replace("_Complex", "complex");
        debug::Type::Scalar { name, size, encoding }
    }

    fn record(&mut self, id: RecordId, size: u64) -> debug::Type {
        let tree = self.unit.tree;
        let record = &tree.types.records[id];
        let members = self.described_fields(id).map(|id| &tree[id]).map(|field| Member {
            name: self.name(field.name),
            ty: self.type_ref(field.ty),
            offset: field.offset,
            bits: field.bit_field.map(|bits| (bits.shift, bits.width)),
        });
        debug::Type::Record {
            members: members.collect(),
            tag: self.name(record.tag),
            at: self.point(record.location),
            is_union: record.is_union,
            size: record.is_complete.then_some(size),
        }
    }

    fn enumeration(&mut self, id: EnumId) -> debug::Type {
        let types = &self.unit.tree.types;
        let definition = &types.enums[id];
        let names = &self.unit.context.names;
        debug::Type::Enum {
            tag: self.name(definition.tag),
            at: self.point(definition.location),
            underlying: self.type_ref(definition.underlying),
            size: types.size(definition.underlying),
            is_signed: types.is_signed(definition.underlying),
            values: definition
                .enumerators
                .iter()
                .map(|&(name, value)| (names.text(name).to_owned(), value as i64))
                .collect(),
        }
    }

    pub(super) fn signature(&mut self, signature: &Signature) -> debug::Signature {
        debug::Signature {
            result: self.type_ref(signature.result),
            parameters: signature.parameters.iter().map(|&parameter| self.type_ref(parameter)).collect(),
            has_prototype: signature.has_prototype,
            is_variadic: signature.is_variadic,
        }
    }
}
