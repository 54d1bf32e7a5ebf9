//! The body of a `parallel` or a `task`, as a function of one pointer.
//!
//! That points to a block with a slot for each outer local that the body names: its address, or a copy of it.

use super::building::COUNT;
use crate::EntityRef;
use crate::parser::{Parse, Parser};
use crate::tree::{ExprId, ExprKind, LocalId};
use crate::types::{ArrayLength, Type};
use gantry_source::Location;
use rustc_hash::FxHashMap;

/// The values that the runtime needs to call it.
pub(super) struct Outlined {
    pub function: ExprId,
    pub data: ExprId,
    pub size: u64,
    pub alignment: u32,
}

struct Slot {
    local: LocalId,
    is_copy: bool,
    offset: u64,
}

struct Layout {
    slots: Vec<Slot>,
    size: u64,
    alignment: u32,
    /// The runtime may give one block to several calls in turn, so none may change it.
    is_reused: bool,
}

impl Parser<'_, '_> {
    /// Makes the function from what `read` reads, and fills its block. With `has_range` the block starts with two
    /// counts that the runtime sets, and `read` gets its address.
    pub(super) fn outline_region(
        &mut self,
        at: Location,
        has_range: bool,
        is_copied: impl Fn(LocalId) -> bool,
        read: impl FnOnce(&mut Self, LocalId) -> Parse<()>,
    ) -> Parse<Outlined> {
        let pointer = self.unit.types.pointer_to(Type::VOID);
        let size = if has_range { 2 * self.types().size(COUNT) } else { 0 };
        let alignment = self.types().alignment(pointer);
        let mut layout = Layout { slots: Vec::new(), size, alignment, is_reused: has_range };
        let id = self.outline(Type::VOID, pointer, false, at, |parser, data| {
            let first_expr = parser.unit.exprs.len();
            let body = parser.block(at, |parser| read(parser, data))?;
            parser.reach_through_block(data, first_expr, &mut layout, is_copied)?;
            parser.blocks.add_statement(body);
            Ok(())
        })?;
        let function = self.global_reference(id, at);
        let function = self.value(function);
        let data = self.fill_block(&layout, at);
        Ok(Outlined { function, data, size: layout.size, alignment: layout.alignment })
    }

    /// Makes the expressions from `first_expr` on reach outer locals through pointers, which are set up here.
    fn reach_through_block(
        &mut self,
        data: LocalId,
        first_expr: usize,
        layout: &mut Layout,
        is_copied: impl Fn(LocalId) -> bool,
    ) -> Parse<()> {
        let mut pointers = FxHashMap::default();
        for expr in (first_expr..self.unit.exprs.len()).map(ExprId::new) {
            let ExprKind::Local(local) = self.unit[expr].kind else { continue };
            if local.index() >= self.function.first_local {
                continue;
            }
            let at = self.location_of(expr);
            // A hidden local, such as the length in a variably modified type, never changes, but a task may outlive it.
            let is_copy = self.unit[local].name.is_none() || is_copied(local);
            let pointer = match pointers.get(&local) {
                Some(&known) => known,
                None => self.add_slot(data, layout, local, is_copy, at)?,
            };
            pointers.insert(local, pointer);
            self.unit[expr].kind = ExprKind::Deref(self.local_value(pointer, at));
        }
        Ok(())
    }

    /// Gives a pointer to what stands for the local.
    fn add_slot(
        &mut self,
        data: LocalId,
        layout: &mut Layout,
        local: LocalId,
        is_copy: bool,
        at: Location,
    ) -> Parse<LocalId> {
        let ty = self.unit[local].ty;
        if is_copy && self.types().has_variable_size(ty) {
            return Err(self.refuse(at, "a task's own copy of a variable-length array is not supported"));
        }
        let pointer_type = self.unit.types.pointer_to(ty);
        let (size, alignment) = match is_copy {
            true => (self.types().size(ty), self.unit[local].alignment),
            false => (self.types().size(pointer_type), self.types().alignment(pointer_type)),
        };
        let offset = layout.size.next_multiple_of(alignment.max(1).into());
        (layout.size, layout.alignment) = (offset + size, layout.alignment.max(alignment));
        let slot = Slot { local, is_copy, offset };
        let mut place = self.slot_place(data, &slot, self.unit[data].location);
        layout.slots.push(slot);
        if is_copy && layout.is_reused {
            let own = self.declare_hidden(ty, at);
            self.unit[own].alignment = alignment;
            let own_place = self.local_place(own, at);
            self.copy_object(own_place, place);
            place = self.local_place(own, at);
        }
        let pointer = if is_copy { self.address_as(place, ty, at) } else { self.value(place) };
        Ok(self.hold(pointer))
    }

    fn slot_place(&mut self, data: LocalId, slot: &Slot, at: Location) -> ExprId {
        let ty = self.unit[slot.local].ty;
        let ty = if slot.is_copy { ty } else { self.unit.types.pointer_to(ty) };
        let (start, offset) = (self.local_value(data, at), self.count(slot.offset, at));
        let address = self.add_bytes(start, offset);
        self.object_at(address, ty)
    }

    fn fill_block(&mut self, layout: &Layout, at: Location) -> ExprId {
        let ty = self.unit.types.array_of(Type::CHAR, ArrayLength::Fixed(layout.size.max(1)));
        let data = self.declare_hidden(ty, at);
        self.unit[data].alignment = layout.alignment;
        for slot in &layout.slots {
            let (place, original) = (self.slot_place(data, slot, at), self.local_place(slot.local, at));
            if slot.is_copy {
                self.copy_object(place, original);
            } else {
                let address = self.address_as(original, self.type_of(original), at);
                let assignment = self.storing(place, address);
                self.run(assignment);
            }
        }
        self.local_value(data, at)
    }
}
