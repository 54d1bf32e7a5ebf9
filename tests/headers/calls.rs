//! A call of each intrinsic, generated from the table and from the functions in the headers.

use gantry_intrinsics::Type;
use gantry_test_support::{Platform, Run};
use regex_lite::Regex;

/// The intrinsics that are macros in the headers, as if they were functions there.
const MACROS: &str = r#"
    __always_inline__)) __m64 _mm_shuffle_pi16(__m64 __a, int __n)
    __always_inline__)) int _mm_extract_pi16(__m64 __a, int __n)
    __always_inline__)) __m64 _mm_insert_pi16(__m64 __a, int __b, int __n)
    __always_inline__)) __attribute__((__target__("ssse3"))) __m64 _mm_alignr_pi8(__m64 __a, __m64 __b, int __n)
    __always_inline__)) __attribute__((__target__("f16c"))) unsigned short _cvtss_sh(float __a, int __n)
    __always_inline__)) __attribute__((__target__("avx512f"))) int _mm_comi_round_ss(__m128 __a, __m128 __b, int __n, int __r)
    __always_inline__)) __attribute__((__target__("avx512f"))) int _mm_comi_round_sd(__m128d __a, __m128d __b, int __n, int __r)
"#;

pub struct Intrinsic {
    pub name: String,
    pub features: Vec<String>,
    result: String,
    parameters: Vec<Parameter>,
}

#[derive(PartialEq)]
enum Parameter {
    Value(String),
    Immediate,
    Rounding,
    /// Of this many bits each.
    Indices(String, u32),
}

/// The function that makes one call, and the statement that runs it.
pub struct Case {
    pub function: String,
    pub statement: String,
}

pub fn in_table() -> Vec<Intrinsic> {
    let describe = |found: gantry_intrinsics::Intrinsic| {
        let is_indexed = found.name.contains("gather") || found.name.contains("scatter");
        let vectors: Vec<usize> = (0..found.parameters.len())
            .filter(|&index| matches!(found.parameters[index], Type::Vector { .. }))
            .collect();
        // Only the lanes that a masked gather keeps come before the indices.
        let keeps = found.name.contains("mask") && found.name.contains("gather");
        let indices = vectors.get(usize::from(keeps)).copied().filter(|_| is_indexed);
        let parameter = |(index, ty): (usize, &Type)| match ty {
            Type::Immediate => Parameter::Immediate,
            Type::Rounding => Parameter::Rounding,
            _ if Some(index) == indices => Parameter::Indices(ty.to_string(), found.source.bits),
            _ => Parameter::Value(ty.to_string()),
        };
        Intrinsic {
            features: found.features.last().unwrap().iter().map(|&feature| feature.to_owned()).collect(),
            result: found.result.to_string(),
            parameters: found.parameters.iter().enumerate().map(parameter).collect(),
            name: found.name,
        }
    };
    gantry_intrinsics::all().map(describe).collect()
}

pub fn in_headers() -> Vec<Intrinsic> {
    let text =
        Platform::Linux.gantry().args(["-E", "-P", "-xc", "-include", "x86intrin.h", "/dev/null"]).succeeds() + MACROS;
    let pattern = Regex::new(
        r#"pop_options|GCC target\("(\w+)"\)|__always_inline__\)\)(?: __attribute__\(\(__target__\("(\w+)"\)\)\))?\s+([\w ]+?) (_\w+) ?\(([^()]*)\)"#,
    );
    let parameter = |text: &str| {
        let (kind, name) = text.split_at(text.rfind("__")?);
        Some(match name.trim() {
            "__n" => Parameter::Immediate,
            "__r" => Parameter::Rounding,
            _ => Parameter::Value(kind.trim().to_owned()),
        })
    };
    let (mut intrinsics, mut of_pragma) = (Vec::new(), None);
    for found in pattern.unwrap().captures_iter(&text) {
        let Some(name) = found.get(4) else {
            of_pragma = found.get(1);
            continue;
        };
        intrinsics.push(Intrinsic {
            name: name.as_str().to_owned(),
            features: vec![found.get(2).or(of_pragma).map_or("sse2", |feature| feature.as_str()).to_owned()],
            result: found[3].to_owned(),
            parameters: found[5].split(',').filter_map(parameter).collect(),
        });
    }
    intrinsics
}

impl Intrinsic {
    fn is(&self, pattern: &str) -> bool {
        pattern.split('|').any(|part| self.name.contains(part))
    }

