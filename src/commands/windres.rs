//! `gantry windres`.

use crate::driver::output;
use crate::messages;
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::command_line::number;
use gantry_resources::{Resource, ScriptOptions};
use gantry_targets::Target;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const DEFAULT_TARGET: &str = "x86_64-pc-windows-gnu";
const GNU_FORMATS: [&str; 3] = ["pe-x86-64", "pei-x86-64", "pe-bigobj-x86-64"];

/// Compile a Windows resource script (.rc) to an object or a .res file
#[derive(clap::Args)]
// Build systems choose GNU's options over Microsoft's by these words.
#[command(version = concat!(env!("CARGO_PKG_VERSION"), ", compatible with GNU windres"), args_override_self = true)]
#[command(infer_long_args = true)]
pub struct Arguments {
    /// The script, or a .res file
    #[arg(short, long)]
    input: Option<PathBuf>,
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// The default follows from the input's name
    #[arg(short = 'J', long, ignore_case = true)]
    input_format: Option<Format>,
    /// The default follows from the output's name
    #[arg(short = 'O', long, ignore_case = true)]
    output_format: Option<Format>,
    /// Search this folder for headers and for the files that the script names
    #[arg(short = 'I', long = "include-dir", visible_alias = "include", value_name = "FOLDER")]
    include_folders: Vec<PathBuf>,
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    #[arg(short = 'U', long, value_name = "NAME")]
    undefine: Vec<String>,
    /// Run this in the place of Gantry's preprocessor. It needs -E, -xc and -DRC_INVOKED from --preprocessor-arg
    #[arg(long, value_name = "PROGRAM")]
    preprocessor: Option<String>,
    /// Pass this to the preprocessor
    #[arg(long, allow_hyphen_values = true, value_name = "ARGUMENT")]
    preprocessor_arg: Vec<String>,
    /// The language of resources that name none, in hexadecimal
    #[arg(short, long, value_parser = |text: &str| u16::from_str_radix(text.to_lowercase().trim_start_matches("0x"), 16))]
    language: Option<u16>,
    /// The code page of text that is not UTF-8
    #[arg(short, long, value_parser = |text: &str| anyhow::Ok(u32::try_from(number(text)?)?))]
    codepage: Option<u32>,
    /// A Windows triple, or pe-x86-64
    #[arg(short = 'F', long, default_value = DEFAULT_TARGET)]
    target: String,
    /// Show the preprocessor's command
    #[arg(short, long)]
    verbose: bool,
    #[arg(short = 'r', long = "use-temp-file", alias = "no-use-temp-file", hide = true)]
    _without_effect: bool,
    /// The input and the output, if no option names them
    #[arg(num_args = 0..=2)]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Rc,
    Res,
    Coff,
}

impl Format {
    fn of(path: &Path) -> Option<Format> {
        clap::ValueEnum::from_str(path.extension()?.to_str()?, true).ok()
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut files = arguments.files.iter();
    let input = arguments.input.as_ref().or_else(|| files.next()).map_or(Path::new("-"), PathBuf::as_path);
    let destination =
        arguments.output.as_ref().or_else(|| files.next()).context("windres needs an output file: -o FILE")?;
    ensure!(files.next().is_none(), "windres takes one input and one output");
    output::protect_inputs(destination, [input])?;
    let resources = match arguments.input_format.or(Format::of(input)).unwrap_or(Format::Rc) {
        Format::Rc => compile(&arguments, input)?,
        Format::Res => {
            let read =
                std::fs::read(input).map_err(anyhow::Error::from).and_then(|data| gantry_resources::read_res(&data));
            read.with_context(|| format!("cannot read '{}'", input.display()))?
        }
        Format::Coff => bail!("windres reads scripts and .res files, not objects"),
    };
    let object = gantry_resources::write_object(&resources)?;
    match arguments.output_format.or(Format::of(destination)).unwrap_or(Format::Coff) {
        Format::Coff => output::write(destination, &object)?,
        Format::Res => output::write(destination, &gantry_resources::write_res(&resources))?,
        Format::Rc => bail!("windres writes objects and .res files, not scripts"),
    }
    Ok(ExitCode::SUCCESS)
}

fn compile(arguments: &Arguments, script: &Path) -> Result<Vec<Resource>> {
    let triple = if GNU_FORMATS.contains(&&*arguments.target) { DEFAULT_TARGET } else { &arguments.target };
    ensure!(Target::find(triple)?.backend.traits().has_resources, "only Windows programs have resources");
    let mut command = preprocessor(arguments.preprocessor.as_deref(), triple)?;
    for argument in &arguments.preprocessor_arg {
        command.arg(unquote(argument)?);
    }
    command.args(arguments.include_folders.iter().flat_map(|folder| [Path::new("-I"), folder]));
    for definition in &arguments.define {
        command.arg(format!("-D{}", unquote(definition)?));
    }
    command.args(arguments.undefine.iter().map(|name| format!("-U{name}"))).arg(script);
    if arguments.verbose {
        messages::say(&format!("{command:?}\n"));
    }
    let ended = command.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let ended = ended.with_context(|| format!("cannot run '{}'", command.get_program().display()))?;
    ensure!(ended.status.success(), "cannot preprocess '{}'", script.display());
    let include_folders = arguments.include_folders.clone();
    let options = ScriptOptions { include_folders, language: arguments.language, code_page: arguments.codepage };
    gantry_resources::compile_script(&ended.stdout, &options)
}

fn preprocessor(named: Option<&str>, triple: &str) -> Result<Command> {
    let Some(named) = named else {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["-E", "-w", "-xc", "-DRC_INVOKED", &format!("--target={triple}")]);
        return Ok(command);
    };
    // Some build files give a whole command here.
    let words =
        if Path::new(named).is_file() { vec![named.to_owned()] } else { shlex::split(named).unwrap_or_default() };
    let (program, options) = words.split_first().with_context(|| format!("'{named}' is not a command"))?;
    let mut command = Command::new(program);
    command.args(options);
    Ok(command)
}

/// GNU windres hands each of these to a shell as one word, so build files quote them once more for it.
fn unquote(word: &str) -> Result<String> {
    let parts = shlex::split(&word.replace(' ', "\0")).with_context(|| format!("a quote is not closed in {word}"))?;
    Ok(parts.join(" ").replace('\0', " "))
}
