//! Which definition each symbol gets, and which links are refused.

use super::HERE;
use crate::support::{Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

const SHOW: &str = "int printf(const char *, ...), value(void); int main(void) { printf(\"%d\", value()); }";

#[test]
fn folders_are_searched_one_at_a_time_and_foreign_libraries_are_passed_over() {
    let project = Project::new(Platform::Linux);
    project.objects("", &[("main.c", SHOW), ("near.c", "int value(void) { return 1; }")]);
    project.write("first/keep", "").write("second/keep", "").write("foreign/keep", "");
    project.binutil("ar", "rc first/libv.a near.o").succeeds();
    project.library("v", "int value(void) { return 2; }", "-o second/libv.so");
    project.command(Platform::Aarch64.gcc(), "-shared -fPIC v.c -o foreign/libv.so").succeeds();
    assert_eq!(project.agreed("main.o -Lforeign -Lfirst -Lsecond -lv", Project::printed), "1");
    assert_eq!(project.agreed("main.o -Lsecond -Lfirst -lv -Wl,-rpath,$ORIGIN/second", Project::printed), "2");
    assert_eq!(project.agreed("main.o -Lsecond -Lfirst -Wl,-Bstatic -lv -Wl,-Bdynamic", Project::printed), "1");
}

#[test]
fn an_archive_serves_what_comes_before_it_and_only_then_what_would_fail() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        let (early, late) = ("int part(void) { return 1; }", "int part(void) { return 2; }");
        let user = "int part(void); int value(void) { return part(); }";
        project.objects("", &[("main.c", SHOW), ("early.c", early), ("late.c", late), ("user.c", user)]);
        project.binutil("ar", "rc early.a early.o").succeeds();
        project.binutil("ar", "rc both.a late.o user.o").succeeds();
        project.binutil("ar", "rc user.a user.o").succeeds();
        assert_eq!(project.output_of("main.o early.a both.a"), "2");
        assert_eq!(project.output_of("early.a user.a main.o"), "1");
        if platform == Platform::Linux {
            assert_has(
                &project.agreed("-shared early.a user.o", Project::interface).join("\n"),
                &["part NOTYPE GLOBAL DEFAULT UND"],
            );
        }
    }
}

/// Constructors show the order in which members were taken.
#[test]
fn members_of_random_archives_are_taken_in_gnu_lds_order() {
    const MEMBERS: usize = 24;
    let mut random = fastrand::Rng::with_seed(14);
    let project = Project::new(Platform::Linux);
    for member in 0..MEMBERS {
        // Two members define each name.
        let uses: String = (0..2).map(|_| format!(".quad s{}\n", random.usize(..MEMBERS / 2))).collect();
        let own = format!("s{}", member / 2);
        let text = format!(".data\n.weak {own}\n{own}:\n{uses}.section order,\"a\"\n.byte {}\n", b'a' + member as u8);
        project.write(&format!("{member}.s"), text).gantry(&format!("-c {member}.s")).succeeds();
    }
    let main = "#include <stdio.h>\nextern char s0, s1, __start_order[], __stop_order[]; char *volatile used[] = {&s0, &s1};\n\
        int main(void) { fwrite(__start_order, 1, __stop_order - __start_order, stdout); }";
    project.objects("", &[("main.c", main)]);
    for _ in 0..8 {
        let mut members: Vec<_> = (0..MEMBERS).map(|member| format!("{member}.o")).collect();
        random.shuffle(&mut members);
        for (archive, part) in ["a.a", "b.a", "c.a"].iter().zip(members.chunks(MEMBERS / 3)) {
            std::fs::remove_file(project.folder.path(archive)).ok();
            project.binutil("ar", &format!("rc {archive}")).args(part).succeeds();
        }
        assert!(project.agreed("main.o -Wl,-( a.a b.a c.a -Wl,-)", Project::printed).len() >= 2);
    }
}

