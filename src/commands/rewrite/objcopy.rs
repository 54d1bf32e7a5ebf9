//! `gantry objcopy`.

use super::{Shared, named};
use crate::commands::archive::read;
use crate::driver::output;
use crate::options::response_files::read_text;
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::command_line::number;
use gantry_rewrite::{Compression, Edits, Flags, Format, Names, Rename, SectionEdits, SymbolEdits};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const ARCHITECTURES: [&str; 5] = ["i386", "i386:x86-64", "aarch64", "riscv", "riscv:rv64"];

/// Copy an object, an archive or a program, and change its sections and symbols
#[derive(clap::Args)]
#[command(version = concat!(env!("CARGO_PKG_VERSION"), ", compatible with GNU objcopy"))]
#[command(args_override_self = true, infer_long_args = true)]
#[command(mut_arg("strip_all", |option| option.short('S')))]
pub struct Arguments {
    #[command(flatten)]
    shared: Shared,
    /// Accepted: the output's format names the processor
    #[arg(short = 'B', long = "binary-architecture", value_name = "NAME", value_parser = ARCHITECTURES)]
    _architecture: Option<String>,
    /// The byte between the sections of a raw binary
    #[arg(long, value_name = "BYTE", value_parser = number)]
    gap_fill: Option<u64>,
    /// Fill a raw binary up to this address
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    pad_to: Option<u64>,
    #[arg(long, value_name = "FORMAT", value_parser = named::<Compression>)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "zlib")]
    compress_debug_sections: Option<Compression>,
    #[arg(long, overrides_with = "compress_debug_sections")]
    decompress_debug_sections: bool,
    input: PathBuf,
    /// Without it, the input is replaced
    output: Option<PathBuf>,
    #[command(flatten)]
    sections: Sections,
    #[command(flatten)]
    symbols: Symbols,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sections")]
struct Sections {
    /// Remove all others
    #[arg(short = 'j', long, value_name = "PATTERN")]
    only_section: Vec<String>,
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    add_section: Vec<(String, String)>,
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    update_section: Vec<(String, String)>,
    #[arg(long, value_name = "NAME=FILE", value_parser = pair)]
    dump_section: Vec<(String, String)>,
    #[arg(long, value_name = "OLD=NEW[,FLAGS]", value_parser = rename)]
    rename_section: Vec<Rename>,
    #[arg(long, value_name = "PREFIX")]
    prefix_sections: Option<String>,
    /// Only for the sections that take memory
    #[arg(long, value_name = "PREFIX")]
    prefix_alloc_sections: Option<String>,
    #[arg(long, value_name = "PATTERN=FLAGS", value_parser = flags_setting)]
    set_section_flags: Vec<(String, Flags)>,
    #[arg(long, value_name = "PATTERN=BYTES", value_parser = alignment_setting)]
    set_section_alignment: Vec<(String, u64)>,
    /// Name the file that holds the debug information
    #[arg(long, value_name = "FILE")]
    add_gnu_debuglink: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Symbols (a FILE has one entry on each line)")]
struct Symbols {
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    redefine_sym: Vec<(String, String)>,
    #[arg(long, value_name = "FILE")]
    redefine_syms: Vec<PathBuf>,
    #[arg(long, value_name = "PREFIX")]
    prefix_symbols: Option<String>,
    #[arg(long, value_name = "FILE")]
    keep_symbols: Vec<PathBuf>,
    #[arg(long, value_name = "FILE")]
    strip_symbols: Vec<PathBuf>,
    #[arg(long, value_name = "NAME")]
    strip_unneeded_symbol: Vec<String>,
    #[arg(long, value_name = "FILE")]
    strip_unneeded_symbols: Vec<PathBuf>,
    #[arg(short = 'L', long, value_name = "NAME")]
    localize_symbol: Vec<String>,
    #[arg(long, value_name = "FILE")]
    localize_symbols: Vec<PathBuf>,
    #[arg(long)]
    localize_hidden: bool,
    /// Make all others local
    #[arg(short = 'G', long, value_name = "NAME")]
    keep_global_symbol: Vec<String>,
    #[arg(long, value_name = "FILE")]
    keep_global_symbols: Vec<PathBuf>,
    #[arg(long, value_name = "NAME")]
    globalize_symbol: Vec<String>,
    #[arg(long, value_name = "FILE")]
    globalize_symbols: Vec<PathBuf>,
    #[arg(short = 'W', long, value_name = "NAME")]
    weaken_symbol: Vec<String>,
    #[arg(long, value_name = "FILE")]
    weaken_symbols: Vec<PathBuf>,
    /// Make all global symbols weak
    #[arg(long)]
    weaken: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { shared, input, output: destination, sections, .. } = &arguments;
    let edited = shared.edit(input, &arguments.edits()?)?;
    for ((_, path), contents) in sections.dump_section.iter().zip(&edited.dumped) {
        output::protect_inputs(path.as_ref(), [input.as_path()])?;
        output::write(path.as_ref(), contents)?;
    }
    shared.save(input, destination.as_deref(), &edited.bytes)?;
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn edits(&self) -> Result<Edits> {
        let mut edits = self.shared.edits();
        let is_binary = edits.output_format.or(edits.input_format) == Some(Format::Binary);
        ensure!(is_binary || self.gap_fill.or(self.pad_to).is_none(), "--gap-fill and --pad-to need -O binary");
        edits.gap_fill = self.gap_fill.unwrap_or(0).try_into().ok().context("--gap-fill takes one byte")?;
        edits.pad_to = self.pad_to.unwrap_or(0);
        edits.compression =
            self.decompress_debug_sections.then_some(Compression::None).or(self.compress_debug_sections);
        self.sections.fill(&mut edits.sections)?;
        self.symbols.fill(&mut edits.symbols, &self.shared)?;
        Ok(edits)
    }
}

impl Sections {
    fn fill(&self, edits: &mut SectionEdits) -> Result<()> {
        let with_contents = |(name, path): &(String, String)| anyhow::Ok((name.clone(), read(path.as_ref())?));
        edits.only = Names::matching(self.only_section.clone());
        edits.added = self.add_section.iter().map(with_contents).collect::<Result<_>>()?;
        edits.updated = self.update_section.iter().map(with_contents).collect::<Result<_>>()?;
        edits.dumped = self.dump_section.iter().map(|(name, _)| name.clone()).collect();
        edits.renamed = self.rename_section.clone();
        edits.prefix = self.prefix_sections.clone();
        edits.allocated_prefix = self.prefix_alloc_sections.clone();
        edits.flags = self.set_section_flags.clone();
        edits.alignments = self.set_section_alignment.clone();
        if let Some(path) = &self.add_gnu_debuglink {
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            edits.debug_link = Some((name.to_vec(), read(path)?));
        }
        Ok(())
    }
}

impl Symbols {
    fn fill(&self, edits: &mut SymbolEdits, shared: &Shared) -> Result<()> {
        let list = |names: &[String], files: &[PathBuf]| {
            let mut names = names.to_vec();
            for file in files {
                names.extend(entries::<1>(file, "one name")?.into_iter().flatten());
            }
            anyhow::Ok(shared.symbol_names(names))
        };
        edits.kept = list(&shared.keep_symbol, &self.keep_symbols)?;
        edits.stripped = list(&shared.strip_symbol, &self.strip_symbols)?;
        edits.stripped_if_unneeded = list(&self.strip_unneeded_symbol, &self.strip_unneeded_symbols)?;
        edits.localized = list(&self.localize_symbol, &self.localize_symbols)?;
        edits.kept_global = list(&self.keep_global_symbol, &self.keep_global_symbols)?;
        edits.globalized = list(&self.globalize_symbol, &self.globalize_symbols)?;
        edits.weakened = list(&self.weaken_symbol, &self.weaken_symbols)?;
        (edits.localize_hidden, edits.weaken_all) = (self.localize_hidden, self.weaken);
        edits.prefix = self.prefix_symbols.clone().unwrap_or_default();

        let mut renames = self.redefine_sym.clone();
        for file in &self.redefine_syms {
            renames.extend(entries(file, "two names")?.into_iter().map(|[old, new]| (old, new)));
        }
        let mut new_names = HashSet::new();
        for (old, new) in &renames {
            ensure!(new_names.insert(new), "two symbols are renamed to '{new}'");
            let earlier = edits.renamed.insert(old.clone().into_bytes(), new.clone().into_bytes());
            ensure!(earlier.is_none(), "'{old}' is renamed twice");
        }
        Ok(())
    }
}

/// The words of each line that has any. `#` begins a comment.
fn entries<const WORDS: usize>(path: &Path, expected: &str) -> Result<Vec<[String; WORDS]>> {
    let text = read_text(path).with_context(|| format!("cannot read '{}'", path.display()))?;
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let words: Vec<String> = line.split('#').take(1).flat_map(str::split_whitespace).map(str::to_owned).collect();
        match words.try_into() {
            Ok(entry) => entries.push(entry),
            Err(words) if Vec::is_empty(&words) => {}
            Err(_) => bail!("{}:{number}: expected {expected}", path.display()),
        }
    }
    Ok(entries)
}

fn pair(text: &str) -> Result<(String, String)> {
    let parts = text.split_once('=').filter(|(left, right)| !left.is_empty() && !right.is_empty());
    let (left, right) = parts.context("expected two parts with '=' between them")?;
    Ok((left.to_owned(), right.to_owned()))
}

fn rename(text: &str) -> Result<Rename> {
    let (old, rest) = pair(text)?;
    let Some((new, list)) = rest.split_once(',') else { return Ok(Rename { old, new: rest, flags: None }) };
    Ok(Rename { old, new: new.to_owned(), flags: Some(flags(list)?) })
}

fn flags_setting(text: &str) -> Result<(String, Flags)> {
    let (pattern, list) = pair(text)?;
    Ok((pattern, flags(&list)?))
}

fn flags(list: &str) -> Result<Flags> {
    let flag =
        |name: &str| Flags::from_name(&name.to_uppercase()).with_context(|| format!("'{name}' is no section flag"));
    list.split(',').map(flag).collect()
}

fn alignment_setting(text: &str) -> Result<(String, u64)> {
    let (pattern, bytes) = pair(text)?;
    let alignment = number(&bytes)?;
    ensure!(alignment.is_power_of_two(), "an alignment is a power of two");
    Ok((pattern, alignment))
}
