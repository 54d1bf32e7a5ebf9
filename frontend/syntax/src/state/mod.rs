//! What the parser keeps between one construct and the next. Each part has private fields, and keeps them right itself.

mod blocks;
mod operands;
mod references;
mod sizes;
mod surroundings;
mod tags;
mod written;

pub(crate) use blocks::{BlockMark, OpenBlocks};
pub(crate) use operands::{Irregularities, Operands};
pub(crate) use references::{Alias, ReferenceMark, References};
pub(crate) use sizes::{PendingSizes, SizeMark};
pub(crate) use surroundings::Surroundings;
pub(crate) use tags::{Enumerator, EnumeratorId, Tags};
pub(crate) use written::{AttributeNames, Holder, WrittenAttributes};
