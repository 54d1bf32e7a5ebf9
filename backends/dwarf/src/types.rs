//! The entries for types.

use crate::{Compiled, Emitter, Location};
use gantry_ir::debug::{Encoding, Length, Member, Qualifier, Signature, Type};
use gimli::DwTag;
use gimli::write::{AttributeValue, UnitEntryId};
use rustc_hash::FxHashMap;

/// GCC's encoding for complex integers.
const COMPLEX_INTEGER: gimli::DwAte = gimli::DW_ATE_lo_user;

/// The slot of each array length; `None` where inlining has made several.
type Lengths<'a> = FxHashMap<&'a str, Option<Location>>;

impl Emitter<'_> {
    pub(crate) fn add_types(&mut self, compiled: &[Compiled]) {
        let mut lengths = Lengths::default();
        let slots = compiled.iter().flat_map(Compiled::intact_slots);
        for (facts, location) in slots {
            lengths.entry(&facts.variable).and_modify(|known| *known = None).or_insert(Some(*location));
        }
        let root = self.dwarf.unit.root();
        self.types = self.info.types.iter().map(|ty| self.dwarf.unit.add(root, tag(ty))).collect();
        for (index, ty) in self.info.types.iter().enumerate() {
            self.fill_type(self.types[index], ty, &lengths);
        }
    }

    fn fill_type(&mut self, entry: UnitEntryId, ty: &Type, lengths: &Lengths) {
        match *ty {
            Type::Scalar { ref name, size, encoding } => {
                self.set_text(entry, gimli::DW_AT_name, name);
                self.set_number(entry, gimli::DW_AT_byte_size, size);
                self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(dwarf_encoding(encoding)));
            }
            Type::Pointer { to, size } => {
                self.set_number(entry, gimli::DW_AT_byte_size, size);
                self.set_type(entry, to);
            }
            Type::Qualified(_, inner) => self.set_type(entry, inner),
            Type::Typedef { ref name, at, ty } => {
                self.set_declaration(entry, name, at);
                self.set_type(entry, ty);
            }
            Type::Array { element, ref length } => {
                self.set_type(entry, element);
                self.add_length(entry, length, lengths);
            }
            Type::Vector { element, lanes } => {
                self.set_flag(entry, gimli::DW_AT_GNU_vector, true);
                self.set_type(entry, element);
                self.add_length(entry, &Length::Fixed(lanes.into()), lengths);
            }
            Type::Record { ref tag, at, size, ref members, .. } => {
                self.set_declaration(entry, tag.as_deref().unwrap_or_default(), at);
                self.set_flag(entry, gimli::DW_AT_declaration, size.is_none());
                size.into_iter().for_each(|size| self.set_number(entry, gimli::DW_AT_byte_size, size));
                members.iter().for_each(|member| self.add_member(entry, member));
            }
            Type::Enum { ref tag, at, underlying, size, is_signed, ref values } => {
                self.set_declaration(entry, tag.as_deref().unwrap_or_default(), at);
                self.set_type(entry, underlying);
                self.set_number(entry, gimli::DW_AT_byte_size, size);
                for &(ref name, value) in values {
                    let enumerator = self.add(entry, gimli::DW_TAG_enumerator);
                    let value =
                        if is_signed { AttributeValue::Sdata(value) } else { AttributeValue::Udata(value as u64) };
                    self.set_text(enumerator, gimli::DW_AT_name, name);
                    self.set(enumerator, gimli::DW_AT_const_value, value);
                }
            }
            Type::Function(ref signature) => {
                for &ty in &signature.parameters {
                    let parameter = self.add(entry, gimli::DW_TAG_formal_parameter);
                    self.set_type(parameter, ty);
                }
                self.finish_signature(entry, signature);
            }
        }
    }

    /// Follows the entry's parameters.
    pub(crate) fn finish_signature(&mut self, entry: UnitEntryId, signature: &Signature) {
        self.set_type(entry, signature.result);
        self.set_flag(entry, gimli::DW_AT_prototyped, signature.has_prototype);
        if signature.is_variadic {
            self.add(entry, gimli::DW_TAG_unspecified_parameters);
        }
    }

    fn add_length(&mut self, array: UnitEntryId, length: &Length, lengths: &Lengths) {
        let entry = self.add(array, gimli::DW_TAG_subrange_type);
        match length {
            Length::Unknown => {}
            Length::Fixed(count) => self.set_number(entry, gimli::DW_AT_count, *count),
            Length::Variable(slot) => {
                if let Some(mut count) = lengths.get(&**slot).copied().flatten().map(Location::expression) {
                    count.op_deref();
                    self.set(entry, gimli::DW_AT_count, AttributeValue::Exprloc(count));
                }
            }
        }
    }

    fn add_member(&mut self, record: UnitEntryId, member: &Member) {
        let entry = self.add(record, gimli::DW_TAG_member);
        self.set_text(entry, gimli::DW_AT_name, member.name.as_deref().unwrap_or_default());
        self.set_type(entry, member.ty);
        match member.bits {
            Some((first, width)) => {
                self.set_number(entry, gimli::DW_AT_bit_size, width);
                self.set_number(
                    entry,
                    gimli::DW_AT_data_bit_offset,
                    member.offset.wrapping_mul(8).wrapping_add(first.into()),
                );
            }
            None => self.set_number(entry, gimli::DW_AT_data_member_location, member.offset),
        }
    }
}

fn tag(ty: &Type) -> DwTag {
    match ty {
        Type::Scalar { .. } => gimli::DW_TAG_base_type,
        Type::Pointer { .. } => gimli::DW_TAG_pointer_type,
        Type::Qualified(Qualifier::Const, _) => gimli::DW_TAG_const_type,
        Type::Qualified(Qualifier::Volatile, _) => gimli::DW_TAG_volatile_type,
        Type::Qualified(Qualifier::Restrict, _) => gimli::DW_TAG_restrict_type,
        Type::Qualified(Qualifier::Atomic, _) => gimli::DW_TAG_atomic_type,
        Type::Typedef { .. } => gimli::DW_TAG_typedef,
        Type::Array { .. } | Type::Vector { .. } => gimli::DW_TAG_array_type,
        Type::Record { is_union: true, .. } => gimli::DW_TAG_union_type,
        Type::Record { is_union: false, .. } => gimli::DW_TAG_structure_type,
        Type::Enum { .. } => gimli::DW_TAG_enumeration_type,
        Type::Function(_) => gimli::DW_TAG_subroutine_type,
    }
}

fn dwarf_encoding(encoding: Encoding) -> gimli::DwAte {
    match encoding {
        Encoding::Boolean => gimli::DW_ATE_boolean,
        Encoding::Signed => gimli::DW_ATE_signed,
        Encoding::Unsigned => gimli::DW_ATE_unsigned,
        Encoding::SignedCharacter => gimli::DW_ATE_signed_char,
        Encoding::UnsignedCharacter => gimli::DW_ATE_unsigned_char,
        Encoding::Float => gimli::DW_ATE_float,
        Encoding::ComplexFloat => gimli::DW_ATE_complex_float,
        Encoding::ComplexInteger => COMPLEX_INTEGER,
    }
}
