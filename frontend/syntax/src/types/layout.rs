//! Where the members of a record go, as GCC places them unless the target has Visual C's rules.
//!
//! System V starts a bit-field at the next free bit, unless it would then span more units of its type's alignment
//! than its type has. Microsoft's style gives each run of bit-fields whose types have one size whole units of that
//! size. Positions are counted in bits, in 128-bit numbers so that no record can overflow them.

use super::{BitField, Field, Type, Types};
use crate::tree::RecordId;
use gantry_source::{Location, Name};
use gantry_targets::RecordStyle;

/// A member as it was declared.
pub(crate) struct Member {
    pub name: Option<Name>,
    pub ty: Type,
    pub location: Location,
    pub width: Option<u8>,
    /// From `_Alignas` and `aligned`; 0 if there is none.
    pub alignment: u32,
    pub is_packed: bool,
}

#[derive(Default)]
pub(crate) struct LayoutRules {
    pub is_union: bool,
    pub is_microsoft: bool,
    pub is_packed: bool,
    /// From `#pragma pack`.
    pub alignment_limit: Option<u32>,
    /// From the record's `aligned`; 0 if there is none.
    pub alignment: u32,
}

pub(super) struct Placement {
    /// Each member's position in bits, and its alignment.
    pub places: Vec<(u128, u32)>,
    pub size: u128,
    pub alignment: u32,
}

struct Cursor<'a> {
    types: &'a Types,
    rules: &'a LayoutRules,
    position: u128,
    alignment: u32,
    /// In Microsoft's style, the size of the open unit of bit-fields and where it ends.
    unit: Option<(u64, u128)>,
}

impl Types {
    fn place_as_gcc(&self, members: &[Member], rules: &LayoutRules) -> Placement {
        let mut cursor = Cursor { types: self, rules, position: 0, alignment: rules.alignment.max(1), unit: None };
        let mut end = 0;
        let mut places = Vec::with_capacity(members.len());
        for member in members {
            places.push(cursor.place(member));
            end = end.max(cursor.position);
            if rules.is_union {
                (cursor.position, cursor.unit) = (0, None);
            }
        }
        cursor.close_unit();
        let alignment = cursor.alignment;
        let size = end.max(cursor.position).div_ceil(8).next_multiple_of(alignment.into());
        Placement { places, size, alignment }
    }

    /// Adds the record's fields, and gives its size and alignment.
    pub(crate) fn lay_out(&mut self, record: RecordId, members: &[Member], rules: &LayoutRules) -> (u128, u32) {
        let Placement { places, size, alignment } = match self.model.records {
            RecordStyle::VisualC if rules.is_microsoft => self.place_as_visual_c(record, members, rules),
            _ => self.place_as_gcc(members, rules),
        };
        let first = self.fields.len() as u32;
        let mut region = 0..0;
        for (index, (member, &(position, alignment))) in members.iter().zip(&places).enumerate() {
            let (mut offset, mut bit_field) = ((position / 8) as u64, None);
            if let Some(width) = member.width {
                if rules.is_union {
                    region = 0..size as u64;
                } else if width != 0 && offset >= region.end {
                    let next = members[index..].iter().position(|member| member.width.is_none_or(|width| width == 0));
                    region = offset..next.map_or(size, |next| places[index + next].0 / 8) as u64;
                }
                let window = access_window(position, width, self.size(member.ty), &region);
                (offset, bit_field) = (window.0, Some(window.1));
            }
            let Member { name, ty, location, .. } = *member;
            self.fields.push(Field { name, ty, location, record, base: None, offset, alignment, bit_field });
        }
        self.records[record].fields = first..self.fields.len() as u32;
        (size, alignment)
    }
}

