//! C's types, interned, with their sizes and layouts for one target.

mod display;
mod kind;
mod layout;
mod query;
mod relation;
mod visual_c;

pub use kind::*;
pub(crate) use layout::{LayoutRules, Member};

use crate::tree::{EnumId, FieldId, LocalId, RecordId, SignatureId, TypedefId};
use cranelift_entity::PrimaryMap;
use gantry_targets::{DataModel, IntegerType, LongDouble, Processor};
use rustc_hash::FxHashMap;

pub struct Types {
    entries: Vec<Entry>,
    interned: FxHashMap<TypeKind, Type>,
    function_types: FxHashMap<Signature, Type>,
    pub signatures: PrimaryMap<SignatureId, Signature>,
    pub records: PrimaryMap<RecordId, Record>,
    pub fields: PrimaryMap<FieldId, Field>,
    pub enums: PrimaryMap<EnumId, Enum>,
    pub typedefs: PrimaryMap<TypedefId, Typedef>,
    pub model: DataModel,
    pub max_bit_int_alignment: u32,
    max_vector_alignment: u32,
    unnamed_bit_fields_align: bool,
    /// `size_t`
    pub size_type: Type,
    /// `ptrdiff_t`
    pub ptrdiff_type: Type,
    /// C23 makes records of different scopes compatible if their tags and members are.
    pub(crate) tags_make_compatible: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    kind: TypeKind,
    /// Kept up to date only in canonical entries, since a record may be completed after a typedef names it.
    size: u64,
    /// The same type without typedef names and attributes, at any depth short of a function's signature.
    canonical: Type,
    /// The unqualified pointer to this type unqualified, once there is one; else `Type::INVALID`.
    pointer: Type,
    typedef: Option<TypedefId>,
    /// 0 where it is that of the canonical type.
    alignment: u32,
    /// How many types it is built on, one within the other. Kept as `size` is.
    depth: u16,
    /// 0 unless it is an integer type.
    bits: u8,
    is_signed: bool,
    may_alias: bool,
    is_variably_modified: bool,
}

impl Types {
    pub fn new(model: DataModel, processor: &Processor) -> Types {
        let mut types = Types {
            entries: Vec::new(),
            interned: FxHashMap::default(),
            function_types: FxHashMap::default(),
            signatures: PrimaryMap::new(),
            records: PrimaryMap::new(),
            fields: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            typedefs: PrimaryMap::new(),
            model,
            max_bit_int_alignment: processor.max_bit_int_alignment.unwrap_or(u32::MAX),
            max_vector_alignment: processor.max_vector_alignment.unwrap_or(u32::MAX),
            unnamed_bit_fields_align: processor.unnamed_bit_fields_align,
            size_type: Types::standard(model.size_type),
            ptrdiff_type: Types::standard(model.ptrdiff_type),
            tags_make_compatible: false,
        };
        let basic = [TypeKind::Invalid, TypeKind::Void, TypeKind::NullPointer];
        for kind in basic.into_iter().chain(IntKind::ALL.map(TypeKind::Int)).chain(FloatKind::ALL.map(TypeKind::Float))
        {
            types.add(kind, None);
        }
        types
    }

    pub fn standard(integer: IntegerType) -> Type {
        match integer {
            IntegerType::Short => Type::SHORT,
            IntegerType::UnsignedShort => Type::UNSIGNED_SHORT,
            IntegerType::Int => Type::INT,
            IntegerType::UnsignedInt => Type::UNSIGNED,
            IntegerType::Long => Type::LONG,
            IntegerType::UnsignedLong => Type::UNSIGNED_LONG,
            IntegerType::LongLong => Type::LONG_LONG,
            IntegerType::UnsignedLongLong => Type::UNSIGNED_LONG_LONG,
        }
    }

    #[inline]
    fn entry(&self, ty: Type) -> &Entry {
        &self.entries[ty.index()]
    }

