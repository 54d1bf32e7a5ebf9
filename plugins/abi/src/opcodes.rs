//! The opcodes. Names and meanings are CLIF's; the numbers are this interface's own.

codes! {
    /// What an instruction does. Arguments are in CLIF's order. A removed instruction reads as `nop`.
    Opcode: u16, "OP_" {
        Nop = 0,
        /// One edge.
        Jump = 1,
        /// `(condition)`, with the edges then and else.
        Brif = 2,
        /// `(index: i32)`. The first edge is the default; the table follows.
        BrTable = 3,
        /// `(results...)`
        Return = 4,
        /// `code` is the trap code.
        Trap = 5,
        /// As `call`, and ends the block.
        ReturnCall = 6,
        /// As `call_indirect`, and ends the block.
        ReturnCallIndirect = 7,
        /// `(arguments...)`. `code` is the kind of callee, `entity` the callee and `imm` the signature.
        Call = 8,
        /// `(pointer, arguments...)`. `imm` is the signature.
        CallIndirect = 9,
        /// `(condition)`. `code` is the trap code.
        Trapz = 10,
        /// As `trapz`.
        Trapnz = 11,
        Debugtrap = 12, Fence = 13, SequencePoint = 14, SetPinnedReg = 15,
        /// `(address)`. `imm` is the offset and `code` the memory flags, as for every load and store.
        Load = 16,
        Uload8 = 17, Sload8 = 18, Uload16 = 19, Sload16 = 20, Uload32 = 21, Sload32 = 22, Uload8x8 = 23,
        Sload8x8 = 24, Uload16x4 = 25, Sload16x4 = 26, Uload32x2 = 27, Sload32x2 = 28,
        /// `(value, address)`
        Store = 29,
        Istore8 = 30, Istore16 = 31, Istore32 = 32,
        /// `(address)`. The atomic operations have no offset.
        AtomicLoad = 33,
        /// `(value, address)`
        AtomicStore = 34,
        /// `(address, value)`. `entity` is the operation.
        AtomicRmw = 35,
        /// `(address, expected, replacement)`
        AtomicCas = 36,
        /// `imm` is the number, sign-extended from its type.
        Iconst = 37,
        /// `imm` holds the bits.
        F16const = 38,
        /// `imm` holds the bits.
        F32const = 39,
        /// `imm` holds the bits.
        F64const = 40,
        /// `entity` is the constant.
        F128const = 41,
        /// `entity` is the constant. A wide vector's further parts are the constants that follow it.
        Vconst = 42,
        /// `entity` is the slot and `imm` the offset.
        StackAddr = 43,
        /// `entity` is the symbol and `imm` the offset. CLIF's `func_addr` reads as this too.
        SymbolValue = 44,
        /// As `symbol_value`, for a thread-local object.
        TlsValue = 45,
        GetFramePointer = 46, GetStackPointer = 47, GetReturnAddress = 48, GetPinnedReg = 49,
        /// `(a, b) -> i8`. `code` is the condition.
        Icmp = 50,
        /// `(a, b) -> i8`. `code` is the condition.
        Fcmp = 51,
        /// `(condition, then, else)`
        Select = 52,
        SelectSpectreGuard = 53, Bitselect = 54, Blendv = 55, Iadd = 56, Isub = 57, Imul = 58, Ineg = 59, Iabs = 60,
        Umulhi = 61, Smulhi = 62, Udiv = 63, Sdiv = 64, Urem = 65, Srem = 66, Smin = 67, Umin = 68, Smax = 69,
        Umax = 70, Band = 71, Bor = 72, Bxor = 73, Bnot = 74, Ishl = 75, Ushr = 76, Sshr = 77, Rotl = 78, Rotr = 79,
        Bitrev = 80, Clz = 81, Cls = 82, Ctz = 83, Bswap = 84, Popcnt = 85, Bmask = 86, UaddOverflow = 87,
        SaddOverflow = 88, UsubOverflow = 89, SsubOverflow = 90, UmulOverflow = 91, SmulOverflow = 92,
        UaddOverflowCin = 93, SaddOverflowCin = 94, UsubOverflowBin = 95, SsubOverflowBin = 96,
        /// `(a, b)`. `code` is the trap code.
        UaddOverflowTrap = 97,
        Fadd = 98, Fsub = 99, Fmul = 100, Fdiv = 101, Sqrt = 102, Fma = 103, Fneg = 104, Fabs = 105, Fcopysign = 106,
        Fmin = 107, Fmax = 108, Ceil = 109, Floor = 110, Trunc = 111, Nearest = 112,
        /// `(value)`. `code` is the memory flags.
        Bitcast = 113,
        Ireduce = 114, Uextend = 115, Sextend = 116, Isplit = 117, Iconcat = 118, Fpromote = 119, Fdemote = 120,
        FcvtToUint = 121, FcvtToSint = 122, FcvtToUintSat = 123, FcvtToSintSat = 124, FcvtFromUint = 125,
        FcvtFromSint = 126,
        /// `(vector, value)`. `code` is the lane.
        Insertlane = 127,
        /// `(vector)`. `code` is the lane.
        Extractlane = 128,
        /// `(a, b)`. `entity` is the constant that picks each byte.
        Shuffle = 129,
        Splat = 130, ScalarToVector = 131, Swizzle = 132, VanyTrue = 133, VallTrue = 134, VhighBits = 135,
        AvgRound = 136, UaddSat = 137, SaddSat = 138, UsubSat = 139, SsubSat = 140, SqmulRoundSat = 141,
        Snarrow = 142, Unarrow = 143, Uunarrow = 144, SwidenLow = 145, SwidenHigh = 146, UwidenLow = 147,
        UwidenHigh = 148, IaddPairwise = 149, Fvdemote = 150, FvpromoteLow = 151, X86Pshufb = 152, X86Pmulhrsw = 153,
        X86Pmaddubsw = 154, X86Cvtt2dq = 155,
    }
}

