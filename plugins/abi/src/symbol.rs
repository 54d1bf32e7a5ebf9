//! The module's symbols, and the target.

use crate::{CallConv, Linkage, Position, Symbol, TlsModel, Type, Visibility};
use std::ffi::c_char;

codes! {
    /// What a symbol names.
    SymbolKind: u8, "KIND_" {
        Function = 0, Data = 1,
        /// Another name for `target`.
        Alias = 2,
        /// A GNU `ifunc`, whose resolver is `target`.
        IndirectFunction = 3,
    }
}

flags! {
    /// Facts about any symbol.
    SymbolFlags: u32, "SYMBOL_" {
        /// The linker or loader may choose another definition, so nothing may be learned from this one.
        INTERPOSABLE = 0,
        /// Used in ways that the module does not show: keep it, with its name and signature.
        USED = 1,
        /// Kept by the linker's garbage collection too.
        RETAIN = 2,
        /// `__declspec(dllimport)`
        DLL_IMPORT = 3,
        /// `__declspec(dllexport)`
        DLL_EXPORT = 4,
        /// Calls of it go straight through the global offset table.
        NO_PLT = 5,
        /// Since 1.3. `-fsanitize=address` applies to it. The pass that adds the checks, or the padding, clears this.
        NEEDS_ADDRESS_CHECKS = 16,
        /// Since 1.3. `-fsanitize-recover=address`: the function goes on after a check has failed.
        OUTLIVES_REPORTS = 17,
        /// Since 1.3. Code generation merges none of its calls, so that a return address tells which was made.
        DISTINCT_CALLS = 18,
    }

    /// Facts about a function.
    FunctionFlags: u32, "FUNCTION_" {
        /// Takes more arguments than its signature lists.
        VARIADIC = 0,
        /// Its `f128` results hold x87 values, returned in `st0` and `st1`.
        X87_RESULT = 1,
        /// Never returns.
        NO_RETURN = 2,
        /// Like `setjmp`.
        RETURNS_TWICE = 3,
        /// Calls a function that returns twice, and so is never inlined.
        CALLS_RETURNS_TWICE = 4,
        /// The host inlines it before any pass runs.
        ALWAYS_INLINE = 5,
        /// Is never inlined.
        NO_INLINE = 6,
        /// Declared `inline`.
        INLINE_HINT = 7,
        /// Wants every call in its body inlined.
        FLATTEN = 8,
        /// Nothing learned from its body may be used in its callers, nor the other way round.
        NO_IPA = 9,
        /// Always returns, and writes no memory that its caller can see.
        PURE = 10,
        /// Pure, and reads no memory that can change.
        CONST = 11,
        /// Returns null or a pointer to a new object.
        MALLOC = 12,
        /// Rarely runs.
        COLD = 13,
        /// Often runs.
        HOT = 14,
        /// The C library's function of this name, with its standard meaning.
        LIBRARY = 15,
        /// Checks a canary before it returns.
        STACK_PROTECTOR = 16,
        /// Has no prologue or epilogue; its body is assembly. Function passes do not run on it.
        NAKED = 17,
        /// The addresses of its labels are taken, which is why it is never inlined or cloned.
        LABELS_ESCAPE = 18,
        /// `-ffast-math`: its floating-point arithmetic may be rearranged.
        FAST_MATH = 19,
        /// `-fno-trapping-math`: no floating-point operation of its has the effect that it may fault.
        NO_TRAPPING_MATH = 20,
        /// `-frounding-math`: the rounding mode may change, so an operation that rounds has the effect of reading.
        ROUNDING_MATH = 21,
        /// `-fsignaling-nans`: an operand may be a signaling NaN, so even `x * 1` is not `x`.
        SIGNALING_NANS = 22,
        /// Since 1.2. `-ffp-contract=fast`: a product and a sum may become one operation, which rounds once.
        FUSED_MATH = 23,
        /// Compiled as at `-O0`. The standard passes do not run on it, and any other that optimizes should leave it alone.
        UNOPTIMIZED = 24,
        /// Never checks a canary, even for what is inlined into it.
        NO_STACK_PROTECTOR = 25,
        /// Keeps a frame pointer.
        FRAME_POINTER = 26,
        /// Its loops never become calls of the C library.
        NO_LOOP_CALLS = 27,
        /// Its calls never become jumps.
        NO_SIBLING_CALLS = 28,
        /// A store to memory stays even if nothing reads it.
        KEEPS_STORES = 29,
        /// Since 1.3. Gets no counters: `no_profile_instrument_function`.
        NO_PROFILE = 30,
    }

    /// Facts about an object.
    DataFlags: u32, "DATA_" {
        /// Never written once the program runs.
        READ_ONLY = 0,
        /// Its address means nothing, so it may share storage with equal data.
        MERGEABLE = 1,
        /// Its address serves only loads and stores that name it directly, so no other pointer reaches it. A pass that
        /// uses the address otherwise clears this.
        UNADDRESSED = 2,
    }

    /// Options that change what the module's code means.
    ModuleFlags: u32, "MODULE_" {
        /// Code may be loaded at any address: `-fPIE` or `-fPIC`.
        POSITION_INDEPENDENT = 0,
        /// Code may end up in a shared library: `-fPIC`.
        SHARED = 1,
        /// Functions with the C library's names are not assumed to be the library's: `-fno-builtin`.
        NO_BUILTIN = 2,
        /// Every function has the flag of this name.
        FAST_MATH = 3,
        /// Nothing reads `errno` after a math function: `-fno-math-errno`.
        NO_MATH_ERRNO = 4,
        /// A pointer that was dereferenced may still be null: `-fno-delete-null-pointer-checks`.
        NULL_IS_VALID = 5,
        /// Every function has the flag of this name.
        ROUNDING_MATH = 6,
        /// Passes make no vectors of more than 128 bits: `-mprefer-vector-width=128`.
        PREFERS_128_BITS = 7,
        /// Passes make vectors of 512 bits where the processor has them: `-mprefer-vector-width=512`.
        PREFERS_512_BITS = 8,
    }
}

