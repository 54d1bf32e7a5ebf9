//! What passes may know of the C source: its types, its declarations, and how it names what it accesses.
//!
//! A symbol and an instruction refer to these tables by number. A slot or a value finds its declaration by its
//! variable's name and position, which every edit keeps anyway.

mod merge;
mod spelling;

pub use merge::{Numbering, check, merge};

use crate::debug::{Length, Point, Qualifier, Type, TypeRef};
use crate::notes::Notes;
pub use gantry_plugin_abi::SourceFlags;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::OnceLock;

#[derive(Clone, Debug, Default)]
pub struct SourceFacts {
    pub types: Vec<Type>,
    pub declarations: Vec<Declaration>,
    pub paths: Vec<Path>,
    pub notes: BTreeMap<Holder, Notes>,
    /// The declarations of local variables at each point.
    locals: OnceLock<FxHashMap<Point, Vec<u32>>>,
    /// What each type that has no tag is called.
    nicknames: OnceLock<FxHashMap<u32, spelling::Nickname>>,
    /// The structs, unions and enumerations that merging has met.
    definitions: FxHashMap<String, u32>,
}

/// What has notes, outside symbols and functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Module,
    Type(u32),
    /// A struct or union, and an index among its members.
    Member(u32, u32),
    Declaration(u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub kind: Declared,
    pub ty: TypeRef,
    pub at: Point,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Declared {
    Function,
    Static,
    Local,
    Parameter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Path {
    pub text: String,
    pub ty: TypeRef,
    /// A declaration.
    pub root: Option<u32>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Step {
    pub kind: StepKind,
    pub from: TypeRef,
    pub to: TypeRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StepKind {
    Member(u32),
    Element,
    Dereference,
    Cast,
}

impl SourceFacts {
    /// `None` for `void`.
    pub fn get(&self, ty: TypeRef) -> Option<&Type> {
        self.types.get(ty? as usize)
    }

    /// A type, and what lies behind each of its typedefs and qualifiers. A module from a file may have a cycle here.
    pub fn layers(&self, ty: TypeRef) -> impl Iterator<Item = TypeRef> {
        let inner = |&ty: &TypeRef| match self.get(ty)? {
            Type::Qualified(_, inner) | Type::Typedef { ty: inner, .. } => Some(*inner),
            _ => None,
        };
        std::iter::successors(Some(ty), inner).take(self.types.len() + 1)
    }

    /// Without typedefs and qualifiers.
    pub fn plain(&self, ty: TypeRef) -> TypeRef {
        self.layers(ty).last().flatten()
    }

    pub fn unqualified(&self, ty: TypeRef) -> TypeRef {
        self.layers(ty).find(|&layer| !matches!(self.get(layer), Some(Type::Qualified(..)))).flatten()
    }

    pub fn has_qualifier(&self, ty: TypeRef, wanted: Qualifier) -> bool {
        self.layers(ty).any(|layer| matches!(self.get(layer), Some(&Type::Qualified(found, _)) if found == wanted))
    }

    /// In bytes, if it is a constant.
    pub fn size(&self, mut ty: TypeRef) -> Option<u64> {
        let mut count = 1u64;
        for _ in 0..self.types.len() {
            let (element, length) = match *self.get(self.plain(ty))? {
                Type::Scalar { size, .. } | Type::Pointer { size, .. } | Type::Enum { size, .. } => {
                    return count.checked_mul(size);
                }
                Type::Record { size, .. } => return count.checked_mul(size?),
                Type::Array { element, length: Length::Fixed(length) } => (element, length),
                Type::Vector { element, lanes } => (element, lanes.into()),
                _ => return None,
            };
            (ty, count) = (element, count.checked_mul(length)?);
        }
        None
    }

    /// The declaration of a local variable. All that one macro declares are at the same point, so a name may be there
    /// twice; the size then decides, if it can.
    pub fn find_local(&self, name: &str, at: Point, size: Option<u64>) -> Option<u32> {
        let here = self.locals.get_or_init(|| self.index_locals()).get(&at)?;
        let mut named = here.iter().copied().filter(|&index| self.declarations[index as usize].name == name);
        let fitting = named.clone().find(|&index| self.size(self.declarations[index as usize].ty) == size);
        fitting.or_else(|| named.next())
    }

    fn index_locals(&self) -> FxHashMap<Point, Vec<u32>> {
        let mut locals = FxHashMap::<Point, Vec<u32>>::default();
        for (declaration, index) in self.declarations.iter().zip(0..) {
            if matches!(declaration.kind, Declared::Local | Declared::Parameter) {
                locals.entry(declaration.at).or_default().push(index);
            }
        }
        locals
    }

    pub fn notes_of(&self, holder: Holder) -> Notes {
        self.notes.get(&holder).cloned().unwrap_or_default()
    }
}
