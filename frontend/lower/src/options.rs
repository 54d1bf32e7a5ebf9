//! The options that change what lowering emits.

use gantry_syntax::tree::{TlsModel, Visibility};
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
    /// `-fjump-tables`
    pub jump_tables: bool,
    /// `-fno-builtin`, `-ffreestanding`
    pub no_builtin: bool,
    /// `-ffast-math`
    pub fast_math: bool,
    /// `-frounding-math`
    pub rounding_math: bool,
    /// `-fmath-errno`
    pub math_errno: bool,
    /// `-fdelete-null-pointer-checks`
    pub delete_null_pointer_checks: bool,
    /// The CPU features that `-march=` and `-mFEATURE` leave on.
    pub features: CpuFeatures,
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

impl Default for Options {
    fn default() -> Options {
        Options {
            source_name: String::new(),
            relocation: None,
            optimize: false,
            optimize_size: false,
            variables_in_memory: false,
            debug: false,
            wrapv: false,
            trapv: false,
            strict_aliasing: true,
            visibility: Visibility::Default,
            semantic_interposition: true,
            tls_model: TlsModel::GlobalDynamic,
            stack_protector: StackProtector::None,
            jump_tables: true,
            no_builtin: false,
            fast_math: false,
            rounding_math: false,
            math_errno: true,
            delete_null_pointer_checks: true,
            features: CpuFeatures::default(),
        }
    }
}
