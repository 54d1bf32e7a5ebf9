//! `-fuse-ld=`: another linker, run as a program.

use crate::line::Job;
use crate::{LinkReport, Temporary};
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

pub(crate) fn ask(target: &Target, name: &OsStr, question: &OsString) -> Result<LinkReport> {
    run(&find(target, name)?, &["-m".into(), target.linking.emulation.as_str().into(), question.clone()])
}

pub(crate) fn link(job: &Job, name: &OsStr, mut line: Vec<OsString>) -> Result<LinkReport> {
    let program = find(job.target, name)?;
    let output = &job.request.output;
    let final_name = job.request.final_output.file_name().filter(|name| Some(*name) != output.file_name());
    let Some(final_name) = final_name.filter(|_| job.target.backend == Backend::Coff) else {
        return Ok(LinkReport { wrote_output: true, ..run(&program, &line)? });
    };
    // A PE file and its import library record the name that the linker was given.
    let folder = Temporary::folder().context("cannot make a temporary folder")?;
    let named = folder.path().join(final_name);
    let named = if named.extension().is_none() { named.with_extension("exe") } else { named };
    line.extend(["-o".into(), named.clone().into()]);
    let report = run(&program, &line)?;
    std::fs::copy(&named, output).with_context(|| format!("cannot write '{}'", output.display()))?;
    Ok(LinkReport { wrote_output: true, ..report })
}

fn run(program: &Path, arguments: &[OsString]) -> Result<LinkReport> {
    let name = program.display();
    let output = Command::new(program).args(arguments).output().with_context(|| format!("cannot run '{name}'"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "'{name}' failed ({})\n{}", output.status, messages.trim_end());
    Ok(LinkReport {
        wrote_output: false,
        printed: String::from_utf8_lossy(&output.stdout).into_owned(),
        warnings: messages.lines().map(str::to_owned).collect(),
    })
}
