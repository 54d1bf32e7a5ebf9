//! Garbage collection: finding the sections that the roots lead to.

use cranelift_entity::{EntityRef, EntitySet};

/// `follow` adds to the list what one section keeps alive.
pub fn reachable<Id: EntityRef>(roots: Vec<Id>, mut follow: impl FnMut(Id, &mut Vec<Id>)) -> EntitySet<Id> {
    let mut live = EntitySet::new();
    let mut pending = roots;
    while let Some(id) = pending.pop() {
        if !live.contains(id) {
            live.insert(id);
            follow(id, &mut pending);
        }
    }
    live
}
