use super::*;

const USE: [&str; 2] = ["-O2", "-fprofile-use"];

/// The folder, and what the program prints on the ways that its training did not take.
fn trained(platform: Platform, flags: &[&str]) -> (Scratch, String) {
    let scratch = with_source("machine.c");
    build(&scratch, platform, &["-O0"]);
    let expected = run(&scratch, platform, &["unusual"]);
    build(&scratch, platform, &[&["-O2", "-fprofile-generate"], flags].concat());
    run(&scratch, platform, &[]);
    (scratch, expected)
}

#[test]
fn calls_and_switches_follow_the_profile_and_keep_their_meaning() {
    for platform in Platform::ALL.into_iter().chain(Platform::PORTS) {
        let (scratch, expected) = trained(platform, &[]);
        let remarks = build(&scratch, platform, &["-O2", "-fprofile-use", "-Rpass=promote-calls|order-switches"]);
        for wanted in ["'increment' is called directly", "13 is tested first", "400000 is tested first"] {
            assert!(remarks.contains(wanted), "{platform:?}: {remarks}");
        }
        assert!(!remarks.contains("warning") && !remarks.contains("'negate'"), "{remarks}");
        assert_eq!(run(&scratch, platform, &["unusual"]), expected);
    }
}

#[test]
fn counts_are_facts_of_a_stored_module() {
    let (scratch, _) = trained(Platform::Linux, &[]);
    run(&scratch, Platform::Linux, &[]);
    let none = ["--passes=none", "--emit=clif"];
    scratch.gantry().args(["-O2", "-fprofile-use", "a.c"]).args(none).succeeds();
    let text = scratch.read_text("a.clif");
    for wanted in ["counts 20000 ", "counts 0 ", "weights=20000,2 ", "targets="] {
        assert!(text.contains(wanted), "{wanted} is not in {text}");
    }
    assert_eq!(scratch.gantry().args(["a.clif", "-o", "-"]).args(none).succeeds(), text);
    let remarks = scratch.gantry().args(["-O2", "-c", "a.clif", "-Rpass=promote-calls"]).finish().stderr;
    assert!(remarks.contains("'increment' is called directly"), "{remarks}");
}

#[test]
fn a_static_function_of_another_file_is_called_directly_after_merging() {
    let scratch = Scratch::new();
    scratch.write(
        "b.c",
        "static int step(int x) { return x + 3; } int (*action)(int) = step; void clear(void) { action = 0; }",
    );
    scratch.write(
        "a.c",
        "extern int (*volatile action)(int);
        static int step(int x) { return x - 1; }
        int main(void) { int x = 0; for (int i = 0; i < 1000; i++) x = step(action(x)); return x - 2000; }",
    );
    build(&scratch, Platform::Linux, &["b.c", "-O2", "-flto", "-fprofile-generate"]);
    run(&scratch, Platform::Linux, &[]);
    let remarks = build(&scratch, Platform::Linux, &["b.c", "-O2", "-flto", "-fprofile-use", "-Rpass=promote-calls"]);
    assert!(remarks.contains("is called directly") && !remarks.contains("warning"), "{remarks}");
    run(&scratch, Platform::Linux, &[]);
}

#[test]
fn a_profile_is_found_in_a_folder_or_by_its_name() {
    let (scratch, _) = trained(Platform::Linux, &["-fprofile-dir=counts"]);
    assert_eq!(build(&scratch, Platform::Linux, &["-O2", "-fprofile-use=counts"]), "");
    let file = fs::read_dir(scratch.path("counts")).unwrap().next().unwrap().unwrap().path();
    assert!(file.to_string_lossy().ends_with("#a.gcda"), "{file:?}");
    fs::rename(file, scratch.path("other.gcda")).unwrap();
    assert_eq!(build(&scratch, Platform::Linux, &["-O3", "-fprofile-use=other.gcda"]), "");
}

#[test]
fn a_missing_profile_is_a_warning_that_options_control() {
    let scratch = with_source("machine.c");
    assert!(build(&scratch, Platform::Linux, &USE).ends_with("a.gcda' is not there [-Wmissing-profile]\n"));
    for quiet in ["-w", "-Wno-missing-profile"] {
        assert_eq!(build(&scratch, Platform::Linux, &["-fprofile-use", quiet]), "");
    }
    let error = scratch.gantry().args(["-c", "a.c", "-fprofile-use", "-Werror"]).fails();
    assert!(error.contains("[-Werror=missing-profile]") && !scratch.path("a.o").exists(), "{error}");
}

#[test]
fn only_the_functions_that_changed_lose_their_counts() {
    let (scratch, expected) = trained(Platform::Linux, &[]);
    let changed = scratch.read_text("a.c").replace("case 15:", "case 999: abort(); case 15:");
    scratch.write("a.c", format!("int added(void) {{ return 0; }}\n{changed}"));
    let warnings = build(&scratch, Platform::Linux, &USE);
    let [added, dense] = warnings.lines().collect::<Vec<_>>()[..] else { panic!("{warnings}") };
    assert!(added.starts_with("a.c:1:") && added.ends_with("no counts for 'added' [-Wmissing-profile]"), "{added}");
    assert!(dense.contains("'dense' has changed") && dense.ends_with("[-Wcoverage-mismatch]"), "{dense}");
    assert_eq!(run(&scratch, Platform::Linux, &["unusual"]), expected);
}

