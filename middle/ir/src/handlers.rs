//! What a frame does when the stack is unwound past it: cleanups, `__finally` blocks and `__except` filters.
//!
//! No edge stands for an exception. A frame has a cell that points to a chain of records, the innermost first, and the
//! function keeps that current with ordinary stores. Any call may read those, so no pass can lose one. The unwinder
//! finds the cell through the unwind tables, and calls what the records name. A function starts its own chain from what
//! the cell holds, which is null unless it was inlined into a scope of another's.

/// `() -> pointer`: the cell of the frame that the code ends up in. Code generation expands the call.
pub const CHAIN: &str = "__builtin_handler_chain";

/// The offsets of a record's words. Only Windows has the kind: elsewhere each record is a cleanup.
pub const OUTER: u64 = 0;
pub const FUNCTION: u64 = 8;
pub const ARGUMENTS: [u64; 2] = [16, 24];
pub const KIND: u64 = 32;
pub const RECORD_SIZE: u64 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Called with its arguments as an exception leaves its scope.
    Cleanup = 0,
    /// The same, and for `longjmp` too.
    Finally = 1,
    /// Called with its first argument and the `EXCEPTION_POINTERS`. Its second is the buffer of a `__builtin_setjmp`,
    /// which returns again if the filter takes the exception.
    Filter = 2,
}