#[test]
fn a_common_symbol_merges_or_takes_a_real_variable() {
    let project = Project::new(Platform::Linux);
    let main = "int printf(const char *, ...); char pad; int level, wide[2];\n\
        int main(void) { volatile long address = (long)wide; printf(\"%d %ld\", level, address % 256); }";
    let other = "int wide[9] __attribute__((aligned(256)));";
    project.objects("-fcommon", &[("main.c", main), ("other.c", other), ("real.c", "int level = 3;")]);
    project.objects("", &[("function.c", "void level(void) {}")]);
    project.binutil("ar", "rc real.a real.o").succeeds();
    project.binutil("ar", "rc function.a function.o").succeeds();
    project.library("level", "int level = 4;", "");
    project.gantry("-r main.o other.o -o both.o").succeeds();
    project.objects("", &[("narrow.c", "int wide[1] = {1};")]);
    assert_has(
        &project.gantry("both.o narrow.o").finish().stderr,
        &["'wide' has 36 bytes in both.o, but only 4 in narrow.o"],
    );
    for (inputs, expected) in [("function.a", "0 0"), ("real.a", "3 0"), ("-llevel", "4 0")] {
        assert_eq!(project.agreed(&format!("main.o other.o {HERE} {inputs}"), Project::printed), expected);
        assert_eq!(project.agreed(&format!("both.o {HERE} {inputs}"), Project::printed), expected);
    }
}

#[test]
fn a_programs_variable_does_not_replace_a_librarys_function() {
    let project = Project::new(Platform::Linux);
    project.library("clash", "int clash(void) { return 5; } int value(void) { return clash(); }", "");
    project.objects("", &[("main.c", SHOW), ("variable.c", "int clash = 1;")]);
    assert_eq!(project.agreed(&format!("main.o variable.o {HERE} -lclash"), Project::printed), "5");
}

#[test]
fn libraries_are_needed_in_the_order_in_which_they_serve() {
    let project = Project::new(Platform::Linux);
    project.library("one", "int value(void) { return 1; } int only(void) { return 0; }", "");
    project.library("two", "int value(void) { return 2; }", "");
    project.library("weak", "int maybe(void) { return 0; }", "");
    let extra = "int only(void); __attribute__((weak)) int maybe(void); int extra(void) { return only() + !maybe; }";
    project.objects("", &[("main.c", SHOW), ("extra.c", extra)]);
    let line = format!("{HERE} -Wl,--as-needed -lone main.o extra.o -lweak -ltwo -lone");
    assert_lacks(&project.agreed(&line, Project::loader_entries).join("\n"), &["libweak"]);
    assert_eq!(project.printed(), "2");
}

#[test]
fn a_library_of_a_library_decides_exports_but_serves_no_object() {
    let project = Project::new(Platform::Linux);
    project.write("deep/keep", "");
    project.library("low", "int hook(void) { return 1; } int low(void) { return hook(); }", "-o deep/liblow.so");
    project.library("top", "int low(void); int value(void) { return low(); }", "-Ldeep -llow -Wl,-rpath,$ORIGIN/deep");
    project.library("lost", "int low(void); int value(void) { return low(); }", "-Ldeep -llow");
    let direct = "int low(void); int direct(void) { return low(); }";
    project.objects("", &[("main.c", SHOW), ("hook.c", "int hook(void) { return 2; }"), ("direct.c", direct)]);
    assert_eq!(project.agreed(&format!("main.o hook.o {HERE} -ltop"), Project::printed), "2");
    project.refused("main.o direct.o -L. -ltop", &["'low' in function 'direct' of direct.o", "liblow.so has it"]);
    project.agreed(
        "main.o direct.o -L. -Wl,--copy-dt-needed-entries -ltop -Wl,--no-copy-dt-needed-entries",
        Project::loader_entries,
    );
    project.refused("main.o -L. -llost", &["undefined reference to 'low' in ./liblost.so", "liblow.so", "-rpath-link"]);
    project.agreed("main.o -L. -llost -Wl,-rpath-link,deep", Project::loader_entries);
}

