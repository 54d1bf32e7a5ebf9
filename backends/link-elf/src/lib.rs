//! ELF linking in this process, through libwild.

mod messages;
mod output;
mod stub;

pub use stub::{StubSymbol, write_stub};

use anyhow::{Context, Result, anyhow};
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// GNU ld's options that change only its own messages, speed or packing, and that libwild does not know.
const WITHOUT_EFFECT: &[&str] = &[
    "--warn-common",
    "--warn-once",
    "--no-warn-execstack",
    "--warn-execstack",
    "--no-warn-rwx-segments",
    "--warn-shared-textrel",
    "--no-warn-mismatch",
    "--no-warn-search-mismatch",
    "--no-keep-memory",
    "--reduce-memory-overheads",
    "--sort-common=descending",
    "--sort-common=ascending",
];

/// Keywords of `-z` that ask for what libwild always does, or that only tune GNU ld's layout.
const KEYWORDS_WITHOUT_EFFECT: &[&str] = &["text", "separate-code", "noseparate-code", "combreloc", "nocombreloc"];

/// Links as GNU ld would with these arguments, in which `-o` names `output`, and returns the warnings.
pub fn link(arguments: &[OsString], output: &Path) -> Result<Vec<String>> {
    let mut line = translate(arguments)?;
    let warnings = run(&line).map_err(|error| {
        if !messages::is_undefined_symbol(&error) {
            return anyhow!(messages::reword(&error));
        }
        // libwild stops at the first undefined symbol, but warns of all of them.
        line.push("--warn-unresolved-symbols");
        let mut all = run(&line).unwrap_or_default();
        all.push(error);
        anyhow!(messages::undefined_symbols(&all))
    })?;
    if let Some(padding) = output::thread_local_padding(output)? {
        let mut object = tempfile::NamedTempFile::new()?;
        object.write_all(&padding)?;
        let path = object.path().to_str().context("the ELF linker needs a temporary folder whose name is UTF-8")?;
        run(&[&line[..], &[path]].concat()).map_err(|error| anyhow!(messages::reword(&error)))?;
    }
    output::finish(output)?;
    Ok(warnings)
}

fn translate(arguments: &[OsString]) -> Result<Vec<&str>> {
    // GNU ld keeps unused sections unless it is asked. A mapped output would turn a full disk into a signal.
    let mut line = vec!["ld", "-flavor", "gnu", "--no-gc-sections", "--no-mmap-output-file"];
    for argument in arguments {
        // A temporary file's absolute path may be other than UTF-8 only through the working folder's name.
        let relative = || Path::new(argument).strip_prefix(std::env::current_dir().ok()?).ok()?.to_str();
        let text = argument
            .to_str()
            .or_else(relative)
            .with_context(|| format!("the ELF linker needs UTF-8, which {argument:?} is not"))?;
        if line.last() == Some(&"-z") && KEYWORDS_WITHOUT_EFFECT.contains(&text) {
            line.pop();
        } else if !WITHOUT_EFFECT.contains(&text) {
            line.push(text);
        }
    }
    Ok(line)
}

fn run(line: &[&str]) -> Result<Vec<String>, String> {
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&warnings);
    let link = || -> libwild::error::Result {
        let mut arguments = libwild::Args::new(|| line.iter())?;
        arguments.on_warning(Box::new(move |warning| sink.lock().unwrap().push(warning.warning().to_owned())));
        arguments.parse(|| line.iter())?;
        libwild::Linker::new().run(&arguments)?;
        Ok(())
    };
    // libwild trusts the indices in an object.
    let linked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(link));
    linked
        .map_err(|_| "the linker cannot read its inputs; one of them is probably damaged")?
        .map_err(|error| error.to_string())?;
    let mut warnings = std::mem::take(&mut *warnings.lock().unwrap());
    warnings.sort();
    Ok(warnings)
}
