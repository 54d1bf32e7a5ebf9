//! What the source says to plugins: `annotate`, and the attributes and pragmas that they have registered.

use super::{EnumId, GlobalId, RecordId};
use gantry_source::{Location, Name};

#[derive(Clone, Debug)]
pub struct Annotation {
    pub name: String,
    pub arguments: Vec<AnnotationArgument>,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AnnotationArgument {
    Number(i64),
    String(String),
    /// The spelling of any other token.
    Word(String),
}

/// What an annotation is on. Those that have no id when it is read go by their name and location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Annotated {
    Unit,
    Global(GlobalId),
    Local(Option<Name>, Location),
    Member(Option<Name>, Location),
    Typedef(Name, Location),
    Record(RecordId),
    Enum(EnumId),
    /// By the location of its keyword.
    Loop(Location),
}
