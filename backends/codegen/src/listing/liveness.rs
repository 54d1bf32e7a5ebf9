//! Which places are live where each block starts.

use crate::flow::{BlockId, Graph};
use cranelift_codegen::entity::SecondaryMap;

/// A block writes a place, or else reads it before it writes it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event<P> {
    pub place: P,
    pub is_write: bool,
    pub block: BlockId,
}

/// Each list is sorted. It follows each place back from its reads, so the work is in proportion to the answer.
pub fn at_entries<P: Copy + Ord>(listing: &impl Graph, mut events: Vec<Event<P>>) -> SecondaryMap<BlockId, Vec<P>> {
    events.sort_unstable();
    let predecessors = listing.predecessors();
    let mut live: SecondaryMap<BlockId, Vec<P>> = SecondaryMap::new();
    let mut writes: SecondaryMap<BlockId, Option<P>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for events in events.chunk_by(|left, right| left.place == right.place) {
        let place = events[0].place;
        for &Event { is_write, block, .. } in events {
            if is_write { writes[block] = Some(place) } else { pending.push(block) }
        }
        while let Some(block) = pending.pop() {
            if live[block].last() != Some(&place) {
                live[block].push(place);
                pending.extend(predecessors[block].iter().filter(|&&source| writes[source] != Some(place)));
            }
        }
    }
    live
}
