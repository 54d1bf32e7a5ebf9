//! What a link says when it cannot be done.

use crate::support::{HELLO, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run};

#[test]
fn every_undefined_symbol_is_reported_with_its_object_and_function() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        project.write("main.c", "int lost(void), helper(void); extern int gone, far; int *pointer = &far;\n\
            int first(void) { return 1; } int second(void) { return lost(); }\nint main(void) { return gone + helper(); }");
        project.write("helper.c", "int deep(void); int helper(void) { return deep(); }").gcc("-c helper.c").succeeds();
        project.subcommand("ar rc libhelp.a helper.o").succeeds();
        let expected = [
            "undefined reference to 'lost' in function 'second' of main.c",
            "undefined reference to 'gone' in function 'main' of main.c",
            "undefined reference to 'far' in variable 'pointer' of main.c",
            "undefined reference to 'deep' in function 'helper' of ",
            "libhelp.a(helper.o)",
        ];
        assert_has(&project.gantry("main.c libhelp.a -o out.exe").fails(), &expected);
        assert_eq!(project.folder.names(), ["helper.c", "helper.o", "libhelp.a", "main.c"]);
        assert_has(&project.gantry("helper.o -lnowhere").fails(), &["cannot find -lnowhere"]);
        assert_has(&project.write("empty.c", "int x;").gantry("empty.c").fails(), &["undefined reference to 'main'"]);
    }
}

#[test]
fn a_duplicate_symbol_is_reported_with_both_objects() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        project.write("a.c", HELLO).write("b.c", HELLO).gcc("-c b.c").succeeds();
        assert_has(&project.gantry("a.c b.o").fails(), &["duplicate symbol 'main', defined in a.c and in ", "b.o\n"]);
        assert_eq!(project.output_of("a.c b.o -Wl,--allow-multiple-definition"), "hello\n");
    }
}

#[test]
fn a_truncated_object_or_archive_is_called_that() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        project.write("hello.c", HELLO).gcc("-c hello.c").succeeds();
        project.binutil("ar", "rc hello.a hello.o").succeeds();
        for suffix in ["o", "a"] {
            let (whole, name) = (project.folder.read(format!("hello.{suffix}")), format!("cut.{suffix}"));
            for length in [3, 10, 70, whole.len() / 2, whole.len() - 3] {
                assert_has(&project.write(&name, &whole[..length]).gantry(&name).fails(), &[&name, "truncated"]);
            }
            assert_has(&project.write(&name, "").gantry(&name).fails(), &[&name, "empty"]);
        }
    }
}

#[test]
fn a_foreign_object_or_archive_is_called_that() {
    for (platform, other, format) in
        [(Platform::Linux, Platform::Windows, "COFF"), (Platform::Windows, Platform::Linux, "ELF")]
    {
        let project = Project::new(platform);
        project.write("a.c", "int main(void) { return 0; }").command(other.gcc(), "-c a.c").succeeds();
        project.subcommand("ar rc liba.a a.o").succeeds();
        assert_has(&project.gantry("a.o").fails(), &["'a.o'", format, platform.triple()]);
        assert_has(&project.gantry("-L. -la").fails(), &["liba.a", "a.o", format]);
        project.gcc("-m32 -c a.c").succeeds();
        assert_has(&project.gantry("a.o").fails(), &["'a.o'", platform.triple()]);
        project.clang("-flto -c a.c").succeeds();
        assert_has(&project.gantry("a.o").fails(), &["'a.o'", "LLVM bitcode"]);
        assert_has(&project.write("a.o", "some text").gantry("a.o").fails(), &["'a.o' is not an object"]);
    }
}

#[test]
fn an_unknown_linker_option_is_refused() {
    for platform in Platform::ALL {
        let project = Project::new(platform);
        assert_has(&project.write("a.c", HELLO).gantry("a.c -Wl,--frobnicate").fails(), &["--frobnicate"]);
        assert_has(&project.gantry("a.c -fuse-ld=absent").fails(), &["ld.absent"]);
    }
}

#[test]
fn too_much_data_and_gccs_bytecode_are_called_that() {
    let project = Project::new(Platform::Linux);
    project.write("a.c", "char a[3ul << 30], b[3ul << 30]; int main(void) { return a[0] + b[0]; }");
    assert_has(&project.gantry("a.c").fails(), &["must fit in 2 GiB"]);
    project.gcc("-flto -c a.c").succeeds();
    assert_has(&project.gantry("a.o").fails(), &["-fno-lto"]);
}

#[test]
fn damaged_objects_never_crash_a_linker_or_a_listing() {
    let mut random = fastrand::Rng::with_seed(3);
    for platform in Platform::ALL {
        let project = Project::new(platform).with_data(&["features.c", "other.c"]);
        project.gcc("-c -O1 features.c other.c").succeeds();
        let whole = project.folder.read("other.o");
        for _ in 0..60 {
            let mut damaged = whole.clone();
            (0..3).for_each(|_| damaged[random.usize(..whole.len())] = random.u8(..));
            project.write("other.o", damaged);
            for mut command in [project.gantry("features.o other.o"), project.subcommand("dump -dhtr other.o")] {
                let ended = command.finish();
                assert!(matches!(ended.status.code(), Some(0 | 1)), "{}: {}", ended.status, ended.stderr);
                assert_lacks(&ended.stderr, &["internal", "panicked"]);
            }
        }
    }
}
