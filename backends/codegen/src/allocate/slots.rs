//! Gives spilled values their places in the frame. Values that are never live together share one, and the places that
//! the most instructions name come first, where an offset takes one byte.

use super::ranges::{Point, Segment, Value, ValueId, Values};
use crate::listing::Register;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A value tries this many of the oldest slots of its width, and as many of the newest.
const MOST_TRIES: usize = 32;
/// A value may be stored just before the instruction at which another is last read.
const MARGIN: Point = 2;

struct Slot {
    width: u32,
    /// The end of each segment in which it is taken, by its start.
    taken: BTreeMap<Point, Point>,
    members: Vec<ValueId>,
    uses: usize,
}

impl Slot {
    fn is_free_for(&self, value: &Value<impl Register>) -> bool {
        let is_clear = |segment: &Segment| {
            let previous = self.taken.range(..=segment.end + MARGIN).next_back();
            previous.is_none_or(|(_, &end)| end + MARGIN < segment.start)
        };
        value.segments.iter().all(is_clear)
    }

    fn admit(&mut self, id: ValueId, value: &Value<impl Register>) {
        self.taken.extend(value.segments.iter().map(|segment| (segment.start, segment.end)));
        self.members.push(id);
        self.uses += value.uses.len();
    }
}

/// Calls `place` with each value's offset, and returns the size of all the slots.
pub fn choose(
    mut spilled: Vec<ValueId>,
    values: &Values<impl Register>,
    may_share: bool,
    mut place: impl FnMut(ValueId, u32),
) -> u32 {
    spilled.sort_by_key(|&id| (values[id].width, Reverse(values[id].uses.len())));
    let alike = spilled.chunk_by(|&left, &right| may_share && values[left].width == values[right].width);
    let mut slots: Vec<Slot> = alike.flat_map(|ids| share(ids, values)).collect();
    slots.sort_by_key(|slot| Reverse(64 * slot.uses / slot.width as usize));

    // The gap is what aligning a wider slot has left for one of four bytes.
    let (mut size, mut gap) = (0u32, None);
    for slot in slots {
        let offset = gap.take_if(|_| slot.width == 4).unwrap_or(size.next_multiple_of(slot.width));
        if offset > size {
            gap = Some(size);
        }
        size = size.max(offset + slot.width);
        slot.members.into_iter().for_each(|id| place(id, offset));
    }
    size
}

/// The values have one width.
fn share(ids: &[ValueId], values: &Values<impl Register>) -> Vec<Slot> {
    let mut slots: Vec<Slot> = Vec::new();
    for &id in ids {
        let (value, count) = (&values[id], slots.len());
        let oldest = 0..count.min(MOST_TRIES);
        let newest = count.saturating_sub(MOST_TRIES).max(oldest.end)..count;
        let index = oldest.chain(newest).find(|&index| slots[index].is_free_for(value)).unwrap_or(count);
        if index == count {
            slots.push(Slot { width: value.width.into(), taken: BTreeMap::new(), members: Vec::new(), uses: 0 });
        }
        slots[index].admit(id, value);
    }
    slots
}
