//! Which attributes each declaration was written with, for `__builtin_has_attribute`.

use crate::tree::{EnumId, GlobalId, RecordId};
use gantry_source::{Location, Name};
use rustc_hash::FxHashMap;

/// A list of names. Lists share their tails, so that the declarators of a declaration cost nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AttributeNames(Option<u32>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    Global(GlobalId),
    Record(RecordId),
    Enum(EnumId),
    /// A local, a member or a typedef.
    Declared(Option<Name>, Location),
}

#[derive(Default)]
pub(crate) struct WrittenAttributes {
    links: Vec<(Name, AttributeNames)>,
    holders: FxHashMap<Holder, AttributeNames>,
}

impl WrittenAttributes {
    pub fn add(&mut self, list: &mut AttributeNames, name: Name) {
        self.links.push((name, *list));
        *list = AttributeNames(Some(self.links.len() as u32 - 1));
    }

    /// Adds to those of the holder's earlier declarations.
    #[inline]
    pub fn give(&mut self, holder: Holder, mut list: AttributeNames) {
        if list.0.is_none() {
            return;
        }
        let Some(earlier) = self.holders.insert(holder, list) else { return };
        let missing: Vec<Name> = self.names(earlier).filter(|&old| self.names(list).all(|new| new != old)).collect();
        missing.into_iter().for_each(|name| self.add(&mut list, name));
        self.holders.insert(holder, list);
    }

    pub fn of(&self, holder: Holder) -> impl Iterator<Item = Name> {
        self.names(self.holders.get(&holder).copied().unwrap_or_default())
    }

    fn names(&self, list: AttributeNames) -> impl Iterator<Item = Name> {
        let link = |list: AttributeNames| Some(self.links[list.0? as usize]);
        std::iter::successors(link(list), move |&(_, rest)| link(rest)).map(|(name, _)| name)
    }
}
