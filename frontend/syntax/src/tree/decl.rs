//! Functions and objects, with all of their declarations merged.

use super::{ExprId, GlobalId, InitializerId, LabelId, LocalId, StaticData, StmtId};
use crate::types::Type;
use gantry_source::{Location, Name};
use std::ops::Range;

/// A function, or an object of static or thread storage.
///
/// Several may have one symbol, through asm labels or a `__builtin_` name of a library function.
#[derive(Debug)]
pub struct Global {
    /// `None` for a compound literal.
    pub name: Option<Name>,
    /// The composite of all its declarations.
    pub ty: Type,
    /// Of its definition, or else of its first declaration.
    pub location: Location,
    pub linkage: Linkage,
    pub definition: Definition,
    pub flags: DeclFlags,
    /// In bytes: what the source asked for, or else its type's. For a function, 1 unless asked for.
    pub alignment: u32,
    pub visibility: Option<Visibility>,
    /// The function that a static local or a nested function is declared in.
    pub owner: Option<GlobalId>,
    pub attributes: Option<Box<Attributes>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// A static local, a nested function or a compound literal: its name, if any, need not be unique.
    None,
    Internal,
    External,
}

#[derive(Debug)]
pub enum Definition {
    /// Only declared.
    None,
    /// An object with no initializer, and so all zeros.
    Tentative,
    Data(Box<StaticData>),
    Function(Box<Body>),
    /// The `alias` attribute, or `#pragma weak a = b`. The unit defines the target.
    Alias(GlobalId),
    /// The `ifunc` attribute, with its resolver.
    IndirectFunction(GlobalId),
}

#[derive(Debug)]
pub struct Body {
    pub parameters: Vec<LocalId>,
    /// The type in which each argument arrives. An old-style definition must convert it to its parameter's type.
    pub passed_types: Vec<Type>,
    /// A `Block`, which starts by evaluating the array lengths in the parameters' types.
    pub block: StmtId,
    /// The indices of all its locals: its parameters, and those of any nested functions too.
    pub locals: Range<usize>,
    /// The indices of all its labels, those of `switch` included.
    pub labels: Range<usize>,
    pub address_taken_labels: Vec<LabelId>,
    pub flags: BodyFlags,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct BodyFlags: u16 {
        const CALLS_RETURNS_TWICE = 1 << 0;
        const CALLS_ALLOCA = 1 << 1;
        const HAS_VARIABLE_ARRAY = 1 << 2;
        const HAS_NAMED_LABELS = 1 << 3;
        /// A static initializer holds the address of one of its labels.
        const LABELS_ESCAPE = 1 << 4;
        /// It is `main`, where reaching the closing brace returns 0.
        const RETURNS_ZERO = 1 << 5;
        /// It uses `__builtin_va_arg_pack` or its length.
        const FORWARDS_ARGUMENTS = 1 << 6;
        /// Some of it is under `#pragma STDC FENV_ACCESS ON`.
        const ACCESSES_FLOAT_ENVIRONMENT = 1 << 7;
        const HAS_COMPUTED_GOTO = 1 << 8;
        /// Some of it is under `#pragma STDC FP_CONTRACT OFF`.
        const FORBIDS_CONTRACTION = 1 << 12;
        /// Some local of its own has a [`Handler`].
        const HAS_HANDLERS = 1 << 14;
        const HAS_TRY = 1 << 15;
    }
}

