//! What the cells of two listings are known to hold at one point.

use super::cells::Cell;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Value {
    /// Numbered afresh at the start of each block.
    AtEntry(u32),
    Computed(u32),
    Number(i64),
    /// By its index among the checker's.
    Constant(u32),
}

/// A value, of which only so many low bytes are there.
#[derive(Clone, Copy, PartialEq)]
pub struct Held {
    pub value: Value,
    pub bytes: u8,
}

/// A cell that is missing holds nothing known.
pub type State = FxHashMap<(Side, Cell), Held>;
pub type EntryState = Vec<((Side, Cell), Held)>;

pub const WHOLE: u8 = 64;

pub fn write(state: &mut State, side: Side, cell: Cell, held: Option<Held>) {
    if let Cell::Slot(offset) = cell {
        for distance in (8..WHOLE).step_by(8) {
            let (below, above) =
                ((side, Cell::Slot(offset - i32::from(distance))), (side, Cell::Slot(offset + i32::from(distance))));
            if state.get(&below).is_some_and(|other| other.bytes > distance) {
                state.remove(&below);
            }
            if held.is_some_and(|held| held.bytes > distance) {
                state.remove(&above);
            }
        }
    }
    match held {
        Some(held) => state.insert((side, cell), held),
        None => state.remove(&(side, cell)),
    };
}

/// What holds in both states. Values are numbered in the order of their first cells, so equal knowledge looks equal.
pub fn meet(known: impl Iterator<Item = ((Side, Cell), Held)>, state: &State) -> EntryState {
    let mut numbers: FxHashMap<(Value, Value), u32> = FxHashMap::default();
    let combine = |(key, old): ((Side, Cell), Held)| {
        let new = state.get(&key)?;
        let next = numbers.len() as u32;
        let value = match old.value {
            Value::Number(_) | Value::Constant(_) if old.value == new.value => old.value,
            _ => Value::AtEntry(*numbers.entry((old.value, new.value)).or_insert(next)),
        };
        Some((key, Held { value, bytes: old.bytes.min(new.bytes) }))
    };
    known.filter_map(combine).collect()
}
