//! Types as C spells them.

use super::{ArrayLength, FloatKind, IntKind, Qualifiers, Signature, Type, TypeKind, Types};
use gantry_source::{Name, Names};

/// A type built from typedefs can be exponentially long once they are spelled out.
const LONGEST_DECLARATOR: usize = 400;

impl Types {
    pub fn display(&self, mut ty: Type, names: &Names) -> String {
        let mut declarator = String::new();
        while self.typedef(ty).is_none() && declarator.len() < LONGEST_DECLARATOR {
            let kind = self.kind(ty);
            if matches!(kind, TypeKind::Array { .. } | TypeKind::Function(_)) && declarator.starts_with('*') {
                declarator = format!("({declarator})");
            }
            ty = match kind {
                TypeKind::Pointer(to) => {
                    declarator = format!("*{}{declarator}", ty.qualifiers().prefix()).trim_end().to_owned();
                    to
                }
                TypeKind::Array { element, length } => {
                    declarator += &match length {
                        ArrayLength::Fixed(count) => format!("[{count}]"),
                        ArrayLength::Unknown => "[]".to_owned(),
                        ArrayLength::Variable(_) | ArrayLength::Unspecified => "[*]".to_owned(),
                    };
                    element
                }
                TypeKind::Function(id) => {
                    declarator += &self.parameter_list(&self.signatures[id], names);
                    self.signatures[id].result
                }
                _ => break,
            };
        }
        let space = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{}{}{space}{declarator}", ty.qualifiers().prefix(), self.specifier(ty, names))
    }

    fn parameter_list(&self, signature: &Signature, names: &Names) -> String {
        let mut items: Vec<String> = signature.parameters.iter().map(|&ty| self.display(ty, names)).collect();
        if signature.is_variadic {
            items.push("...".to_owned());
        } else if items.is_empty() && signature.has_prototype {
            items.push("void".to_owned());
        }
        format!("({})", items.join(", "))
    }

    fn specifier(&self, ty: Type, names: &Names) -> String {
        if let Some(id) = self.typedef(ty) {
            return names.text(self.typedefs[id].name).to_owned();
        }
        let tagged =
            |keyword, tag: Option<Name>| format!("{keyword} {}", tag.map_or("<anonymous>", |tag| names.text(tag)));
        match self.kind(ty) {
            TypeKind::Void => "void".to_owned(),
            TypeKind::NullPointer => "nullptr_t".to_owned(),
            TypeKind::Int(kind) => int_name(kind).to_owned(),
            TypeKind::Float(kind) => float_name(kind).to_owned(),
            TypeKind::BitInt { bits, is_signed, .. } => {
                format!("{}_BitInt({bits})", if is_signed { "" } else { "unsigned " })
            }
            TypeKind::Complex(part) => format!("_Complex {}", self.specifier(part, names)),
            TypeKind::Vector { element, lanes } => format!("__vector({lanes}) {}", self.specifier(element, names)),
            TypeKind::Enum(id) => tagged("enum", self.enums[id].tag),
            TypeKind::Record(id) if self.records[id].is_union => tagged("union", self.records[id].tag),
            TypeKind::Record(id) => tagged("struct", self.records[id].tag),
            TypeKind::Invalid | TypeKind::Pointer(_) | TypeKind::Array { .. } | TypeKind::Function(_) => {
                "...".to_owned()
            }
        }
    }
}

impl Qualifiers {
    /// The keywords, each followed by a space.
    pub(crate) fn prefix(self) -> String {
        let words = ["const ", "volatile ", "restrict ", "_Atomic "];
        self.iter().map(|qualifier| words[qualifier.bits().trailing_zeros() as usize]).collect()
    }
}

fn int_name(kind: IntKind) -> &'static str {
    match kind {
        IntKind::Bool => "_Bool",
        IntKind::Char => "char",
        IntKind::SignedChar => "signed char",
        IntKind::UnsignedChar => "unsigned char",
        IntKind::Short => "short",
        IntKind::UnsignedShort => "unsigned short",
        IntKind::Int => "int",
        IntKind::Unsigned => "unsigned int",
        IntKind::Long => "long",
        IntKind::UnsignedLong => "unsigned long",
        IntKind::LongLong => "long long",
        IntKind::UnsignedLongLong => "unsigned long long",
        IntKind::Int128 => "__int128",
        IntKind::UnsignedInt128 => "unsigned __int128",
    }
}

fn float_name(kind: FloatKind) -> &'static str {
    match kind {
        FloatKind::Brain => "__bf16",
        FloatKind::ArmHalf => "__fp16",
        FloatKind::Float16 => "_Float16",
        FloatKind::Float => "float",
        FloatKind::Float32 => "_Float32",
        FloatKind::Float32x => "_Float32x",
        FloatKind::Double => "double",
        FloatKind::Float64x => "_Float64x",
        FloatKind::LongDouble => "long double",
        FloatKind::Float64 => "_Float64",
        FloatKind::Float128 => "_Float128",
    }
}
