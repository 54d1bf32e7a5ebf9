//! Generated code costs memory and output in proportion to its size.

use gantry_test_support::{Platform, Scratch, generated};
use object::{Object, ObjectSection};
use wait4::Wait4;

struct Cost {
    megabytes: u64,
    code_bytes: u64,
}

fn cost(source: &str) -> Cost {
    let scratch = Scratch::new();
    scratch.write("generated.c", source);
    let ended = scratch.gantry().args(["-O2", "-c", "generated.c"]).spawn().unwrap().wait4().unwrap();
    assert!(ended.status.success());
    let bytes = scratch.read("generated.o");
    let code = object::File::parse(&*bytes).unwrap().section_by_name(".text").unwrap().size();
    Cost { megabytes: ended.rusage.maxrss >> 20, code_bytes: code }
}

fn assert_within(cost: Cost, megabytes: u64, code_bytes: u64) {
    assert!(cost.megabytes < megabytes, "{} MB of memory", cost.megabytes);
    assert!(cost.code_bytes < code_bytes, "{} bytes of code", cost.code_bytes);
}

#[test]
fn a_chain_of_functions_is_not_copied_at_each_level() {
    assert_within(cost(&generated::chain_of_functions(2000)), 200, 2000 * 50);
}

#[test]
fn variables_are_not_passed_along_each_edge_to_an_error_label() {
    assert_within(cost(&generated::calls_with_one_error_label(4000)), 200, 4000 * 100);
}

#[test]
fn nor_are_variables_that_passes_take_out_of_memory() {
    let source =
        generated::calls_with_one_error_label(4000).replace("if (t", "if (*same(&t").replace(") release", ")) release");
    assert_within(cost(&format!("static void **same(void **p) {{ return p; }}\n{source}")), 300, 4000 * 100);
}

#[test]
fn an_automaton_stays_small() {
    assert_within(cost(&generated::automaton(3000)), 200, 3000 * 120);
}

#[test]
fn long_lived_values_are_not_followed_through_each_block_on_the_ports() {
    let scratch = Scratch::new();
    scratch.write("generated.c", generated::long_lived_variables(1500));
    for platform in Platform::PORTS {
        let mut compiler = scratch.inside(platform.gantry());
        let ended = compiler.args(["-O2", "generated.c", "-o", "program"]).spawn().unwrap().wait4().unwrap();
        assert!(ended.status.success());
        let megabytes = ended.rusage.maxrss >> 20;
        assert!(megabytes < 400, "{megabytes} MB of memory for {}", platform.name());
        assert!(platform.program(scratch.path("program")).status().unwrap().success());
    }
}

#[test]
fn an_immediate_that_has_a_fallback_forces_no_inlining() {
    let source = r#"
        #include <emmintrin.h>
        #define FOUR(code) code code code code
        void use(int);
        __m128i vector;
        static void leaf(int n) {
            if (__builtin_constant_p(n) && n < 64) asm volatile("" :: "i"(n)); else asm volatile("" :: "r"(n));
            if (!__builtin_constant_p(n) || n > 255) use(n); else vector = _mm_shufflehi_epi16(vector, n);
            FOUR(FOUR(FOUR(use(n);)))
        }
        static void twig(int n) { FOUR(leaf(n++);) }
        static void branch(int n) { FOUR(twig(n++);) }
        void trunk(int n) { FOUR(branch(n++);) }"#;
    assert_within(cost(source), 200, 3000);
}
