//! What checking needs of records and enumerations, beyond their types.

use crate::tree::{FieldId, RecordId};
use crate::types::Type;
use cranelift_entity::{PrimaryMap, entity_impl};
use gantry_source::Name;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

#[derive(Default)]
pub(crate) struct Tags {
    /// For a name within an anonymous member, that member.
    members: FxHashMap<(RecordId, Name), FieldId>,
    enumerators: PrimaryMap<EnumeratorId, Enumerator>,
    /// Those whose members are being read, the innermost last.
    open: Vec<Type>,
    latest_was_reference: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EnumeratorId(u32);
entity_impl!(EnumeratorId);

#[derive(Clone, Copy)]
pub(crate) struct Enumerator {
    pub value: u128,
    pub ty: Type,
    pub is_deprecated: bool,
    pub enumeration: Type,
}

impl Tags {
    /// Gives the member that has the name already, if any.
    pub fn add_member(&mut self, record: RecordId, name: Name, field: FieldId) -> Option<FieldId> {
        self.members.insert((record, name), field)
    }

    #[inline]
    pub fn member(&self, record: RecordId, name: Name) -> Option<FieldId> {
        self.members.get(&(record, name)).copied()
    }

    pub fn add_enumerator(&mut self, enumerator: Enumerator) -> EnumeratorId {
        self.enumerators.push(enumerator)
    }

    pub fn open(&mut self, ty: Type) {
        self.open.push(ty);
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    pub fn is_open(&self, ty: Type) -> bool {
        self.open.contains(&ty)
    }

    pub fn innermost_open(&self) -> Option<Type> {
        self.open.last().copied()
    }

    /// Notes of a `struct`, `union` or `enum` specifier whether it only named a type that was declared before.
    pub fn note_specifier(&mut self, is_reference: bool) {
        self.latest_was_reference = is_reference;
    }

    pub fn latest_was_reference(&self) -> bool {
        self.latest_was_reference
    }
}

impl Index<EnumeratorId> for Tags {
    type Output = Enumerator;

    fn index(&self, id: EnumeratorId) -> &Enumerator {
        &self.enumerators[id]
    }
}

impl IndexMut<EnumeratorId> for Tags {
    fn index_mut(&mut self, id: EnumeratorId) -> &mut Enumerator {
        &mut self.enumerators[id]
    }
}
