//! Questions about two types: compatibility, composites, and the usual arithmetic conversions.

use super::{ArrayLength, FloatKind, IntKind, Qualifiers, Signature, Type, TypeKind, Types};
use crate::tree::RecordId;
use rustc_hash::FxHashSet;

impl Types {
    /// C17 6.2.7.
    pub fn are_compatible(&self, a: Type, b: Type) -> bool {
        a.qualifiers() == b.qualifiers() && self.are_compatible_unqualified(a, b)
    }

    /// Takes no notice of the outermost qualifiers, which for arrays are their elements'.
    #[inline]
    pub fn are_compatible_unqualified(&self, a: Type, b: Type) -> bool {
        self.plain(a) == self.plain(b) || Comparison::new(self).unqualified(a, b)
    }

    /// Whether pointers to the two types may be compared or subtracted. `_Atomic` makes another type.
    #[inline]
    pub(crate) fn are_compatible_pointees(&self, a: Type, b: Type) -> bool {
        a.is_atomic() == b.is_atomic() && self.are_compatible_unqualified(a, b)
    }

    /// Whether they are one type, as the definitions of a typedef name must be (C17 6.7p3).
    pub(crate) fn are_same(&self, a: Type, b: Type) -> bool {
        Comparison { is_exact: true, ..Comparison::new(self) }.qualified(a, b)
    }

    /// The type that has all that two compatible types say (C17 6.2.7p3).
    pub fn composite(&mut self, a: Type, b: Type) -> Type {
        if self.plain(a) == self.plain(b) {
            return a;
        }
        let composite = match (self.kind(a), self.kind(b)) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                let to = self.composite(a, b);
                self.pointer_to(to)
            }
            (TypeKind::Array { element, length }, TypeKind::Array { element: other, length: other_length }) => {
                let element = self.composite(element, other);
                let takes_other = matches!(
                    (length, other_length),
                    (_, ArrayLength::Fixed(_)) | (ArrayLength::Unknown | ArrayLength::Unspecified, _)
                );
                self.array_of(element, if takes_other { other_length } else { length })
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                let (first, second) = (self.signatures[first].clone(), self.signatures[second].clone());
                let result = self.composite(first.result, second.result);
                let mut signature = if first.has_prototype { first } else { second.clone() };
                // Only through pointers to arrays and unprototyped functions can parameters add anything.
                for (parameter, &other) in signature.parameters.iter_mut().zip(&second.parameters) {
                    if self.pointee(*parameter).is_some_and(|to| self.lacks_detail(to)) {
                        *parameter = self.composite(*parameter, other);
                    }
                }
                self.function(Signature { result, ..signature })
            }
            _ => a,
        };
        composite.with(a.qualifiers())
    }

    fn lacks_detail(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Function(id) => !self.signatures[id].has_prototype,
            kind => matches!(kind, TypeKind::Array { .. }),
        }
    }

    /// The type without qualifiers, on an array's elements too.
    pub fn without_qualifiers(&mut self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Array { element, length } if !element.qualifiers().is_empty() => {
                let element = self.without_qualifiers(element);
                self.array_of(element, length)
            }
            _ => ty.unqualified(),
        }
    }

    /// The integer promotions, and those of AArch64's halves. Other types stay as they are.
    #[inline]
    pub fn promoted(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Int(kind) if kind < IntKind::Int => Type::INT,
            TypeKind::Float(FloatKind::ArmHalf | FloatKind::Brain) => Type::FLOAT,
            TypeKind::Enum(id) => self.promoted_integer(self.enums[id].underlying),
            _ => ty.unqualified(),
        }
    }

    pub(crate) fn holds_brain_floats(&self, vector: Type) -> bool {
        self.element(vector).is_some_and(|lane| self.plain(lane) == Type::BRAIN)
    }

    fn promoted_integer(&self, ty: Type) -> Type {
        if self.size(ty) < 4 { Type::INT } else { ty }
    }

    /// The default argument promotions.
    pub fn promoted_argument(&self, ty: Type) -> Type {
        let promoted = self.promoted(ty);
        if self.plain(promoted) == Type::FLOAT { Type::DOUBLE } else { promoted }
    }

    /// The usual arithmetic conversions (C17 6.3.1.8) of two promoted real types.
    pub fn common_real(&self, a: Type, b: Type) -> Type {
        let precision = |kind: FloatKind| (self.format_of(kind), kind);
        match (self.kind(a), self.kind(b)) {
            (TypeKind::Float(first), TypeKind::Float(second)) if precision(first) < precision(second) => b,
            (TypeKind::Float(_), _) => a,
            (_, TypeKind::Float(_)) => b,
            _ => self.common_integer(a, b),
        }
    }

    fn common_integer(&self, a: Type, b: Type) -> Type {
        // A standard type outranks a `_BitInt` of its width.
        let rank = |ty: Type| match self.kind(ty) {
            TypeKind::Int(kind) => (self.entry(ty).bits, kind as u8 / 2, !self.is_signed(ty)),
            _ => (self.entry(ty).bits, 0, !self.is_signed(ty)),
        };
        let (high, low) = if rank(a) >= rank(b) { (a, b) } else { (b, a) };
        if self.is_signed(high) && !self.is_signed(low) && rank(high).0 == rank(low).0 {
            return self.with_sign(high, false);
        }
        high
    }

    /// The signed or unsigned standard integer type that corresponds to this one.
    pub fn with_sign(&self, ty: Type, is_signed: bool) -> Type {
        match self.kind(ty) {
            TypeKind::Int(IntKind::Bool) => ty,
            TypeKind::Int(kind) => Type::of_int(IntKind::ALL[(kind as usize & !1).max(2) + usize::from(!is_signed)]),
            TypeKind::Enum(id) => self.with_sign(self.enums[id].underlying, is_signed),
            _ => ty,
        }
    }

    /// The standard integer type of lowest rank that has this many bytes.
    pub fn integer_of_size(&self, size: u64, is_signed: bool) -> Option<Type> {
        let mut standard = IntKind::ALL[2..].iter().map(|&kind| Type::of_int(kind));
        standard.find(|&ty| self.size(ty) == size && self.is_signed(ty) == is_signed)
    }

    /// Whether two records have the same tag and members, as C23 asks of a redefinition.
    pub fn records_match(&self, a: RecordId, b: RecordId) -> bool {
        Comparison::new(self).records(a, b)
    }
}

