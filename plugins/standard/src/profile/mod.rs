//! Profiles and coverage: the passes that add counters and that read the counts back, and those that act on them.

mod counters;
mod files;
mod gcda;
mod gcno;
pub mod generate;
mod graph;
mod hash;
pub mod promote;
pub mod read;
pub mod switches;
mod tables;
