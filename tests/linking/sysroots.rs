//! `gantry sysroot` and `gantry targets`. Each test has a store of its own, and a script stands in for micromamba.

use crate::support::{HELLO, Project, assert_has, assert_lacks};
use gantry_test_support::{Platform, Run, tool};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

const LINUX: &str = "x86_64-unknown-linux-gnu";

fn isolated(project: &Project, mut command: Command) -> Command {
    command.env("GANTRY_CACHE_DIR", project.folder.path("store")).env("PATH", project.folder.path("bin"));
    command
}

fn sysroot(project: &Project, line: &str) -> Command {
    isolated(project, project.subcommand(&format!("sysroot {line}")))
}

/// A glibc laid out as conda-forge's, whose stdio.h defines `FLAVOUR`. Its linker script and a link are absolute.
fn make_sysroot(project: &Project, root: &str, flavour: &str) {
    let header = format!("#define FLAVOUR \"{flavour}\"\nint puts(const char *);\n");
    project.write(&format!("{root}/usr/include/stdio.h"), header).write(&format!("{root}/usr/lib64/locale/large"), "");
    project.write(&format!("{root}/usr/lib64/libc.so"), "GROUP ( /lib64/only-here.so.6 )");
    let real = |name: &str| std::fs::read(project.gcc(&format!("-print-file-name={name}")).succeeds().trim()).unwrap();
    for name in ["crt1.o", "Scrt1.o", "crti.o", "crtn.o"] {
        project.write(&format!("{root}/usr/lib64/{name}"), real(name));
    }
    project
        .write(&format!("{root}/lib64/only-here.so.6"), real("libc.so.6"))
        .write(&format!("{root}/lib64/m-here.so"), real("libm.so.6"))
        .write(&format!("{root}/lib64/ld-linux-x86-64.so.2"), real("ld-linux-x86-64.so.2"));
    symlink("/lib64/m-here.so", project.folder.path(format!("{root}/usr/lib64/libm.so"))).unwrap();
    symlink(".", project.folder.path(format!("{root}/usr/include/loop"))).unwrap();
    project.write("flavour.c", "#include <stdio.h>\nint main(void) { puts(FLAVOUR); }");
}

fn flavour(project: &Project, options: &str) -> String {
    isolated(project, project.gantry(&format!("flavour.c -o flavour {options}"))).succeeds();
    project.program("flavour").succeeds().trim().to_owned()
}

