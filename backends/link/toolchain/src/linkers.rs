//! The built-in linkers as one GNU ld: the choice between them, and the options that they share.

use crate::LinkReport;
use anyhow::{Context, Result, ensure};
use gantry_targets::{Backend, Target};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Build systems choose their options by the words "GNU ld", and Libtool takes a bare "0.1" for GNU's own version.
const VERSION: &str = concat!("Gantry's linker v", env!("CARGO_PKG_VERSION"), " (compatible with GNU ld 2.40)\n");

#[derive(Default)]
struct Shared {
    output: PathBuf,
    map: Option<PathBuf>,
    fatal_warnings: bool,
    show_version: bool,
}

/// Links with GNU ld's arguments. `final_output` names the output, since `-o` may give a temporary path.
pub fn run_linker(target: &Target, arguments: &[OsString], final_output: &Path) -> Result<LinkReport> {
    let (shared, arguments) = split_shared(arguments);
    let warnings = match target.backend {
        Backend::Elf => gantry_link_elf::link(&arguments, &shared.output)?,
        Backend::Coff => gantry_link_pe::link(&arguments, final_output)?,
    };
    ensure!(warnings.is_empty() || !shared.fatal_warnings, "{} (--fatal-warnings)", warnings.join("\n"));
    if let Some(map) = &shared.map {
        let contents = gantry_dump::Options { sections: true, symbols: true, ..Default::default() };
        let listing = gantry_dump::dump(final_output, &std::fs::read(&shared.output)?, contents)?;
        std::fs::write(map, listing).with_context(|| format!("cannot write '{}'", map.display()))?;
    }
    let printed = if shared.show_version { VERSION } else { "" }.to_owned();
    Ok(LinkReport { wrote_output: true, warnings, printed })
}

fn split_shared(arguments: &[OsString]) -> (Shared, Vec<OsString>) {
    let (mut shared, mut rest) = (Shared::default(), Vec::new());
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        let option = argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        match option.unwrap_or_default() {
            "v" | "V" => shared.show_version = true,
            "fatal-warnings" => shared.fatal_warnings = true,
            "no-fatal-warnings" => shared.fatal_warnings = false,
            "Map" => shared.map = arguments.next().map(PathBuf::from),
            option if option.starts_with("Map=") => shared.map = Some(option["Map=".len()..].into()),
            option => {
                if let ("o", Some(output)) = (option, arguments.peek()) {
                    shared.output = output.into();
                }
                rest.push(argument.clone());
            }
        }
    }
    (shared, rest)
}

/// The answer, if the arguments ask only for the version or the help. Libtool reads the formats and options in that.
pub fn answer_question(target: &Target, arguments: &[OsString]) -> Option<LinkReport> {
    let asked = |option: &str| arguments.iter().any(|argument| argument == option);
    let printed = if asked("--help") {
        let (format, options) = match target.backend {
            Backend::Elf => ("elf64-x86-64", "--as-needed --gc-sections --no-whole-archive --rpath --version-script"),
            Backend::Coff => ("pei-x86-64", "--enable-auto-import --gc-sections --no-whole-archive --out-implib"),
        };
        format!("{VERSION}It takes GNU ld's options, among them {options}\nld: supported targets: {format}\n")
    } else if asked("--version") || arguments.len() == 1 && (asked("-v") || asked("-V")) {
        VERSION.to_owned()
    } else {
        return None;
    };
    Some(LinkReport { printed, ..LinkReport::default() })
}