/// Chooses the bytes through which a bit-field is read and written, within the `region` of its neighbours. The
/// unit of its type comes first, so that neighbours share their accesses.
fn access_window(position: u128, width: u8, type_size: u64, region: &std::ops::Range<u64>) -> (u64, BitField) {
    let (first, end) = ((position / 8) as u64, (position + u128::from(width)).div_ceil(8) as u64);
    let needed = end.wrapping_sub(first);
    let sizes = [type_size, 8, 4, 2, 1].into_iter().filter(|&size| size <= type_size && width != 0);
    let aligned = sizes.map(|size| (first - first % size, size));
    let rounded = needed.next_power_of_two();
    let unaligned = [(first, rounded), (end.saturating_sub(rounded), rounded)].into_iter().filter(|_| rounded <= 16);
    let fits = |&(start, size): &(u64, u64)| {
        region.start <= start && start <= first && (end..=region.end).contains(&start.saturating_add(size))
    };
    let (start, size) = aligned.chain(unaligned.filter(|_| width != 0)).find(fits).unwrap_or((first, needed));
    (start, BitField { shift: (position - u128::from(start) * 8) as u8, width, bytes: size as u8 })
}

impl Cursor<'_> {
    /// Gives the member's position and alignment.
    fn place(&mut self, member: &Member) -> (u128, u32) {
        let is_packed = member.is_packed || self.rules.is_packed;
        let natural = self.limited(if is_packed { 1 } else { self.types.alignment(member.ty) });
        let asked = self.limited(member.alignment);
        let size = match member.width {
            None => {
                self.close_unit_and_align(asked);
                self.align(natural);
                self.alignment = self.alignment.max(natural).max(asked);
                u128::from(self.types.size(member.ty)) * 8
            }
            Some(width) if self.rules.is_microsoft => {
                self.start_microsoft_bit_field(member, width, is_packed, natural, asked);
                width.into()
            }
            Some(width) => {
                self.start_system_v_bit_field(member, width, is_packed, asked);
                width.into()
            }
        };
        self.position += size;
        (self.position - size, natural.max(asked))
    }

    fn start_system_v_bit_field(&mut self, member: &Member, width: u8, is_packed: bool, asked: u32) {
        let type_alignment = self.types.alignment(member.ty);
        let aligns_record = member.name.is_some() || self.types.unnamed_bit_fields_align;
        if width == 0 {
            if aligns_record {
                self.alignment = self.alignment.max(type_alignment).max(member.alignment);
            }
            return self.align(type_alignment.max(member.alignment));
        }
        self.align(asked);
        let unit = u128::from(type_alignment) * 8;
        let units = (self.position % unit + u128::from(width)).div_ceil(unit);
        let is_limited = self.rules.alignment_limit.is_some();
        if !is_packed && !is_limited && units > u128::from(self.types.size(member.ty)) * 8 / unit {
            self.align(type_alignment);
        }
        if aligns_record {
            let own = if is_packed && !is_limited { 1 } else { self.limited(type_alignment) };
            self.alignment = self.alignment.max(own).max(asked);
        }
    }

    fn start_microsoft_bit_field(&mut self, member: &Member, width: u8, is_packed: bool, natural: u32, asked: u32) {
        let size = self.types.size(member.ty);
        let open = self.unit;
        if if width == 0 { open.is_some() } else { !is_packed } {
            self.alignment = self.alignment.max(self.limited(self.types.alignment(member.ty))).max(asked);
        }
        let continues = open.is_some_and(|(open_size, _)| open_size == size);
        if continues && width != 0 && open.is_some_and(|(_, end)| self.position + u128::from(width) <= end) {
            return;
        }
        self.close_unit_and_align(asked);
        if !continues && (width != 0 || open.is_some()) {
            self.align(natural);
        }
        self.unit = (width != 0).then_some((size, self.position + u128::from(size) * 8));
    }

    /// GCC decides whether to align from where the last bit-field ends, rather than from where its unit does.
    fn close_unit_and_align(&mut self, alignment: u32) {
        let seems_aligned = self.position.is_multiple_of(u128::from(alignment.max(1)) * 8);
        self.close_unit();
        if !seems_aligned {
            self.align(alignment);
        }
    }

    fn close_unit(&mut self) {
        if let Some((_, end)) = self.unit.take() {
            self.position = end;
        }
    }

    fn limited(&self, alignment: u32) -> u32 {
        self.rules.alignment_limit.map_or(alignment, |limit| alignment.min(limit))
    }

    /// An alignment of 0 asks for nothing, not even a whole byte.
    fn align(&mut self, alignment: u32) {
        let mask = (u128::from(alignment) * 8).saturating_sub(1);
        self.position = (self.position + mask) & !mask;
    }
}
