//! Passes over branches and blocks.

pub mod if_convert;
pub mod simplify_cfg;
pub mod sink;
pub mod switch_tables;
pub mod thread_jumps;
