//! Building types from other types, within the constraints and limits on each derivation.

use crate::MAX_NESTING;
use crate::constant::Evaluator;
use crate::parse::{AttributeSet, without_underscores};
use crate::parser::Parser;
use crate::tree::ExprId;
use crate::types::*;
use gantry_preprocess::Edition;
use gantry_source::{Location, Name};
use gantry_targets::Abi;

/// The difference of two pointers into an object has to fit `ptrdiff_t`.
pub(super) const MAX_OBJECT_SIZE: u128 = i64::MAX as u128;

const MAX_VECTOR_SIZE: u64 = 4096;

impl Parser<'_, '_> {
    #[inline]
    pub(crate) fn qualify(&mut self, ty: Type, qualifiers: Qualifiers, location: Location) -> Type {
        if qualifiers.intersects(Qualifiers::RESTRICT | Qualifiers::ATOMIC) {
            self.check_qualifiers(ty, qualifiers, location);
        } else if !qualifiers.is_empty() && self.types().is_function(ty) {
            self.extension(location, "qualified function types");
        }
        self.unit.types.qualified(ty, qualifiers)
    }

    fn check_qualifiers(&mut self, ty: Type, qualifiers: Qualifiers, location: Location) {
        let types = self.types();
        let innermost = std::iter::successors(Some(ty), |&ty| types.element(ty)).last().unwrap_or(ty);
        let may_be_restrict = types.pointee(innermost).is_some_and(|to| !types.is_function(to)) || types.is_invalid(ty);
        if qualifiers.contains(Qualifiers::RESTRICT) && !may_be_restrict {
            error!(self, location, "'restrict' needs a pointer to an object, not {}", self.show(ty));
        } else if qualifiers.contains(Qualifiers::ATOMIC)
            && (types.is_array(ty) || types.is_function(ty) || types.has_variable_size(ty))
        {
            error!(self, location, "'_Atomic' cannot be applied to {}", self.show(ty));
        } else if qualifiers.contains(Qualifiers::ATOMIC) {
            self.since(Edition::C11, location, "'_Atomic'");
        }
    }

    /// Says whether another type may be built on `ty`. Typedefs could otherwise nest types without end.
    #[inline]
    pub(super) fn can_derive_from(&mut self, ty: Type) -> bool {
        if self.types().depth(ty) >= MAX_NESTING {
            self.too_deep();
            return false;
        }
        !self.types().is_invalid(ty)
    }

    #[inline]
    pub(crate) fn pointer_type(&mut self, to: Type) -> Type {
        if self.can_derive_from(to) { self.unit.types.pointer_to(to) } else { Type::INVALID }
    }

    pub(crate) fn array_type(&mut self, element: Type, length: ArrayLength, name: Option<Name>, at: Location) -> Type {
        if !self.can_derive_from(element) {
            return Type::INVALID;
        }
        self.check_not_flexible(element, at);
        let types = self.types();
        let size = types.size(element);
        if types.is_function(element) {
            error!(self, at, "{} is declared as an array of functions", self.quote(name));
        } else if !types.is_complete(element) {
            error!(self, at, "the array has the incomplete element type {}", self.show(element));
        } else if !size.is_multiple_of(types.alignment(element).into()) {
            error!(self, at, "the size of the array's element is not a multiple of its alignment");
        } else if matches!(length, ArrayLength::Fixed(count) if u128::from(count) * u128::from(size) > MAX_OBJECT_SIZE)
        {
            error!(self, at, "the array {} is too large", self.quote(name));
        } else {
            return self.unit.types.array_of(element, length);
        }
        Type::INVALID
    }

    /// A faulty length is taken as 1.
    pub(crate) fn array_length(&mut self, length: ExprId, name: Option<Name>) -> ArrayLength {
        let (ty, location) = (self.type_of(length), self.location_of(length));
        // A member whose length reads only `const` variables keeps a fixed size, and so can be initialized and passed.
        let is_member = self.tags.innermost_open().is_some() && self.function.id.is_some();
        let problem = match (self.types().integer(ty), Evaluator::new(&self.unit, is_member).bits(length)) {
            _ if self.is_invalid(length) => return ArrayLength::Fixed(1),
            (None, _) => "is not an integer",
            (Some(integer), Some(count)) if integer.is_negative(count) => "is negative",
            (_, Some(count)) if count > MAX_OBJECT_SIZE => "is too large",
            (_, Some(count)) => {
                if count == 0 {
                    self.extension(location, "arrays of zero length");
                }
                return ArrayLength::Fixed(count as u64);
            }
            (_, None) if self.function.id.is_none() && !self.surroundings.is_prototype() => {
                "is not constant, at file scope"
            }
            (_, None) => return self.variable_length(length, location),
        };
        let array = name.map_or("the array".to_owned(), |name| format!("array {}", self.quote(name)));
        error!(self, location, "the size of {array} {problem}");
        ArrayLength::Fixed(1)
    }

    fn variable_length(&mut self, length: ExprId, location: Location) -> ArrayLength {
        if self.edition() >= Edition::C99 {
            warning!(self, VLA, location, "a variable-length array is used");
        } else if !self.surroundings.is_extension() {
            warning!(self, VLA_C89, location, "ISO C does not allow variable-length arrays before C99");
        }
        let value = self.convert(length, self.types().size_type);
        let local = self.keep_size(value);
        self.note_variable_length(local, length);
        ArrayLength::Variable(local)
    }