    fn immediates(&self) -> &'static [u32] {
        match () {
            () if self.is("gather|scatter") => &[1, 8],
            () if self.is("_cmp_ep") => &[0, 1, 2, 4, 5, 6],
            () if self.is("_cmp_|comi_round") => &[0, 4, 9, 13, 18, 30],
            () if self.is("_round_p|_round_s|cvtps_ph|roundps_ph|cvtss_sh")
                && !self.parameters.contains(&Parameter::Rounding) =>
            {
                &[0, 1, 2, 3, 4]
            }
            () if self.is("_insert_ps|_mm256_blend_ps|_mm256_blend_epi32") => &[0x1b, 0xe4],
            () if self.is("_mm512_") && self.is("extract|insert") && self.is("32x4|64x2") => &[0, 1, 2, 3],
            () if self.is("extract|insert") => &[0, 1],
            () if self.is("getmant") => &[0, 1, 2],
            () if self.is("range") => &[1, 6, 11],
            () if self.is("blend_p|blend_epi32|sha1") => &[1, 2],
            () if self.is("shuffle_pd|permute_pd|_shuffle_i|_shuffle_f") && !self.is("512") => &[1, 2],
            () if self.is("slli|srli|alignr|kshift|shldi|shrdi|_rol_|_ror_|__ro") => &[0, 3, 9, 17, 40],
            () => &[0x1b, 0x96, 0x72],
        }
    }

    fn roundings(&self) -> &'static [u32] {
        let only_silences = "cvtt|cmp|comi|min|max|getexp|getmant|roundscale|fixupimm|range|reduce|ps_pd|ss_sd|ph_ps";
        if self.is(only_silences) { &[4, 8] } else { &[4, 8, 9, 10, 11] }
    }

    /// Enough that each of its immediates and roundings is used once.
    pub fn cases(&self) -> impl Iterator<Item = Case> {
        let count = |parameter: &Parameter| match parameter {
            Parameter::Immediate => self.immediates().len(),
            Parameter::Rounding => self.roundings().len(),
            _ if self.is("slli_ep|srli_ep|srai_ep") => 1 + SHIFT_COUNTS.len(),
            _ => 1,
        };
        (0..self.parameters.iter().map(count).max().unwrap_or(1)).map(|number| self.case(number))
    }

    fn argument(&self, index: usize, case: usize) -> String {
        // Bochs 2.7 runs these differently with an operand in memory, where neither compiler puts a volatile one.
        let qualifier = if self.is("expand_epi8|expand_epi16|set1_epi8|broadcastb") { "volatile " } else { "" };
        let input = |kind: &str, input: &str| format!("INPUT({qualifier}{kind}, {index}, {input})");
        let constant = |list: &[u32], turn: usize| format!("late({})", list[turn % list.len()]);
        let kind = match &self.parameters[index] {
            Parameter::Immediate => return constant(self.immediates(), case + index),
            Parameter::Rounding => return constant(self.roundings(), case),
            Parameter::Indices(kind, bits) => return input(kind, &format!("index{bits}")),
            Parameter::Value(kind) => kind,
        };
        // GCC's comparisons of one lane, and the order of its reductions, treat a NaN in ways of their own.
        let order = if self.is("comi|reduce_m|reduce_add") { "ordered_" } else { "" };
        match float_lane_bytes(kind) {
            _ if kind == "int" && case > 0 && self.is("slli_ep|srli_ep|srai_ep") => constant(&SHIFT_COUNTS, case),
            _ if kind.contains('*') => format!("(void *)(memory + {})", 256 - 64 * (index % 2)),
            _ if self.name.starts_with("__bs") => format!("{} | 64", input(kind, "integer")),
            4 => input(kind, &format!("{order}single")),
            8 => input(kind, &format!("{order}twice")),
            _ => input(kind, "integer"),
        }
    }

    fn case(&self, number: usize) -> Case {
        let arguments: Vec<String> = (0..self.parameters.len()).map(|index| self.argument(index, number)).collect();
        let store = if self.result == "void" { String::new() } else { format!("*({} *)result = ", self.result) };
        let (name, features) = (format!("{}_{number}", self.name), self.features.join(","));
        let call = format!("{store}{}({})", self.name, arguments.join(", "));
        let (lanes, uses_memory) = (float_lane_bytes(&self.result), u8::from(call.contains("memory")));
        Case {
            function: format!("__attribute__((target(\"{features}\"))) static void call{name}(void) {{ {call}; }}\n"),
            statement: format!("run(\"{name}\", call{name}, {lanes}, {uses_memory});\n"),
        }
    }
}

/// Besides one that is not a constant.
const SHIFT_COUNTS: [u32; 3] = [3, 17, 70];

fn float_lane_bytes(kind: &str) -> usize {
    match kind {
        "float" | "__m128" | "__m256" | "__m512" => 4,
        "double" | "__m128d" | "__m256d" | "__m512d" => 8,
        _ => 0,
    }
}
