//! What the loader sees, on every processor.

use super::{HERE, PROCESSORS};
use crate::support::{Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run, tool};

/// The ways to compile and link a program.
const KINDS: [(&str, &str); 4] =
    [("-fPIE", ""), ("-fPIC", "-Wl,-z,now,--gc-sections"), ("-fno-pie", "-no-pie"), ("-fPIC", "-static")];

#[test]
fn every_thread_local_model_finds_its_variables() {
    let variables = "_Thread_local _Alignas(128) char NAME(wide) = 5; static _Thread_local long first = 1, second, zeros[700];\n\
        extern _Thread_local int foreign;\n\
        long NAME(sum)(int step) { first += step; second += 2 * step; zeros[699] += step;\n\
        volatile long address = (long)&NAME(wide); return address % 128 + NAME(wide) + first + second + zeros[699] + foreign; }";
    let main = "#include <pthread.h>\n#include <stdio.h>\nlong own_sum(int), far_sum(int);\n\
        void *show(void *step) { printf(\"%ld %ld \", own_sum((long)step), far_sum((long)step)); return 0; }\n\
        int main(void) { pthread_t thread; show((void *)1); pthread_create(&thread, 0, show, (void *)10); pthread_join(thread, 0); show(0); }";
    for platform in PROCESSORS {
        let project = Project::new(platform);
        let dialects: &[&str] = match platform {
            Platform::Linux => &["-fno-plt", "-mtls-dialect=gnu2", "-mcmodel=large"],
            Platform::Aarch64 => &["-mtls-dialect=trad"],
            _ => &[],
        };
        project.objects("-fPIC", &[("main.c", main), ("foreign.c", "_Thread_local int foreign = 100;")]);
        for model in ["", "-ftls-model=initial-exec"].iter().chain(dialects) {
            project.objects(&format!("-O2 -fPIC {model} -DNAME(n)=own_##n"), &[("own.c", variables)]);
            project.objects(&format!("-O2 -fPIC {model} -DNAME(n)=far_##n"), &[("far.c", variables)]);
            project.gantry("-shared far.o foreign.o -o libfar.so").succeeds();
            for rest in [&format!("{HERE} -lfar"), "far.o foreign.o -no-pie", "far.o foreign.o -static"] {
                let printed = project.output_of(&format!("main.o own.o -pthread {rest}"));
                assert_eq!(printed, "110 110 146 146 110 110 ", "{platform:?} {model} {rest}");
            }
        }
    }
}

#[test]
fn a_function_or_variable_has_one_address_everywhere() {
    let library = "static int one(void) { return 1; } static void *choose(void) { return one; }\n\
        int chosen(void) __attribute__((ifunc(\"choose\"))); int plain(void) { return 2; }\n\
        _Alignas(64) int counter = 3; extern int other_name __attribute__((weak, alias(\"counter\")));\n\
        void *seen(int n) { return n == 0 ? (void *)chosen : n == 1 ? (void *)plain : &other_name; }";
    let main = "int printf(const char *, ...), chosen(void), plain(void); extern int counter; void *seen(int);\n\
        static int four(void) { return 4; } static void *pick(void) { return four; } int own(void) __attribute__((ifunc(\"pick\")));\n\
        __attribute__((weak)) int absent(void); void *const stored[] = {chosen, plain, &counter, own};\n\
        int main(void) { void *volatile taken[] = {chosen, plain, &counter, own};\n\
        for (int n = 0; n < 3; n++) printf(\"%d\", taken[n] == seen(n) && ((void *const volatile *)stored)[n] == seen(n));\n\
        printf(\" %d%d%d%d %d\", chosen(), plain(), counter, own(), absent ? absent() : taken[3] == stored[3]); }";
    for platform in PROCESSORS {
        let project = Project::new(platform);
        project.library("f", library, "");
        for (compile, link) in KINDS {
            project.objects(compile, &[("main.c", main)]);
            let library = if link == "-static" { "f.o" } else { "-lf" };
            assert_eq!(
                project.output_of(&format!("main.o {link} {HERE} {library}")),
                "111 1234 1",
                "{platform:?} {link}"
            );
        }
    }
}

