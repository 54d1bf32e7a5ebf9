//! The built-in operations that reach the tree.
//!
//! Those that checking resolves (`__builtin_offsetof`, `__builtin_choose_expr`, `__builtin_inf`, ...) do not, and
//! `__builtin_memcpy` and its kin are calls of a global marked [`super::DeclFlags::LIBRARY`].

/// The arguments are values, converted to the types given. `T` is one type throughout an operation, and an `order`
/// is an `int` as in `__ATOMIC_SEQ_CST`, not always constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// `(list *)`. In all four, [`super::TranslationUnit::va_list_abi`] tells the list's convention.
    VaStart,
    /// `(list *) -> T`
    VaArg,
    /// `(to *, from *)`
    VaCopy,
    /// `(list *)`
    VaEnd,
    /// `() -> int`, as the last argument of a call in an inline function.
    VaArgPack,
    /// `() -> int`
    VaArgPackLen,

    /// `(size_t size, constant size_t alignment in bytes) -> void *`
    Alloca,
    /// `(long value, long expected) -> long`
    Expect,
    Unreachable,
    Trap,
    DebugTrap,
    /// `(T) -> int`, of a scalar without side effects that is not yet known to be constant.
    ConstantP,
    /// `(void *, constant int kind) -> size_t`, of a pointer without side effects.
    ObjectSize,
    /// `(void *, constant int for_write, constant int locality)`
    Prefetch,
    /// `(constant unsigned level) -> void *`
    FrameAddress,
    /// `(constant unsigned level) -> void *`
    ReturnAddress,
    /// `(void *buffer) -> int`, with a buffer of five words.
    Setjmp,
    /// `(void *buffer, int)`
    Longjmp,
    /// `() -> void *`
    StackSave,
    /// `(void *)`
    StackRestore,
    CpuInit,
    /// `(char *) -> int`, of `AddressOf(String)`.
    CpuSupports,
    /// `(char *) -> int`, of `AddressOf(String)`.
    CpuIs,

    /// `(unsigned T) -> int`, for `T` of 32 or 64 bits, as are the next five.
    CountLeadingZeros,
    CountTrailingZeros,
    PopulationCount,
    Parity,
    /// `(signed T) -> int`
    FindFirstSet,
    /// `(signed T) -> int`
    CountRedundantSignBits,
    /// `(unsigned T) -> T`, of 16 to 128 bits.
    ByteSwap,
    /// `(A, B, R *) -> bool`, for any three integer types: stores the exact result, wrapped, and says whether
    /// it did not fit.
    AddOverflow,
    SubtractOverflow,
    MultiplyOverflow,

    /// `(real T) -> T`
    FloatAbs,
    /// `(real T, T) -> T`
    CopySign,
    /// `(real T, T) -> int`: a comparison for which a quiet NaN raises no exception.
    CompareQuietly(super::CompareOp),
    /// `(real T) -> int`: 0 or 1. The other classifications become comparisons.
    SignBit,

    /// `(vector T, T, mask) -> T`: the mask is an integer vector, taken modulo twice the lane count.
    Shuffle,
    /// `(vector A, vector B, constant int...) -> vector`, indexing the lanes of both; -1 for any.
    ShuffleVector,
    /// `(vector) -> vector` with as many lanes, each converted.
    ConvertVector,

    /// `(T *, order) -> T`. In this and the next three, `T` is any object type.
    AtomicLoad,
    /// `(T *, T, order)`
    AtomicStore,
    /// `(T *, T, order) -> T`
    AtomicExchange,
    /// `(T *, T *expected, T desired, bool weak, order, order) -> bool`
    AtomicCompareExchange,
    /// `(T *, T, order) -> T` before the operation. `T` is an integer or pointer, and nothing is scaled.
    AtomicFetchThen(AtomicOp),
    /// The same, giving the value after it.
    AtomicThenFetch(AtomicOp),
    /// `(order)`
    ThreadFence,
    /// `(order)`
    SignalFence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Nand,
}

impl Builtin {
    /// Whether it only computes a result from its arguments.
    pub fn is_pure(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            Expect
                | ConstantP
                | ObjectSize
                | CountLeadingZeros
                | CountTrailingZeros
                | PopulationCount
                | Parity
                | FindFirstSet
                | CountRedundantSignBits
                | ByteSwap
                | FloatAbs
                | CopySign
                | SignBit
                | Shuffle
                | ShuffleVector
                | ConvertVector
                | VaArgPackLen
        )
    }
}

/// The bit of a memory order which says that it comes from a `__sync` builtin.
pub const LEGACY_ORDER: u128 = 1 << 15;