/// With the hash at its end made right, as if a program had written these counts.
fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let ([words @ .., seal, _], _) = bytes.as_chunks_mut() else { panic!("the file is too short") };
    let add = |hash: u32, &word: &[u8; 4]| (hash.rotate_left(5) ^ u32::from_le_bytes(word)).wrapping_mul(16_777_619);
    *seal = words.iter().fold(0, add).to_le_bytes();
    bytes
}

#[test]
fn one_wrong_bit_is_noticed_by_the_compiler_and_by_the_next_run() {
    let (scratch, _) = trained(Platform::Linux, &[]);
    let whole = scratch.read("a.gcda");
    let mut damaged = whole.clone();
    damaged[whole.len() / 2] ^= 4;
    scratch.write("a.gcda", damaged);
    assert!(scratch.gantry().args(["-c", "a.c"]).args(USE).finish().stderr.contains("is damaged"));
    let ran = scratch.inside(Platform::Linux.program(scratch.path("a.exe"))).finish();
    assert!(ran.stderr.contains("replacing counts") && scratch.read("a.gcda") == whole, "{}", ran.stderr);
}

#[test]
fn no_damage_to_a_profile_changes_the_program() {
    let (scratch, expected) = trained(Platform::Linux, &[]);
    let whole = scratch.read("a.gcda");
    for length in [0, 7, 40, whole.len() / 2, whole.len() - 1] {
        scratch.write("a.gcda", &whole[..length]);
        assert!(build(&scratch, Platform::Linux, &USE).contains("is damaged [-Wcoverage-mismatch]"), "{length}");
    }
    let mut seed = 1u64;
    for _ in 0..24 {
        let mut damaged = whole.clone();
        for _ in 0..2 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let start = (seed >> 33) as usize % (whole.len() - 4);
            damaged[start..start + 4].fill((seed >> 20) as u8 | 0x80);
        }
        scratch.write("a.gcda", sealed(damaged));
        build(&scratch, Platform::Linux, &USE);
        assert_eq!(run(&scratch, Platform::Linux, &["unusual"]), expected);
    }
}

#[test]
fn a_profile_of_gcc_is_named_as_such() {
    let scratch = with_source("machine.c");
    scratch.inside(Platform::Linux.gcc()).args(["-fprofile-generate", "a.c", "-o", "a.exe"]).succeeds();
    run(&scratch, Platform::Linux, &[]);
    assert!(build(&scratch, Platform::Linux, &USE).contains("another compiler"));
}

#[test]
fn counts_that_raced_need_the_correction() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "volatile int v; int main(void) { for (int i = 0; i < 777; i++) { if (i % 7) v++; if (i % 3) v++; } }",
    );
    build(&scratch, Platform::Linux, &["-fprofile-generate"]);
    run(&scratch, Platform::Linux, &[]);
    let whole = scratch.read("a.gcda");
    let (words, _) = whole.as_chunks();
    let is_count = |&index: &usize| [111, 259, 518, 666, 777].contains(&u32::from_le_bytes(words[index]));
    let warns_if_lost = |index: usize| {
        scratch.write("a.gcda", sealed([&whole[..4 * index], &[0; 4], &whole[4 * index + 4..]].concat()));
        assert_eq!(build(&scratch, Platform::Linux, &["-O2", "-fprofile-use", "-fprofile-correction"]), "");
        build(&scratch, Platform::Linux, &USE).contains("do not add up")
    };
    assert!((0..words.len()).filter(is_count).any(warns_if_lost));
}

#[test]
fn a_plugin_gets_counts_through_inlining_and_estimates_without_them() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        "void rare(void);
        static void check(int i) { if (i % 8 == 0) rare(); }
        int main(void) { for (volatile int i = 0; i < 800; i++) check(i); }
        __attribute__((noipa)) void rare(void) {}",
    );
    scratch.write(
        "show.c",
        r#"#include <gantry.h>
        #include <stdio.h>
        static void run(GantryFunction *f, void *state) {
            GantryFrequencyTable table = gantry_frequencies(f);
            for (size_t inst = 0; inst < f->insts.count; inst++)
                if (f->insts.data[inst].op.opcode == GANTRY_OP_CALL)
                    fprintf(stderr, "%d x %.0f\n", (int)gantry_function_counts(f).entry, table.blocks.data[f->insts.data[inst].block]);
        }
        GANTRY_PLUGIN("show") {
            gantry_add_pass(&(GantryPassInfo){.name = "show", .run = run});
        }"#,
    );
    let show = ["-O2", "-fplugin=show.c", "--passes=bottom-up(inline(size=40)), dead-symbols, cleanup, rotate, show"];
    assert_eq!(build(&scratch, Platform::Linux, &show), "0 x 4\n");
    build(&scratch, Platform::Linux, &["-O2", "-fprofile-generate"]);
    run(&scratch, Platform::Linux, &[]);
    assert_eq!(build(&scratch, Platform::Linux, &[&show[..], &["-fprofile-use"]].concat()), "1 x 100\n");
    let after_a_level =
        build(&scratch, Platform::Linux, &["-O2", "-fplugin=show.c", "--passes=O3, show", "-fprofile-use"]);
    assert_eq!(after_a_level, "1 x 100\n");
}

#[test]
fn a_build_that_counts_says_that_it_uses_no_profile() {
    let scratch = with_source("machine.c");
    let said = build(&scratch, Platform::Linux, &["-fprofile-use", "--coverage"]);
    assert!(said.contains("-fprofile-use has no effect"), "{said}");
}