bitflags::bitflags! {
    /// What specifiers and attributes without arguments say of a declaration, and what checking found out.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DeclFlags: u64 {
        /// Must be in the module: it is an exported or `used` definition, or a needed one refers to it.
        const NEEDED = 1 << 0;
        /// Named by some expression, even an unevaluated one.
        const REFERENCED = 1 << 1;
        /// Its address is taken, if only by an array's decay or a memory operand of `asm`.
        const ADDRESS_TAKEN = 1 << 2;
        const THREAD_LOCAL = 1 << 3;
        /// An object that is `const` throughout and not `volatile`.
        const READ_ONLY = 1 << 4;
        /// A tentative definition to be emitted as a common symbol, by `-fcommon` or the attribute.
        const COMMON = 1 << 5;
        const INLINE = 1 << 6;
        /// An inline definition, by C99's rules or gnu89's: its body may be inlined but is never emitted.
        const INLINE_ONLY = 1 << 7;
        /// The C library's function of this name, with its standard meaning.
        const LIBRARY = 1 << 8;
        /// A `weakref` is weak and external, and has its target as its asm label.
        const WEAK = 1 << 9;
        const USED = 1 << 10;
        const RETAIN = 1 << 11;
        const DLL_IMPORT = 1 << 12;
        const DLL_EXPORT = 1 << 13;
        const SELECT_ANY = 1 << 14;
        const NO_RETURN = 1 << 15;
        /// By the attribute, or by being named as `setjmp` and `vfork` are.
        const RETURNS_TWICE = 1 << 16;
        const ALWAYS_INLINE = 1 << 17;
        const NO_INLINE = 1 << 18;
        const FLATTEN = 1 << 19;
        const NO_IPA = 1 << 20;
        const PURE = 1 << 21;
        const CONST = 1 << 22;
        const MALLOC = 1 << 23;
        const COLD = 1 << 24;
        const HOT = 1 << 25;
        const NAKED = 1 << 26;
        const STACK_PROTECT = 1 << 27;
        const NO_STACK_PROTECTOR = 1 << 28;
        const GNU_INLINE = 1 << 29;
        const NO_COMMON = 1 << 30;
        const MAYBE_UNUSED = 1 << 31;
        const DEPRECATED = 1 << 32;
        const WARN_UNUSED_RESULT = 1 << 33;
        const NO_DISCARD = 1 << 34;
        const CONSTEXPR = 1 << 35;
        const REGISTER = 1 << 36;
        const PARAMETER = 1 << 37;
        /// A parameter that was written as an array.
        const ARRAY_PARAMETER = 1 << 38;
        /// Declared by a call.
        const IMPLICIT = 1 << 39;
        /// Some declaration at file scope lacks `inline` or has `extern`.
        const C99_EXTERNAL = 1 << 40;
        /// Some declaration has `inline` without `extern`, or the definition lacks `inline`.
        const GNU_EXTERNAL = 1 << 41;
        const UNAVAILABLE = 1 << 42;
        /// Defined within its `owner`, whose locals it reaches through a first parameter if it uses any.
        const NESTED = 1 << 43;
        /// A `weakref`, which leaves its target weak only if nothing else refers to that.
        const WEAK_REFERENCE = 1 << 44;
        /// A definition that is emitted even if nothing that is emitted refers to it.
        const ROOT = 1 << 45;
        const NO_PLT = 1 << 46;
        const NO_REORDER = 1 << 47;
        /// Exempt from `-ftrivial-auto-var-init`.
        const UNINITIALIZED = 1 << 49;
        /// `aarch64_vector_pcs`, which a caller may ignore.
        const KEEPS_VECTORS = 1 << 50;
        const NO_PROFILE = 1 << 59;
        const REALIGNS_STACK = 1 << 60;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Protected,
    Hidden,
    Internal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TlsModel {
    GlobalDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

/// The attributes that have arguments, which few declarations do.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The symbol's name, in place of the identifier.
    pub asm_label: Option<String>,
    pub section: Option<String>,
    /// Its other names, as `NAME@VERSION`, which become `.symver` directives in the unit's assembly.
    pub(crate) versions: Vec<String>,
    pub tls_model: Option<TlsModel>,
    /// The priority; 65535 where the source gives none.
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
    /// The items of `target("a,b")` and `#pragma GCC target`, as written.
    pub target: Vec<String>,
    /// The items of `target_clones`, one of which is `default`.
    pub clones: Vec<String>,
    /// The command-line options that `optimize` attributes and pragmas add for this function.
    pub optimize: Vec<String>,
    /// From 0, the arguments whose product is the size of the object returned.
    pub alloc_size: Option<(u32, Option<u32>)>,
    /// What to report, as an error, of a call that is still there after optimization.
    pub call_error: Option<String>,
    /// The same, as a warning.
    pub call_warning: Option<String>,
    pub deprecation: Option<String>,
    /// The argument of `zero_call_used_regs`, as written.
    pub zeroed_registers: Option<String>,
    pub format: Option<Format>,
    /// `no_sanitize` and its kin.
    pub unsanitized: super::Sanitizers,
    /// Bit `n` is set if `nonnull` says that argument `n`, if it is a pointer, is not null.
    pub nonnull_arguments: u64,
    pub returns_nonnull: bool,
}

/// The `format` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub is_scan: bool,
    /// Whether it takes the conversions of Microsoft's C library.
    pub is_microsoft: bool,
    /// The index of the format among the arguments, from 0.
    pub string: u32,
    /// The index of the first argument to check; `None` for a function that takes a `va_list`.
    pub first_argument: Option<u32>,
}

/// An object of automatic storage.
#[derive(Clone, Debug)]
pub struct Local {
    /// `None` for a compound literal, a temporary or an unnamed parameter.
    pub name: Option<Name>,
    pub ty: Type,
    pub location: Location,
    pub flags: DeclFlags,
    /// In bytes: what the source asked for, or else its type's.
    pub alignment: u32,
    pub initializer: Option<InitializerId>,
    /// For a variable-length array, its size in bytes: a `size_t` without side effects.
    pub variable_size: Option<ExprId>,
    /// The call to make whenever control leaves its scope, unless it is a filter.
    pub cleanup: Option<ExprId>,
    /// What that call is to an unwinder; `None` if unwinding passes it by.
    pub handler: Option<Handler>,
    /// For a guard, the next one out that is in scope at its declaration.
    pub outer_guard: Option<LocalId>,
    /// The register of `register int x asm("r10")`.
    pub register: Option<Name>,
    /// How often it is named other than to be assigned.
    pub(crate) reads: u32,
}

/// The call's arguments are evaluated as its scope starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    /// The `cleanup` attribute, under `-fexceptions`.
    Cleanup,
    Finally,
    /// Of `__except`. Its last argument is the buffer of the `__builtin_setjmp` that leads to the handler.
    Filter,
}

impl Local {
    /// Whether leaving its scope takes work.
    pub fn is_guard(&self) -> bool {
        self.cleanup.is_some() || self.variable_size.is_some()
    }
}

impl Global {
    /// Where a global register variable is.
    pub fn register(&self) -> Option<&str> {
        let label = self.asm_label().filter(|_| self.flags.contains(DeclFlags::REGISTER))?;
        Some(label.trim_start_matches(['%', '#']))
    }

    pub fn body(&self) -> Option<&Body> {
        if let Definition::Function(body) = &self.definition { Some(body) } else { None }
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::None)
    }

    pub fn optimize_options(&self) -> &[String] {
        self.attributes.as_ref().map_or(&[], |attributes| &attributes.optimize)
    }

    pub fn asm_label(&self) -> Option<&str> {
        self.attributes.as_ref()?.asm_label.as_deref()
    }
}
