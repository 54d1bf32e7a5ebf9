//! Records with a member of variable size, as GNU C allows in a function.
//!
//! Hidden locals hold the record's size and the place of each member that follows such a one. They are assigned where
//! the record is defined, as the lengths of arrays are.

use crate::parser::Parser;
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind, FieldId, LocalId, RecordId};
use crate::types::{BitField, LayoutRules, Member, Type};
use gantry_source::Location;

/// The first free bit of a record.
#[derive(Clone, Copy)]
struct End {
    /// A `size_t` local.
    base: LocalId,
    bits: u64,
}

impl Parser<'_, '_> {
    /// Corrects the layout that the record has if its variable members are empty, and gives the local of its size.
    pub(super) fn lay_out_at_run_time(
        &mut self,
        id: RecordId,
        members: &[Member],
        (rules, alignment): (&LayoutRules, u32),
        at: Location,
    ) -> Option<LocalId> {
        let first = members.iter().position(|member| self.types().has_variable_size(member.ty))?;
        let size = if rules.is_union {
            self.largest_member(members, at)
        } else {
            self.place_after_variable_member(id, (members, first), rules, at)
        };
        let size = self.rounded_up(size, alignment, at);
        Some(self.keep_size(size))
    }

    fn largest_member(&mut self, members: &[Member], at: Location) -> ExprId {
        let size_type = self.types().size_type;
        let mut largest = self.size_constant(0, at);
        for member in members {
            let size = match member.width {
                Some(width) => self.size_constant(width.div_ceil(8).into(), at),
                None => self.size_of(member.ty, at),
            };
            let kind = ExprKind::Compare { op: CompareOp::Greater, left: size, right: largest };
            let condition = self.node(kind, Type::INT, at);
            let larger = self.node(ExprKind::Conditional { condition, then: size, otherwise: largest }, size_type, at);
            let kept = self.keep_size(larger);
            largest = self.read_size(kept, at);
        }
        largest
    }

    /// Gives where the last member ends.
    fn place_after_variable_member(
        &mut self,
        id: RecordId,
        (members, first): (&[Member], usize),
        rules: &LayoutRules,
        at: Location,
    ) -> ExprId {
        let fields: Vec<FieldId> = self.types().records[id].field_ids().collect();
        let start = self.size_constant(self.unit[fields[first]].offset, at);
        let mut end = self.end_of(members[first].ty, start, at);
        for (member, &field) in members.iter().zip(&fields).skip(first + 1) {
            let Some(width) = member.width else {
                let base = self.aligned_end(end, self.unit[field].alignment, at);
                let placed = &mut self.unit.types.fields[field];
                (placed.base, placed.offset) = (Some(base), 0);
                let start = self.read_size(base, at);
                end = self.end_of(member.ty, start, at);
                continue;
            };
            if rules.is_microsoft {
                error!(self, member.location, "a Microsoft-style bit-field cannot follow a member of variable size");
            }
            // GCC cannot tell whether a bit-field here would span two units, and so lets it.
            let type_alignment = if width == 0 { self.types().alignment(member.ty) } else { 0 };
            let alignment = member.alignment.max(type_alignment);
            if alignment > 0 {
                end = End { base: self.aligned_end(end, alignment, at), bits: 0 };
            }
            let shift = (end.bits % 8) as u8;
            let placed = &mut self.unit.types.fields[field];
            (placed.base, placed.offset) = (Some(end.base), end.bits / 8);
            placed.bit_field = Some(BitField { shift, width, bytes: (shift + width).div_ceil(8) });
            end.bits += u64::from(width);
        }
        self.first_free_byte(end, at)
    }

    fn end_of(&mut self, ty: Type, start: ExprId, at: Location) -> End {
        let size = self.size_of(ty, at);
        let end = self.arithmetic(BinaryOp::Add, start, size, at);
        End { base: self.keep_size(end), bits: 0 }
    }

    fn first_free_byte(&mut self, end: End, at: Location) -> ExprId {
        let base = self.read_size(end.base, at);
        let bytes = self.size_constant(end.bits.div_ceil(8), at);
        self.arithmetic(BinaryOp::Add, base, bytes, at)
    }

    fn aligned_end(&mut self, end: End, alignment: u32, at: Location) -> LocalId {
        let free = self.first_free_byte(end, at);
        let aligned = self.rounded_up(free, alignment, at);
        self.keep_size(aligned)
    }

    fn rounded_up(&mut self, size: ExprId, alignment: u32, at: Location) -> ExprId {
        let spare = u64::from(alignment) - 1;
        let [addend, mask] = [spare, !spare].map(|value| self.size_constant(value, at));
        let raised = self.arithmetic(BinaryOp::Add, size, addend, at);
        self.arithmetic(BinaryOp::And, raised, mask, at)
    }

    fn size_constant(&mut self, value: u64, at: Location) -> ExprId {
        self.constant(value.into(), self.types().size_type, at)
    }

    /// Has a hidden local assigned before the type that is being read is used.
    pub(super) fn keep_size(&mut self, size: ExprId) -> LocalId {
        let (assignment, place) = self.store_in_temporary(size);
        self.sizes.add(assignment);
        let ExprKind::Local(local) = self.unit[place].kind else { unreachable!("a temporary is a local") };
        local
    }

    pub(super) fn read_size(&mut self, local: LocalId, at: Location) -> ExprId {
        let place = self.node(ExprKind::Local(local), self.types().size_type, at);
        self.value(place)
    }

    /// The record as if it started `distance` bytes further on, where a member's offset counts from.
    pub(super) fn moved_record(&mut self, record: ExprId, distance: LocalId, at: Location) -> ExprId {
        let ty = self.type_of(record);
        let pointer = self.address_as(record, ty, at);
        let index = self.read_size(distance, at);
        let index = self.convert(index, self.types().ptrdiff_type);
        let moved = self.node(ExprKind::PointerAdd { pointer, index, scale: 1 }, self.type_of(pointer), at);
        self.node(ExprKind::Deref(moved), ty, at)
    }
}
