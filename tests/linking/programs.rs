//! Whole programs, from each compiler and with each linker.

use crate::support::{HELLO, MSVC, Project, assert_has, assert_lacks};
use gantry_targets::{Architecture, CpuFeature};
use gantry_test_support::{Platform, Run};

pub const FEATURES: &[&str] = &["features.c", "other.c"];
const EXPECTED: &str = "123 relocated pointers\n1 3 -1 4\n42 0 0\n4 7\natexit\ndestructor\n";

#[track_caller]
pub fn check_links(project: &Project, option_sets: &[&str]) {
    for options in option_sets {
        assert_eq!(project.output_of(&format!("features.o other.o {options}")), EXPECTED, "{options}");
    }
}

#[test]
fn objects_from_gcc_link_as_every_kind_of_elf_program() {
    let project = Project::new(Platform::Linux).with_data(FEATURES);
    project.gcc("-c -O1 -g -fstack-protector-all features.c other.c").succeeds();
    let kinds = ["", "-no-pie", "-static", "-static-pie", "--sysroot=builtin", "-s -Wl,--gc-sections"];
    check_links(&project, &kinds);
    check_links(&project, &["-fuse-ld=lld", "-fuse-ld=bfd"]);
}

#[test]
fn objects_from_mingw_gcc_and_clang_link_as_pe_programs() {
    let project = Project::new(Platform::Windows).with_data(FEATURES);
    project
        .gcc("-c -O1 -g -ffunction-sections -fstack-protector-all -D_FORTIFY_SOURCE=2 features.c other.c")
        .succeeds();
    check_links(&project, &["", "-s -Wl,--gc-sections", "-fuse-ld=lld"]);
    project.gcc("-c -Wa,-mbig-obj features.c other.c").succeeds();
    check_links(&project, &[""]);
    project.clang("--target=x86_64-w64-mingw32 -c -O1 -ffunction-sections features.c other.c").succeeds();
    check_links(&project, &["", "-Wl,--gc-sections"]);
}

#[test]
fn gantry_builds_the_program_from_source_and_from_an_archive() {
    for (platform, target) in [(Platform::Linux, ""), (Platform::Windows, ""), (Platform::Windows, MSVC)] {
        let project = Project::new(platform).with_data(FEATURES);
        project.gantry(&format!("{target} -c -O2 features.c other.c")).succeeds();
        project.subcommand("ar rcs libother.a other.o").succeeds();
        check_links(&project, &[target]);
        assert_eq!(project.output_of(&format!("{target} -L. -lother features.o")), EXPECTED);
    }
}

/// MinGW's libgcc ignores the rounding mode, so Linux's is the reference for both platforms.
#[test]
fn the_runtime_computes_what_libgcc_computes() {
    let detectable = CpuFeature::all(Architecture::X86_64)
        .iter()
        .filter(|feature| feature.runtime_bit.is_some())
        .map(|feature| feature.name);
    let supports: String =
        detectable.chain(["x86-64-v2", "x86-64-v3"]).map(|name| format!("SUPPORTS({name:?})\n")).collect();
    let mut expected = None;
    for platform in Platform::ALL {
        let project = Project::new(platform).with_data(&["arithmetic.c"]);
        project.write("supports.inc", &supports).gcc("-c arithmetic.c").succeeds();
        let expected = expected.get_or_insert_with(|| {
            project.gcc("arithmetic.o -lm -o reference").succeeds();
            project.program("reference").succeeds()
        });
        let found = project.output_of("arithmetic.o");
        assert_eq!(found.lines().count(), expected.lines().count());
        let wrong: Vec<_> = found.lines().zip(expected.lines()).filter(|(ours, theirs)| ours != theirs).collect();
        assert!(wrong.is_empty(), "{platform:?}: {wrong:#?}");
    }
}

#[test]
fn wide_atomics_from_gcc_lose_no_update() {
    // Debian's winpthreads runs no cleanup handler in pthread_exit.
    for (platform, expected) in
        [(Platform::Linux, "80000 80000 80000 4\n"), (Platform::Windows, "80000 80000 80000 0\n")]
    {
        let project = Project::new(platform).with_data(&["atomics.c"]);
        project.gcc("-c -O1 atomics.c").succeeds();
        assert_eq!(project.output_of("atomics.o -static -pthread -latomic"), expected);
    }
}

#[test]
fn a_link_reads_no_file_of_gcc_and_does_not_depend_on_the_cache() {
    for platform in Platform::ALL {
        let project = Project::new(platform).with_data(FEATURES);
        project.write("hello.c", HELLO).gantry("-c hello.c features.c other.c").succeeds();
        let link = |line: &str| project.gantry(line).env("GANTRY_CACHE_DIR", project.folder.path("cache")).finish();
        assert!(link("hello.o -o cold.exe").status.success());
        let shown = link("-v features.o other.o -o full.exe").stderr;
        assert_has(&shown, &["libgantry-helpers.a"]);
        // The system's libgcc_s is a process's one unwinder, and is only offered.
        assert_lacks(&shown, &["/gcc/", "libgcc.a", "libgcc_eh", "-lgcc", "crtbegin"]);
        assert!(!project.folder.read("full.exe").windows(6).any(|bytes| bytes == b"libgcc"), "{platform:?}");
        assert!(link("hello.o -o warm.exe").status.success());
        assert!(project.folder.read("cold.exe") == project.folder.read("warm.exe"), "{platform:?}");
    }
}

