//! Passes over branches and blocks.

pub mod common_stores;
pub mod compose_tables;
pub mod if_convert;
pub mod simplify_cfg;
pub mod sink;
pub mod switch_tables;
pub mod thread_jumps;
