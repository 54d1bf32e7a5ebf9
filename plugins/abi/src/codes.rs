//! Types, conditions and the other small numbers within an instruction.

codes! {
    /// The type of a value. A pointer is an integer. An x87 `long double` is an `F128` whose low 80 bits hold it.
    /// The vectors of 256 and 512 bits came with 1.2. Any function may use them, whatever its processor.
    Type: u8, "" {
        /// No value; when building, "work it out from the arguments".
        Void = 0,
        I8 = 1, I16 = 2, I32 = 3, I64 = 4, I128 = 5, F16 = 6, F32 = 7, F64 = 8, F128 = 9,
        I8X16 = 10, I16X8 = 11, I32X4 = 12, I64X2 = 13, F32X4 = 14, F64X2 = 15, F16X8 = 16,
        I8X8 = 17, I16X4 = 18, I32X2 = 19, F32X2 = 20,
        I8X32 = 21, I16X16 = 22, I32X8 = 23, I64X4 = 24, F32X8 = 25, F64X4 = 26,
        I8X64 = 27, I16X32 = 28, I32X16 = 29, I64X8 = 30, F32X16 = 31, F64X8 = 32,
    }

    /// The condition of `icmp`.
    IntCC: u8, "" {
        Eq = 0, Ne = 1, Slt = 2, Sge = 3, Sgt = 4, Sle = 5, Ult = 6, Uge = 7, Ugt = 8, Ule = 9,
    }

    /// The condition of `fcmp`. `Ne` and those that start with `U` hold when an operand is NaN. `Lt`, `Le`, `Gt`, `Ge`
    /// and their inverses then raise the invalid exception.
    FloatCC: u8, "FLOAT_" {
        Ord = 0, Uno = 1, Eq = 2, Ne = 3, One = 4, Ueq = 5, Lt = 6, Uge = 7, Le = 8, Ugt = 9,
        Gt = 10, Ule = 11, Ge = 12, Ult = 13,
    }

    /// The operation of `atomic_rmw`.
    AtomicOp: u8, "ATOMIC_" {
        Add = 0, Sub = 1, And = 2, Nand = 3, Or = 4, Xor = 5, Xchg = 6, Umin = 7, Umax = 8, Smin = 9, Smax = 10,
    }

    /// Why a trap is there. The numbers are those of CLIF's `user` codes.
    Trap: u8, "TRAP_" {
        /// Control never gets here, and passes may assume so.
        Unreachable = 1,
        /// Stops the program, as `__builtin_trap` does.
        Abort = 2,
    }

    /// What a `call` names.
    CalleeKind: u8, "CALLEE_" {
        Symbol = 0, Intrinsic = 1, Asm = 2,
    }
}

flags! {
    /// CLIF's flags on a memory access or a `bitcast`.
    MemFlags: u8, "MEMORY_" {
        /// The address is valid.
        NO_TRAP = 0,
        /// The address is a multiple of the size.
        ALIGNED = 1,
        /// The memory never changes.
        READ_ONLY = 2,
        /// The access may move anywhere that its operands allow.
        CAN_MOVE = 3,
        /// Little-endian. A `bitcast` that changes the number of lanes needs it.
        LITTLE = 4,
        /// Big-endian.
        BIG = 5,
    }

    /// What an instruction may do besides computing its results. With none it may be removed, merged or moved.
    Effects: u8, "EFFECT_" {
        /// Reads memory that can change.
        READS = 0,
        /// Writes memory.
        WRITES = 1,
        /// Stays, and keeps its order among others like it: a branch, a volatile access, a call that may not return.
        ORDERED = 2,
        /// May fault, as a load or a division does, or raise a floating-point exception. It may go if unused, but not
        /// move to where it did not run.
        MAY_FAULT = 3,
        /// Its reads and writes go only through its pointer arguments, and it keeps none of them.
        ONLY_ARGUMENTS = 4,
    }
}

impl Type {
    /// The type of one lane, and the number of lanes.
    #[inline]
    const fn shape(self) -> (Type, u32) {
        match self {
            Type::I8X16 => (Type::I8, 16),
            Type::I16X8 => (Type::I16, 8),
            Type::I32X4 => (Type::I32, 4),
            Type::I64X2 => (Type::I64, 2),
            Type::F32X4 => (Type::F32, 4),
            Type::F64X2 => (Type::F64, 2),
            Type::F16X8 => (Type::F16, 8),
            Type::I8X8 => (Type::I8, 8),
            Type::I16X4 => (Type::I16, 4),
            Type::I32X2 => (Type::I32, 2),
            Type::F32X2 => (Type::F32, 2),
            Type::I8X32 => (Type::I8, 32),
            Type::I16X16 => (Type::I16, 16),
            Type::I32X8 => (Type::I32, 8),
            Type::I64X4 => (Type::I64, 4),
            Type::F32X8 => (Type::F32, 8),
            Type::F64X4 => (Type::F64, 4),
            Type::I8X64 => (Type::I8, 64),
            Type::I16X32 => (Type::I16, 32),
            Type::I32X16 => (Type::I32, 16),
            Type::I64X8 => (Type::I64, 8),
            Type::F32X16 => (Type::F32, 16),
            Type::F64X8 => (Type::F64, 8),
            scalar => (scalar, 1),
        }
    }

