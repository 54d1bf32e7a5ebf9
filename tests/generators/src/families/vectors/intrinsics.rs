//! Chains of SSE and AVX intrinsics.

use crate::writer::Writer;

/// The macro that each level of the instruction set defines. Each level has those before it.
const LEVELS: [&str; 3] = ["__SSE2__", "__SSE4_2__", "__AVX2__"];

/// The level that has them, their signature, and their names. `si` at the end of a name is followed by the width.
///
/// A signature is the result and then the operands: `i`, `f` and `d` are vectors of integers, floats and doubles,
/// `n` is an integer, and a digit is a constant of so many bits. None here turns the bits of a NaN into an integer.
const ANY_WIDTH: &[(usize, &str, &str)] = &[
    (0, "iii", "add_epi8 add_epi16 add_epi32 add_epi64 sub_epi8 sub_epi16 sub_epi32 sub_epi64"),
    (
        0,
        "iii",
        "adds_epi8 adds_epi16 adds_epu8 adds_epu16 subs_epi8 subs_epi16 subs_epu8 subs_epu16 avg_epu8 avg_epu16",
    ),
    (0, "iii", "mullo_epi16 mulhi_epi16 mulhi_epu16 mul_epu32 madd_epi16 sad_epu8"),
    (0, "iii", "and_si or_si xor_si andnot_si min_epu8 max_epu8 min_epi16 max_epi16"),
    (0, "iii", "cmpeq_epi8 cmpeq_epi16 cmpeq_epi32 cmpgt_epi8 cmpgt_epi16 cmpgt_epi32"),
    (0, "iii", "packs_epi16 packs_epi32 packus_epi16 unpacklo_epi8 unpacklo_epi16 unpacklo_epi32 unpacklo_epi64"),
    (0, "iii", "unpackhi_epi8 unpackhi_epi16 unpackhi_epi32 unpackhi_epi64"),
    (0, "ii5", "slli_epi16 slli_epi32 slli_epi64 srli_epi16 srli_epi32 srli_epi64 srai_epi16 srai_epi32"),
    (0, "ii6", "slli_epi32 slli_epi64 srli_epi64 srai_epi32"),
    (0, "ii4", "slli_si srli_si"),
    (0, "ii8", "shuffle_epi32 shufflelo_epi16 shufflehi_epi16"),
    (0, "in", "set1_epi8 set1_epi16 set1_epi32 set1_epi64x"),
    (0, "ni", "movemask_epi8"),
    (0, "ni3", "extract_epi16"),
    (0, "iin3", "insert_epi16"),
    (0, "if", "cvtps_epi32 cvttps_epi32"),
    (0, "fi", "cvtepi32_ps"),
    (0, "fff", "add_ps sub_ps mul_ps div_ps min_ps max_ps unpacklo_ps unpackhi_ps"),
    (0, "ddd", "add_pd sub_pd mul_pd div_pd min_pd max_pd unpacklo_pd unpackhi_pd"),
    (0, "fff8", "shuffle_ps"),
    (0, "ddd2", "shuffle_pd"),
    (0, "ff", "sqrt_ps"),
    (0, "dd", "sqrt_pd"),
    (1, "iii", "shuffle_epi8 maddubs_epi16 mulhrs_epi16 hadd_epi16 hadd_epi32 hsub_epi16 sign_epi8 sign_epi16"),
    (1, "iii", "mullo_epi32 mul_epi32 packus_epi32 cmpeq_epi64 cmpgt_epi64 min_epi8 max_epu16 min_epi32 max_epu32"),
    (1, "ii", "abs_epi8 abs_epi16 abs_epi32"),
    (1, "iii5", "alignr_epi8"),
    (1, "iii8", "blend_epi16"),
    (1, "iiii", "blendv_epi8"),
    (1, "nii", "testz_si testc_si"),
    (1, "ni4", "extract_epi8"),
    (1, "ni1", "extract_epi32 extract_epi64"),
    (1, "iin1", "insert_epi8 insert_epi32 insert_epi64"),
    (1, "fff", "hadd_ps addsub_ps"),
    (1, "fff4", "blend_ps"),
    (1, "ff", "floor_ps ceil_ps movehdup_ps"),
    (1, "dd", "floor_pd movedup_pd"),
    (2, "iii", "sllv_epi32 srlv_epi32 srav_epi32 sllv_epi64 srlv_epi64"),
    (2, "iii4", "blend_epi32"),
    (2, "ff8", "permute_ps"),
    (2, "ffi", "permutevar_ps"),
];
const ONLY_128_BITS: &[(usize, &str, &str)] = &[
    (0, "iii", "sll_epi16 srl_epi32 sra_epi32 srl_epi64"),
    (0, "ni", "cvtsi128_si32 cvtsi128_si64"),
    (0, "in", "cvtsi32_si128 cvtsi64_si128"),
    (0, "ii", "move_epi64"),
    (0, "fff", "add_ss mul_ss min_ss max_ss move_ss movehl_ps movelh_ps"),
    (0, "ddd", "sub_sd div_sd max_sd move_sd sqrt_sd"),
    (0, "df", "cvtps_pd"),
    (0, "fd", "cvtpd_ps"),
    (0, "di", "cvtepi32_pd"),
    (0, "id", "cvttpd_epi32 cvtpd_epi32"),
    (0, "nf", "cvtss_si32 cvttss_si64"),
    (1, "ii", "cvtepu8_epi16 cvtepi8_epi32 cvtepi16_epi32 cvtepu16_epi64 cvtepi32_epi64 minpos_epu16"),
    (1, "fff8", "insert_ps"),
];
const ONLY_256_BITS: &[(usize, &str, &str)] =
    &[(2, "ii8", "permute4x64_epi64"), (2, "iii8", "permute2x128_si"), (2, "iii", "permutevar8x32_epi32")];

