//! What each attribute's name means. The parser and `__has_attribute` both answer from here.

use super::annotation::is_annotate;
use super::attribute::TypeFlags;
use crate::tree::{DeclFlags, Sanitizers};
use gantry_targets::{Abi, Target};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Flag(DeclFlags),
    TypeFlag(TypeFlags),
    Convention(Abi),
    /// A calling convention of 32-bit x86. They are all one on x86-64.
    OldConvention,
    /// A hint or a promise that no correct program's behaviour depends on.
    Hint,
    /// It would change behaviour, in a way that Gantry cannot.
    Unsupported,
    Alias,
    Aligned,
    AllocSize,
    CallDiagnostic,
    Cleanup,
    Copy,
    Fallthrough,
    Format,
    Message(DeclFlags),
    Mode,
    NoSanitize,
    Nonnull,
    Optimize,
    ReturnsNonnull,
    Section,
    Startup,
    SymbolVersion,
    Target,
    TargetClones,
    TlsModel,
    Unsanitized(Sanitizers),
    VectorSize,
    Visibility,
    ZeroedRegisters,
}

/// Promises and hints, which a compiler is free to make no use of.
const PROMISES: [&str; 10] = [
    "access",
    "alloc_align",
    "artificial",
    "assume",
    "assume_aligned",
    "leaf",
    "nothrow",
    "reproducible",
    "simd",
    "unsequenced",
];

/// They only guide warnings that Gantry does not give.
const FOR_WARNINGS: [&str; 6] =
    ["designated_init", "format_arg", "nonstring", "sentinel", "warn_if_not_aligned", "warn_unused"];

/// They exempt a function from something that Gantry never does.
const EXEMPTIONS: [&str; 6] = [
    "no_icf",
    "no_instrument_function",
    "no_sanitize_coverage",
    "no_sanitize_thread",
    "no_split_stack",
    "no_stack_limit",
];

pub(super) fn meaning(target: &Target, name: &str) -> Option<Meaning> {
    let is_hint = || [&PROMISES[..], &FOR_WARNINGS, &EXEMPTIONS].iter().any(|names| names.contains(&name));
    gnu_meaning(target, name)
        .or_else(|| is_hint().then_some(Meaning::Hint))
        .or_else(|| microsoft_meaning(name).filter(|_| target.microsoft_extensions))
}

/// Those that only `__declspec` has.
pub(super) fn microsoft_meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "restrict" | "noalias" | "novtable" | "allocator" => Meaning::Hint,
        "align" => Meaning::Aligned,
        "allocate" | "code_seg" => Meaning::Section,
        "safebuffers" => Meaning::Flag(DeclFlags::NO_STACK_PROTECTOR),
        "thread" => Meaning::Flag(DeclFlags::THREAD_LOCAL),
        _ => return None,
    })
}

