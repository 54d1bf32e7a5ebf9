//! The one table of builtins. Library functions are in `library`, and single instructions in `instruction`.

use super::instruction;
use crate::tree::{AtomicOp, Builtin, CompareOp};
use crate::types::FloatKind;
use gantry_targets::{Instruction, Target};

#[derive(Clone, Copy)]
pub enum Kind<'t> {
    /// It has its own grammar, or does not evaluate its arguments.
    Form(Form),
    /// A node with a fixed signature, in the letters of `signature`.
    Typed(Builtin, &'static str),
    Special(Special),
    Float(Float),
    Atomic(Atomic),
    Instruction(&'t Instruction),
    /// With the processor's barrier.
    SpeculationSafeValue(&'t Instruction),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    VaArg,
    Offsetof,
    TypesCompatible,
    Choose,
    ConstantP,
    ClassifyType,
    ConvertVector,
    HasAttribute,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Special {
    VaStart,
    VaCopy,
    VaEnd,
    Alloca,
    AllocaWithAlign,
    Prefetch,
    ClearPadding,
    /// Gives its first argument, converted by this signature, and evaluates the others.
    Identity(&'static str),
    Overflow(Builtin),
    OverflowPredicate(Builtin),
    Shuffle,
    ShuffleVector,
    Line,
    File,
    Function,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Float {
    Infinity(FloatKind),
    Nan { kind: FloatKind, is_quiet: bool },
    Abs(FloatKind),
    CopySign(FloatKind),
    SignBit,
    IsNan,
    IsInfinite,
    InfinitySign,
    IsFinite,
    IsNormal,
    Classify,
    Compare(CompareOp),
    IsLessOrGreater,
    IsUnordered,
    Complex,
    TypeGeneric,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Atomic {
    /// With `is_indirect`, values are passed through pointers.
    Load {
        is_indirect: bool,
    },
    Store {
        is_indirect: bool,
    },
    Exchange {
        is_indirect: bool,
    },
    CompareExchange {
        is_indirect: bool,
    },
    Modify {
        builtin: Builtin,
        has_order: bool,
    },
    TestAndSet,
    Clear,
    IsLockFree,
    CompareAndSwap {
        gives_value: bool,
    },
    Acquire,
    Release,
    Synchronize,
}

pub fn find<'t>(target: &'t Target, name: &str) -> Option<Kind<'t>> {
    let Some(name) = name.strip_prefix("__builtin_") else { return atomic(name) };
    let processor = &target.processor;
    if (name.starts_with("cpu_") && !processor.identifies_itself)
        || (name == "__clear_cache" && !processor.has_coherent_caches)
    {
        return None;
    }
    if name == "speculation_safe_value" {
        return instruction::find(target, processor.speculation_barrier.as_ref()?).map(Kind::SpeculationSafeValue);
    }
    let numeric = || bits(name).or_else(|| overflow(name)).or_else(|| float(name).map(Kind::Float));
    general(name).or_else(numeric).or_else(|| instruction::find(target, name).map(Kind::Instruction))
}

fn general(name: &str) -> Option<Kind<'static>> {
    use {Builtin as B, Kind::Typed, Special as S};
    Some(match name {
        "expect" => Typed(B::Expect, "lll"),
        "expect_with_probability" => Typed(B::Expect, "llld"),
        "unreachable" => Typed(B::Unreachable, "v"),
        "trap" => Typed(B::Trap, "v"),
        "debugtrap" => Typed(B::DebugTrap, "v"),
        "object_size" | "dynamic_object_size" => Typed(B::ObjectSize, "zVi"),
        "frame_address" => Typed(B::FrameAddress, "pu"),
        "return_address" => Typed(B::ReturnAddress, "pu"),
        "setjmp" => Typed(B::Setjmp, "ip"),
        "longjmp" => Typed(B::Longjmp, "vpi"),
        "stack_save" => Typed(B::StackSave, "p"),
        "stack_restore" => Typed(B::StackRestore, "vp"),
        "va_arg_pack" => Typed(B::VaArgPack, "i"),
        "va_arg_pack_len" => Typed(B::VaArgPackLen, "i"),
        "cpu_init" => Typed(B::CpuInit, "v"),
        "cpu_supports" => Typed(B::CpuSupports, "iS"),
        "cpu_is" => Typed(B::CpuIs, "iS"),
        "va_arg" => Kind::Form(Form::VaArg),
        "offsetof" => Kind::Form(Form::Offsetof),
        "types_compatible_p" => Kind::Form(Form::TypesCompatible),
        "choose_expr" => Kind::Form(Form::Choose),
        "constant_p" => Kind::Form(Form::ConstantP),
        "classify_type" => Kind::Form(Form::ClassifyType),
        "has_attribute" => Kind::Form(Form::HasAttribute),
        "convertvector" => Kind::Form(Form::ConvertVector),
        _ => Kind::Special(match name {
            "va_start" | "c23_va_start" | "ms_va_start" | "sysv_va_start" => S::VaStart,
            "va_copy" | "ms_va_copy" | "sysv_va_copy" => S::VaCopy,
            "va_end" | "ms_va_end" | "sysv_va_end" => S::VaEnd,
            "alloca" => S::Alloca,
            "alloca_with_align" => S::AllocaWithAlign,
            "prefetch" => S::Prefetch,
            "clear_padding" => S::ClearPadding,
            "assume_aligned" => S::Identity("pVz."),
            "extract_return_addr" | "frob_return_addr" => S::Identity("pp"),
            "__clear_cache" => S::Identity("vpp"),
            "shuffle" => S::Shuffle,
            "shufflevector" => S::ShuffleVector,
            "LINE" => S::Line,
            "FILE" => S::File,
            "FUNCTION" => S::Function,
            _ => return None,
        }),
    })
}

fn bits(name: &str) -> Option<Kind<'static>> {
    let swap = |signature| Some(Kind::Typed(Builtin::ByteSwap, signature));
    match name {
        "bswap16" => return swap("hh"),
        "bswap32" => return swap("uu"),
        "bswap64" => return swap("JJ"),
        "bswap128" => return swap("OO"),
        _ => {}
    }
    let stem = name.strip_suffix("imax").unwrap_or(name.trim_end_matches('l'));
    let (unsigned, signed) = (["iu", "iL", "iQ", "iJ"], ["ii", "il", "iq", "ij"]);
    let (builtin, signatures) = match stem {
        "clz" => (Builtin::CountLeadingZeros, unsigned),
        "ctz" => (Builtin::CountTrailingZeros, unsigned),
        "popcount" => (Builtin::PopulationCount, unsigned),
        "parity" => (Builtin::Parity, unsigned),
        "ffs" => (Builtin::FindFirstSet, signed),
        "clrsb" => (Builtin::CountRedundantSignBits, signed),
        _ => return None,
    };
    let width = ["", "l", "ll", "imax"].iter().position(|&suffix| suffix == &name[stem.len()..])?;
    Some(Kind::Typed(builtin, signatures[width]))
}

/// `add_overflow`, `add_overflow_p`, and the typed ones such as `uaddll_overflow`.
fn overflow(name: &str) -> Option<Kind<'static>> {
    let operation = |stem| match stem {
        "add" => Some(Builtin::AddOverflow),
        "sub" => Some(Builtin::SubtractOverflow),
        "mul" => Some(Builtin::MultiplyOverflow),
        _ => None,
    };
    if let Some(stem) = name.strip_suffix("_overflow_p") {
        return Some(Kind::Special(Special::OverflowPredicate(operation(stem)?)));
    }
    let stem = name.strip_suffix("_overflow")?;
    if let Some(builtin) = operation(stem) {
        return Some(Kind::Special(Special::Overflow(builtin)));
    }
    let signature = match (stem.get(..1)?, stem.get(4..)?) {
        ("s", "") => "bii*i",
        ("s", "l") => "bll*l",
        ("s", "ll") => "bqq*q",
        ("u", "") => "buu*u",
        ("u", "l") => "bLL*L",
        ("u", "ll") => "bQQ*Q",
        _ => return None,
    };
    Some(Kind::Typed(operation(stem.get(1..4)?)?, signature))
}

/// The type that a suffix of a mathematical function's name stands for.
pub fn float_suffix(suffix: &str) -> Option<FloatKind> {
    Some(match suffix {
        "" => FloatKind::Double,
        "f" => FloatKind::Float,
        "l" => FloatKind::LongDouble,
        "f16" => FloatKind::Float16,
        "f32" => FloatKind::Float32,
        "f64" => FloatKind::Float64,
        "f128" | "q" => FloatKind::Float128,
        "f32x" => FloatKind::Float32x,
        "f64x" => FloatKind::Float64x,
        _ => return None,
    })
}

fn float(name: &str) -> Option<Float> {
    let suffixed = |stem| float_suffix(name.strip_prefix(stem)?);
    Some(match name {
        "signbit" | "signbitf" | "signbitl" => Float::SignBit,
        "isnan" | "isnanf" | "isnanl" => Float::IsNan,
        "isinf" | "isinff" | "isinfl" => Float::IsInfinite,
        "isinf_sign" => Float::InfinitySign,
        "isfinite" | "finite" | "finitef" | "finitel" => Float::IsFinite,
        "isnormal" => Float::IsNormal,
        "fpclassify" => Float::Classify,
        "isgreater" => Float::Compare(CompareOp::Greater),
        "isgreaterequal" => Float::Compare(CompareOp::GreaterOrEqual),
        "isless" => Float::Compare(CompareOp::Less),
        "islessequal" => Float::Compare(CompareOp::LessOrEqual),
        "islessgreater" => Float::IsLessOrGreater,
        "isunordered" => Float::IsUnordered,
        "complex" => Float::Complex,
        "tgmath" => Float::TypeGeneric,
        _ => (suffixed("inf").or_else(|| suffixed("huge_val")).map(Float::Infinity))
            .or_else(|| suffixed("nan").map(|kind| Float::Nan { kind, is_quiet: true }))
            .or_else(|| suffixed("nans").map(|kind| Float::Nan { kind, is_quiet: false }))
            .or_else(|| suffixed("fabs").map(Float::Abs))
            .or_else(|| suffixed("copysign").map(Float::CopySign))?,
    })
}

fn atomic(name: &str) -> Option<Kind<'static>> {
    let (name, is_legacy) = name
        .strip_prefix("__atomic_")
        .map(|name| (name, false))
        .or(name.strip_prefix("__sync_").map(|name| (name, true)))?;
    let sized = ["_n", "_1", "_2", "_4", "_8", "_16"].into_iter().find_map(|suffix| name.strip_suffix(suffix));
    let (name, is_indirect) = (sized.unwrap_or(name), sized.is_none());
    Some(Kind::Atomic(match (name, is_legacy) {
        ("thread_fence", false) => return Some(Kind::Typed(Builtin::ThreadFence, "vi")),
        ("signal_fence", false) => return Some(Kind::Typed(Builtin::SignalFence, "vi")),
        ("load", false) => Atomic::Load { is_indirect },
        ("store", false) => Atomic::Store { is_indirect },
        ("exchange", false) => Atomic::Exchange { is_indirect },
        ("compare_exchange", false) => Atomic::CompareExchange { is_indirect },
        ("test_and_set", false) => Atomic::TestAndSet,
        ("clear", false) => Atomic::Clear,
        ("always_lock_free" | "is_lock_free", false) => Atomic::IsLockFree,
        ("bool_compare_and_swap", true) => Atomic::CompareAndSwap { gives_value: false },
        ("val_compare_and_swap", true) => Atomic::CompareAndSwap { gives_value: true },
        ("lock_test_and_set", true) => Atomic::Acquire,
        ("lock_release", true) => Atomic::Release,
        ("synchronize", true) => Atomic::Synchronize,
        _ => {
            let (prefix, suffix) = if is_legacy { ("fetch_and_", "_and_fetch") } else { ("fetch_", "_fetch") };
            let before = name.strip_prefix(prefix).and_then(atomic_op).map(Builtin::AtomicFetchThen);
            let builtin =
                before.or_else(|| name.strip_suffix(suffix).and_then(atomic_op).map(Builtin::AtomicThenFetch))?;
            Atomic::Modify { builtin, has_order: !is_legacy }
        }
    }))
}

fn atomic_op(name: &str) -> Option<AtomicOp> {
    Some(match name {
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Subtract,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "nand" => AtomicOp::Nand,
        _ => return None,
    })
}
