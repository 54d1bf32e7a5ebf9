//! Finding an instruction's encoding by its name and its operands.

use super::registers::Class;
use gantry_assembler::forms;
use gantry_targets::CpuFeatures;
use iced_x86::{Code, CpuidFeature, EncodingKind, OpCodeOperandKind as Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// With its size.
    Register(Class, u8),
    Memory,
    /// With an index that is a vector of this size.
    Indexed(u8),
    Immediate,
}

/// What an operand of this kind can be, and whether it can be in memory instead.
pub fn shape_of(kind: Kind) -> Option<(Shape, bool)> {
    use Kind::*;
    let [general, vector] = [Class::General, Class::Vector].map(|class| move |size| Shape::Register(class, size));
    let shape = match kind {
        r8_reg | r8_or_mem | r8_opcode => general(1),
        r16_reg | r16_rm | r16_or_mem | r16_opcode => general(2),
        r32_reg | r32_rm | r32_vvvv | r32_or_mem | r32_opcode => general(4),
        r64_reg | r64_rm | r64_vvvv | r64_or_mem | r64_opcode => general(8),
        xmm_reg | xmm_rm | xmm_vvvv | xmm_is4 | xmm_or_mem => vector(16),
        ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 | ymm_or_mem => vector(32),
        zmm_reg | zmm_rm | zmm_vvvv | zmm_or_mem => vector(64),
        k_reg | k_rm | k_vvvv | k_or_mem => Shape::Register(Class::Mask, 8),
        mem => Shape::Memory,
        mem_vsib32x | mem_vsib64x => Shape::Indexed(16),
        mem_vsib32y | mem_vsib64y => Shape::Indexed(32),
        mem_vsib32z | mem_vsib64z => Shape::Indexed(64),
        imm8 => Shape::Immediate,
        _ => return Option::None,
    };
    let is_general_or_memory = matches!(kind, r8_or_mem | r16_or_mem | r32_or_mem | r64_or_mem);
    Some((shape, is_general_or_memory || matches!(kind, xmm_or_mem | ymm_or_mem | zmm_or_mem | k_or_mem | mem)))
}

fn name_of(code: Code) -> String {
    format!("{:?}", code.mnemonic()).to_ascii_lowercase()
}

pub fn kinds_of(code: Code) -> &'static [Kind] {
    forms(name_of(code).as_bytes()).iter().find(|form| form.code == code).map_or(&[], |form| form.kinds())
}

/// The shortest encoding with these operands that the features allow.
pub fn find(name: &[u8], operands: &[Shape], features: CpuFeatures) -> Option<Code> {
    let accepts = |(&kind, &wanted): (&Kind, &Shape)| {
        shape_of(kind).is_some_and(|(shape, in_memory)| shape == wanted || in_memory && wanted == Shape::Memory)
    };
    let fitting = forms(name).iter().filter(|form| form.kinds().len() == operands.len());
    let codes = fitting.filter(|form| form.kinds().iter().zip(operands).all(accepts)).map(|form| form.code);
    let usable = codes.filter(|&code| missing_feature(code, features).is_none());
    usable.min_by_key(|code| code.encoding() == EncodingKind::EVEX)
}

/// A feature that the code needs and that is off, as `-m` spells it.
pub fn missing_feature(code: Code, features: CpuFeatures) -> Option<&'static str> {
    // GCC has an option for this one instruction of SSE4.2.
    let is_checksum = code.mnemonic() == iced_x86::Mnemonic::Crc32;
    let name = |&feature| if is_checksum { "crc32" } else { feature_name(feature).unwrap_or("unsupported") };
    code.cpuid_features().iter().map(name).find(|name| !features.has(name))
}

/// Of the features that instruction selection and the intrinsics use.
fn feature_name(feature: CpuidFeature) -> Option<&'static str> {
    use CpuidFeature::*;
    Some(match feature {
        SSE | SSE2 => "sse2",
        SSE3 => "sse3",
        SSSE3 => "ssse3",
        SSE4_1 => "sse4.1",
        SSE4_2 => "sse4.2",
        AVX => "avx",
        AVX2 => "avx2",
        FMA => "fma",
        AVX512F => "avx512f",
        AVX512VL => "avx512vl",
        AVX512BW => "avx512bw",
        AVX512DQ => "avx512dq",
        AVX512CD => "avx512cd",
        AVX512_VBMI => "avx512vbmi",
        AVX512_VBMI2 => "avx512vbmi2",
        AVX512_IFMA => "avx512ifma",
        AVX512_VNNI => "avx512vnni",
        AVX_VNNI => "avxvnni",
        F16C => "f16c",
        BMI1 => "bmi",
        BMI2 => "bmi2",
        AES => "aes",
        VAES => "vaes",
        PCLMULQDQ => "pclmul",
        VPCLMULQDQ => "vpclmulqdq",
        SHA => "sha",
        GFNI => "gfni",
        AVX512_BITALG => "avx512bitalg",
        AVX512_VPOPCNTDQ => "avx512vpopcntdq",
        _ => return None,
    })
}

/// The same instruction in the encoding that reaches all 32 vector registers, if x86-64-v4 has one.
pub fn extended_form(code: Code) -> Option<Code> {
    use CpuidFeature::{AVX512BW, AVX512DQ, AVX512F, AVX512VL};
    if code.encoding() != EncodingKind::VEX {
        return (code.encoding() == EncodingKind::EVEX).then_some(code);
    }
    let name = name_of(code);
    let name = match name.as_str() {
        "vpand" | "vpandn" | "vpor" | "vpxor" => name + "d",
        "vmovdqa" | "vmovdqu" => name + "64",
        _ => name.replace("128", "32x4"),
    };
    let covers = |(&new, &old): (&Kind, &Kind)| match (shape_of(new), shape_of(old)) {
        (Some((new, new_in_memory)), Some((old, old_in_memory))) => new == old && new_in_memory >= old_in_memory,
        _ => false,
    };
    let kinds = kinds_of(code);
    let fitting = forms(name.as_bytes()).iter().filter(|form| form.kinds().len() == kinds.len());
    let mut codes = fitting.filter(|form| form.kinds().iter().zip(kinds).all(covers)).map(|form| form.code);
    let is_in_v4 = |feature: &CpuidFeature| matches!(feature, AVX512F | AVX512VL | AVX512BW | AVX512DQ);
    codes.find(|code| code.encoding() == EncodingKind::EVEX && code.cpuid_features().iter().all(is_in_v4))
}