#[test]
fn a_copied_constant_stays_read_only() {
    let project = Project::new(Platform::Linux);
    project.library("c", "const int limit = 1;", "-o libconstant.so");
    project.objects("", &[("main.c", "extern const int limit; int main(void) { *(volatile int *)&limit = 2; }")]);
    assert_eq!(
        project.agreed(&format!("main.o {HERE} -lconstant"), |project| project.program("out").finish().status.code()),
        None
    );
}

#[test]
fn imports_exports_and_versions_are_gnu_lds() {
    let source = "#include <stdio.h>\n#include <string.h>\n__attribute__((weak)) int optional(void); int needed(void);\n\
        extern int weak_import(void) __attribute__((weak)); int data = 1; _Thread_local int per_thread;\n\
        __attribute__((visibility(\"protected\"))) int guarded(void) { return puts(\"\") + optional() + needed() + weak_import(); }\n\
        __attribute__((visibility(\"hidden\"))) int inner; __attribute__((weak)) int api_soft(void) { return 0; }\n\
        __attribute__((symver(\"get@V1\"))) int old_get(void) { return 1; } __attribute__((symver(\"get@@V2\"))) int new_get(void) { return 2; }\n\
        int api_new(void) { return data; } int api_private(void) { return 0; } int main(void) { return 0; }";
    let script = "V1 { global: api_*; data; get; local: api_private; };\n# a comment\nV2 { global: api_n?w; \"guarded\"; get; local: *; } V1;";
    for platform in PROCESSORS {
        let project = Project::new(platform);
        project.library(
            "base",
            "int weak_import(void) { return 0; } int needed(void) { return 0; }",
            "-Wl,-soname,libbase.so,--default-symver",
        );
        project
            .objects("-fPIC", &[("a.c", source)])
            .write("a.map", script)
            .write("open.map", "V1 { get; }; V2 { get; };");
        for options in [
            "--version-script=a.map",
            "--version-script=open.map",
            "--version-script=open.map,-Bsymbolic,-z,now,-z,nodelete",
        ] {
            let line = format!("-shared a.o -L. -Wl,--as-needed -lbase -Wl,-soname,liba.so.1,{options}");
            let (interface, _) = project.agreed(&line, |project| {
                let mut entries = project.loader_entries();
                // GNU ld's rewrites of thread-local accesses decide whether the loader is named.
                entries.retain(|entry| !entry.contains("ld-linux"));
                (project.interface(), entries)
            });
            let expected = [
                "get@V1 ",
                "get@@V2 ",
                "weak_import@libbase.so FUNC WEAK",
                "optional NOTYPE WEAK",
                "V2 OBJECT GLOBAL DEFAULT ABS",
            ];
            assert_has(&interface.join("\n"), &expected);
        }
    }
}

#[test]
fn options_choose_which_definitions_a_program_replaces() {
    let project = Project::new(Platform::Linux);
    let library = "int data = 1; int first(void) { return 1; } int second(void) { return 1; }\n\
        int value(void) { return 100 * data + 10 * first() + second(); }";
    let main = "int printf(const char *, ...), value(void), data = 2; int first(void) { return 2; } int second(void) { return 2; }\n\
        int main(void) { printf(\"%d\", value()); }";
    project.objects("-fPIC", &[("library.c", library), ("main.c", main)]).write("list", "{ first; };");
    project.gantry("-shared library.o -o out").succeeds();
    project.gcc("main.o ./out -o main").succeeds();
    let cases =
        [("-O1", "222"), ("-Bsymbolic", "111"), ("-Bsymbolic-functions", "211"), ("--dynamic-list=list", "121")];
    for (option, expected) in cases {
        assert_eq!(
            project.agreed(&format!("-shared library.o -Wl,{option}"), |project| project.program("main").succeeds()),
            expected
        );
    }
}

