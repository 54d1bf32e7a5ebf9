//! The codes that move, clear and fill vector and mask registers.

use crate::x86_64::inst::{Inst, Op, Operand};
use crate::x86_64::registers::RegSet;
use iced_x86::Code::{self, *};

pub fn uses_upper_vectors(inst: &Inst) -> bool {
    let regs = inst.operands.iter().filter_map(|operand| operand.reg()).chain(inst.address.index);
    regs.into_iter().any(|reg| RegSet::UPPER_VECTORS.contains(reg))
}

pub fn select_vector(inst: &mut Inst, has_avx: bool) -> Code {
    /// The table of `vpternlog` that gives ones whatever its operands.
    const ONES: i64 = 0xff;
    let [first, second, ..] = inst.operands;
    let needs_evex = inst.size == 64 || uses_upper_vectors(inst);
    if inst.op != Op::Mov {
        inst.operands[..2 + usize::from(has_avx)].fill(first);
    }
    if inst.op == Op::Ones && needs_evex {
        (inst.operands[3], inst.immediate) = (Operand::Immediate, ONES);
    }
    // For SSE, for AVX at two sizes, and for AVX-512 at three.
    let codes = match (inst.op, first, second) {
        (Op::Zero, ..) => [
            Xorps_xmm_xmmm128,
            VEX_Vxorps_xmm_xmm_xmmm128,
            INVALID,
            EVEX_Vpxord_xmm_k1z_xmm_xmmm128b32,
            INVALID,
            INVALID,
        ],
        (Op::Ones, ..) => [
            Pcmpeqd_xmm_xmmm128,
            VEX_Vpcmpeqd_xmm_xmm_xmmm128,
            VEX_Vpcmpeqd_ymm_ymm_ymmm256,
            EVEX_Vpternlogd_xmm_k1z_xmm_xmmm128b32_imm8,
            EVEX_Vpternlogd_ymm_k1z_ymm_ymmm256b32_imm8,
            EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8,
        ],
        (_, Operand::Memory, _) => [
            Movups_xmmm128_xmm,
            VEX_Vmovups_xmmm128_xmm,
            VEX_Vmovups_ymmm256_ymm,
            EVEX_Vmovups_xmmm128_k1z_xmm,
            EVEX_Vmovups_ymmm256_k1z_ymm,
            EVEX_Vmovups_zmmm512_k1z_zmm,
        ],
        (_, _, Operand::Memory) => [
            Movups_xmm_xmmm128,
            VEX_Vmovups_xmm_xmmm128,
            VEX_Vmovups_ymm_ymmm256,
            EVEX_Vmovups_xmm_k1z_xmmm128,
            EVEX_Vmovups_ymm_k1z_ymmm256,
            EVEX_Vmovups_zmm_k1z_zmmm512,
        ],
        _ => [
            Movaps_xmm_xmmm128,
            VEX_Vmovaps_xmm_xmmm128,
            VEX_Vmovaps_ymm_ymmm256,
            EVEX_Vmovaps_xmm_k1z_xmmm128,
            EVEX_Vmovaps_ymm_k1z_ymmm256,
            EVEX_Vmovaps_zmm_k1z_zmmm512,
        ],
    };
    let first_code = if needs_evex { 3 } else { usize::from(has_avx) };
    codes[first_code + usize::from(inst.size / 32)]
}

/// A move of 2 bytes needs only AVX-512F.
pub fn select_mask(inst: &mut Inst) -> Code {
    let [first, second, ..] = inst.operands;
    let codes = match (inst.op, first) {
        (Op::Zero, _) => [VEX_Kxorw_kr_kr_kr; 2],
        (Op::Ones, _) => [VEX_Kxnorw_kr_kr_kr; 2],
        (_, Operand::Memory) => [VEX_Kmovw_m16_kr, VEX_Kmovq_m64_kr],
        _ => [VEX_Kmovw_kr_km16, VEX_Kmovq_kr_km64],
    };
    if second == Operand::None {
        inst.operands[..3].fill(first);
    }
    codes[usize::from(inst.size > 2)]
}