/// `then` runs after the packages are unpacked into the prefix.
fn make_client(project: &Project, name: &str, then: &str) {
    make_sysroot(project, "packages/x86_64-conda-linux-gnu/sysroot", "packaged");
    let script = format!(
        "#!/bin/sh\nPATH=/usr/bin:/bin\necho \"$@\" >> calls\necho downloading >&2\n\
         while [ \"$1\" != --prefix ]; do shift; done\ncp -a packages \"$2\"\n{then}\n"
    );
    // Written by another process, since a file that a thread of this one still has open cannot be run.
    project.write("script", script).write("bin/keep", "");
    project.command(tool("cp", "coreutils"), &format!("script bin/{name}")).succeeds();
    std::fs::set_permissions(project.folder.path("bin").join(name), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_folder_or_an_archive_is_added_listed_replaced_and_removed() {
    let project = Project::new(Platform::Linux);
    make_sysroot(&project, "a folder", "folder");
    make_sysroot(&project, "packed-1.0", "archive");
    project.command(tool("tar", "tar"), "czf packed.tar.gz packed-1.0").succeeds();
    sysroot(&project, "add x86_64-linux-gnu --from").arg("a folder").succeeds();
    std::fs::remove_dir_all(project.folder.path("a folder")).unwrap();
    assert_eq!(flavour(&project, ""), "folder");
    assert!(!project.folder.path(format!("store/sysroots/{LINUX}/usr/lib64/locale")).exists());
    assert_has(&isolated(&project, project.subcommand("targets")).succeeds(), &["(gantry sysroot add)", "builtin"]);

    assert_has(&sysroot(&project, &format!("add {LINUX} --from packed-1.0/lib64")).fails(), &["no C library"]);
    project.write("cut.tar.gz", &project.folder.read("packed.tar.gz")[..9000]);
    assert_has(&sysroot(&project, &format!("add {LINUX} --from cut.tar.gz")).fails(), &["cannot unpack 'cut.tar.gz'"]);
    assert_eq!(flavour(&project, ""), "folder");

    sysroot(&project, &format!("add {LINUX} --from packed.tar.gz")).succeeds();
    assert_eq!(flavour(&project, ""), "archive");
    assert_has(&sysroot(&project, "list").succeeds(), &[LINUX]);
    sysroot(&project, &format!("remove {LINUX}")).succeeds();
    assert_eq!(sysroot(&project, "list").succeeds(), "");
    assert_has(&sysroot(&project, &format!("remove {LINUX}")).fails(), &["no sysroot"]);
}

#[test]
fn pinned_packages_come_through_the_users_client_once() {
    let project = Project::new(Platform::Linux);
    let old = format!("{LINUX}.2.17");
    assert_has(&sysroot(&project, &format!("add {old}")).fails(), &["micromamba", "--from"]);
    make_client(&project, "conda", "");
    let missing = isolated(&project, project.gantry(&format!("--target={old} flavour.c"))).fails();
    assert_has(&missing, &[&format!("gantry sysroot add {old}")]);
    let messages = std::thread::scope(|scope| {
        let runs = [(); 4].map(|()| scope.spawn(|| sysroot(&project, &format!("add {old}")).finish()));
        runs.map(|run| run.join().unwrap())
            .map(|ended| ended.status.success().then_some(ended.stderr).unwrap())
            .concat()
    });
    assert_has(&messages, &["downloading"]);
    let calls = project.folder.read_text("calls");
    assert_eq!(calls.lines().count(), 1);
    assert_has(&calls, &["--override-channels --channel conda-forge", "sysroot_linux-64=2.17"]);
    assert_eq!(flavour(&project, &format!("--target={old}")), "packaged");
    assert_has(&isolated(&project, project.gantry("flavour.c")).fails(), &["FLAVOUR"]);
}

#[test]
fn any_version_takes_the_newest_packages_that_are_no_newer() {
    let project = Project::new(Platform::Linux);
    make_client(&project, "micromamba", "");
    let compile = |triple: &str| isolated(&project, project.gantry(&format!("--target={triple} flavour.c"))).fails();
    assert_has(&compile("x86_64-linux-gnu.2.31"), &[&format!("`gantry sysroot add {LINUX}.2.28`")]);
    assert_has(&compile("aarch64-linux-gnu.2.27"), &["`gantry sysroot add aarch64-unknown-linux-gnu.2.17`"]);
    assert_has(&compile("x86_64-linux-gnu.2.5"), &["older than 2.12", "--from PATH"]);
    assert_has(&sysroot(&project, &format!("add {LINUX}.2.5")).fails(), &["older than 2.12"]);

    assert_has(&sysroot(&project, &format!("add {LINUX}.2.31")).succeeds(), &[&format!("{LINUX}.2.28")]);
    sysroot(&project, &format!("add {LINUX}.2.33")).succeeds();
    assert_eq!(project.folder.read_text("calls").matches("sysroot_linux-64=2.28").count(), 1);
    make_sysroot(&project, "own", "own");
    sysroot(&project, &format!("add {LINUX}.2.31 --from own")).succeeds();
    assert_eq!(flavour(&project, &format!("--target={LINUX}.2.31")), "own");
    assert_eq!(flavour(&project, &format!("--target={LINUX}.2.30")), "packaged");
}

#[test]
fn a_failed_or_interrupted_add_leaves_no_sysroot() {
    for ending in ["exit 3", "kill -9 $PPID"] {
        let project = Project::new(Platform::Linux);
        make_client(&project, "micromamba", &format!("[ -e again ] || {ending}"));
        assert!(!sysroot(&project, &format!("add {LINUX}")).finish().status.success());
        assert_eq!(sysroot(&project, "list").succeeds(), "");
        project.write("again", "");
        sysroot(&project, &format!("add {LINUX}")).succeeds();
        assert_eq!(flavour(&project, ""), "packaged");
        assert_eq!(
            std::fs::read_dir(project.folder.path("store/sysroots")).unwrap().count(),
            2,
            "the sysroot and the lock"
        );
    }
}

/// Debian's MinGW has the UCRT's import library too, and its headers take the choice from a macro.
#[test]
fn a_ucrt_sysroot_prints_long_double() {
    let project = Project::new(Platform::Windows);
    let libraries = project.gcc("-print-file-name=libucrt.a").succeeds();
    let libraries = Path::new(libraries.trim()).parent().unwrap();
    project.write("ucrt/usr/lib/libmsvcrt.a", std::fs::read(libraries.join("libucrt.a")).unwrap());
    symlink(libraries, project.folder.path("ucrt/lib")).unwrap();
    symlink(libraries.join("../include"), project.folder.path("ucrt/include")).unwrap();
    project.write("a.c", "#include <stdio.h>\nint main(void) { printf(\"%.1Lf\\n\", 2.5L); }");
    assert_eq!(project.output_of("--sysroot=ucrt -D_UCRT a.c"), "2.5\n");
    assert_lacks(&project.subcommand("dump -p out.exe").succeeds(), &["msvcrt.dll"]);
    assert_has(&project.write("a.c", HELLO).gantry("--sysroot=absent a.c").fails(), &["'absent' is not a folder"]);
}
