//! Types as the runtime knows them: a kind, a width, and the name that GCC's reports give.

use super::CheckField;
use crate::function::Lowering;
use crate::shape::Scalar;
use gantry_syntax::types::{ArrayLength, FloatFormat, IntKind, Type, TypeKind};

const INTEGER: u16 = 0;
const FLOAT: u16 = 1;
const OTHER: u16 = 0xffff;
const NAMELESS: &str = "<unknown>";

impl Lowering<'_> {
    /// For the operand of an operation, which has no typedef name.
    pub(super) fn value_type_field(&self, ty: Type) -> CheckField {
        let ty = self.types.plain(ty);
        let scalar = Scalar::of(self.types, ty);
        let is_extended = self.types.float_format(ty) == self.types.float_format(Type::LONG_DOUBLE);
        let (kind, width) = match scalar {
            Scalar::Float(FloatFormat::Single | FloatFormat::Double) => (FLOAT, scalar.bits()),
            Scalar::Float(_) if is_extended => (FLOAT, scalar.bits()),
            Scalar::Float(_) => (OTHER, 0),
            _ => (INTEGER, (scalar.ir().bits().ilog2() << 1) | u32::from(scalar.is_signed())),
        };
        descriptor(kind, width as u16, &self.simple_name(ty))
    }

    /// For what a pointer points to.
    pub(super) fn object_type_field(&self, ty: Type) -> CheckField {
        let (inner, stars) = self.without_pointers(ty);
        let qualifiers = [
            (inner.is_volatile(), "volatile "),
            (inner.is_const(), "const "),
            (inner.is_atomic(), "_Atomic "),
            (self.types.record(inner).is_some_and(|record| !record.is_union), "struct "),
            (self.types.record(inner).is_some_and(|record| record.is_union), "union "),
        ];
        let prefix: String = qualifiers.iter().filter(|(is_there, _)| *is_there).map(|(_, word)| *word).collect();
        descriptor(OTHER, 0, format!("{prefix}{} {stars}", self.simple_name(inner)).trim_end())
    }

    /// For an array, or a vector as if it were one.
    pub(super) fn array_type_field(&self, mut ty: Type) -> CheckField {
        let mut lengths = String::new();
        loop {
            let (element, length) = match self.types.kind(ty) {
                TypeKind::Array { element, length: ArrayLength::Fixed(count) } => (element, count.to_string()),
                TypeKind::Array { element, .. } => (element, "*".to_owned()),
                TypeKind::Vector { element, lanes } if lengths.is_empty() => (element, lanes.to_string()),
                _ => break,
            };
            lengths += &format!("[{length}]");
            ty = element;
        }
        let (inner, stars) = self.without_pointers(ty);
        descriptor(OTHER, 0, &format!("{} {stars}{lengths}", self.simple_name(inner)))
    }

    fn without_pointers(&self, mut ty: Type) -> (Type, String) {
        let mut stars = String::new();
        while let Some(pointee) = self.types.pointee(ty) {
            ty = pointee;
            stars.push('*');
        }
        (ty, stars)
    }

    fn simple_name(&self, ty: Type) -> String {
        let (types, names) = (self.types, &self.unit.context.names);
        let name = match types.kind(ty) {
            _ if let Some(id) = types.typedef(ty) => Some(types.typedefs[id].name),
            TypeKind::Record(id) => types.records[id].tag,
            TypeKind::Enum(id) => types.enums[id].tag,
            TypeKind::Int(kind) if let Some(name) = longer_name(kind) => return name.to_owned(),
            TypeKind::Complex(part) => return format!("complex {}", self.simple_name(part)),
            TypeKind::Array { .. } | TypeKind::Function(_) | TypeKind::Vector { .. } => None,
            _ => return types.display(types.plain(ty), names),
        };
        name.map_or(NAMELESS, |name| names.text(name)).to_owned()
    }
}

fn longer_name(kind: IntKind) -> Option<&'static str> {
    Some(match kind {
        IntKind::Short => "short int",
        IntKind::UnsignedShort => "short unsigned int",
        IntKind::Long => "long int",
        IntKind::UnsignedLong => "long unsigned int",
        IntKind::LongLong => "long long int",
        IntKind::UnsignedLongLong => "long long unsigned int",
        IntKind::UnsignedInt128 => "__int128 unsigned",
        _ => return None,
    })
}

fn descriptor(kind: u16, width: u16, name: &str) -> CheckField {
    CheckField::Type([&kind.to_le_bytes()[..], &width.to_le_bytes(), format!("'{name}'\0").as_bytes()].concat())
}
