//! Which vectors a function's processor has, and about how many instructions each operation on them takes.

use super::is_vector_access;
use gantry_plugin_abi::{Intrinsic, ModuleFlags, Op, Opcode, Type};
use gantry_targets::Abi;

pub struct VectorUnit<'a> {
    pub abi: Abi,
    pub flags: ModuleFlags,
    pub has: &'a dyn Fn(&str) -> bool,
    /// Whether passes should keep to 128 bits, and to plain loads and stores.
    pub is_limited: bool,
}

impl VectorUnit<'_> {
    /// The widest vectors of this lane type that the processor computes with, in bytes.
    fn widest(&self, lane: Type) -> u32 {
        let has = self.has;
        match self.abi {
            Abi::Lp64d => 0,
            Abi::Aapcs64 => 16,
            _ if !has("sse2") => 0,
            _ if has(if lane.bytes() < 4 { "avx512bw" } else { "avx512f" }) => 64,
            _ if has(if lane.is_float() { "avx" } else { "avx2" }) => 32,
            _ => 16,
        }
    }

    /// Many processors lower their clock for 512 bits, so those are used only on request.
    pub fn preferred_width(&self, lane: Type) -> u32 {
        let limit = match self.flags {
            flags if self.is_limited || flags.contains(ModuleFlags::PREFERS_128_BITS) => 16,
            flags if flags.contains(ModuleFlags::PREFERS_512_BITS) => 64,
            _ => 32,
        };
        self.widest(lane).min(limit)
    }

    /// `None` if it is done one lane at a time.
    pub fn cost(&self, op: Op, operand: Type) -> Option<u32> {
        if self.is_limited && (op.ty.is_wide() || operand.is_wide() || is_vector_access(op)) {
            return None;
        }
        let parts = |ty: Type| ty.bytes().checked_div(self.widest(ty.lane())).map(|parts| parts.max(1));
        let each = match (self.abi, op.intrinsic()) {
            (Abi::Aapcs64, Some(intrinsic)) => neon_intrinsic(intrinsic, operand, op.ty),
            (Abi::Aapcs64, None) => neon_opcode(op.opcode, operand.lane()),
            (_, Some(intrinsic)) => self.x86_intrinsic(intrinsic, operand, op.ty),
            (_, None) => self.x86_opcode(op, operand.lane()),
        };
        Some(each? * parts(operand)?.max(parts(op.ty)?))
    }

    fn x86_opcode(&self, op: Op, lane: Type) -> Option<u32> {
        use Opcode as O;
        let has = self.has;
        let with = |feature, otherwise: u32| if has(feature) { 1 } else { otherwise };
        Some(match (op.opcode, lane.bytes()) {
            (O::Bitcast, _) => 0,
            (opcode, _) if opcode.is_division() => return None,
            (O::Clz | O::Cls | O::Ctz | O::Bitrev | O::Bswap, _) => return None,
            (O::Popcnt, 1) => 7,
            (O::Popcnt, _) => return has("avx512vpopcntdq").then_some(1),
            (O::Imul, 1) => 6,
            (O::Imul, 4) => with("sse4.1", 6),
            (O::Imul, 8) => with("avx512dq", 8),
            (O::Umulhi | O::Smulhi, 2) => 1,
            (O::Umulhi, 4) => 6,
            (O::Smulhi, 4) => return has("sse4.1").then_some(6),
            (O::Umulhi | O::Smulhi, _) => return None,
            (O::UaddSat | O::SaddSat | O::UsubSat | O::SsubSat | O::AvgRound, 4 | 8) => return None,
            (O::Smin | O::Smax | O::Umin | O::Umax | O::Iabs | O::Sshr, 8) => with("avx512vl", 4),
            (O::Smin | O::Smax, 1 | 4) | (O::Umin | O::Umax, 2 | 4) => with("sse4.1", 4),
            (O::Iabs, _) => with("ssse3", 3),
            (O::Ishl | O::Ushr, 1) => 2,
            (O::Sshr, 1) => 4,
            (O::Rotl | O::Rotr, _) => with("avx512vl", 3),
            (O::Icmp, 8) => with("sse4.2", 6),
            (O::Bitselect | O::Blendv, _) => with("sse4.1", 3),
            (O::Fcopysign, _) => 3,
            (O::Fmin | O::Fmax | O::FcvtToSintSat | O::FcvtToUintSat, 4) | (O::Fmin | O::Fmax, _) => 8,
            (O::Ceil | O::Floor | O::Trunc | O::Nearest, _) => return has("sse4.1").then_some(1),
            (O::Fma, _) => return has("fma").then_some(1),
            (O::FcvtFromUint, 4) => with("avx512vl", 8),
            (O::FcvtFromSint | O::FcvtFromUint, 8) => return has("avx512dq").then_some(1),
            (O::FcvtToSintSat | O::FcvtToUintSat, _) => return None,
            _ => 1,
        })
    }

    fn x86_intrinsic(&self, intrinsic: Intrinsic, from: Type, to: Type) -> Option<u32> {
        use Intrinsic as I;
        let has = self.has;
        let (size, is_wide) = (from.lane().bytes(), from.is_wide());
        Some(match intrinsic {
            I::LowHalf => 0,
            I::Permute if size < 4 && !has("ssse3") => return None,
            I::Permute => 2,
            I::ConvertSigned | I::ConvertUnsigned => self.x86_conversion(intrinsic == I::ConvertSigned, from, to)?,
            I::NarrowWrapping => u32::from(is_wide) + if size == 8 { 1 } else { 3 },
            I::NarrowSigned | I::NarrowUnsigned if size == 8 => return None,
            I::NarrowUnsigned if size == 4 && !has("sse4.1") => 8,
            I::NarrowSigned | I::NarrowUnsigned => 1 + u32::from(is_wide),
            I::ShiftLanesRightSigned if size == 8 => return has("avx512vl").then_some(1),
            I::ShiftLanesLeft | I::ShiftLanesRight | I::ShiftLanesRightSigned => {
                return (size >= 4 && has("avx2") || size == 2 && has("avx512bw")).then_some(1);
            }
            I::MultiplyHalvesSigned => return has("sse4.1").then_some(1),
            I::MaskedLoad | I::MaskedStore => return has(if size >= 4 { "avx" } else { "avx512bw" }).then_some(2),
            I::Gather => return (has("avx2") && to.lane().bytes() >= 4).then_some(4 + to.lanes()),
            _ => 1,
        })
    }

    fn x86_conversion(&self, is_signed: bool, from: Type, to: Type) -> Option<u32> {
        let has = self.has;
        let integer = if from.lane().is_int() { from.lane() } else { to.lane() };
        match (from.lane().is_int(), to.lane().is_int()) {
            (false, false) => Some(1),
            (true, true) if to.lane().bytes() > from.lane().bytes() && has("sse4.1") => Some(1),
            (true, true) => Some(2 * doublings(from, to)),
            _ if integer == Type::I64 => has("avx512dq").then_some(1),
            _ if integer != Type::I32 => Some(3),
            _ if is_signed || has("avx512vl") => Some(1),
            _ => (from.lanes() == to.lanes() && from.bytes() == to.bytes()).then_some(7),
        }
    }
}