struct Comparison<'a> {
    types: &'a Types,
    /// Pairs that have been, or are being, compared. They end cycles and keep shared parts from being walked twice.
    assumed: FxHashSet<(Type, Type)>,
    /// Whether neither type may say more than the other.
    is_exact: bool,
}

impl<'a> Comparison<'a> {
    fn new(types: &'a Types) -> Self {
        Comparison { types, assumed: FxHashSet::default(), is_exact: false }
    }

    fn qualified(&mut self, a: Type, b: Type) -> bool {
        a.qualifiers() == b.qualifiers() && self.unqualified(a, b)
    }

    fn unqualified(&mut self, a: Type, b: Type) -> bool {
        let types = self.types;
        let (a, b) = (types.plain(a), types.plain(b));
        if a == b {
            return true;
        }
        match (types.kind(a), types.kind(b)) {
            (TypeKind::Invalid, _) | (_, TypeKind::Invalid) => true,
            (TypeKind::Enum(_), _) | (_, TypeKind::Enum(_)) if self.is_exact => false,
            (TypeKind::Enum(id), TypeKind::Int(_)) => types.enums[id].underlying == b,
            (TypeKind::Int(_), TypeKind::Enum(id)) => types.enums[id].underlying == a,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => self.qualified(a, b),
            (TypeKind::Array { element, length }, TypeKind::Array { element: other, length: other_length }) => {
                let differ = match (length, other_length) {
                    (ArrayLength::Fixed(m), ArrayLength::Fixed(n)) => m != n,
                    _ => self.is_exact && (length == ArrayLength::Unknown) != (other_length == ArrayLength::Unknown),
                };
                !differ && element.is_atomic() == other.is_atomic() && self.unqualified(element, other)
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                !self.assumed.insert((a, b)) || self.signatures(&types.signatures[first], &types.signatures[second])
            }
            (TypeKind::Record(first), TypeKind::Record(second)) => {
                let is_tagged = types.tags_make_compatible && types.records[first].tag.is_some();
                is_tagged && (!self.assumed.insert((a, b)) || self.records(first, second))
            }
            _ => false,
        }
    }

    fn signatures(&mut self, a: &Signature, b: &Signature) -> bool {
        if a.abi != b.abi || a.is_untracked != b.is_untracked || !self.unqualified(a.result, b.result) {
            return false;
        }
        if a.has_prototype && b.has_prototype {
            return a.is_variadic == b.is_variadic
                && a.parameters.len() == b.parameters.len()
                && a.parameters.iter().zip(&b.parameters).all(|(&a, &b)| self.parameters(a, b));
        }
        let prototype = if a.has_prototype { a } else { b };
        let types = self.types;
        !(prototype.is_variadic || self.is_exact && prototype.has_prototype)
            && prototype.parameters.iter().all(|&ty| self.unqualified(ty, types.promoted_argument(ty)))
    }

    /// GNU C lets a transparent union stand for any of its members.
    fn parameters(&mut self, a: Type, b: Type) -> bool {
        let types = self.types;
        let members =
            |ty| types.record(ty).filter(|record| record.is_transparent).into_iter().flat_map(|r| r.field_ids());
        self.unqualified(a, b)
            || members(a).any(|field| self.unqualified(types.fields[field].ty, b))
            || members(b).any(|field| self.unqualified(a, types.fields[field].ty))
    }

    fn records(&mut self, a: RecordId, b: RecordId) -> bool {
        let types = self.types;
        let (a, b) = (&types.records[a], &types.records[b]);
        (a.tag, a.is_union, a.fields.len()) == (b.tag, b.is_union, b.fields.len())
            && a.is_complete
            && b.is_complete
            && a.field_ids().zip(b.field_ids()).all(|(a, b)| {
                let (a, b) = (&types.fields[a], &types.fields[b]);
                let same_place = (a.name, a.offset, a.bit_field) == (b.name, b.offset, b.bit_field);
                match (types.kind(a.ty), types.kind(b.ty)) {
                    (TypeKind::Record(first), TypeKind::Record(second)) if types.records[first].tag.is_none() => {
                        same_place && self.records(first, second)
                    }
                    _ => same_place && self.qualified(a.ty, b.ty),
                }
            })
    }
}

impl Qualifiers {
    /// Those that a conversion between pointers may add but not drop.
    pub(crate) const ACCESS: Qualifiers = Qualifiers::CONST.union(Qualifiers::VOLATILE).union(Qualifiers::RESTRICT);
}