    /// The type of this shape, which is not one of those that `Type` has a constant for.
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        let canonical_kind = match kind {
            TypeKind::Pointer(to) => TypeKind::Pointer(self.canonical(to)),
            TypeKind::Array { element, length } => TypeKind::Array { element: self.canonical(element), length },
            TypeKind::Vector { element, lanes } => TypeKind::Vector { element: self.canonical(element), lanes },
            _ => kind,
        };
        let canonical = (canonical_kind != kind).then(|| self.intern(canonical_kind));
        let ty = self.add(kind, canonical);
        self.interned.insert(kind, ty);
        ty
    }

    fn add(&mut self, kind: TypeKind, canonical: Option<Type>) -> Type {
        let ty = Type::at(self.entries.len());
        let (size, alignment) = self.measure(kind);
        let (bits, is_signed) = match kind {
            TypeKind::Int(IntKind::Bool) => (1, false),
            TypeKind::Int(IntKind::Char) => (8, self.model.char_is_signed),
            TypeKind::Int(int) => (size as u8 * 8, (int as u8).is_multiple_of(2)),
            TypeKind::BitInt { bits, is_signed, .. } => (bits, is_signed),
            TypeKind::Enum(_) => (32, false),
            _ => (0, false),
        };
        let is_variably_modified = match kind {
            TypeKind::Array { length: ArrayLength::Variable(_) | ArrayLength::Unspecified, .. } => true,
            TypeKind::Array { element: inner, .. } | TypeKind::Pointer(inner) => self.is_variably_modified(inner),
            TypeKind::Function(id) => self.is_variably_modified(self.signatures[id].result),
            _ => false,
        };
        let depth = match kind {
            TypeKind::Array { element: inner, .. } | TypeKind::Pointer(inner) => self.depth(inner) + 1,
            TypeKind::Function(id) => {
                let Signature { result, parameters, .. } = &self.signatures[id];
                parameters.iter().map(|&ty| self.depth(ty)).fold(self.depth(*result), u32::max) + 1
            }
            _ => 0,
        };
        self.entries.push(Entry {
            depth: depth.try_into().unwrap_or(u16::MAX),
            kind,
            size,
            canonical: canonical.unwrap_or(ty).unqualified(),
            pointer: Type::INVALID,
            typedef: None,
            alignment,
            bits,
            is_signed,
            may_alias: false,
            is_variably_modified,
        });
        ty
    }

    fn measure(&self, kind: TypeKind) -> (u64, u32) {
        let scalar = |size: u8| (u64::from(size), u32::from(size));
        match kind {
            // GNU C gives `void` and functions a size of 1, for pointer arithmetic.
            TypeKind::Invalid | TypeKind::Void | TypeKind::Function(_) => (1, 1),
            TypeKind::NullPointer | TypeKind::Pointer(_) => scalar(self.model.pointer_bytes),
            TypeKind::Int(IntKind::Bool | IntKind::Char | IntKind::SignedChar | IntKind::UnsignedChar) => scalar(1),
            TypeKind::Int(IntKind::Short | IntKind::UnsignedShort) => scalar(2),
            TypeKind::Int(IntKind::Int | IntKind::Unsigned) | TypeKind::Enum(_) => scalar(4),
            TypeKind::Int(IntKind::Long | IntKind::UnsignedLong) => scalar(self.model.long_bytes),
            TypeKind::Int(IntKind::LongLong | IntKind::UnsignedLongLong) => scalar(8),
            TypeKind::Int(IntKind::Int128 | IntKind::UnsignedInt128) => scalar(16),
            TypeKind::BitInt { bits, .. } => {
                let size = bits.div_ceil(8).next_power_of_two();
                (size.into(), self.max_bit_int_alignment.min(size.into()))
            }
            TypeKind::Float(float) => scalar(match self.format_of(float) {
                FloatFormat::Half => 2,
                FloatFormat::Single => 4,
                FloatFormat::Double => 8,
                FloatFormat::X87 | FloatFormat::Quad => 16,
            }),
            TypeKind::Complex(part) => (2 * self.size(part), self.alignment(part)),
            TypeKind::Array { element, length } => {
                let count = if let ArrayLength::Fixed(count) = length { count } else { 0 };
                (self.size(element).saturating_mul(count), self.alignment(element))
            }
            TypeKind::Vector { element, lanes } => {
                let size = self.size(element) * u64::from(lanes);
                (size, self.max_vector_alignment.min(size as u32))
            }
            TypeKind::Record(_) => (0, 1),
        }
    }

    pub fn format_of(&self, kind: FloatKind) -> FloatFormat {
        match kind {
            FloatKind::Brain | FloatKind::ArmHalf | FloatKind::Float16 => FloatFormat::Half,
            FloatKind::Float | FloatKind::Float32 => FloatFormat::Single,
            FloatKind::Double | FloatKind::Float64 | FloatKind::Float32x => FloatFormat::Double,
            FloatKind::LongDouble | FloatKind::Float64x if self.model.long_double == LongDouble::Quad => {
                FloatFormat::Quad
            }
            FloatKind::LongDouble if self.model.long_double == LongDouble::Double => FloatFormat::Double,
            FloatKind::LongDouble | FloatKind::Float64x => FloatFormat::X87,
            FloatKind::Float128 => FloatFormat::Quad,
        }
    }

    #[inline]
    pub fn pointer_to(&mut self, to: Type) -> Type {
        if to != to.unqualified() {
            return self.intern(TypeKind::Pointer(to));
        }
        if self.entry(to).pointer == Type::INVALID {
            self.entries[to.index()].pointer = self.intern(TypeKind::Pointer(to));
        }
        self.entry(to).pointer
    }

    pub fn array_of(&mut self, element: Type, length: ArrayLength) -> Type {
        self.intern(TypeKind::Array { element, length }).with(element.qualifiers() - Qualifiers::ATOMIC)
    }

    pub fn function(&mut self, signature: Signature) -> Type {
        if let Some(&ty) = self.function_types.get(&signature) {
            return ty;
        }
        let id = self.signatures.push(signature.clone());
        let ty = self.add(TypeKind::Function(id), None);
        self.function_types.insert(signature, ty);
        ty
    }

    /// Adds qualifiers, which for an array go to its elements (C17 6.7.3p10).
    #[inline]
    pub fn qualified(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        if ty.qualifiers().contains(qualifiers) {
            return ty;
        }
        match self.kind(ty) {
            TypeKind::Array { element, length } => {
                let element = self.qualified(element, qualifiers);
                let array = self.array_of(element, length);
                if self.alignment(array) == self.alignment(ty) {
                    array
                } else {
                    self.aligned(array, self.alignment(ty))
                }
            }
            TypeKind::Function(_) => ty,
            _ => ty.with(qualifiers),
        }
    }

    pub fn add_record(&mut self, record: Record) -> Type {
        let id = self.records.push(record);
        self.add(TypeKind::Record(id), None)
    }

    pub fn add_enum(&mut self, definition: Enum) -> Type {
        let id = self.enums.push(definition);
        self.add(TypeKind::Enum(id), None)
    }

    /// Gives a record or an enumeration its size, for every name that it has.
    pub fn set_layout(&mut self, ty: Type, size: u64, alignment: u32) {
        let index = self.canonical(ty).index();
        (self.entries[index].size, self.entries[index].alignment) = (size, alignment);
    }

    pub(crate) fn set_variably_modified(&mut self, record: Type, id: RecordId, size: Option<LocalId>) {
        let index = self.canonical(record).index();
        self.entries[index].is_variably_modified = true;
        self.records[id].variable_size = size;
    }

    pub(crate) fn set_depth_above(&mut self, record: Type, member: Type) {
        let index = self.canonical(record).index();
        self.entries[index].depth = self.entry(self.plain(member)).depth.saturating_add(1);
    }

    pub fn set_underlying(&mut self, id: EnumId, ty: Type, underlying: Type) {
        let Entry { bits, is_signed, .. } = *self.entry(underlying);
        self.enums[id].underlying = self.canonical(underlying).unqualified();
        self.set_layout(ty, self.size(underlying), self.alignment(underlying));
        let first = self.canonical(ty).index();
        for entry in self.entries[first..].iter_mut().filter(|entry| entry.kind == TypeKind::Enum(id)) {
            (entry.bits, entry.is_signed) = (bits, is_signed);
        }
    }

    /// Another index for the same type, to hang a name or an attribute on.
    fn variant(&mut self, ty: Type, change: impl FnOnce(&mut Entry)) -> Type {
        let mut entry = Entry { pointer: Type::INVALID, ..*self.entry(ty) };
        if entry.canonical == ty.unqualified() {
            entry.alignment = 0;
        }
        change(&mut entry);
        self.entries.push(entry);
        Type::at(self.entries.len() - 1).with(ty.qualifiers())
    }

    pub fn named(&mut self, typedef: Typedef) -> Type {
        let id = self.typedefs.push(typedef);
        self.variant(typedef.ty, |entry| entry.typedef = Some(id))
    }

    pub fn aligned(&mut self, ty: Type, alignment: u32) -> Type {
        self.variant(ty, |entry| entry.alignment = alignment)
    }

    pub fn aliasing_all(&mut self, ty: Type) -> Type {
        self.variant(ty, |entry| entry.may_alias = true)
    }

    /// Applies `may_alias` to a record's definition.
    pub fn set_may_alias(&mut self, ty: Type) {
        let index = self.canonical(ty).index();
        self.entries[index].may_alias = true;
    }
}
