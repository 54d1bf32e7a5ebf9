//! Passes over values.

pub mod builtins;
pub mod contract;
pub mod dce;
pub mod delay_updates;
pub mod extremes;
pub mod gvn;
pub mod ranges;
pub mod reassociate;
pub mod redundancy;
pub mod remainders;
pub mod sccp;
pub mod simplify;
