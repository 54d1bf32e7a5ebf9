//! `gantry plugin new`.

use crate::driver::output;
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Arguments {
    /// The plugin's language
    #[arg(long, value_enum, default_value = "c")]
    lang: Language,
    /// The folder to make; its last part names the plugin and its pass
    name: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    C,
    Rust,
}

/// A path in the new folder, and the text. `@NAME@` and `@PLUGIN@` in either stand for the name and the file to load.
type Files = &'static [(&'static str, &'static str)];

const TESTS: Files = &[
    ("tests/shifts.clif", include_str!("templates/tests/shifts.clif")),
    ("tests/shifts.expected", include_str!("templates/tests/shifts.expected")),
    ("tests/program.c", include_str!("templates/tests/program.c")),
    ("tests/program.expected", include_str!("templates/tests/program.expected")),
];

const C: Files = &[("@NAME@.c", include_str!("templates/c/plugin.c"))];

const RUST: Files = &[
    ("Cargo.toml", include_str!("templates/rust/plugin.toml")),
    ("src/lib.rs", include_str!("templates/rust/plugin.rs")),
    (".gitignore", "/target\n"),
    ("gantry/abi/Cargo.toml", include_str!("templates/rust/abi.toml")),
    ("gantry/sdk/Cargo.toml", include_str!("templates/rust/sdk.toml")),
];

/// A new crate carries the SDK, so that it builds with no network and fits the Gantry that made it.
const SDK: Files = &include!(concat!(env!("OUT_DIR"), "/sdk_sources.rs"));

pub fn run(Arguments { lang, name: folder }: Arguments) -> Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || matches!(character, '-' | '_'));
    ensure!(is_plain, "'{name}' cannot name a plugin: start with a letter, and use ASCII letters, digits, '-' and '_'");
    super::load(&[], &[])?.check_new_name(&name)?;
    ensure!(folder.symlink_metadata().is_err(), "'{}' already exists; choose another name", folder.display());

    let (files, plugin) = match lang {
        Language::C => ([C, TESTS].concat(), format!("{name}.c")),
        Language::Rust => {
            ([RUST, SDK, TESTS].concat(), format!("target/release/{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_")))
        }
    };
    let fill = |text: &str| {
        text.replace("@NAME@", &name).replace("@PLUGIN@", &plugin).replace("@VERSION@", env!("CARGO_PKG_VERSION"))
    };
    let written = files.iter().try_for_each(|(path, text)| write(&folder.join(fill(path)), &fill(text)));
    if written.is_err() {
        let _ = fs::remove_dir_all(&folder);
    }
    written.with_context(|| format!("cannot make '{}'", folder.display()))?;

    let quoted = |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
    let mut advice = format!("Made the plugin '{name}'. To try it:\n\n");
    if let Language::Rust = lang {
        advice += &format!("  cargo build --release --manifest-path {}\n", quoted(&folder.join("Cargo.toml")));
    }
    let (library, program) = (quoted(&folder.join(&plugin)), quoted(&folder.join("tests/program.c")));
    advice +=
        &format!("  gantry -fplugin={library} -Rpass={name} {program}\n  gantry plugin test {}\n", quoted(&folder));
    output::write("-".as_ref(), advice.as_bytes())
}

fn write(path: &Path, text: &str) -> std::io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    fs::write(path, text)
}
