//! Builds the standard plugins for the binary to carry, since `cargo install` copies nothing but binaries.
//! `GANTRY_EMBED_PLUGINS=0` leaves them out, for packagers who install the library themselves.
//! It also lists the SDK's sources, which `gantry plugin new` writes out.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=GANTRY_EMBED_PLUGINS");
    // Relocating the tables of Cranelift and iced would cost each run a millisecond.
    if env::var("TARGET")?.ends_with("-linux-gnu") && !env::var("CARGO_CFG_TARGET_FEATURE")?.contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("sdk_sources.rs"), sdk_sources()?)?;
    let library =
        if env::var("GANTRY_EMBED_PLUGINS").as_deref() == Ok("0") { Vec::new() } else { build_plugins(&out)? };

    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    println!("cargo::rustc-env=GANTRY_PLUGINS_KEY={:016x}", hasher.finish());
    Ok(fs::write(out.join("standard-plugins"), library)?)
}

/// An array of each source file's path in a new plugin's folder, and its text.
fn sdk_sources() -> Result<String, Box<dyn Error>> {
    let plugins = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("plugins");
    let mut pending = vec!["abi/src".to_owned(), "sdk/src".to_owned()];
    pending.iter().for_each(|folder| println!("cargo::rerun-if-changed=plugins/{folder}"));
    let mut entries = Vec::new();
    while let Some(name) = pending.pop() {
        let path = plugins.join(&name);
        if path.is_dir() {
            for entry in fs::read_dir(path)? {
                pending.push(format!("{name}/{}", entry?.file_name().display()));
            }
        } else if name.ends_with(".rs") {
            entries.push(format!("(\"gantry/{name}\", include_str!({path:?})),"));
        }
    }
    entries.sort();
    Ok(format!("[{}]", entries.concat()))
}

fn build_plugins(out: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    for watched in ["Cargo.toml", "plugins/abi", "plugins/sdk", "plugins/standard/Cargo.toml", "plugins/standard/src"] {
        println!("cargo::rerun-if-changed={watched}");
    }
    let (target, profile_folder) = (env::var("TARGET")?, env::var("PROFILE")?);
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--package=gantry-standard", "--target", &target, "--target-dir"])
        .arg(out.join("plugins"))
        .args((profile_folder == "release").then_some("--release"))
        // The outer build checks these crates itself, and holds the lock on its own folders.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_BUILD_DIR")
        .status()?;
    if !status.success() {
        return Err("the standard plugins did not build".into());
    }
    let name = match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "windows" => "gantry_standard.dll",
        "macos" => "libgantry_standard.dylib",
        _ => "libgantry_standard.so",
    };
    Ok(fs::read(out.join("plugins").join(target).join(profile_folder).join(name))?)
}