    /// The type of one lane; a scalar is its own.
    #[inline]
    pub const fn lane(self) -> Type {
        self.shape().0
    }

    /// 1 for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        self.shape().1
    }

    /// The size in bytes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        const SIZES: [u8; 33] = [
            0, 1, 2, 4, 8, 16, 2, 4, 8, 16, 16, 16, 16, 16, 16, 16, 16, 8, 8, 8, 8, 32, 32, 32, 32, 32, 32, 64, 64, 64,
            64, 64, 64,
        ];
        if (self.0 as usize) < SIZES.len() { SIZES[self.0 as usize] as u32 } else { 0 }
    }

    /// The size in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// Whether it is a scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        Type::I8.0 <= self.0 && self.0 <= Type::I128.0
    }

    /// Whether it is a scalar floating-point type.
    #[inline]
    pub const fn is_float(self) -> bool {
        Type::F16.0 <= self.0 && self.0 <= Type::F128.0
    }

    /// Whether it has several lanes.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >= Type::I8X16.0
    }

    /// Whether it is a vector of more than 128 bits.
    #[inline]
    pub const fn is_wide(self) -> bool {
        self.0 >= Type::I8X32.0
    }

    /// The type with half as many lanes.
    pub fn half(self) -> Option<Type> {
        self.lane().by(self.lanes() / 2)
    }

    /// The type with twice as many lanes.
    pub fn double(self) -> Option<Type> {
        self.lane().by(self.lanes() * 2)
    }

    /// The type of the same shape whose lanes are integers.
    pub fn as_int(self) -> Type {
        Type::int(self.lane().bytes()).and_then(|lane| lane.by(self.lanes())).unwrap_or_default()
    }

    /// The integer type of this size.
    pub fn int(bytes: u32) -> Option<Type> {
        Type::ALL.iter().copied().find(|ty| ty.is_int() && ty.bytes() == bytes)
    }

    /// The vector of `lanes` of this type.
    pub fn by(self, lanes: u32) -> Option<Type> {
        Type::ALL.iter().copied().find(|ty| ty.shape() == (self, lanes))
    }

    /// The low bits of `number` that this type holds, as a signed number.
    #[inline]
    pub const fn sign_extend(self, number: i64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits());
        number.wrapping_shl(unused).wrapping_shr(unused)
    }

    /// The low bits of `number` that this type holds, as an unsigned number.
    #[inline]
    pub const fn zero_extend(self, number: i64) -> u64 {
        let unused = 64u32.saturating_sub(self.bits());
        (number as u64).wrapping_shl(unused).wrapping_shr(unused)
    }
}

impl IntCC {
    /// The condition that holds when this one does not.
    #[inline]
    pub const fn inverse(self) -> IntCC {
        IntCC(self.0 ^ 1)
    }

    /// The same test with the operands exchanged.
    #[inline]
    pub const fn swapped(self) -> IntCC {
        IntCC([0, 1, 4, 5, 2, 3, 8, 9, 6, 7][self.0 as usize])
    }

    /// Whether it orders its operands as signed numbers.
    #[inline]
    pub const fn is_signed(self) -> bool {
        IntCC::Slt.0 <= self.0 && self.0 <= IntCC::Sle.0
    }
}

impl FloatCC {
    /// The condition that holds when this one does not.
    #[inline]
    pub const fn inverse(self) -> FloatCC {
        FloatCC(self.0 ^ 1)
    }

    /// The same test with the operands exchanged.
    #[inline]
    pub const fn swapped(self) -> FloatCC {
        FloatCC([0, 1, 2, 3, 4, 5, 10, 11, 12, 13, 6, 7, 8, 9][self.0 as usize])
    }
}

impl Effects {
    /// Whether an instruction with these effects may go once its results are unused.
    #[inline]
    pub const fn is_removable(self) -> bool {
        !self.intersects(Effects(Effects::WRITES.0 | Effects::ORDERED.0))
    }
}
