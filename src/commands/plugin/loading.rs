//! Finds the plugins that the user names, and compiles those that are C.

use crate::standard_plugins;
use anyhow::{Context, Result, bail, ensure};
use gantry_host::{Origin, Registry};
use gantry_targets::Target;
use gantry_toolchain::{Temporary, cache};
use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const HEADERS: [(&str, &str); 2] = [
    ("gantry.h", include_str!("../../../plugins/abi/include/gantry.h")),
    ("gantry_abi.h", include_str!("../../../plugins/abi/include/gantry_abi.h")),
];

/// The standard plugins, and then those of `-fplugin=`, given what follows each `-fplugin-arg-`.
pub fn load(plugins: &[PathBuf], arguments: &[String]) -> Result<Registry> {
    let mut registry = Registry::default();
    registry.arguments = arguments.to_vec();
    let standard = standard_plugins::path()?;
    registry.load(&standard, &standard, Origin::Standard)?;
    plugins.iter().try_for_each(|name| add(&mut registry, &find(name)?))?;
    Ok(registry)
}

pub fn add(registry: &mut Registry, file: &Path) -> Result<()> {
    if registry.files().any(|loaded| same_file::is_same_file(loaded, file).unwrap_or(false)) {
        return Ok(());
    }
    let library = if is_c(file) { compile(file)? } else { file.to_owned() };
    Ok(registry.load(&library, file, Origin::User)?)
}

fn is_c(file: &Path) -> bool {
    file.extension() == Some("c".as_ref())
}

/// The file of each named plugin, and the headers that those in C include.
pub fn source_files(plugins: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for name in plugins {
        let file = find(name)?;
        if !is_c(&file) {
            files.push(file);
            continue;
        }
        let rule = run(compiler(&file)?.args(["-MM", "-MT", "plugin", "-w"])).with_context(|| cannot_compile(&file))?;
        let rule = String::from_utf8_lossy(&rule).replace("\\\n", " ").replace("\\ ", "\0");
        let unescape = |word: &str| word.replace('\0', " ").replace("\\#", "#").replace("$$", "$").into();
        files.extend(rule.split_ascii_whitespace().skip(1).map(unescape));
    }
    Ok(files)
}

fn cannot_compile(source: &Path) -> String {
    format!("cannot compile the plugin '{}'", source.display())
}

/// The folder that holds `gantry.h`.
pub fn include_dir() -> Result<PathBuf> {
    cache::folder("plugin-headers", &HEADERS)
}

/// An empty entry does not stand for the working folder, which nothing is loaded from unless it is named.
fn search_path() -> Vec<PathBuf> {
    let list = env::var_os("GANTRY_PLUGIN_PATH").unwrap_or_default();
    env::split_paths(&list).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

pub fn on_search_path() -> Vec<PathBuf> {
    let is_plugin =
        |file: &PathBuf| file.extension().is_some_and(|extension| extension == "c" || extension == DLL_EXTENSION);
    let within = |folder| {
        let mut files: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_plugin).collect();
        files.sort();
        files
    };
    search_path().into_iter().flat_map(within).collect()
}

/// A name with a folder or an extension is a file. Any name without a folder may be one on the search path.
pub fn find(name: &Path) -> Result<PathBuf> {
    let is_bare = name.components().count() == 1;
    let mut prefixed = OsStr::new(DLL_PREFIX).to_owned();
    prefixed.push(name);
    let spellings = [
        name.to_owned(),
        name.with_added_extension("c"),
        name.with_added_extension(DLL_EXTENSION),
        Path::new(&prefixed).with_added_extension(DLL_EXTENSION),
    ];
    let direct = (!is_bare || name.extension().is_some()).then(|| name.to_owned());
    let folders = if is_bare { search_path() } else { Vec::new() };
    let searched = folders.iter().flat_map(|folder| spellings.iter().map(|spelling| folder.join(spelling)));
    if let Some(file) = direct.into_iter().chain(searched).find(|file| file.is_file()) {
        return Ok(file);
    }
    let cause = match name.metadata() {
        Ok(found) if found.is_dir() => "it is a folder".to_owned(),
        Ok(_) => "a bare name is looked for only in GANTRY_PLUGIN_PATH".to_owned(),
        Err(error) => error.kind().to_string().replace("entity not found", "there is no such file"),
    };
    bail!(
        "cannot find the plugin '{}': {cause}; give the path of a '.c' file or a shared library, or put its folder in GANTRY_PLUGIN_PATH",
        name.display()
    )
}

/// The cache's key is the preprocessed text, so a change to an included file is noticed too, and the place of the
/// source, where the debug information sends gdb.
fn compile(source: &Path) -> Result<PathBuf> {
    let failed = || cannot_compile(source);
    let preprocessed = run(compiler(source)?.args(["-E", "-w"])).with_context(failed)?;
    let key = cache::key((preprocessed, std::path::absolute(source)?, cache::compiler_key()?));
    let name = format!("compiled-plugins/{}.{DLL_EXTENSION}", key);
    super::library::cached(&name, || {
        let folder = Temporary::folder().context("cannot make a temporary folder")?;
        let library = folder.path().join("plugin").with_extension(DLL_EXTENSION);
        run(compiler(source)?.args(["-g", "-shared", "-lm", "-o"]).arg(&library))?;
        Ok(fs::read(library)?)
    })
    .with_context(failed)
}

/// Gantry itself, unless it runs on a system that it cannot compile for.
fn compiler(source: &Path) -> Result<Command> {
    let mut command = if Target::host().is_ok() { super::gantry()? } else { Command::new("cc") };
    let source = if source.as_os_str().as_encoded_bytes().starts_with(b"-") {
        Path::new(".").join(source)
    } else {
        source.to_owned()
    };
    command.args(["-O1", "-fPIC", "-isystem"]).arg(include_dir()?).arg(source);
    Ok(command)
}

fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run '{}'", command.get_program().display()))?;
    ensure!(output.status.success(), "mend the errors above");
    Ok(output.stdout)
}
