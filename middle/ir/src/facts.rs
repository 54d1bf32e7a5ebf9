//! What is known about a function beyond its CLIF. The default of every fact claims nothing.

use crate::SymbolId;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use cranelift_codegen::ir::{Inst, StackSlot};
use cranelift_codegen::packed_option::PackedOption;

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub insts: SecondaryMap<Inst, InstFacts>,
    pub slots: SecondaryMap<StackSlot, SlotFacts>,
    pub inline_sites: PrimaryMap<InlineSiteId, InlineSite>,
    /// Bit `n` is set if parameter `n` of the signature is a `restrict` pointer.
    pub restrict_parameters: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InstFacts {
    pub position: Position,
    pub flags: InstFlags,
    /// For `brif`, the chance in percent, from 1 to 99, that the first destination is taken; 0 if unknown.
    pub probability: u8,
    pub access: AccessType,
    pub restrict: RestrictScope,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstFlags: u16 {
        /// A memory access, or `gantry.memcpy`, that is never removed, repeated, merged or moved past another.
        const VOLATILE = 1 << 0;
        /// `iadd`, `isub`, `imul`, `ineg` or `ishl` whose signed result fits its type.
        const NO_SIGNED_WRAP = 1 << 1;
        /// The same for the unsigned result.
        const NO_UNSIGNED_WRAP = 1 << 2;
        /// A division or right shift that leaves no remainder, or a `clz` or `ctz` whose operand is not zero.
        const EXACT = 1 << 3;
        /// A call whose callee may be variadic. System V then sets `%al`, and Win64 copies floating-point
        /// register arguments to the integer registers.
        const VARIADIC_CALL = 1 << 4;
        /// A call whose `f128` results hold x87 values, returned in `st0` and `st1`.
        const X87_RESULT = 1 << 5;
        /// A call that ends with `__builtin_va_arg_pack()`: inlining appends the caller's extra arguments.
        const FORWARDS_ARGUMENTS = 1 << 6;
        /// A call, followed by a return of its results, that needs nothing in this frame and may become a jump.
        const SIBLING_CALL = 1 << 7;
        /// A `br_table` whose index never selects the default.
        const INDEX_IN_RANGE = 1 << 8;
        /// A call that may return twice, as `setjmp` does.
        const RETURNS_TWICE = 1 << 9;
    }
}

/// The C type through which memory is accessed. The numbers mean nothing but their equality, and are the same
/// in every module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AccessType {
    /// The scalar type, without its sign; 0 may alias anything.
    pub class: u8,
    /// A hash of the innermost struct and its member; 0 if the access names no member.
    pub member: u32,
}

impl AccessType {
    pub fn may_alias(self, other: AccessType) -> bool {
        let members_agree = self.member == 0 || other.member == 0 || self.member == other.member;
        self.class == 0 || other.class == 0 || (self.class == other.class && members_agree)
    }
}

/// Two accesses in the same nonzero `scope` with different `pointer`s do not overlap, within one execution of
/// that scope. Pointer 0 stands for every access based on none of the scope's `restrict` pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RestrictScope {
    pub scope: u16,
    pub pointer: u16,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SlotFacts {
    /// The name of the variable that lives in the slot; empty for a temporary.
    pub variable: String,
    pub position: Position,
}

/// A place in the source, outside any macro. Line 0 means that it is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
    pub inlined_at: PackedOption<InlineSiteId>,
}

impl Position {
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InlineSiteId(u32);
entity_impl!(InlineSiteId, "site");

/// A call that was inlined. `call.inlined_at` continues the chain, always to an earlier site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineSite {
    pub callee: SymbolId,
    pub call: Position,
}
