//! The built-in linkers as one GNU ld: the choice between them, and the options that they share.

use anyhow::{Result, ensure};
use gantry_link_core::Linked;
use gantry_link_core::whole_program::{Optimizer, Revived};
use gantry_targets::{Backend, Target};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Build systems choose their options by the words "GNU ld", and by the first line's first number or its last word.
/// Libtool would take a bare "0.1" on any line for GNU's own version.
const VERSION: &str =
    concat!("GNU ld (Gantry's compatible linker) 2.40\nThis is Gantry v", env!("CARGO_PKG_VERSION"), ".\n");

#[derive(Default)]
struct Shared {
    fatal_warnings: bool,
    show_version: bool,
}

/// Links with GNU ld's arguments. `output` is the name that the caller will give the result.
pub fn run_linker(
    target: &Target,
    arguments: &[OsString],
    output: &Path,
    optimizer: Option<Optimizer>,
) -> Result<Linked> {
    let (shared, mut arguments) = split_shared(arguments);
    let mut linked = loop {
        let result = match target.backend {
            Backend::Elf => gantry_link_elf::link(target.architecture, &arguments, output, optimizer),
            Backend::Coff => link_pe(&arguments, output, optimizer),
        };
        let Some(Revived(names)) = result.as_ref().err().and_then(|error| error.downcast_ref()) else { break result? };
        let mut keeping: Vec<OsString> = names.iter().map(|name| format!("--undefined={name}").into()).collect();
        keeping.retain(|option| !arguments.contains(option));
        if keeping.is_empty() {
            return result;
        }
        arguments.splice(..0, keeping);
    };
    ensure!(linked.warnings.is_empty() || !shared.fatal_warnings, "{} (--fatal-warnings)", linked.warnings.join("\n"));
    if shared.show_version {
        linked.printed.insert_str(0, VERSION);
    }
    Ok(linked)
}

/// A PE file's map is the listing of its sections and symbols.
fn link_pe(arguments: &[OsString], output: &Path, optimizer: Option<Optimizer>) -> Result<Linked> {
    let (mut map, mut rest) = (None, Vec::new());
    let mut arguments = arguments.iter().cloned();
    while let Some(argument) = arguments.next() {
        match option_name(&argument) {
            "Map" => map = arguments.next().map(PathBuf::from),
            option if option.starts_with("Map=") => map = Some(option["Map=".len()..].into()),
            _ => rest.push(argument),
        }
    }
    let mut linked = gantry_link_pe::link(&rest, output, optimizer)?;
    if let (Some(map), Some(image)) = (map, &linked.contents) {
        let contents = gantry_dump::Options { sections: true, symbols: true, ..Default::default() };
        linked.companions.push((map, gantry_dump::dump(output, image, contents)?.into()));
    }
    Ok(linked)
}

fn option_name(argument: &OsString) -> &str {
    argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-'))).unwrap_or_default()
}

fn split_shared(arguments: &[OsString]) -> (Shared, Vec<OsString>) {
    let (mut shared, mut rest) = (Shared::default(), Vec::new());
    for argument in arguments {
        match option_name(argument) {
            "v" | "V" => shared.show_version = true,
            "fatal-warnings" => shared.fatal_warnings = true,
            "no-fatal-warnings" => shared.fatal_warnings = false,
            _ => rest.push(argument.clone()),
        }
    }
    (shared, rest)
}

/// The answer, if the arguments ask only for the version or the help. Libtool reads the formats and options in that.
pub fn answer_question(target: &Target, arguments: &[OsString]) -> Option<Linked> {
    let asked = |option: &str| arguments.iter().any(|argument| argument == option);
    let printed = if asked("--help") {
        let (format, options) = match target.backend {
            Backend::Elf => (
                gantry_link_elf::format_name(target.architecture),
                "--as-needed --gc-sections --no-whole-archive --rpath --version-script",
            ),
            Backend::Coff => ("pei-x86-64", "--enable-auto-import --gc-sections --no-whole-archive --out-implib"),
        };
        format!(
            "{VERSION}Usage: ld [OPTION | FILE]...\nIt takes GNU ld's options, among them {options}\nld: supported targets: {format}\n"
        )
    } else if asked("--version") || arguments.len() == 1 && (asked("-v") || asked("-V")) {
        VERSION.to_owned()
    } else {
        return None;
    };
    Some(Linked { printed, ..Linked::default() })
}
