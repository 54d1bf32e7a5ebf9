//! Passes over loads, stores and stack slots.

pub mod dead_stores;
pub mod loads;
pub mod merge_loads;
pub mod merge_stores;
pub mod sroa;
pub mod widen_loads;