records! {
    /// What is known about a symbol.
    SymbolInfo: Default, PartialEq, Eq {
        /// What it names. It cannot be changed.
        kind: SymbolKind,
        /// How the linker treats it.
        linkage: Linkage,
        /// Who outside the module can see it.
        visibility: Visibility,
        /// For an object, whether each thread has its own.
        tls_model: TlsModel,
        /// Whether the module has its body or contents. Setting it does nothing.
        defined: bool,
        /// Whether it has a section of the source's choosing. Setting it does nothing.
        has_section: bool,
        /// Facts about any symbol.
        flags: SymbolFlags,
        /// Empty unless it is a function.
        function_flags: FunctionFlags,
        /// Empty unless it is an object.
        data_flags: DataFlags,
        /// In bytes, a power of two.
        alignment: u32,
        /// What an alias or an indirect function refers to; otherwise none.
        target: Symbol,
        /// 1 more than the priority with which it runs before `main`; 0 if it does not. The default is 65536.
        constructor: u32,
        /// The same for running at exit.
        destructor: u32,
        /// An object's size in bytes; 0 if its type is incomplete.
        size: u64,
        /// Where it is declared.
        position: Position,
    }

    /// A pointer within an object's first contents.
    Relocation: PartialEq, Eq {
        /// Where it is in the object.
        offset: u64,
        /// What it points into.
        symbol: Symbol,
        /// How far.
        addend: i64,
    }

    /// Facts about the target and the module.
    TargetInfo {
        /// The canonical triple.
        triple: *const c_char,
        /// The main source file.
        source_name: *const c_char,
        /// The type of pointers and sizes.
        pointer_type: Type,
        /// The convention of C functions.
        convention: CallConv,
        /// Options that change what the code means.
        flags: ModuleFlags,
    }
}

impl SymbolInfo {
    /// Whether the definition in this module is sure to be the one that the program uses, or its equal.
    #[inline]
    pub fn is_final(&self) -> bool {
        self.defined
            && !self.flags.contains(SymbolFlags::INTERPOSABLE)
            && !matches!(self.linkage, Linkage::Weak | Linkage::Common)
    }
}