    pub(crate) fn vector_type(&mut self, element: Type, size: u64, location: Location) -> Type {
        let types = self.types();
        let lane_size = types.size(element);
        let is_lane = matches!(types.kind(element), TypeKind::Int(_) | TypeKind::Enum(_) | TypeKind::Float(_));
        if types.is_invalid(element) {
            return element;
        } else if !is_lane || types.is_bool(element) {
            error!(self, location, "{} cannot be the element type of a vector", self.show(element));
        } else if !size.is_power_of_two() || !(lane_size..=MAX_VECTOR_SIZE).contains(&size) {
            error!(self, location, "the size of a vector must be a power of 2 from {lane_size} to {MAX_VECTOR_SIZE}");
        } else {
            let kind = TypeKind::Vector { element: types.plain(element), lanes: (size / lane_size) as u32 };
            return self.unit.types.intern(kind).with(element.qualifiers());
        }
        Type::INVALID
    }

    /// A function, or a pointer to one or an array of those, with another calling convention.
    pub(crate) fn with_abi(&mut self, ty: Type, abi: Abi) -> Option<Type> {
        self.with_signature(ty, &|signature| Signature { abi, ..signature })
    }

    fn with_signature(&mut self, ty: Type, change: &dyn Fn(Signature) -> Signature) -> Option<Type> {
        let changed = match self.types().kind(ty) {
            TypeKind::Function(id) => self.unit.types.function(change(self.unit.types.signatures[id].clone())),
            TypeKind::Pointer(to) => self.with_signature(to, change).map(|to| self.unit.types.pointer_to(to))?,
            TypeKind::Array { element, length } => {
                self.with_signature(element, change).map(|it| self.unit.types.array_of(it, length))?
            }
            _ => return None,
        };
        Some(changed.with(ty.qualifiers()))
    }

    /// An alignment of 0 changes nothing; any other may also lower the type's.
    pub(crate) fn attributed_type(&mut self, mut ty: Type, alignment: u32, may_alias: bool) -> Type {
        if alignment != 0 && !self.types().is_function(ty) {
            ty = self.unit.types.aligned(ty, alignment);
        }
        if may_alias { self.unit.types.aliasing_all(ty) } else { ty }
    }

    /// Applies those of a declaration's attributes that change its type whatever it declares.
    #[inline]
    pub(crate) fn apply_type_attributes(&mut self, mut ty: Type, attributes: &AttributeSet, at: Location) -> Type {
        if let Some(mode) = attributes.rare.as_ref().and_then(|rare| rare.mode) {
            ty = self.type_in_mode(ty, mode, at).with(ty.qualifiers());
        }
        if attributes.type_flags.contains(crate::parse::TypeFlags::UNTRACKED) && self.options.tracks_branches {
            ty = self.with_signature(ty, &|signature| Signature { is_untracked: true, ..signature }).unwrap_or(ty);
        }
        attributes.abi.and_then(|abi| self.with_abi(ty, abi)).unwrap_or(ty)
    }

    /// The `mode` attribute, which names a size as GCC's back ends do.
    pub(crate) fn type_in_mode(&mut self, ty: Type, mode: Name, location: Location) -> Type {
        let text = without_underscores(self.text(mode)).to_owned();
        let scalar = text.trim_start_matches(|letter: char| letter == 'V' || letter.is_ascii_digit());
        let lanes = text[..text.len() - scalar.len()].strip_prefix('V').and_then(|count| count.parse::<u16>().ok());
        match (self.type_in_scalar_mode(ty, scalar), lanes) {
            (Some(lane), Some(lanes)) => self.vector_type(lane, self.types().size(lane) * u64::from(lanes), location),
            (Some(ty), None) => ty,
            (None, _) => {
                error!(self, location, "the machine mode '{text}' cannot be applied to {}", self.show(ty));
                ty
            }
        }
    }

    fn type_in_scalar_mode(&mut self, ty: Type, mode: &str) -> Option<Type> {
        let types = self.types();
        let integer = |size: u8| match types.kind(ty) {
            TypeKind::Pointer(_) => (size == types.model.pointer_bytes).then_some(ty),
            _ => types.integer_of_size(size.into(), types.integer(ty)?.is_signed),
        };
        let kind = match mode {
            "QI" | "byte" => return integer(1),
            "HI" => return integer(2),
            "SI" => return integer(4),
            "DI" => return integer(8),
            "TI" => return integer(16),
            "word" | "pointer" | "unwind_word" => return integer(types.model.pointer_bytes),
            "HF" | "HC" => FloatKind::Float16,
            "SF" | "SC" => FloatKind::Float,
            "DF" | "DC" => FloatKind::Double,
            "XF" | "XC" => self.extended_float(),
            "TF" | "TC" => FloatKind::Float128,
            _ => return None,
        };
        let real = Type::of_float(kind);
        if mode.ends_with('F') {
            return types.is_float(ty).then_some(real);
        }
        types.is_complex(ty).then(|| self.unit.types.intern(TypeKind::Complex(real)))
    }
}
