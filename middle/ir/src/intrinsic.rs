//! Operations that CLIF lacks. Each is a call to a reserved `gantry.*` name, expanded after the plugins.

use crate::Intrinsic;

/// What a call may do besides computing its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    /// Nothing: it may be removed, merged or moved.
    None,
    /// It reads or writes only through its pointer arguments, and keeps none of them.
    Arguments,
    /// It reads memory, and writes none.
    Reads,
    /// It changes the stack or the processor's state: it stays where it is, but writes no object of the program.
    Ordered,
}

impl Intrinsic {
    /// What follows `gantry.` in its name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_vector(self) -> bool {
        gantry_plugin_abi::Intrinsic(self as u32).is_vector()
    }

    pub fn effects(self) -> Effects {
        use Intrinsic::*;
        match self {
            Memcpy | Memmove | Memset | VaStart | LifetimeStart | LifetimeEnd | ScopeStart => Effects::Arguments,
            MaskedStore => Effects::Arguments,
            MaskedLoad | Gather => Effects::Reads,
            Alloca | StackSave | StackRestore | Prefetch | Label => Effects::Ordered,
            _ => Effects::None,
        }
    }
}
