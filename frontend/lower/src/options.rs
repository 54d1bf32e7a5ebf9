//! The options that change what lowering emits.

use gantry_ir::source::SourceFlags;
use gantry_ir::{FunctionFlags, Symbol};
use gantry_syntax::tree::{Sanitizers, TlsModel, Visibility};
use gantry_targets::{CpuFeatures, Relocation};

#[derive(Clone, Debug)]
pub struct Options {
    /// The main source file, for the object's file symbol.
    pub source_name: String,
    /// `-fno-pic`, `-fPIE` or `-fPIC`; the target's default if `None`.
    pub relocation: Option<Relocation>,
    /// Any `-O` but `-O0`: records what only passes use, and keeps inline definitions for them.
    pub optimize: bool,
    /// `-Os`
    pub optimize_size: bool,
    /// Keeps every named variable in a stack slot, where a debugger can read and set it.
    pub variables_in_memory: bool,
    /// Record which value each of the others holds at each instruction.
    pub tracks_variables: bool,
    /// What plugins ask to see, or `-fsource-facts`.
    pub source_facts: SourceFlags,
    /// `-g`
    pub debug: bool,
    /// `-fwrapv`, `-fno-strict-overflow`
    pub wrapv: bool,
    /// `-ftrapv`
    pub trapv: bool,
    /// `-fstrict-aliasing`
    pub strict_aliasing: bool,
    /// `-fvisibility=`
    pub visibility: Visibility,
    /// `-fsemantic-interposition`
    pub semantic_interposition: bool,
    /// `-ftls-model=`
    pub tls_model: TlsModel,
    pub stack_protector: StackProtector,
    /// `--param ssp-buffer-size=`: the smallest character array that `-fstack-protector` guards.
    pub smallest_guarded_buffer: u64,
    /// What options such as `-fno-inline` and `-fno-omit-frame-pointer` ask of every function.
    pub function_flags: FunctionFlags,
    /// `-ftrivial-auto-var-init=`: the byte that an automatic variable without an initializer is filled with.
    pub automatic_filler: Option<u8>,
    /// `-falign-functions=`
    pub function_alignment: u32,
    /// `-fzero-initialized-in-bss`
    pub zero_initialized_in_bss: bool,
    /// `-mprefer-vector-width=`
    pub preferred_vector_bits: u32,
    /// `-fjump-tables`
    pub jump_tables: bool,
    /// `-ftest-coverage`: a `nop` marks each place whose line has a count.
    pub marks_lines: bool,
    /// `-fno-builtin`, `-ffreestanding`
    pub no_builtin: bool,
    /// `-ffast-math`
    pub fast_math: bool,
    /// `-ffp-contract=`: whether products may be fused with sums. `None` leaves it to `fast_math`.
    pub contracts: Option<bool>,
    /// `-ftrapping-math`
    pub trapping_math: bool,
    /// `-fsignaling-nans`
    pub signaling_nans: bool,
    /// `-frounding-math`
    pub rounding_math: bool,
    /// `-fmath-errno`
    pub math_errno: bool,
    /// `-fdelete-null-pointer-checks`
    pub delete_null_pointer_checks: bool,
    pub sanitizing: Sanitizing,
    /// The CPU features that `-march=` and `-mFEATURE` leave on.
    pub features: CpuFeatures,
    /// `-ffixed-`: the registers that no code may use.
    pub fixed_registers: Vec<String>,
}

/// `-fsanitize=` and the options that go with it.
#[derive(Clone, Copy, Debug)]
pub struct Sanitizing {
    pub enabled: Sanitizers,
    /// The checks after whose reports the program goes on.
    pub recovering: Sanitizers,
    /// The checks that trap in place of a report.
    pub trapping: Sanitizers,
    /// `-fsanitize-address-use-after-scope`
    pub follows_scopes: bool,
}

/// Which functions check a canary before they return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StackProtector {
    /// `-fno-stack-protector`
    None,
    /// `-fstack-protector-explicit`: those with the `stack_protect` attribute.
    Explicit,
    /// `-fstack-protector`: also those with a character buffer or `alloca`.
    Buffers,
    /// `-fstack-protector-strong`: also those with any array, or a local whose address is taken.
    Strong,
    /// `-fstack-protector-all`
    All,
}

impl Options {
    /// Gives a function that is defined under these options its flags and alignment.
    pub fn mark(&self, symbol: &mut Symbol) {
        let Some(function) = symbol.function_mut() else { return };
        let mut flags = self.function_flags;
        if function.flags.contains(FunctionFlags::ALWAYS_INLINE) {
            flags -= FunctionFlags::NO_INLINE;
        }
        function.flags |= flags;
        symbol.alignment = symbol.alignment.max(self.function_alignment);
    }
}

impl Options {
    /// What passes may and may not do with a function's floating point.
    pub(crate) fn float_rules(&self) -> FunctionFlags {
        let mut rules = FunctionFlags::EMPTY;
        rules.set(FunctionFlags::FAST_MATH, self.fast_math);
        rules.set(FunctionFlags::FUSED_MATH, self.contracts.unwrap_or(self.fast_math));
        rules.set(FunctionFlags::NO_TRAPPING_MATH, !self.trapping_math);
        rules.set(FunctionFlags::ROUNDING_MATH, self.rounding_math);
        rules.set(FunctionFlags::SIGNALING_NANS, self.signaling_nans);
        rules
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            source_name: String::new(),
            relocation: None,
            optimize: false,
            optimize_size: false,
            variables_in_memory: false,
            tracks_variables: false,
            source_facts: SourceFlags::EMPTY,
            debug: false,
            wrapv: false,
            trapv: false,
            strict_aliasing: true,
            visibility: Visibility::Default,
            semantic_interposition: true,
            tls_model: TlsModel::GlobalDynamic,
            stack_protector: StackProtector::None,
            smallest_guarded_buffer: 8,
            function_flags: FunctionFlags::empty(),
            automatic_filler: None,
            function_alignment: 1,
            zero_initialized_in_bss: true,
            preferred_vector_bits: 256,
            jump_tables: true,
            marks_lines: false,
            no_builtin: false,
            fast_math: false,
            contracts: None,
            trapping_math: true,
            signaling_nans: false,
            rounding_math: false,
            math_errno: true,
            delete_null_pointer_checks: true,
            sanitizing: Sanitizing {
                enabled: Sanitizers::empty(),
                recovering: Sanitizers::OF_UNDEFINED_BEHAVIOUR - Sanitizers::UNREACHABLE,
                trapping: Sanitizers::empty(),
                follows_scopes: true,
            },
            features: CpuFeatures::default(),
            fixed_registers: Vec::new(),
        }
    }
}
