//! `gantry plugin test`: each test is compiled by another process, so that a crash fails only that test.

use crate::driver::output;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use gantry_toolchain::Temporary;
use rayon::prelude::*;
use similar::TextDiff;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// What the IR of a C test is made for, so that its expectation is the same on every machine.
const DEFAULT_TARGET: &str = "--target=x86_64-unknown-linux-gnu";
/// The lines of a module's text that say nothing about a pass.
const PREAMBLE: [&str; 6] = ["gantry-clif ", "target ", "source ", "flags ", "features ", "file "];

#[derive(Args)]
#[command(after_help = "\
A test is a .clif or .c file with some of these comment lines:
  passes: PIPELINE   what to run, as --passes= takes it
  plugin: FILE       a plugin to load, relative to the test
  flags: OPTIONS     more options for the compiler
  run: [ARGUMENTS]   build and run the program, and expect its output in place of the IR")]
pub struct Arguments {
    /// Write each result as the new expectation
    #[arg(long)]
    update: bool,
    /// Load this plugin for every test
    #[arg(long = "plugin", value_name = "FILE")]
    plugins: Vec<PathBuf>,
    /// Tests, or folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
}

struct Test {
    path: PathBuf,
    options: Vec<String>,
    /// The program's arguments, if it is run.
    run: Option<Vec<String>>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut tests = Vec::new();
    for path in &arguments.paths {
        let before = tests.len();
        collect(path, &mut tests).with_context(|| format!("cannot read '{}'", path.display()))?;
        ensure!(
            tests.len() > before,
            "no test at '{}': a test is a .clif or .c file with a comment line such as '// passes: NAME'",
            path.display()
        );
    }
    let outcomes: Vec<_> = tests.par_iter().map(|test| test.check(&arguments)).collect();
    let mut report = String::new();
    for (test, outcome) in tests.iter().zip(&outcomes) {
        report += &match outcome {
            Ok(verdict) => format!("{verdict:8}{}\n", test.path.display()),
            Err(error) => format!("{:8}{}\n{}\n\n", "FAILED", test.path.display(), format!("{error:#}").trim_end()),
        };
    }
    let failed = outcomes.iter().filter(|outcome| outcome.is_err()).count();
    output::write("-".as_ref(), format!("{report}{} passed, {failed} failed\n", tests.len() - failed).as_bytes())?;
    ensure!(failed == 0, "{failed} of {} tests failed", tests.len());
    Ok(())
}

fn collect(path: &Path, tests: &mut Vec<Test>) -> Result<()> {
    let is_skipped = |name: &str| name.starts_with('.') || name == "target";
    let walk = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_str().is_some_and(is_skipped)) {
        let path = entry.map_err(|error| anyhow::anyhow!("{error}"))?.into_path();
        if path.extension().is_some_and(|extension| extension == "c" || extension == "clif") && path.is_file() {
            tests.extend(Test::read(&path).with_context(|| path.display().to_string())?);
        }
    }
    Ok(())
}

pub fn read_text(path: &Path) -> std::io::Result<String> {
    let text = gantry_source::read_source(fs::File::open(path)?, 0)?;
    Ok(String::from_utf8_lossy(&text).replace("\r\n", "\n"))
}

impl Test {
    /// `None` for a file that is no test, such as a plugin's source.
    fn read(path: &Path) -> Result<Option<Test>> {
        let mut test = Test { path: path.to_owned(), options: Vec::new(), run: None };
        for line in read_text(path)?.lines() {
            let comment = line.strip_prefix("//").or_else(|| line.strip_prefix(';'));
            let Some((key, value)) = comment.and_then(|comment| comment.split_once(':')) else { continue };
            let words = || shlex::split(value).with_context(|| format!("a quote is not closed in '{line}'"));
            match key.trim() {
                "passes" => test.options.push(format!("--passes={}", value.trim())),
                "plugin" => test.options.push(format!("-fplugin={}", value.trim())),
                "flags" => test.options.extend(words()?),
                "run" => test.run = Some(words()?),
                _ => {}
            }
        }
        Ok((!test.options.is_empty() || test.run.is_some()).then_some(test))
    }

    fn check(&self, arguments: &Arguments) -> Result<&'static str> {
        let (actual, file) = (self.result(&arguments.plugins)?, self.path.with_extension("expected"));
        match read_text(&file) {
            Ok(expected) if expected == actual => Ok("ok"),
            _ if arguments.update => output::write(&file, actual.as_bytes()).map(|()| "updated"),
            Ok(expected) => {
                let diff =
                    TextDiff::from_lines(&expected, &actual).unified_diff().header("expected", "actual").to_string();
                bail!("{diff}if the change is right, run with --update")
            }
            Err(error) => bail!("cannot read '{}': {error}; --update writes it", file.display()),
        }
    }

    /// The compiler's remarks and warnings, and then the IR or the program's output.
    fn result(&self, plugins: &[PathBuf]) -> Result<String> {
        let mut compiler = super::gantry()?;
        let folder = std::path::absolute(&self.path)?.with_file_name("");
        compiler.current_dir(&folder).args(["--verify-each", "-Rpass=.", "-Rpass-missed=.", "-Rpass-analysis=."]);
        for plugin in plugins {
            let mut option = std::ffi::OsString::from("-fplugin=");
            option.push(if plugin.exists() { std::path::absolute(plugin)? } else { plugin.clone() });
            compiler.arg(option);
        }
        compiler.arg(self.path.file_name().unwrap_or_default());
        let Some(arguments) = &self.run else {
            compiler.args(self.path.extension().filter(|&extension| extension == "c").map(|_| DEFAULT_TARGET));
            let (said, ir) = compile(compiler.args(&self.options).args(["--emit=clif", "-o", "-"]))?;
            let lines = ir
                .split_inclusive('\n')
                .skip_while(|line| line.trim().is_empty() || PREAMBLE.iter().any(|word| line.starts_with(word)));
            return Ok(said + &lines.collect::<String>());
        };
        let scratch = Temporary::folder().context("cannot make a temporary folder")?;
        let program = scratch.path().join("test").with_extension(std::env::consts::EXE_EXTENSION);
        let (said, _) = compile(compiler.args(&self.options).arg("-o").arg(&program))?;
        let Output { status, stdout, stderr } =
            Command::new(program).args(arguments).current_dir(folder).stdin(Stdio::null()).output()?;
        let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).replace("\r\n", "\n");
        ensure!(status.success(), "{printed}the program failed ({status})");
        Ok(said + &printed)
    }
}

/// Standard error and standard output.
fn compile(compiler: &mut Command) -> Result<(String, String)> {
    let Output { status, stdout, stderr } = compiler.stdin(Stdio::null()).output().context("cannot run Gantry")?;
    let [said, printed] = [stderr, stdout].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(status.success(), "{said}");
    Ok((said, printed))
}