impl Opcode {
    #[inline]
    const fn is_between(self, first: Opcode, last: Opcode) -> bool {
        first.0 <= self.0 && self.0 <= last.0
    }

    /// Whether it ends a block.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is_between(Opcode::Jump, Opcode::ReturnCallIndirect)
    }

    /// Whether it has edges.
    #[inline]
    pub const fn is_branch(self) -> bool {
        self.is_between(Opcode::Jump, Opcode::BrTable)
    }

    /// Whether it is a call of any kind.
    #[inline]
    pub const fn is_call(self) -> bool {
        self.is_between(Opcode::ReturnCall, Opcode::CallIndirect)
    }

    /// Whether it is a load that is not atomic.
    #[inline]
    pub const fn is_load(self) -> bool {
        self.is_between(Opcode::Load, Opcode::Sload32x2)
    }

    /// Whether it is a store that is not atomic.
    #[inline]
    pub const fn is_store(self) -> bool {
        self.is_between(Opcode::Store, Opcode::Istore32)
    }

    /// Whether it is an atomic access.
    #[inline]
    pub const fn is_atomic(self) -> bool {
        self.is_between(Opcode::AtomicLoad, Opcode::AtomicCas)
    }

    /// Whether it makes a number or a vector out of nothing.
    #[inline]
    pub const fn is_constant(self) -> bool {
        self.is_between(Opcode::Iconst, Opcode::Vconst)
    }

    /// Whether it is an integer division or remainder.
    #[inline]
    pub const fn is_division(self) -> bool {
        self.is_between(Opcode::Udiv, Opcode::Srem)
    }

    /// Whether its two arguments may be exchanged.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        self.is_between(Opcode::Smin, Opcode::Bxor)
            || matches!(
                self,
                Opcode::Iadd | Opcode::Imul | Opcode::Umulhi | Opcode::Smulhi | Opcode::Fadd | Opcode::Fmul
            )
    }

    /// For a load, a store or an atomic access, which argument is the address.
    #[inline]
    pub const fn address_index(self) -> Option<usize> {
        if self.is_store() || matches!(self, Opcode::AtomicStore) {
            Some(1)
        } else if self.is_load() || self.is_atomic() {
            Some(0)
        } else {
            None
        }
    }

    /// The bytes of memory that a widening load or a narrowing store touches.
    #[inline]
    pub const fn narrow_size(self) -> Option<u32> {
        match self {
            Opcode::Uload8 | Opcode::Sload8 | Opcode::Istore8 => Some(1),
            Opcode::Uload16 | Opcode::Sload16 | Opcode::Istore16 => Some(2),
            Opcode::Uload32 | Opcode::Sload32 | Opcode::Istore32 => Some(4),
            _ if self.is_between(Opcode::Uload8x8, Opcode::Sload32x2) => Some(8),
            _ => None,
        }
    }
}
