//! `-fuse-ld=`: another linker, run as a program.

use crate::line::Job;
use crate::{Linked, OutputKind, Temporary};
use anyhow::{Context, Result, ensure};
use gantry_targets::{Backend, Target};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Distributions install LLVM's tools as `ld.lld-19`, often with no plain name.
const LLVM_VERSIONS: std::ops::RangeInclusive<u32> = 14..=30;

pub(crate) fn find(target: &Target, name: &OsStr) -> Result<PathBuf> {
    if Path::new(name).components().count() > 1 {
        return Ok(name.into());
    }
    let name = name.to_string_lossy();
    let mut programs = vec![format!("{}-ld.{name}", target.gnu_triple)];
    if name == "lld" {
        programs.push("ld.lld".to_owned());
        programs.extend(LLVM_VERSIONS.rev().map(|version| format!("ld.lld-{version}")));
    } else if target.is_host() {
        programs.push(format!("ld.{name}"));
    }
    let found = programs.iter().find_map(|program| which::which(program).ok());
    let tried = programs[..programs.len().min(2)].join(" or ");
    found.with_context(|| format!("-fuse-ld={name} needs {tried} in PATH; without the option, Gantry links by itself"))
}

pub(crate) fn ask(target: &Target, name: &OsStr, question: &OsString) -> Result<Linked> {
    run(&find(target, name)?, &["-m".into(), target.linking.emulation.as_str().into(), question.clone()])
}

pub(crate) fn link(job: &Job, name: &OsStr, mut line: Vec<OsString>) -> Result<Linked> {
    let program = find(job.target, name)?;
    // A PE file, its import library and a default symbol version record the name that the linker was given.
    let folder = Temporary::folder().context("cannot make a temporary folder")?;
    let named = folder.path().join(job.request.output.file_name().unwrap_or("output".as_ref()));
    let named = match job.target.backend {
        Backend::Coff if named.extension().is_none() => named.with_extension("exe"),
        Backend::Coff | Backend::Elf => named,
    };
    line.extend(["-o".into(), named.clone().into()]);
    let linked = run(&program, &line)?;
    let contents = std::fs::read(&named).with_context(|| format!("'{}' wrote no output", program.display()))?;
    Ok(Linked { contents: Some(contents), is_object: job.request.kind == OutputKind::Relocatable, ..linked })
}

fn run(program: &Path, arguments: &[OsString]) -> Result<Linked> {
    let name = program.display();
    let output = Command::new(program).args(arguments).output().with_context(|| format!("cannot run '{name}'"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "'{name}' failed ({})\n{}", output.status, messages.trim_end());
    Ok(Linked {
        printed: String::from_utf8_lossy(&output.stdout).into_owned(),
        warnings: messages.lines().map(str::to_owned).collect(),
        ..Linked::default()
    })
}
