//! `gantry nm`, which Libtool and Meson run to learn what a library exports.

use super::archive::read;
use super::for_each_file;
use crate::driver::output;
use crate::messages;
use anyhow::Result;
use gantry_dump::{Radix, SymbolFormat, SymbolOptions, SymbolOrder};
use std::path::PathBuf;
use std::process::ExitCode;

const FORMATS: [&str; 4] = ["format", "bsd", "portability", "just_symbols"];
const ORDERS: [&str; 3] = ["numeric_sort", "size_sort", "no_sort"];

/// List the symbols of objects, archives and programs, as nm does
#[derive(clap::Args)]
#[command(version = concat!(env!("CARGO_PKG_VERSION"), ", compatible with GNU nm"))]
// Libtool looks here before it uses a response file.
#[command(args_override_self = true, infer_long_args = true, after_help = "@FILE stands for the words of the file.")]
pub struct Arguments {
    /// Only global symbols
    #[arg(short = 'g', long)]
    extern_only: bool,
    /// Only undefined symbols
    #[arg(short, long, overrides_with = "defined_only")]
    undefined_only: bool,
    /// Only defined symbols
    #[arg(short = 'U', long)]
    defined_only: bool,
    /// No weak symbols
    #[arg(short = 'W', long)]
    no_weak: bool,
    /// Also the symbols of files and sections
    #[arg(short = 'a', long)]
    debug_syms: bool,
    /// The dynamic symbols of an ELF file
    #[arg(short = 'D', long)]
    dynamic: bool,
    /// Leave out the versions of dynamic symbols
    #[arg(long, overrides_with = "_with_symbol_versions")]
    without_symbol_versions: bool,
    #[arg(long = "with-symbol-versions", hide = true)]
    _with_symbol_versions: bool,
    #[arg(short, long, ignore_case = true, overrides_with_all = FORMATS)]
    format: Option<Format>,
    /// BSD's format, which is the default
    #[arg(short = 'B', overrides_with_all = FORMATS)]
    bsd: bool,
    /// POSIX's format
    #[arg(short = 'P', long, overrides_with_all = FORMATS)]
    portability: bool,
    /// Names alone
    #[arg(short, long, overrides_with_all = FORMATS)]
    just_symbols: bool,
    /// Begin each line with the file's name
    #[arg(short = 'A', long, visible_short_alias = 'o')]
    print_file_name: bool,
    /// Show sizes too
    #[arg(short = 'S', long)]
    print_size: bool,
    #[arg(short = 't', long, value_parser = ["d", "o", "x"], default_value = "x")]
    radix: String,
    /// Show the names of C++ and Rust as their sources do
    #[arg(short = 'C', long, overrides_with = "_no_demangle")]
    demangle: bool,
    #[arg(long = "no-demangle", hide = true)]
    _no_demangle: bool,
    /// Sort by address
    #[arg(short, long, visible_short_alias = 'v', overrides_with_all = ORDERS)]
    numeric_sort: bool,
    /// Sort by size, and leave out what has none
    #[arg(long, overrides_with_all = ORDERS)]
    size_sort: bool,
    /// Keep the file's order
    #[arg(short = 'p', long, overrides_with_all = ORDERS)]
    no_sort: bool,
    #[arg(short, long)]
    reverse_sort: bool,
    /// Say nothing of a file that has no symbols
    #[arg(long)]
    quiet: bool,
    #[arg(default_value = "a.out")]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "b")]
    Bsd,
    #[value(alias = "p")]
    Posix,
    #[value(alias = "s")]
    Sysv,
    #[value(alias = "j")]
    JustSymbols,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let options = arguments.options();
    Ok(for_each_file(&arguments.files, |path| {
        let listing = gantry_dump::list_symbols(path, &read(path)?, &options)?;
        for name in listing.without_symbols.iter().filter(|_| !arguments.quiet) {
            messages::say(&format!("gantry: {name}: no symbols\n"));
        }
        output::write("-".as_ref(), listing.text.as_bytes())
    }))
}

impl Arguments {
    fn options(&self) -> SymbolOptions {
        let format = match self.format {
            _ if self.portability => SymbolFormat::Posix,
            _ if self.just_symbols => SymbolFormat::JustNames,
            Some(Format::Posix) => SymbolFormat::Posix,
            Some(Format::Sysv) => SymbolFormat::SystemV,
            Some(Format::JustSymbols) => SymbolFormat::JustNames,
            Some(Format::Bsd) | None => SymbolFormat::Bsd,
        };
        let order = match (self.numeric_sort, self.size_sort, self.no_sort) {
            (true, ..) => SymbolOrder::Address,
            (_, true, _) => SymbolOrder::Size,
            (.., true) => SymbolOrder::File,
            _ => SymbolOrder::Name,
        };
        let radix = match self.radix.as_str() {
            "d" => Radix::Decimal,
            "o" => Radix::Octal,
            _ => Radix::Hexadecimal,
        };
        SymbolOptions {
            format,
            order,
            radix,
            is_reversed: self.reverse_sort,
            dynamic: self.dynamic,
            locals: !self.extern_only,
            defined: !self.undefined_only,
            undefined: !self.defined_only,
            weak: !self.no_weak,
            files_and_sections: self.debug_syms,
            versions: !self.without_symbol_versions,
            sizes: self.print_size,
            demangle: self.demangle,
            file_on_each_line: self.print_file_name,
            is_one_of_several: self.files.len() > 1,
        }
    }
}