/// How often the size of a lane doubles or halves from one type to the other.
fn doublings(from: Type, to: Type) -> u32 {
    from.lane().bytes().max(1).ilog2().abs_diff(to.lane().bytes().max(1).ilog2())
}

fn neon_opcode(opcode: Opcode, lane: Type) -> Option<u32> {
    use Opcode as O;
    Some(match (opcode, lane.bytes()) {
        (O::Bitcast, _) => 0,
        (opcode, _) if opcode.is_division() => return None,
        (O::Clz | O::Cls | O::Ctz | O::Bitrev | O::Bswap | O::Popcnt, _) => return None,
        (O::Umulhi | O::Smulhi, 8) => return None,
        (O::Imul, 8) => 8,
        (O::Smin | O::Smax | O::Umin | O::Umax, 8) => 2,
        (O::Rotl | O::Rotr | O::Umulhi | O::Smulhi | O::Fcopysign, _) => 3,
        (O::VhighBits, _) => 6,
        _ => 1,
    })
}

fn neon_intrinsic(intrinsic: Intrinsic, from: Type, to: Type) -> Option<u32> {
    use Intrinsic as I;
    Some(match intrinsic {
        I::LowHalf | I::HighHalf | I::Concat => 0,
        I::Permute | I::NarrowWrapping => 1,
        I::NarrowSigned | I::NarrowUnsigned => 2,
        I::ConvertSigned | I::ConvertUnsigned => {
            doublings(from, to) + u32::from(from.lane().is_int() != to.lane().is_int())
        }
        I::DotProduct | I::MultiplyHalvesSigned | I::MultiplyHalvesUnsigned => 3,
        I::SumDifferences => 6,
        _ => return None,
    })
}