fn gnu_meaning(target: &Target, name: &str) -> Option<Meaning> {
    use Meaning::*;
    let has_dlls = target.backend.traits().has_dlls;
    let is_x86 = target.processor.convention_named("ms").is_some();
    Some(match name {
        "cdecl" | "stdcall" | "fastcall" | "thiscall" if is_x86 => OldConvention,
        "regparm" if is_x86 => Hint,
        "nocf_check" if is_x86 => TypeFlag(TypeFlags::UNTRACKED),
        "force_align_arg_pointer" if is_x86 => Flag(DeclFlags::REALIGNS_STACK),
        "zero_call_used_regs" if is_x86 => ZeroedRegisters,
        "always_inline" => Flag(DeclFlags::ALWAYS_INLINE),
        "cold" => Flag(DeclFlags::COLD),
        "common" => Flag(DeclFlags::COMMON),
        "const" => Flag(DeclFlags::CONST),
        "dllexport" if has_dlls => Flag(DeclFlags::DLL_EXPORT),
        "dllimport" if has_dlls => Flag(DeclFlags::DLL_IMPORT),
        "flatten" => Flag(DeclFlags::FLATTEN),
        "gnu_inline" => Flag(DeclFlags::GNU_INLINE),
        "hot" => Flag(DeclFlags::HOT),
        "aarch64_vector_pcs" => Flag(DeclFlags::KEEPS_VECTORS),
        "malloc" => Flag(DeclFlags::MALLOC),
        "naked" => Flag(DeclFlags::NAKED),
        "no_stack_protector" => Flag(DeclFlags::NO_STACK_PROTECTOR),
        "no_profile_instrument_function" => Flag(DeclFlags::NO_PROFILE),
        "no_reorder" => Flag(DeclFlags::NO_REORDER),
        "noclone" => Flag(DeclFlags::NO_IPA),
        "nocommon" => Flag(DeclFlags::NO_COMMON),
        "noinline" => Flag(DeclFlags::NO_INLINE),
        "noipa" => Flag(DeclFlags::NO_IPA.union(DeclFlags::NO_INLINE)),
        "noplt" => Flag(DeclFlags::NO_PLT),
        "noreturn" | "_Noreturn" => Flag(DeclFlags::NO_RETURN),
        "pure" => Flag(DeclFlags::PURE),
        "retain" if target.backend.traits().retains_sections => Flag(DeclFlags::RETAIN),
        "returns_twice" => Flag(DeclFlags::RETURNS_TWICE),
        "selectany" if has_dlls => Flag(DeclFlags::SELECT_ANY),
        "stack_protect" => Flag(DeclFlags::STACK_PROTECT),
        "uninitialized" => Flag(DeclFlags::UNINITIALIZED),
        "unused" | "maybe_unused" => Flag(DeclFlags::MAYBE_UNUSED),
        "used" | "externally_visible" => Flag(DeclFlags::USED),
        "warn_unused_result" => Flag(DeclFlags::WARN_UNUSED_RESULT),
        "weak" => Flag(DeclFlags::WEAK),
        "nodiscard" => Flag(DeclFlags::NO_DISCARD),
        "deprecated" => Message(DeclFlags::DEPRECATED),
        "unavailable" => Message(DeclFlags::UNAVAILABLE),
        "gcc_struct" => TypeFlag(TypeFlags::GCC_STRUCT),
        "may_alias" => TypeFlag(TypeFlags::MAY_ALIAS),
        "ms_struct" if is_x86 => TypeFlag(TypeFlags::MICROSOFT_STRUCT),
        "packed" => TypeFlag(TypeFlags::PACKED),
        "transparent_union" => TypeFlag(TypeFlags::TRANSPARENT_UNION),
        "ifunc" if has_dlls => Unsupported,
        "alias" | "ifunc" | "weakref" => Alias,
        "aligned" => Aligned,
        "alloc_size" => AllocSize,
        "cleanup" => Cleanup,
        "constructor" | "destructor" => Startup,
        "copy" => Copy,
        "error" | "warning" => CallDiagnostic,
        "fallthrough" => Fallthrough,
        "format" => Format,
        "mode" => Mode,
        "no_sanitize" => NoSanitize,
        "no_sanitize_address" | "no_address_safety_analysis" => Unsanitized(Sanitizers::ADDRESS),
        "no_sanitize_undefined" => Unsanitized(Sanitizers::OF_UNDEFINED_BEHAVIOUR),
        "nonnull" => Nonnull,
        "returns_nonnull" => ReturnsNonnull,
        "optimize" => Optimize,
        "section" => Section,
        "symver" if target.backend.traits().has_symbol_versions => SymbolVersion,
        "symver" => Unsupported,
        "target" if !target.processor.has_target_attribute => Unsupported,
        "target" => Target,
        "target_clones" if !target.processor.identifies_itself => Hint,
        "target_clones" => TargetClones,
        "tls_model" => TlsModel,
        "vector_size" => VectorSize,
        "visibility" => Visibility,
        "scalar_storage_order"
        | "interrupt"
        | "no_caller_saved_registers"
        | "ms_hook_prologue"
        | "patchable_function_entry"
        | "zero_call_used_regs"
        | "indirect_branch"
        | "function_return"
        | "noinit"
        | "persistent"
        | "ext_vector_type"
        | "shared" => Unsupported,
        _ => Convention(target.processor.convention_named(name.strip_suffix("_abi")?)?),
    })
}

pub(crate) fn without_underscores(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

/// The date of the standard's attribute of this name.
pub(super) fn standard_version(name: &str) -> Option<u32> {
    match name {
        "deprecated" | "fallthrough" | "maybe_unused" | "nodiscard" | "noreturn" | "_Noreturn" | "unsequenced"
        | "reproducible" => Some(202_311),
        _ => None,
    }
}

/// The value of `__has_attribute`, or with `is_bracketed` of `__has_c_attribute`.
pub(crate) fn attribute_version(target: &Target, name: &str, is_bracketed: bool) -> u32 {
    let is_refused = |known| [Meaning::Unsupported, Meaning::Flag(DeclFlags::KEEPS_VECTORS)].contains(&known);
    let is_known = |name| meaning(target, without_underscores(name)).is_some_and(|known| !is_refused(known));
    match name.split_once("::") {
        Some((scope, name)) => {
            (without_underscores(scope) == "gnu" && is_known(name) || is_annotate(scope, name)).into()
        }
        None if is_bracketed => standard_version(without_underscores(name)).unwrap_or(0),
        None => (is_known(name) || is_annotate("gnu", name)).into(),
    }
}