#[test]
fn what_cannot_work_is_refused_with_its_cure() {
    let project = Project::new(Platform::Linux);
    project.library("data", "int plain; __thread int own; __attribute__((visibility(\"protected\"))) int kept;", "");
    let cases = [
        ("int x; int *f(void) { return &x; }", "-fno-pic", "-shared", "recompile with -fPIC"),
        (
            "int x; int f(void) { return x; }",
            "-fPIE",
            "-shared",
            "'x' in function 'f' of a.o cannot be used in a shared",
        ),
        ("int x; int *f(void) { return &x; }", "-fno-pic", "", "recompile with -fPIE"),
        ("__thread int x; int f(void) { return x; }", "-fPIE", "-shared", "recompile with -fPIC"),
        ("extern int own; int f(void) { return own; }", "", "-ldata", "'own' is thread-local in ./libdata.so"),
        ("extern __thread int plain; int f(void) { return plain; }", "", "-ldata", "takes 'plain' for thread-local"),
        ("extern int kept; int f(void) { return kept; }", "", "-ldata", "protected in ./libdata.so"),
        ("extern int plain __attribute__((visibility(\"hidden\"))); int *p = &plain;", "", "-shared -ldata", "hidden"),
        ("int g(void); int f(void) { return g(); }", "-fPIC", "-shared -Wl,-z,defs", "undefined reference to 'g'"),
        ("asm(\".text; .quad main\");", "", "-Wl,-z,text", "DT_TEXTREL"),
        ("asm(\".weak w; .hidden w; lea w(%rip), %rax\");", "", "", "cannot give a null address in a PIE"),
        ("asm(\".symver f, f@V9\"); void f(void) {}", "-fPIC", "-shared", "version V9"),
    ];
    for (source, compile, link, expected) in cases {
        project.objects(compile, &[("a.c", &format!("{source} int main(void) {{ return 0; }}"))]);
        project.refused(&format!("a.o -L. {link}"), &[expected]);
    }
}

#[test]
fn a_symbols_warning_is_shown_where_it_is_used() {
    let project = Project::new(Platform::Linux);
    let old =
        "void old(void) {} asm(\".section .gnu.warning.old; .string \\\"old is unsafe\\\", \\\"again\\\"; .text\");";
    project.objects(
        "",
        &[
            ("old.c", old),
            ("main.c", "void old(void); char *gets(char *); int main(int n, char **v) { old(); gets(*v); }"),
        ],
    );
    let said = project.gantry("main.o old.o").finish().stderr;
    assert_has(&said, &["function 'main' of main.o: old is unsafe", "main.o: the `gets' function is dangerous"]);
    assert!(!said.contains("again"), "{said}");
    assert_eq!(project.gantry("-shared old.o").finish().stderr, "");
    project.refused("main.o old.o -Wl,--fatal-warnings", &["old is unsafe"]);
}

#[test]
fn the_size_of_a_missing_symbol_is_not_taken_for_zero() {
    let project = Project::new(Platform::Linux);
    project.objects("", &[("a.s", ".data\n.quad elsewhere@SIZE\n")]);
    assert_has(&project.gantry("-shared a.o").fails(), &["'elsewhere'", "needs its size"]);
}

#[test]
fn a_stripped_partial_link_keeps_its_global_symbols() {
    let project = Project::new(Platform::Linux);
    let strong = "static int inner = 2; int value(void) { return inner; }";
    let weak = "__attribute__((weak)) int value(void) { return 1; }";
    project.objects("", &[("main.c", SHOW), ("strong.c", strong), ("weak.c", weak)]);
    project.gantry("-r -Wl,-s strong.o -o part.o").succeeds();
    assert_lacks(&project.binutil("nm", "part.o").succeeds(), &["inner"]);
    assert_eq!(project.output_of("main.o weak.o part.o"), "2");
}
