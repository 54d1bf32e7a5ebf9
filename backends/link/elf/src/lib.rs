//! ELF linking in this process, through libwild.

mod messages;
mod options;
mod output;
mod stub;

pub use stub::{StubSymbol, write_stub};

use anyhow::{Context, Result, anyhow};
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

/// Links as GNU ld would with these arguments, in which `-o` names `output`, and returns the warnings.
pub fn link(arguments: &[OsString], output: &Path) -> Result<Vec<String>> {
    let mut line = options::translate(arguments)?;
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
