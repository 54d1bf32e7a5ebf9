//! Questions about one type.

use super::{ArrayLength, FloatFormat, IntKind, Integer, Record, Signature, Type, TypeKind, Types};
use crate::tree::TypedefId;

impl Types {
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.entry(ty).kind
    }

    /// The type without typedef names and attributes, with its qualifiers.
    #[inline]
    pub fn canonical(&self, ty: Type) -> Type {
        self.entry(ty).canonical.with(ty.qualifiers())
    }

    /// The type without typedef names, attributes or qualifiers.
    #[inline]
    pub fn plain(&self, ty: Type) -> Type {
        self.entry(ty).canonical
    }

    /// The typedef name by which the type was written.
    pub fn typedef(&self, ty: Type) -> Option<TypedefId> {
        self.entry(ty).typedef
    }

    /// In bytes: 1 for `void` and functions, and 0 for an incomplete or variable-length type.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.entry(self.plain(ty)).size
    }

    /// In bytes.
    #[inline]
    pub fn alignment(&self, ty: Type) -> u32 {
        let alignment = match self.entry(ty).alignment {
            0 => self.entry(self.plain(ty)).alignment,
            own => own,
        };
        if ty.is_atomic() && matches!(self.size(ty), 2 | 4 | 8 | 16) {
            return alignment.max(self.size(ty) as u32);
        }
        alignment
    }

    #[inline]
    pub(crate) fn depth(&self, ty: Type) -> u32 {
        self.entry(self.plain(ty)).depth.into()
    }

    /// Whether it has the `may_alias` attribute.
    pub fn may_alias(&self, ty: Type) -> bool {
        self.entry(ty).may_alias || self.entry(self.plain(ty)).may_alias
    }

    /// For `bool`, enumerations and `_BitInt` too.
    #[inline]
    pub fn integer(&self, ty: Type) -> Option<Integer> {
        let entry = self.entry(ty);
        (entry.bits != 0).then_some(Integer { bits: entry.bits, is_signed: entry.is_signed })
    }

    #[inline]
    pub fn is_integer(&self, ty: Type) -> bool {
        self.entry(ty).bits != 0
    }

    /// Whether it is a signed integer type.
    #[inline]
    pub fn is_signed(&self, ty: Type) -> bool {
        self.entry(ty).is_signed
    }

    /// Whether it is `bool`, or an enumeration based on that.
    #[inline]
    pub fn is_bool(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Enum(id) => self.enums[id].underlying == Type::BOOL,
            kind => kind == TypeKind::Int(IntKind::Bool),
        }
    }

    #[inline]
    pub fn float_format(&self, ty: Type) -> Option<FloatFormat> {
        if let TypeKind::Float(kind) = self.entry(ty).kind { Some(self.format_of(kind)) } else { None }
    }

    #[inline]
    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Float(_))
    }

    #[inline]
    pub fn is_void(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Void)
    }

    #[inline]
    pub fn is_invalid(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Invalid)
    }

    #[inline]
    pub fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Pointer(_))
    }

    #[inline]
    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Array { .. })
    }

    #[inline]
    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Function(_))
    }

    #[inline]
    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Vector { .. })
    }

    #[inline]
    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self.entry(ty).kind, TypeKind::Complex(_))
    }

    /// An integer or real floating type.
    #[inline]
    pub fn is_real(&self, ty: Type) -> bool {
        self.is_integer(ty) || self.is_float(ty)
    }

    #[inline]
    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_real(ty) || self.is_complex(ty)
    }

    #[inline]
    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || matches!(self.entry(ty).kind, TypeKind::Pointer(_) | TypeKind::NullPointer)
    }

    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(to) = self.entry(ty).kind { Some(to) } else { None }
    }

    /// What an array, a vector or a complex number is made of.
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.entry(ty).kind {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } | TypeKind::Complex(element) => {
                Some(element)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn record(&self, ty: Type) -> Option<&Record> {
        if let TypeKind::Record(id) = self.entry(ty).kind { Some(&self.records[id]) } else { None }
    }

    /// Of a function, or of a pointer to one.
    #[inline]
    pub fn signature(&self, ty: Type) -> Option<&Signature> {
        let function = self.pointee(ty).unwrap_or(ty);
        if let TypeKind::Function(id) = self.entry(function).kind { Some(&self.signatures[id]) } else { None }
    }

    /// Whether objects of the type can be made.
    #[inline]
    pub fn is_complete(&self, ty: Type) -> bool {
        match self.entry(ty).kind {
            TypeKind::Void | TypeKind::Function(_) | TypeKind::Array { length: ArrayLength::Unknown, .. } => false,
            TypeKind::Record(id) => self.records[id].is_complete,
            TypeKind::Enum(id) => self.enums[id].is_complete,
            _ => true,
        }
    }

    #[inline]
    pub fn is_variably_modified(&self, ty: Type) -> bool {
        self.entry(self.plain(ty)).is_variably_modified
    }

    /// Whether it is an array or a record whose size is known only at run time.
    #[inline]
    pub fn has_variable_size(&self, ty: Type) -> bool {
        self.is_variably_modified(ty)
            && match self.entry(ty).kind {
                TypeKind::Array { length: ArrayLength::Variable(_) | ArrayLength::Unspecified, .. } => true,
                TypeKind::Array { element, .. } => self.has_variable_size(element),
                TypeKind::Record(id) => self.records[id].variable_size.is_some(),
                _ => false,
            }
    }
}
