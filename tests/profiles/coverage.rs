use super::*;

fn counts_of(platform: Platform, flags: &[&str]) -> BTreeMap<u32, (u64, String)> {
    let scratch = with_source("ordinary.c");
    build(&scratch, platform, &[&["--coverage"], flags].concat());
    run(&scratch, platform, &[]);
    line_counts(&scratch, "a.gcda")
}

fn built_by_gcc() -> Scratch {
    let scratch = with_source("ordinary.c");
    scratch.inside(Platform::Linux.gcc()).args(["--coverage", "a.c", "-o", "a.exe"]).succeeds();
    run(&scratch, Platform::Linux, &[]);
    scratch
}

#[test]
fn lines_have_the_counts_that_gcc_gives_them() {
    let mut expected = line_counts(&built_by_gcc(), "a.gcda");
    assert_eq!(counts_of(Platform::Linux, &["-g"]), expected);
    assert_eq!(counts_of(Platform::Linux, &["--sysroot=builtin"]), expected);
    for platform in [Platform::Windows, Platform::Msvc].into_iter().chain(Platform::PORTS) {
        assert_eq!(counts_of(platform, &[]), expected, "{platform:?}");
    }
    // Optimizing changes no count, but a static function that nothing calls is not compiled.
    expected.retain(|_, (_, text)| !text.contains("never_called") && !text.contains("return x + 1"));
    assert_eq!(counts_of(Platform::Linux, &["-O2"]), expected);
}

#[test]
fn functions_and_branches_are_those_of_gcc() {
    let outline = |scratch: &Scratch| {
        let text = gcov(scratch, &["--branch-probabilities", "--branch-counts", "a.gcda"]);
        let calls = text.lines().filter_map(|line| line.strip_prefix("function ")?.split(" blocks").next());
        let taken = text
            .lines()
            .filter(|line| line.starts_with("branch"))
            .map(|line| line.split(' ').filter(|word| !word.is_empty()).nth(3));
        let mut facts: Vec<String> = calls.chain(taken.flatten()).map(str::to_owned).collect();
        facts.sort();
        facts
    };
    let scratch = with_source("ordinary.c");
    build(&scratch, Platform::Linux, &["--coverage"]);
    run(&scratch, Platform::Linux, &[]);
    assert_eq!(outline(&scratch), outline(&built_by_gcc()));
}

const LOOP: &str = "
    __attribute__((no_profile_instrument_function)) static int exempt(int x) { return x; }
    int main(void) {
        int sum = 0;
        for (int i = 0; i < 10; i++)
            sum += exempt(i); // runs 10
        return sum - 45;
    }";

fn counting_loop(flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", LOOP);
    build(&scratch, Platform::Linux, flags);
    scratch
}

#[test]
fn an_exempt_function_has_no_counts() {
    let scratch = counting_loop(&["-fprofile-arcs", "-ftest-coverage"]);
    run(&scratch, Platform::Linux, &[]);
    assert_stated_counts(&scratch, "a.gcda", 1);
    assert!(!line_counts(&scratch, "a.gcda").contains_key(&2));
}

#[test]
fn the_notes_leave_out_what_the_compiler_supplies() {
    let scratch = Scratch::new();
    scratch.write(
        "a.c",
        r#"#include <stdbit.h>
        #include <xmmintrin.h>
        __attribute__((target_clones("avx2", "default"))) int width(unsigned x) { return stdc_bit_width(x); }
        int main(void) {
            return _mm_comieq_ss(_mm_set_ss(width(5)), _mm_set_ss(4)); // runs 1
        }"#,
    );
    build(&scratch, Platform::Linux, &["--coverage"]);
    run(&scratch, Platform::Linux, &[]);
    assert_stated_counts(&scratch, "a.gcda", 1);
}

#[test]
fn notes_and_counts_can_be_had_apart() {
    for (option, written) in [("-ftest-coverage", "a.gcno"), ("-fprofile-arcs", "a.gcda")] {
        let scratch = counting_loop(&[option]);
        run(&scratch, Platform::Linux, &[]);
        assert_eq!(scratch.names(), ["a.c", "a.exe", written]);
    }
}

#[test]
fn the_files_go_beside_the_object_and_the_library_links_by_name() {
    let scratch = Scratch::new();
    scratch.write("a.c", LOOP);
    fs::create_dir(scratch.path("ünï code")).unwrap();
    for platform in Platform::ALL {
        scratch.inside(platform.gantry()).args(["--coverage", "-c", "a.c", "-o", "ünï code/b.c.o"]).succeeds();
        scratch.inside(platform.gantry()).args(["ünï code/b.c.o", "-lgcov", "-o", "a.exe"]).succeeds();
        run(&scratch, platform, &[]);
        assert_stated_counts(&scratch, "ünï code/b.c.gcda", 1);
        fs::remove_file(scratch.path("ünï code/b.c.gcda")).unwrap();
    }
}

#[test]
fn the_environment_moves_the_counts() {
    let scratch = counting_loop(&["--coverage"]);
    let folders = scratch.root().canonicalize().unwrap().components().count() - 1;
    let mut program = scratch.inside(Platform::Linux.program(scratch.path("a.exe")));
    program.env("GCOV_PREFIX", "new/folder").env("GCOV_PREFIX_STRIP", folders.to_string()).succeeds();
    fs::copy(scratch.path("a.gcno"), scratch.path("new/folder/a.gcno")).unwrap();
    assert_stated_counts(&scratch, "new/folder/a.gcda", 1);

    let scratch = counting_loop(&["-fprofile-generate=%q{WHERE}-of-%p"]);
    scratch.inside(Platform::Linux.program(scratch.path("a.exe"))).env("WHERE", "counts").succeeds();
    let is_made = |name: &String| name.strip_prefix("counts-of-").is_some_and(|process| process.parse::<u32>().is_ok());
    assert!(scratch.names().iter().any(is_made), "{:?}", scratch.names());
}

#[test]
fn counts_of_another_build_are_replaced() {
    let scratch = counting_loop(&["--coverage"]);
    run(&scratch, Platform::Linux, &[]);
    scratch.write("a.c", format!("\n{LOOP}"));
    build(&scratch, Platform::Linux, &["--coverage"]);
    for runs in [1, 2] {
        let ran = scratch.inside(Platform::Linux.program(scratch.path("a.exe"))).finish();
        assert_eq!(ran.stderr.contains("replacing counts"), runs == 1, "{}", ran.stderr);
        assert_stated_counts(&scratch, "a.gcda", runs);
    }
}

#[test]
fn a_file_that_cannot_be_written_does_not_stop_the_program() {
    let scratch = counting_loop(&["-fprofile-generate=a.c"]);
    let ran = scratch.inside(Platform::Linux.program(scratch.path("a.exe"))).finish();
    assert!(ran.status.success() && ran.stderr.contains("cannot open the file"), "{}", ran.stderr);
}

#[test]
fn the_last_prefix_map_that_matches_rewrites_the_notes() {
    let scratch = Scratch::new();
    scratch.write("old/a.c", LOOP);
    scratch.write("new/a.c", LOOP);
    for option in ["-ffile-prefix-map", "-fprofile-prefix-map"] {
        let maps = ["old=wrong", "old=new", "other=wrong"].map(|map| format!("{option}={map}"));
        scratch.gantry().args(["--coverage", "old/a.c", "-o", "a.exe"]).args(maps).succeeds();
        run(&scratch, Platform::Linux, &[]);
        let report = gcov(&scratch, &["a.gcda"]);
        assert!(report.contains("Source:new/a.c"), "{report}");
    }
}
