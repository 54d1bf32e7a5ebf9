//! What is known about an instruction beyond its CLIF.

use crate::{File, InlineSite, Symbol};

flags! {
    /// Facts about one instruction.
    InstFlags: u16, "INST_" {
        /// A memory access, or `gantry.memcpy`, that is never removed, repeated, merged or moved past another.
        VOLATILE = 0,
        /// `iadd`, `isub`, `imul`, `ineg` or `ishl` whose signed result fits its type.
        NO_SIGNED_WRAP = 1,
        /// The same for the unsigned result.
        NO_UNSIGNED_WRAP = 2,
        /// A division or right shift that leaves no remainder, or a `clz` or `ctz` whose operand is not zero.
        EXACT = 3,
        /// A call whose callee may be variadic. System V then sets `%al`, and Win64 copies floating-point register
        /// arguments to the integer registers.
        VARIADIC_CALL = 4,
        /// A call whose `f128` results hold x87 values, returned in `st0` and `st1`.
        X87_RESULT = 5,
        /// A call that ends with `__builtin_va_arg_pack()`: inlining appends the caller's extra arguments.
        FORWARDS_ARGUMENTS = 6,
        /// A call, followed by a return of its results, that needs nothing in this frame and may become a jump.
        SIBLING_CALL = 7,
        /// A `br_table` whose index never selects the default.
        INDEX_IN_RANGE = 8,
        /// A call that may return twice, as `setjmp` does.
        RETURNS_TWICE = 9,
        /// `iadd` or `isub` that moves a pointer within its object. Without this, a sum may lead to any object whose
        /// address is known as a number, unless it adds a constant. It holds wherever the instruction is moved.
        IN_OBJECT = 10,
        /// Since 1.3. A load or store of 8 bytes or less that C promises to be at a multiple of its size. Only
        /// `-fsanitize=address` is told so, and nothing else may rely on it.
        ALIGNED = 12,
        /// A call through a pointer whose target need not be marked for `-fcf-protection`: `nocf_check`.
        UNTRACKED = 13,
        /// A call whose arguments on the stack start at a multiple of 64 bytes, since one of them needs more than 16.
        ALIGNED_ARGUMENTS = 14,
        /// A call through a declaration with the `error` or `warning` attribute, which is reported if it stays.
        UNWANTED = 15,
    }
}

records! {
    /// A place in the source, outside any macro.
    Position: Default, PartialEq, Eq, Hash {
        /// Meaningless if the line is unknown.
        file: File,
        /// From 1; 0 if unknown.
        line: u32,
        /// From 1.
        column: u32,
        /// The inlined call that brought this code here, or none.
        inlined_at: InlineSite,
    }

    /// A call that was inlined.
    InlineSiteData: PartialEq, Eq {
        /// The function whose body was copied.
        callee: Symbol,
        /// Where it was called; its `inlined_at` continues the chain, always to an earlier site.
        call: Position,
    }

    /// The C type through which memory is accessed. The numbers mean nothing but their equality, and are the same
    /// in every module.
    AccessType: Default, PartialEq, Eq, Hash {
        /// The scalar type, without its sign; 0 may alias anything.
        scalar: u8,
        /// A hash of the innermost struct and its member; 0 if the access names no member.
        member: u32,
    }

    /// Two accesses in the same nonzero scope with different pointers do not overlap, within one execution of that
    /// scope. All iterations of a loop are within one if the scope has a `scope_start`, and the loop has none.
    RestrictScope: Default, PartialEq, Eq, Hash {
        /// 0 claims nothing.
        scope: u16,
        /// Which `restrict` pointer the access is based on; 0 for none of the scope's.
        pointer: u16,
    }

    /// What is known about an instruction beyond its CLIF. Apart from the position, zero claims nothing.
    Facts: Default, PartialEq, Eq {
        /// Where it came from.
        position: Position,
        /// Its flags.
        flags: InstFlags,
        /// For `brif`, the chance in percent, from 1 to 99, that the first edge is taken.
        probability: u8,
        /// For a memory access, its C type.
        access: AccessType,
        /// For a memory access, its `restrict` pointer.
        restricted: RestrictScope,
    }
}

impl Position {
    /// Whether it names a place.
    #[inline]
    pub fn is_known(self) -> bool {
        self.line != 0
    }
}

impl AccessType {
    /// Whether C lets accesses of these two types touch the same object.
    #[inline]
    pub fn may_alias(self, other: AccessType) -> bool {
        let members_agree = self.member == 0 || other.member == 0 || self.member == other.member;
        self.scalar == 0 || other.scalar == 0 || (self.scalar == other.scalar && members_agree)
    }
}

impl RestrictScope {
    /// Whether `restrict` lets these two accesses overlap.
    #[inline]
    pub fn may_alias(self, other: RestrictScope) -> bool {
        self.scope == 0 || self.scope != other.scope || self.pointer == other.pointer
    }
}
