//! Which declaration each identifier names. A lookup is two array reads.

use crate::state::EnumeratorId;
use crate::tree::{GlobalId, LocalId};
use crate::types::Type;
use gantry_source::{Location, Name};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Entity {
    Local(LocalId),
    Global(GlobalId),
    Typedef(Type),
    Enumerator(EnumeratorId),
    /// The only kind in the name space of tags.
    Tag(Type),
    /// A name that was reported as undeclared, and is not reported again.
    Undeclared,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding {
    pub name: Name,
    pub entity: Entity,
    pub location: Location,
    /// The binding that this one hides.
    hidden: u32,
}

/// Indices of bindings, counted from 1 so that 0 means none.
#[derive(Clone, Copy, Default)]
struct Slot {
    ordinary: u32,
    tag: u32,
    /// The function or object with linkage that has this name, whether or not it is in scope.
    linked: Option<GlobalId>,
}

#[derive(Default)]
pub(crate) struct Scopes {
    slots: Vec<Slot>,
    bindings: Vec<Binding>,
    /// Where each scope but the file's starts in `bindings`.
    starts: Vec<u32>,
}

impl Scopes {
    /// 0 at file scope.
    #[inline]
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    #[inline]
    pub fn enter(&mut self) {
        self.starts.push(self.bindings.len() as u32);
    }

    #[inline]
    pub fn leave(&mut self) {
        let start = self.starts.pop().expect("scopes are balanced") as usize;
        while self.bindings.len() > start {
            let Some(binding) = self.bindings.pop() else { break };
            *self.head(binding.name, binding.entity) = binding.hidden;
        }
    }

    /// The bindings of the innermost scope.
    #[inline]
    pub fn innermost(&self) -> &[Binding] {
        &self.bindings[self.start() as usize..]
    }

    /// The bindings of every open scope, from the innermost.
    pub fn all(&self) -> impl Iterator<Item = &Binding> {
        self.bindings.iter().rev()
    }

    #[inline]
    pub fn bind(&mut self, name: Name, entity: Entity, location: Location) {
        let index = self.bindings.len() as u32 + 1;
        let hidden = std::mem::replace(self.head(name, entity), index);
        self.bindings.push(Binding { name, entity, location, hidden });
    }

    #[inline]
    pub fn ordinary(&self, name: Name) -> Option<&Binding> {
        self.binding(self.slots.get(name.index())?.ordinary, 0)
    }

    #[inline]
    pub fn ordinary_here(&self, name: Name) -> Option<Binding> {
        let binding = self.binding(self.slots.get(name.index())?.ordinary, self.start());
        binding.copied().filter(|binding| binding.entity != Entity::Undeclared)
    }

    /// Looks in the innermost scope alone if `only_here`.
    pub fn tag(&self, name: Name, only_here: bool) -> Option<Type> {
        let binding = self.binding(self.slots.get(name.index())?.tag, if only_here { self.start() } else { 0 })?;
        if let Entity::Tag(ty) = binding.entity { Some(ty) } else { None }
    }

    #[inline]
    pub fn typedef(&self, name: Name) -> Option<Type> {
        if let Entity::Typedef(ty) = self.ordinary(name)?.entity { Some(ty) } else { None }
    }

    pub fn linked(&self, name: Name) -> Option<GlobalId> {
        self.slots.get(name.index())?.linked
    }

    pub fn link(&mut self, name: Name, global: GlobalId) {
        self.slot(name).linked = Some(global);
    }

    #[inline]
    fn start(&self) -> u32 {
        self.starts.last().copied().unwrap_or(0)
    }

    #[inline]
    fn binding(&self, index: u32, after: u32) -> Option<&Binding> {
        (index > after).then(|| &self.bindings[index as usize - 1])
    }

    #[inline]
    fn head(&mut self, name: Name, entity: Entity) -> &mut u32 {
        let slot = self.slot(name);
        if matches!(entity, Entity::Tag(_)) { &mut slot.tag } else { &mut slot.ordinary }
    }

    #[inline]
    fn slot(&mut self, name: Name) -> &mut Slot {
        if name.index() >= self.slots.len() {
            self.slots.resize(name.index() + 1024, Slot::default());
        }
        &mut self.slots[name.index()]
    }
}