#[derive(Clone)]
struct Chain {
    bits: u32,
    prefix: &'static str,
    /// Each with its signature.
    intrinsics: Vec<(String, &'static str)>,
    /// Each with its letter in a signature.
    variables: Vec<(String, char)>,
}

pub fn write(writer: &mut Writer) {
    let level = writer.pick(&[0, 0, 1, 2]);
    let (bits, prefix, own) =
        if level == 2 && writer.chance(75) { (256, "_mm256_", ONLY_256_BITS) } else { (128, "_mm_", ONLY_128_BITS) };
    writer.require(LEVELS[level]);
    writer.declare("#include <immintrin.h>");
    let rows: Vec<_> = ANY_WIDTH.iter().chain(own).filter(|(needed, ..)| *needed <= level).collect();
    let mut chain = Chain { bits, prefix, intrinsics: Vec::new(), variables: Vec::new() };
    for _ in 0..writer.random.u32(3..12) {
        let (_, signature, names) = writer.pick(&rows);
        let name = writer.pick(&names.split(' ').collect::<Vec<_>>());
        let width = if name.ends_with("_si") { bits.to_string() } else { String::new() };
        chain.intrinsics.push((format!("{prefix}{name}{width}"), signature));
    }
    let parameters = writer.integer_parameters(3);
    writer.entry(parameters, |writer, _| {
        writer.variables(2);
        let kinds = if writer.chance(10) { "iiiiiiiiiiiiffffffdd" } else { "iiffd" };
        for kind in kinds.chars() {
            let (name, value) = (writer.local_name("w"), chain.load(writer, kind));
            writer.line(format!("__m{bits}{} {name} = {value};", if kind == 'f' { ' ' } else { kind }));
            chain.variables.push((name, kind));
        }
        let shared = chain.clone();
        super::mix(writer, move |writer| shared.statement(writer));
        for (name, kind) in &chain.variables {
            super::observe(writer, name, (*kind != 'i').then_some(bits / if *kind == 'f' { 32 } else { 64 }));
        }
        writer.return_everything();
    });
}

impl Chain {
    /// What the names of a kind's loads and stores end with, and an address for them.
    fn memory(&self, writer: &mut Writer, kind: char) -> (String, String) {
        let (suffix, array) = match kind {
            'f' => ("ps".to_owned(), "floats"),
            'd' => ("pd".to_owned(), "doubles"),
            _ => (format!("si{}", self.bits), writer.pick(&["array8", "array16", "array32"])),
        };
        if writer.chance(25) {
            return (format!("_{suffix}"), format!("(void *)({array} + 32 * {})", writer.index(1)));
        }
        (format!("u_{suffix}"), format!("(void *)({array} + {})", writer.index(15)))
    }

    fn load(&self, writer: &mut Writer, kind: char) -> String {
        let (suffix, address) = self.memory(writer, kind);
        format!("{}load{suffix}({address})", self.prefix)
    }

    fn variable(&self, writer: &mut Writer, kind: char) -> String {
        let alike: Vec<_> = self.variables.iter().filter(|(_, its_kind)| *its_kind == kind).collect();
        writer.pick(&alike).0.clone()
    }

    fn statement(&self, writer: &mut Writer) {
        let (name, signature) = writer.pick(&self.intrinsics);
        let (kind, call) = (char::from(signature.as_bytes()[0]), self.call(writer, &name, signature, 2));
        if kind == 'n' {
            let place = writer.place();
            return writer.line(format!("{} = {call};", place.text));
        }
        if writer.chance(15) {
            let (suffix, address) = self.memory(writer, kind);
            return writer.line(format!("{}store{suffix}({address}, {call});", self.prefix));
        }
        let variable = self.variable(writer, kind);
        writer.line(format!("{variable} = {call};"));
    }

    fn call(&self, writer: &mut Writer, name: &str, signature: &str, depth: u32) -> String {
        let operands: Vec<String> = signature.chars().skip(1).map(|kind| self.operand(writer, kind, depth)).collect();
        format!("{name}({})", operands.join(", "))
    }

    fn operand(&self, writer: &mut Writer, kind: char, depth: u32) -> String {
        if let Some(bits) = kind.to_digit(10) {
            return writer.random.u32(..1 << bits).to_string();
        }
        let makers: Vec<_> = self.intrinsics.iter().filter(|(_, signature)| signature.starts_with(kind)).collect();
        if depth > 0 && !makers.is_empty() && writer.chance(45) {
            let (name, signature) = writer.pick(&makers);
            return self.call(writer, name, signature, depth - 1);
        }
        match (kind, writer.random.u32(..10)) {
            ('n', _) => writer.leaf().text,
            (_, 0 | 1) => self.load(writer, kind),
            ('i', 2) => format!("{}set1_epi16({})", self.prefix, writer.pick(&[0, 0, -1, 1, 255, 0x4000, -0x8000])),
            ('i', 3) if depth > 0 => self.comparison(writer),
            _ => self.variable(writer, kind),
        }
    }

    fn comparison(&self, writer: &mut Writer) -> String {
        let (kind, suffix) = writer.pick(&[('f', "ps"), ('d', "pd")]);
        let operands = writer.list(2, |writer| self.operand(writer, kind, 0));
        if self.bits == 256 {
            return format!("_mm256_cast{suffix}_si256(_mm256_cmp_{suffix}({operands}, {}))", writer.random.u32(..32));
        }
        let relation = writer.pick(&["eq", "neq", "lt", "le", "gt", "ge", "nlt", "nge", "ord", "unord"]);
        format!("_mm_cast{suffix}_si128(_mm_cmp{relation}_{suffix}({operands}))")
    }
}
