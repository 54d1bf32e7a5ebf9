//! What `-g` records of the source: its types, functions and variables.
//!
//! Nothing here refers to an instruction, so passes have nothing to keep up to date. An instruction lies in the
//! scope that holds its position, a variable lives in the stack slot that has its name and position, and symbols
//! are known by name.

use crate::Position;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugInfo {
    pub types: Vec<Type>,
    pub functions: Vec<Function>,
    /// Those at file scope.
    pub variables: Vec<Variable>,
    /// Whether a variable's slot always holds its value, which stops being so once passes may drop stores.
    pub slots_are_current: bool,
    /// For `-g3`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub macros: Vec<MacroEvent>,
}

/// What happens before the main file is entered has line 0, and so has that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MacroEvent {
    Enter { line: u32, path: String },
    Leave,
    Define { line: u32, text: String },
    Undefine { line: u32, name: String },
}

/// An index into [`DebugInfo::types`]; `None` is `void`.
pub type TypeRef = Option<u32>;

/// A file's number, a line and a column, which order as the source does within one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point(pub u32, pub u32, pub u32);

impl From<Position> for Point {
    fn from(position: Position) -> Point {
        let file = if position.is_known() { position.file.0 } else { 0 };
        Point(file, position.line, position.column)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    Scalar {
        name: String,
        size: u64,
        encoding: Encoding,
    },
    Pointer {
        to: TypeRef,
        size: u64,
    },
    Qualified(Qualifier, TypeRef),
    Typedef {
        name: String,
        at: Point,
        ty: TypeRef,
    },
    Array {
        element: TypeRef,
        length: Length,
    },
    Vector {
        element: TypeRef,
        lanes: u32,
    },
    /// An incomplete one has no size.
    Record {
        tag: Option<String>,
        at: Point,
        is_union: bool,
        size: Option<u64>,
        members: Vec<Member>,
    },
    /// A value is negative only if `is_signed`.
    Enum {
        tag: Option<String>,
        at: Point,
        underlying: TypeRef,
        size: u64,
        is_signed: bool,
        values: Vec<(String, i64)>,
    },
    Function(Signature),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    SignedCharacter,
    UnsignedCharacter,
    Float,
    ComplexFloat,
    ComplexInteger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Length {
    Unknown,
    Fixed(u64),
    /// Held in the stack slot of this name.
    Variable(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: Option<String>,
    pub ty: TypeRef,
    pub offset: u64,
    /// For a bit-field, its first bit after `offset`, and its width.
    pub bits: Option<(u8, u8)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub result: TypeRef,
    pub parameters: Vec<TypeRef>,
    pub has_prototype: bool,
    pub is_variadic: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub symbol: String,
    pub at: Point,
    pub is_external: bool,
    /// Its parameters are among `variables`, and not here.
    pub signature: Signature,
    /// The first and last points of each inner block that declares something, sorted with outer ones first.
    pub scopes: Vec<(Point, Point)>,
    /// The parameters come first, in order.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Empty for an unnamed parameter.
    pub name: String,
    pub at: Point,
    pub ty: TypeRef,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    Parameter,
    Local,
    /// A variable-length array, whose slot holds its address.
    Allocated,
    Static {
        symbol: String,
        is_external: bool,
    },
}
