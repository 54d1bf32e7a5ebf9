//! `gantry size`.

use super::archive::read;
use super::for_each_file;
use crate::driver::output;
use anyhow::Result;
use gantry_dump::{Radix, SizeFormat, SizeTable};
use std::path::PathBuf;
use std::process::ExitCode;

const FORMATS: [&str; 4] = ["format", "system_v", "berkeley", "gnu"];
const RADIXES: [&str; 4] = ["radix", "octal", "decimal", "hexadecimal"];

/// List the sizes of the sections of objects, archives and programs
#[derive(clap::Args)]
#[command(version = concat!(env!("CARGO_PKG_VERSION"), ", compatible with GNU size"), infer_long_args = true)]
#[command(args_override_self = true)]
pub struct Arguments {
    #[arg(long, value_parser = ["berkeley", "sysv", "gnu"], ignore_case = true, overrides_with_all = FORMATS)]
    format: Option<String>,
    /// System V's format, with a line for each section
    #[arg(short = 'A', overrides_with_all = FORMATS)]
    system_v: bool,
    /// Berkeley's format, which is the default
    #[arg(short = 'B', overrides_with_all = FORMATS)]
    berkeley: bool,
    /// GNU's format, in which constants count as data
    #[arg(short = 'G', overrides_with_all = FORMATS)]
    gnu: bool,
    #[arg(long, value_parser = ["8", "10", "16"], overrides_with_all = RADIXES)]
    radix: Option<String>,
    /// Radix 8
    #[arg(short, overrides_with_all = RADIXES)]
    octal: bool,
    /// Radix 10
    #[arg(short, overrides_with_all = RADIXES)]
    decimal: bool,
    /// Radix 16
    #[arg(short = 'x', overrides_with_all = RADIXES)]
    hexadecimal: bool,
    /// Add a line for all the files together
    #[arg(short, long)]
    totals: bool,
    /// Count the common symbols too
    #[arg(long)]
    common: bool,
    #[arg(default_value = "a.out")]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let named = arguments.format.unwrap_or_default().to_ascii_lowercase();
    let format = match named.as_str() {
        _ if arguments.system_v => SizeFormat::SystemV,
        _ if arguments.gnu => SizeFormat::Gnu,
        "sysv" => SizeFormat::SystemV,
        "gnu" => SizeFormat::Gnu,
        _ => SizeFormat::Berkeley,
    };
    let radix = match arguments.radix.as_deref() {
        _ if arguments.octal => Radix::Octal,
        _ if arguments.hexadecimal => Radix::Hexadecimal,
        Some("8") => Radix::Octal,
        Some("16") => Radix::Hexadecimal,
        _ => Radix::Decimal,
    };
    let mut table = SizeTable::new(format, radix, arguments.common);
    let status = for_each_file(&arguments.files, |path| table.add(path, &read(path)?));
    output::write("-".as_ref(), table.finish(arguments.totals)?.as_bytes())?;
    Ok(status)
}
