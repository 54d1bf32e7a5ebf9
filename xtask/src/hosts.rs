//! Building Gantry for other hosts, from Linux. Their standard libraries come from conda-forge.

use crate::{cargo, run, target_folder};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const WINDOWS: &str = "x86_64-pc-windows-msvc";
const MACOS: &str = "aarch64-apple-darwin";
const MINGW_LIBRARIES: &str = "/usr/x86_64-w64-mingw32/lib";
/// Rust asks for these by Microsoft's names.
const SYSTEM_LIBRARIES: [&str; 7] = ["kernel32", "ntdll", "userenv", "ws2_32", "dbghelp", "advapi32", "msvcrt"];

/// Links with MinGW's libraries, since Microsoft's may not be redistributed. Gives the folder of `gantry.exe`.
pub fn build_for_windows() -> Result<PathBuf> {
    let sysroot = install(&format!("rust-std-{WINDOWS}"))?;
    let glue = build_glue(&sysroot)?;
    let mut flags = vec![format!("--sysroot={}", sysroot.display()), "-Clinker=lld-link-19".to_owned()];
    let libraries = [format!("/libpath:{MINGW_LIBRARIES}"), glue.display().to_string()];
    let linker_arguments = ["-lldmingw", "/debug:none", "libmingw32.a", "libmingwex.a", "libmsvcrt.a", "libkernel32.a"];
    flags.extend(
        linker_arguments.map(str::to_owned).into_iter().chain(libraries).map(|word| format!("-Clink-arg={word}")),
    );
    let mut build = cargo();
    build.args(["build", "--locked", "--profile=unoptimized", "--target", WINDOWS]);
    run(build.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;

    let folder = target_folder()?.join(WINDOWS).join("unoptimized");
    let library = folder.join("bcryptprimitives.dll");
    run(mingw("gcc")
        .args(["-shared", "-nostdlib", "-Wl,-e,0", "xtask/windows/random.c", "-ladvapi32", "-o"])
        .arg(library))?;
    Ok(folder)
}

pub fn check_for_macos() -> Result<()> {
    let sources = install("rust-src")?.join("lib/rustlib/src/rust/library");
    let mut check = cargo();
    check.args(["check", "--workspace", "--locked", "--profile=unoptimized", "-Zbuild-std=std", "--target", MACOS]);
    // No stable option builds the standard library, or says where its sources are.
    run(check.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", sources).env("GANTRY_EMBED_PLUGINS", "0"))
}

/// The folder that holds the package, in the version of the Rust compiler.
fn install(package: &str) -> Result<PathBuf> {
    let described = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
    let version = described.split(' ').nth(1).context("rustc did not give its version")?;
    let folder = target_folder()?.join("hosts").join(format!("{package}-{version}"));
    if !folder.join("lib/rustlib").exists() {
        let mut create = Command::new("micromamba");
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--no-deps",
            "--override-channels",
            "--channel=conda-forge",
            "--prefix",
        ]);
        run(create.arg(&folder).arg(format!("{package}={version}"))).context("this needs micromamba on the PATH")?;
    }
    Ok(folder)
}

/// An archive of what Rust's standard library expects of Microsoft's runtime, and MinGW's lacks.
fn build_glue(folder: &Path) -> Result<PathBuf> {
    let archive = folder.join("glue.a");
    let objects = ["runtime", "program"].map(|name| folder.join(name).with_extension("o"));
    for object in &objects {
        let source = Path::new("xtask/windows").join(object.with_extension("c").file_name().unwrap_or_default());
        run(mingw("gcc").args(["-O1", "-c", "-o"]).args([object, &source]))?;
    }
    let rust_libraries = folder.join(format!("lib/rustlib/{WINDOWS}/lib"));
    for name in SYSTEM_LIBRARIES {
        let from = format!("{MINGW_LIBRARIES}/lib{name}.a");
        fs::copy(&from, rust_libraries.join(format!("{name}.lib"))).with_context(|| format!("cannot copy {from}"))?;
    }
    // Rust names this library, but needs nothing from it.
    fs::write(rust_libraries.join("legacy_stdio_definitions.lib"), "!<arch>\n")?;
    run(mingw("ar").arg("rcs").arg(&archive).args(objects))?;
    Ok(archive)
}

fn mingw(tool: &str) -> Command {
    let mut command = Command::new(format!("x86_64-w64-mingw32-{tool}"));
    command.args(if tool == "gcc" { &["-Wall", "-Wextra", "-Werror"][..] } else { &[] });
    command
}
