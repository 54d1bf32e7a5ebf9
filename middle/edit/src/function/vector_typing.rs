//! The signatures of the vector operations that CLIF lacks, which work at every width.

use super::POINTER;
use gantry_plugin_abi::{Intrinsic, Type};

/// `result` is `Void` if there is none.
pub fn fits(intrinsic: Intrinsic, params: &[Type], result: Type) -> bool {
    use Intrinsic as I;
    let is_vector = |ty: Type| ty.is_vector() && ty.bytes() >= 16 && ty.lane() != Type::F16;
    let is_integers = |ty: Type| is_vector(ty) && ty.lane().is_int();
    let pairs_up = |a: Type, b: Type, from: Type, to: Type| {
        a == b && is_vector(a) && a.bytes() == result.bytes() && (a.lane(), result.lane()) == (from, to)
    };
    match (intrinsic, params) {
        (I::MaskedStore, &[POINTER, value, mask]) => is_vector(value) && mask == value.as_int() && result == Type::Void,
        _ if !is_vector(result) => false,
        (I::Permute, &[a, b, picks]) => a == result && b == result && picks == result.as_int(),
        (I::LowHalf | I::HighHalf, &[whole]) => result.double() == Some(whole),
        (I::Concat, &[low, high]) => low == high && is_vector(low) && low.double() == Some(result),
        (I::ConvertSigned | I::ConvertUnsigned, &[from]) => is_vector(from),
        (I::NarrowWrapping | I::NarrowSigned | I::NarrowUnsigned, &[a, b]) => {
            is_integers(a) && Type::int(a.lane().bytes() / 2).is_some_and(|half| pairs_up(a, b, a.lane(), half))
        }
        (I::ShiftLanesLeft | I::ShiftLanesRight | I::ShiftLanesRightSigned, &[a, counts]) => {
            is_integers(result) && a == result && counts == result
        }
        (I::MultiplyHalvesSigned | I::MultiplyHalvesUnsigned, &[a, b]) => pairs_up(a, b, Type::I64, Type::I64),
        (I::DotProduct, &[a, b]) => pairs_up(a, b, Type::I16, Type::I32),
        (I::SumDifferences, &[a, b]) => pairs_up(a, b, Type::I8, Type::I64),
        (I::MaskedLoad, &[POINTER, mask]) => mask == result.as_int(),
        (I::Gather, &[POINTER, indices, Type::I32]) => {
            is_integers(indices) && indices.lane().bytes() >= 4 && indices.lanes() >= result.lanes()
        }
        _ => false,
    }
}
