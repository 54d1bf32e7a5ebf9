//! What calls of intrinsics become, and which are refused.

use gantry_test_support::{Platform, Run, Scratch};

const HEADER: &str = "#include <immintrin.h>\n";

/// The mnemonics of the one function in `source`.
fn mnemonics(options: &str, source: &str) -> Vec<String> {
    let mut gantry = Platform::Linux.gantry();
    gantry.args(options.split(' ')).args(["-S", "-o", "-", "-xc", "-"]);
    let finished = gantry.finish_with_input([HEADER, source].concat().as_bytes());
    assert!(finished.status.success(), "{}", finished.stderr);
    let words = finished.stdout.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next());
    words.filter(|word| !word.starts_with('.')).map(str::to_owned).collect()
}

#[test]
fn an_intrinsic_is_its_instruction() {
    let cases = [
        ("-msse4.1", "__m128i f(__m128i a, __m128i b) { return _mm_mul_epi32(a, b); }", "pmuldq ret"),
        ("-mavx2", "__m256i f(__m256i a, __m256i *p) { return _mm256_shuffle_epi8(a, *p); }", "vpshufb ret"),
        ("-msse2", "__m128i f(__m128i a) { return _mm_sra_epi16(a, _mm_cvtsi32_si128(3)); }", "psraw ret"),
        ("-mavx2", "__m256i f(__m256i a) { return _mm256_shuffle_epi32(a, 0x4e); }", "vpshufd ret"),
        (
            "-mavx512bw",
            "__m512i f(__m512i a, __m512i b) { return _mm512_mask_add_epi8(a, _mm512_cmplt_epi8_mask(a, b), a, b); }",
            "vpcmpb vpaddb ret",
        ),
    ];
    for (feature, source, expected) in cases {
        assert_eq!(mnemonics(&format!("-O2 {feature}"), source).join(" "), expected, "{source}");
    }
}

#[test]
fn passes_merge_and_delete_instructions() {
    let source = "__m128i f(__m128i a, __m128i b) {
        __m128i unused = _mm_mulhi_epu16(a, b);
        return _mm_add_epi16(_mm_mulhi_epi16(a, b), _mm_mulhi_epi16(a, b));
    }";
    let code = mnemonics("-O2", source);
    assert_eq!(code.iter().filter(|mnemonic| mnemonic.starts_with("pmulh")).collect::<Vec<_>>(), ["pmulhw"]);
}

#[test]
fn a_stored_module_keeps_its_instructions() {
    let scratch = Scratch::new();
    let source = "__m512 f(__m512 a, __mmask16 k) { return _mm512_maskz_roundscale_round_ps(k, a, 1, 8); }";
    scratch.write("a.c", [HEADER, source].concat());
    scratch
        .inside(Platform::Linux.gantry())
        .args(["-O2", "-mavx512f", "--emit=clif", "a.c", "-o", "a.clif"])
        .succeeds();
    assert!(scratch.read_text("a.clif").contains("@gantry.x86.vrndscaleps.maskz.imm.round"));
    let assembly = scratch.inside(Platform::Linux.gantry()).args(["-O2", "-S", "a.clif", "-o", "-"]).succeeds();
    assert!(assembly.contains("vrndscaleps") && assembly.contains("{sae}") && assembly.contains("{z}"), "{assembly}");
}

#[test]
fn a_bad_operand_or_a_missing_feature_is_an_error_at_the_call() {
    let cases = [
        ("-msse2", "_mm_shuffle_epi32(*a, n)", "must be a constant"),
        ("-msse2", "_mm_shuffle_epi32(*a, 256)", "must fit in 8 bits"),
        ("-mavx2", "_mm_i32gather_epi32(a, *a, 3)", "must be 1, 2, 4 or 8"),
        ("-mavx512f", "(__m128i)_mm_add_round_ss((__m128)*a, (__m128)*a, 3)", "with '_MM_FROUND_NO_EXC'"),
        ("-msse2", "_mm_aesenc_si128(*a, *a)", "needs '-maes'"),
        ("-msse2", "_mm_set1_epi32(_mm_popcnt_u32(n))", "needs '-mpopcnt'"),
        ("-mavx512f", "_mm_maskz_abs_epi8(n, *a)", "needs '-mavx512bw -mavx512vl'"),
    ];
    for (feature, call, message) in cases {
        let source = format!("{HEADER}void f(__m128i *a, int n) {{\n*a = {call};\n}}\n");
        for level in ["-O0", "-O2"] {
            let options = [level, feature, "-S", "-o", "-", "-xc", "-"];
            let finished = Platform::Linux.gantry().args(options).finish_with_input(source.as_bytes());
            let is_reported = finished.stderr.contains("<stdin>:3:") && finished.stderr.contains(message);
            assert!(!finished.status.success() && is_reported, "{call}: {}", finished.stderr);
        }
    }
}
