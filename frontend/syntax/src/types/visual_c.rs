//! Where the members of a record go by Visual C's rules, which Clang follows on Microsoft's triples.
//!
//! Unlike GCC's, they let no packing lower an alignment that was asked for, on a member or anywhere within its type.

use super::layout::Placement;
use super::{LayoutRules, Member, Type, TypeKind, Types};
use crate::tree::RecordId;

/// The size of a record that has nothing in it.
const EMPTY_SIZE: u32 = 4;

impl Types {
    pub(super) fn place_as_visual_c(&mut self, record: RecordId, members: &[Member], rules: &LayoutRules) -> Placement {
        let pack = rules.alignment_limit.filter(|&limit| limit <= self.model.pointer_bytes.into());
        let limit = if rules.is_packed { 1 } else { pack.unwrap_or(u32::MAX) };
        let (mut size, mut alignment, mut required) = (0u128, 1, rules.alignment.max(1));
        // The size of the open unit of bit-fields, and how many of its bits are free.
        let mut unit: Option<(u128, u128)> = None;
        let mut places = Vec::with_capacity(members.len());
        for member in members {
            let bytes = u128::from(self.size(member.ty));
            let asked = member.alignment.max(self.required_alignment(member.ty));
            // A typedef name can lower the alignment of an array's elements, but not of the member itself.
            let unnamed = self.plain(member.ty).with(member.ty.qualifiers());
            let natural = self.alignment(if self.is_array(member.ty) { member.ty } else { unnamed });
            let own = if member.is_packed { 1 } else { natural.min(limit) }.max(asked);
            let start = if rules.is_union { 0 } else { size.next_multiple_of(own.into()) };
            let position = match (member.width.map(u128::from), unit.take()) {
                (Some(0), None) => size * 8,
                (Some(width @ 1..), Some((open, free))) if open == bytes && width <= free && !rules.is_union => {
                    unit = Some((open, free - width));
                    size * 8 - free
                }
                (width, _) => {
                    unit = width.filter(|&width| width > 0).map(|width| (bytes, bytes * 8 - width));
                    size = size.max(if width == Some(0) && !rules.is_union { start } else { start + bytes });
                    if width.is_none() {
                        required = required.max(asked);
                    }
                    if width.is_none() || !rules.is_union {
                        alignment = alignment.max(own);
                    }
                    start * 8
                }
            };
            places.push((position, own));
        }
        alignment = alignment.max(required);
        self.records[record].required_alignment = if rules.alignment == 0 { required } else { alignment };
        size = match size {
            0 if required >= EMPTY_SIZE => alignment.into(),
            0 => EMPTY_SIZE.into(),
            _ => size.next_multiple_of(alignment.into()),
        };
        Placement { places, size, alignment }
    }

    /// What attributes ask of a type: on its typedef name, or on or within the record that it is made of.
    fn required_alignment(&self, ty: Type) -> u32 {
        let is_variant = ty.unqualified() != self.plain(ty);
        match self.kind(ty) {
            TypeKind::Array { element, .. } if self.alignment(ty) == self.alignment(element) => {
                self.required_alignment(element)
            }
            TypeKind::Record(id) => {
                self.records[id].required_alignment.max(if is_variant { self.entry(ty).alignment } else { 1 })
            }
            _ if is_variant => self.entry(ty).alignment.max(1),
            _ => 1,
        }
    }
}
