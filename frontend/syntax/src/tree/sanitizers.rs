//! The checks that `-fsanitize=` names, and what they need to know of the source that the tree does not say.

use super::{ExprId, LocalId};
use gantry_source::Location;
use rustc_hash::FxHashMap;

bitflags::bitflags! {
    /// Each name, in lower case and with hyphens, is GCC's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Sanitizers: u32 {
        const ADDRESS = 1 << 0;
        const LEAK = 1 << 1;
        const SHIFT_BASE = 1 << 2;
        const SHIFT_EXPONENT = 1 << 3;
        const INTEGER_DIVIDE_BY_ZERO = 1 << 4;
        const UNREACHABLE = 1 << 5;
        const VLA_BOUND = 1 << 6;
        const NULL = 1 << 7;
        const SIGNED_INTEGER_OVERFLOW = 1 << 8;
        const BOOL = 1 << 9;
        const BOUNDS = 1 << 10;
        const ALIGNMENT = 1 << 11;
        const NONNULL_ATTRIBUTE = 1 << 12;
        const RETURNS_NONNULL_ATTRIBUTE = 1 << 13;
        const OBJECT_SIZE = 1 << 14;
        const POINTER_OVERFLOW = 1 << 15;
        const BUILTIN = 1 << 16;
        const FLOAT_DIVIDE_BY_ZERO = 1 << 17;
        const FLOAT_CAST_OVERFLOW = 1 << 18;
        const BOUNDS_STRICT = 1 << 19;

        const SHIFT = Self::SHIFT_BASE.bits() | Self::SHIFT_EXPONENT.bits();
        /// From `shift-base` to `builtin`.
        const UNDEFINED = Self::FLOAT_DIVIDE_BY_ZERO.bits() - Self::SHIFT_BASE.bits();
    }
}

impl Sanitizers {
    /// Those that lowering builds into the code.
    pub const OF_UNDEFINED_BEHAVIOUR: Sanitizers = Self::all().difference(Self::ADDRESS.union(Self::LEAK));
    /// The names of GCC's that Gantry lacks.
    pub const UNSUPPORTED: [&str; 7] = [
        "thread",
        "kernel-address",
        "hwaddress",
        "kernel-hwaddress",
        "pointer-compare",
        "pointer-subtract",
        "shadow-call-stack",
    ];

    /// Empty for a check that finds nothing in C, or that Gantry lacks. `None` if GCC does not know the name either.
    pub fn named(name: &str) -> Option<Sanitizers> {
        match name {
            "all" => Some(Sanitizers::all()),
            "bounds-strict" => Some(Sanitizers::BOUNDS | Sanitizers::BOUNDS_STRICT),
            "enum" | "return" | "vptr" => Some(Sanitizers::empty()),
            _ if Sanitizers::UNSUPPORTED.contains(&name) => Some(Sanitizers::empty()),
            _ if name.contains(|letter: char| letter == '_' || letter.is_uppercase()) => None,
            _ => Sanitizers::from_name(&name.to_uppercase().replace('-', "_")),
        }
    }
}

/// Empty unless undefined behaviour is checked for.
#[derive(Default)]
pub struct SanitizerNotes {
    /// The `PointerAdd` of each `a[i]` in which `a` is an array.
    pub subscripts: FxHashMap<ExprId, Subscript>,
    /// Where GCC says that an expression is, if the node says otherwise.
    pub locations: FxHashMap<ExprId, Location>,
    /// By the hidden local that holds it.
    pub lengths: FxHashMap<LocalId, VariableLength>,
}

#[derive(Clone, Copy)]
pub struct Subscript {
    /// A place.
    pub array: ExprId,
    /// Before its conversion to `ptrdiff_t`.
    pub index: ExprId,
    /// Whether only its address is taken, which may point just past the last element.
    pub may_be_end: bool,
}

#[derive(Clone, Copy)]
pub struct VariableLength {
    /// Before its conversion to `size_t`.
    pub value: ExprId,
    /// Of the name that is declared with it, unless that is a parameter's. GCC checks no other length.
    pub name: Option<Location>,
}