#[test]
fn first_links_at_once_share_one_cache() {
    let project = Project::new(Platform::Windows);
    project.write("hello.c", HELLO).gantry("-c hello.c").succeeds();
    std::thread::scope(|scope| {
        for index in 0..16 {
            let mut link = project.gantry(&format!("hello.o -o {index}.exe"));
            link.env("GANTRY_CACHE_DIR", project.folder.path("cache"));
            scope.spawn(move || link.succeeds());
        }
    });
    assert!((1..16).all(|index| project.folder.read(format!("{index}.exe")) == project.folder.read("0.exe")));
    assert_eq!(project.program("15.exe").succeeds(), "hello\n");
}

#[test]
fn a_home_that_cannot_be_written_is_replaced_by_a_private_temporary_folder() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new(Platform::Windows);
    project.write("hello.c", HELLO).write("home", "a file, which not even root can write into").write("tmp/keep", "");
    let build = || {
        let mut build = project.gantry("hello.c");
        build.env_remove("GANTRY_CACHE_DIR").env_remove("XDG_CACHE_HOME");
        build.env("HOME", project.folder.path("home")).env("TMPDIR", project.folder.path("tmp"));
        build
    };
    build().succeeds();
    let entries = std::fs::read_dir(project.folder.path("tmp")).unwrap().map(|entry| entry.unwrap().path());
    let [cache] = &entries.filter(|path| path.is_dir()).collect::<Vec<_>>()[..] else { panic!("expected one folder") };
    assert_eq!(cache.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    std::fs::set_permissions(cache, PermissionsExt::from_mode(0o777)).unwrap();
    assert_has(&build().fails(), &["GANTRY_CACHE_DIR"]);
}

#[test]
fn wrapping_groups_and_whole_archives_work_on_both_platforms() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        project.write(
            "main.c",
            "int a(int); int __real_a(int); int __wrap_a(int n) { return 10 * __real_a(n); }\n\
            int printf(const char *, ...); int main(void) { printf(\"%d\\n\", a(1)); }",
        );
        project.write("a.c", "int b(void); int a(int n) { return n + b(); }");
        project.write("b.c", "int c(void); int b(void) { return c(); }");
        project.write("c.c", "int c(void) { return 2; }");
        project
            .write("d.c", "int puts(const char *); __attribute__((constructor)) static void d(void) { puts(\"d\"); }");
        project.gcc("-c main.c a.c b.c c.c d.c").succeeds();
        project.binutil("ar", "rc libac.a a.o c.o d.o").succeeds();
        project.binutil("ar", "rcT libb.a b.o").succeeds();
        assert_eq!(project.output_of("main.o -L. -Wl,--start-group -lac -lb -Wl,--end-group -Wl,--wrap=a"), "30\n");
        let whole = "main.o -Wl,--wrap,a,--whole-archive libac.a -Wl,--no-whole-archive,--as-needed,-O1 -L. -l:libb.a";
        assert_eq!(project.output_of(whole), "d\n30\n");
        assert_has(&project.gantry("-Wl,--version").succeeds(), &["Gantry", "GNU ld"]);
    }
}

#[test]
fn objects_merge_into_one() {
    for platform in Platform::ALL {
        let project = Project::new(platform).with_data(FEATURES);
        project.gantry("-r -fvisibility=hidden features.c other.c -o both.o").succeeds();
        assert_eq!(project.output_of("both.o -Wl,-Map=out.map"), EXPECTED);
        assert_has(&project.folder.read_text("out.map"), &[".text", "from_archive"]);
        project.gcc("-c -g features.c other.c").succeeds();
        project.gantry("-r features.o other.o -o both.o").succeeds();
        project.gcc("both.o -o by-gcc.exe").succeeds();
        assert_eq!(project.program("by-gcc.exe").succeeds(), EXPECTED);
    }
}

#[test]
fn a_link_takes_more_objects_than_may_be_open_at_once() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        project.write("hello.c", HELLO).write("part.c", "static int unused;").gcc("-c hello.c part.c").succeeds();
        let parts: Vec<String> = (0..200).map(|index| format!("{index}.o")).collect();
        parts.iter().for_each(|name| _ = project.write(name, project.folder.read("part.o")));
        let link = project.gantry("hello.o -o out.exe");
        let mut limited = project.command(gantry_test_support::tool("prlimit", "util-linux"), "--nofile=100");
        limited.arg(link.get_program()).args(link.get_args()).args(parts).succeeds();
        assert_eq!(project.program("out.exe").succeeds(), "hello\n");
    }
}

#[test]
fn beginners_programs_work_on_windows() {
    let by_hand = "__declspec(dllimport) int __cdecl __attribute__((__nothrow__)) printf(const char *, ...);\n\
        int main(void) { printf(\"x%d\", 1); }";
    let project = Project::new(Platform::Windows);
    for target in ["", MSVC] {
        project.write("a.c", "void main() { printf(\"x\"); }").gantry(&format!("{target} a.c")).succeeds();
        assert_eq!(project.program("a.exe").finish().stdout, "x");
        assert_eq!(project.write("a.c", by_hand).output_of(&format!("{target} -w a.c")), "x1");
    }
    assert_eq!(project.output_of("-w a.c -fuse-ld=bfd"), "x1");
}
