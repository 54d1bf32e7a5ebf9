//! Operations that CLIF lacks. Each is a call to a reserved `gantry.*` name, expanded after the plugins.

use strum::{EnumIter, EnumString, FromRepr, IntoStaticStr};

/// Pointers and sizes are `i64`. An x87 `long double` is an `f128` value whose low 80 bits hold it: such a value
/// may be loaded, stored, selected and passed on, but only the `X87` operations compute with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u32)]
pub enum Intrinsic {
    /// `(to, from, size)`. The two ranges are the same or do not overlap.
    Memcpy,
    /// `(to, from, size)`
    Memmove,
    /// `(to, byte: i32, size)`
    Memset,
    /// `(list)`: fills in a `va_list` of the function's own calling convention.
    VaStart,
    /// `(size, alignment) -> pointer`, with a constant alignment.
    Alloca,
    /// `() -> mark`
    StackSave,
    /// `(mark)`: frees what `Alloca` has given since the `StackSave`.
    StackRestore,
    /// `(slot address)`: the slot comes to life here, with indeterminate contents.
    LifetimeStart,
    /// `(slot address)`: the slot is dead until its next `LifetimeStart`.
    LifetimeEnd,
    /// `(value) -> i32`: 1 if the value is a constant. A pass may answer; the host answers what is left.
    ConstantP,
    /// `(pointer, kind: i32) -> size`, answered in the same way.
    ObjectSize,
    /// `() -> i32`: the number of extra arguments of the call that is inlined.
    VaArgPackLen,
    /// `(address, for_write: i32, locality: i32)`, the last two constant.
    Prefetch,
    /// `(a, b) -> a + b`
    X87Add,
    X87Sub,
    X87Mul,
    X87Div,
    /// `(a) -> -a`
    X87Neg,
    X87Abs,
    X87Sqrt,
    /// `(a, b) -> i32`: 0 if equal, 1 if less, 2 if greater, 3 if unordered.
    X87Compare,
    X87FromF32,
    X87FromF64,
    X87FromI64,
    X87FromU64,
    X87ToF32,
    X87ToF64,
    /// Rounds toward zero.
    X87ToI64,
    /// Rounds toward zero.
    X87ToU64,
}

/// What a call may do besides computing its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    /// Nothing: it may be removed, merged or moved.
    None,
    /// It reads or writes only through its pointer arguments, and keeps none of them.
    Arguments,
    /// It changes the stack or the processor's state: it stays where it is, but writes no object of the program.
    Ordered,
}

impl Intrinsic {
    /// What follows `gantry.` in its name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn effects(self) -> Effects {
        use Intrinsic::*;
        match self {
            Memcpy | Memmove | Memset | VaStart | LifetimeStart | LifetimeEnd => Effects::Arguments,
            Alloca | StackSave | StackRestore | Prefetch => Effects::Ordered,
            _ => Effects::None,
        }
    }
}
