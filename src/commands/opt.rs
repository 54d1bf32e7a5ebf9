//! `gantry opt`: the driver with `--emit=clif`, after several modules have been merged into one.

use crate::driver::{self, output};
use crate::options::Options;
use anyhow::{Context, Result, ensure};
use clap::Args;
use gantry_ir::{Linkage, Module, SymbolFlags, SymbolId, Visibility, text};
use gantry_toolchain::Temporary;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

#[derive(Args)]
#[command(after_help = "\
The options are the compiler's: --passes=PIPELINE or -O2, -fplugin=FILE, --print-changed, --stats=FILE and so on.
With no pipeline nothing is optimized, and with no -o the result goes to standard output.
--export=NAMES says that the inputs are the whole program, makes these names global, and every other definition local.
--extract=NAMES keeps only these functions and the data that they use, before any pass runs.")]
pub struct Arguments {
    /// .clif files, and options
    #[arg(value_name = "FILE|OPTION", required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub fn run(Arguments { mut words }: Arguments) -> Result<ExitCode> {
    let exports = take_names(&mut words, "--export=");
    let extracted = take_names(&mut words, "--extract=");
    let options = Options::parse(&words)?;
    let inputs: Vec<&Path> = options.sources().map(|source| &*source.path).collect();
    words.push("--emit=clif".into());
    match &options.output {
        Some(file) => output::protect_inputs(file, inputs.iter().copied())?,
        None => words.extend(["-o".into(), "-".into()]),
    }
    if inputs.len() <= 1 && exports.is_empty() && extracted.is_empty() {
        return driver::run(&words);
    }

    let modules = inputs.iter().map(|path| read(path).with_context(|| format!("'{}'", path.display())));
    let modules: Vec<Module> = modules.collect::<Result<_>>()?;
    let exports: Vec<&str> = exports.iter().map(String::as_str).collect();
    exports.iter().try_for_each(|name| check_export(&modules, name))?;
    let mut module = gantry_edit::merge::merge(modules)?.module;
    if !exports.is_empty() {
        export_only(&mut module, &exports);
    }
    if !extracted.is_empty() {
        let functions: Result<Vec<_>> = extracted.iter().map(|name| find_function(&module, name)).collect();
        module = gantry_check::extract(&module, &functions?);
    }
    let merged = Temporary::file(".clif").context("cannot make a temporary file")?;
    std::fs::write(merged.path(), text::write_module(&module)).context("cannot write a temporary file")?;
    words.retain(|word| !inputs.contains(&Path::new(word)));
    words.push(merged.path().into());
    driver::run(&words)
}

/// Removes each use of an option from the words, and gives the names that they list.
fn take_names(words: &mut Vec<OsString>, option: &str) -> Vec<String> {
    let list = |word: &OsString| Some(word.to_str()?.strip_prefix(option)?.to_owned());
    let lists: Vec<String> = words.extract_if(.., |word| list(word).is_some()).filter_map(|word| list(&word)).collect();
    lists.iter().flat_map(|names| names.split(',')).map(str::to_owned).collect()
}

fn find_function(module: &Module, name: &str) -> Result<SymbolId> {
    let function = module.symbols.find(name).filter(|&id| module.bodies.get(id).is_some());
    function.with_context(|| format!("cannot extract '{name}', since no input defines such a function"))
}

pub(super) fn read(path: &Path) -> Result<Module> {
    let is_clif = path.extension().is_some_and(|extension| extension == "clif");
    ensure!(is_clif, "it is not a .clif file; make one with 'gantry -O2 --passes=none --emit=clif'");
    let module = text::read_module(&super::plugin::read_text(path)?)?;
    gantry_edit::verify(&module)?;
    Ok(module)
}

/// A name stands for its global definition, or else for the only static one.
fn check_export(modules: &[Module], name: &str) -> Result<()> {
    let symbols = modules.iter().filter_map(|module| Some((module, module.symbols.find(name)?)));
    let (statics, globals): (Vec<_>, Vec<_>) = symbols.partition(|&(module, id)| module.symbols[id].linkage.is_local());
    let defines = |&(module, id): &(&Module, SymbolId)| {
        module.is_defined(id) && module.symbols[id].linkage != Linkage::InlineOnly
    };
    if globals.iter().any(defines) {
        return Ok(());
    }
    ensure!(statics.iter().any(defines), "cannot export '{name}', which no input defines");
    ensure!(
        statics.len() + globals.len() == 1,
        "cannot export the static '{name}', since another input has that name too"
    );
    Ok(())
}

fn export_only(module: &mut Module, names: &[&str]) {
    for id in module.symbols.ids() {
        let (is_defined, symbol) = (module.is_defined(id), &mut module.symbols[id]);
        if symbol.linkage.is_local() && names.contains(&symbol.name()) {
            symbol.linkage = Linkage::External;
        }
        let stays =
            symbol.linkage.is_local() || symbol.linkage == Linkage::InlineOnly || names.contains(&symbol.name());
        if is_defined && !stays && !symbol.flags.intersects(SymbolFlags::USED | SymbolFlags::DLL_EXPORT) {
            (symbol.linkage, symbol.visibility) = (Linkage::Internal, Visibility::Default);
            symbol.flags.remove(SymbolFlags::INTERPOSABLE);
        }
    }
}
