//! `gantry dlltool`.

use super::archive::read;
use crate::driver::output;
use crate::messages;
use anyhow::{Context, Result, ensure};
use gantry_archive::{Archive, Import, Statement};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Make the import libraries of a DLL from its .def file
#[derive(clap::Args)]
#[command(version = concat!(env!("CARGO_PKG_VERSION"), ", compatible with GNU dlltool"))]
#[command(args_override_self = true, infer_long_args = true)]
pub struct Arguments {
    /// The .def file
    #[arg(short = 'd', long, alias = "def", value_name = "FILE")]
    input_def: Option<PathBuf>,
    /// Write an import library
    #[arg(short = 'l', long, value_name = "FILE")]
    output_lib: Option<PathBuf>,
    /// Write an import library that loads the DLL at the first call
    #[arg(short = 'y', long, value_name = "FILE")]
    output_delaylib: Option<PathBuf>,
    /// The DLL's name, in the place of the one that the .def file gives
    #[arg(short = 'D', long, value_name = "NAME")]
    dllname: Option<String>,
    /// Import NAME@N as NAME
    #[arg(short, long)]
    kill_at: bool,
    /// Print the DLLs that an import library stands for
    #[arg(short = 'I', long, value_name = "LIBRARY")]
    identify: Option<PathBuf>,
    /// Fail if there are several
    #[arg(long)]
    identify_strict: bool,
    #[arg(short = 'm', long = "machine", value_name = "MACHINE", value_parser = ["i386:x86-64"])]
    _machine: Option<String>,
    /// Accepted, as are --as and --temp-prefix: no assembler is run
    #[arg(short = 'f', long = "as-flags", short_aliases = ['S', 't'], aliases = ["as", "temp-prefix"])]
    #[arg(allow_hyphen_values = true, value_name = "FLAGS")]
    _assembler: Option<String>,
    /// Accepted, as are --deterministic-libraries, --no-delete and --verbose
    #[arg(long = "no-leading-underscore", short = 'n', short_alias = 'v')]
    #[arg(aliases = ["deterministic-libraries", "no-delete", "verbose"])]
    _defaults: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let outputs: Vec<_> = arguments.output_lib.iter().chain(&arguments.output_delaylib).collect();
    if let Some(library) = &arguments.identify {
        identify(library, arguments.identify_strict)?;
        if outputs.is_empty() {
            return Ok(ExitCode::SUCCESS);
        }
    }
    ensure!(!outputs.is_empty(), "dlltool needs an output: -l FILE or -y FILE");
    let definitions = arguments.input_def.as_deref().context("dlltool needs a .def file: -d FILE")?;
    outputs.iter().try_for_each(|path| output::protect_inputs(path, [definitions]))?;
    let (named, mut imports) = read_imports(definitions)?;
    let dll = arguments.dllname.or(named);
    let dll = dll.with_context(|| format!("'{}' has no LIBRARY line; name the DLL with -D", definitions.display()))?;
    if arguments.kill_at {
        imports.iter_mut().for_each(drop_argument_size);
    }
    if let Some(path) = &arguments.output_lib {
        output::write(path, &gantry_archive::write_import_library(&dll, &imports)?)?;
    }
    if let Some(path) = &arguments.output_delaylib {
        for variable in imports.extract_if(.., |import| import.is_data) {
            messages::warn(format!("'{}' is left out, since a variable cannot be loaded late", variable.name));
        }
        output::write(path, &gantry_archive::write_delay_library(&dll, &imports)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The DLL's name comes first.
fn read_imports(path: &Path) -> Result<(Option<String>, Vec<Import>)> {
    let (mut dll, mut imports) = (None, Vec::new());
    gantry_archive::read_definitions(&path.display().to_string(), &read(path)?, |statement| {
        match statement {
            Statement::Module { name, .. } => dll = name,
            Statement::Export(export) => imports.extend(export.import()),
            Statement::StackSize(_) | Statement::HeapSize(_) | Statement::Version(_) => {}
        }
        Ok(())
    })?;
    Ok((dll, imports))
}

fn drop_argument_size(import: &mut Import) {
    let Some((name, size)) = import.name.rsplit_once('@') else { return };
    if import.exported_as.is_none() && size.parse::<u32>().is_ok() {
        import.exported_as = Some(name.trim_start_matches('@').to_owned());
    }
}

fn identify(library: &Path, is_strict: bool) -> Result<()> {
    let data = read(library)?;
    let dlls = gantry_archive::imported_dlls(&Archive::parse(library, &data)?);
    ensure!(!dlls.is_empty(), "'{}' is not an import library", library.display());
    ensure!(!is_strict || dlls.len() == 1, "'{}' stands for several DLLs: {}", library.display(), dlls.join(", "));
    output::write("-".as_ref(), format!("{}\n", dlls.join("\n")).as_bytes())
}
