//! Building Gantry for other hosts, from Linux. Their standard libraries come from conda-forge.

use crate::{cargo, run, target_folder};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const WINDOWS: &str = "x86_64-pc-windows-msvc";
const AARCH64: &str = "aarch64-unknown-linux-gnu";
const MACOS: &str = "aarch64-apple-darwin";
const MINGW_LIBRARIES: &str = "/usr/x86_64-w64-mingw32/lib";
/// Rust asks for these by Microsoft's names.
const SYSTEM_LIBRARIES: [&str; 8] =
    ["kernel32", "ntdll", "userenv", "ws2_32", "dbghelp", "advapi32", "shell32", "ole32"];

/// Links with MinGW's libraries, since Microsoft's may not be redistributed. Gives the folder of `gantry.exe`.
pub fn build_for_windows() -> Result<PathBuf> {
    let sysroot = install(&format!("rust-std-{WINDOWS}"))?;
    let libraries = prepare_libraries(&sysroot.join("libraries"))?;
    let mut flags = vec![format!("--sysroot={}", sysroot.display()), "-Clinker=lld-link-19".to_owned()];
    let folders =
        [MINGW_LIBRARIES.as_ref(), libraries.as_path()].map(|folder| format!("/libpath:{}", folder.display()));
    let words = ["-lldmingw", "/debug:none", "libmingw32.a", "libmingwex.a", "libucrtbase.a", "glue.a"];
    flags.extend(words.map(str::to_owned).into_iter().chain(folders).map(|word| format!("-Clink-arg={word}")));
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

/// Gives the folder of `gantry`, which has the standard plugins beside it.
pub fn build_for_aarch64(is_release: bool) -> Result<PathBuf> {
    let profile = if is_release { "release" } else { "unoptimized" };
    let mut build = with_standard_library_from_source("build", AARCH64)?;
    build.args(["--package=gantry", "--package=gantry-standard", "--profile", profile]);
    run(build.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc"))?;
    Ok(target_folder()?.join(AARCH64).join(profile))
}

pub fn check_for_macos() -> Result<()> {
    let mut check = with_standard_library_from_source("check", MACOS)?;
    run(check.args(["--workspace", "--exclude=gantry-fuzz", "--profile=unoptimized"]))
}

fn with_standard_library_from_source(subcommand: &str, target: &str) -> Result<Command> {
    let sources = install("rust-src")?.join("lib/rustlib/src/rust/library");
    let mut command = cargo();
    command.args([subcommand, "--locked", "-Zbuild-std=std", "--target", target]);
    // No stable option builds the standard library, or says where its sources are.
    command.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", sources);
    // The build that embeds the plugins would need a second one.
    command.env("GANTRY_EMBED_PLUGINS", "0");
    Ok(command)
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

/// Fills a folder with MinGW's libraries under Microsoft's names, and an archive of what they lack.
fn prepare_libraries(folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for name in SYSTEM_LIBRARIES {
        let from = format!("{MINGW_LIBRARIES}/lib{name}.a");
        fs::copy(&from, folder.join(format!("{name}.lib"))).with_context(|| format!("cannot copy {from}"))?;
    }
    // Rust names these, but the UCRT has all that it needs from them.
    for name in ["msvcrt.lib", "legacy_stdio_definitions.lib"] {
        fs::write(folder.join(name), "!<arch>\n")?;
    }
    for name in ["runtime", "program"] {
        let object = folder.join(format!("{name}.o"));
        run(mingw("gcc").args(["-O1", "-c", &format!("xtask/windows/{name}.c"), "-o"]).arg(&object))?;
        run(mingw("ar").arg("rcs").arg(folder.join("glue.a")).arg(object))?;
    }
    Ok(folder.to_owned())
}

fn mingw(tool: &str) -> Command {
    let mut command = Command::new(format!("x86_64-w64-mingw32-{tool}"));
    command.args(if tool == "gcc" { &["-Wall", "-Wextra", "-Werror"][..] } else { &[] });
    command
}