#[test]
fn calls_are_bound_lazily_unless_asked() {
    let main = "#include <dlfcn.h>\n#include <stdio.h>\nint main(void) { printf(\"%d\", !!dlopen(\"./libplugin.so\", RTLD_LAZY)); }";
    for platform in PROCESSORS {
        let project = Project::new(platform);
        project.objects("", &[("main.c", main)]);
        for (options, expected) in [("", "1"), ("-Wl,-z,now", "0"), ("-Wl,-z,now,-z,lazy", "1")] {
            project.library("plugin", "int absent(void); int unused(void) { return absent(); }", options);
            assert_eq!(project.output_of("main.o"), expected);
        }
    }
}

#[test]
fn packed_relocations_reach_every_pointer() {
    let mut random = fastrand::Rng::with_seed(5);
    let slots: Vec<usize> =
        (0..2000).filter(|slot| random.usize(..if slot % 500 < 250 { 2 } else { 90 }) == 0).collect();
    let entries: String = slots.iter().map(|slot| format!("[{slot}] = bytes + {slot}, ")).collect();
    let main = format!(
        "int printf(const char *, ...); char bytes[2000], *table[2000] = {{{entries}}};\n\
        struct __attribute__((packed)) {{ char pad; char *odd; }} packed = {{0, bytes}};\n\
        int main(void) {{ int right = packed.odd == bytes; for (int n = 0; n < 2000; n++) right += table[n] == bytes + n; printf(\"%d\", right); }}"
    );
    for platform in PROCESSORS {
        let project = Project::new(platform);
        project.objects("", &[("main.c", &main)]);
        assert_eq!(project.output_of("main.o -Wl,-z,pack-relative-relocs"), (slots.len() + 1).to_string());
        assert_has(&project.binutil("readelf", "-dVW out.exe").succeeds(), &["(RELR)", "GLIBC_ABI_DT_RELR"]);
    }
}

#[test]
fn other_tools_accept_every_kind_of_output() {
    let project = Project::new(Platform::Linux).with_data(crate::programs::FEATURES);
    project.gantry("-c -g -O2 -fPIC features.c other.c").succeeds();
    let expected = project.output_of("features.o other.o");
    for options in ["", "-no-pie", "-Wl,-z,now,--gc-sections,--hash-style=both", "-Wl,-z,noseparate-code,-z,norelro"] {
        project.gantry(&format!("features.o other.o -o out {options}")).succeeds();
        project.lint("out");
        project.command(tool("dwz", "dwz"), "out").succeeds();
        project.binutil("strip", "out").succeeds();
        assert_eq!(project.printed(), expected);
    }
    for kind in ["-shared -g", "-r"] {
        project.gantry(&format!("-fPIC features.c other.c -o out {kind}")).succeeds();
        project.lint("out");
    }
}

#[test]
fn branch_protection_is_kept_only_if_every_object_has_it() {
    for (platform, option, mark) in
        [(Platform::Linux, "-fcf-protection", "IBT"), (Platform::Aarch64, "-mbranch-protection=bti", "BTI")]
    {
        let project = Project::new(platform);
        project.objects(
            &format!("-fPIC {option}"),
            &[("a.c", "int puts(const char *); void say(void) { puts(\"said\"); }")],
        );
        project.objects("-fPIC", &[("main.c", "void say(void); int main(void) { say(); }")]);
        let notes = |project: &Project| project.binutil("readelf", "-n out").succeeds().contains(mark);
        assert!(!project.agreed("-shared -nostartfiles a.o main.o", notes));
        assert!(project.agreed("-shared -nostartfiles a.o", notes));
        assert_eq!(project.output_of("main.o ./out"), "said\n");
        assert_lacks(&project.binutil("readelf", "-lW out").succeeds(), &["RWE"]);
    }
}
