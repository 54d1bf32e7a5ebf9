//! `gantry cl`.

use super::link::Link;
use super::{Word, drive, exit_code, expand_response_files, output_path};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;
use std::process::ExitCode;

/// Compile for x86_64-pc-windows-msvc with the options of Microsoft's cl
#[derive(clap::Args)]
#[command(
    after_help = "Options: /c /P /E /EP /Zs /I /D /U /FI /Od /O1 /O2 /Ox /Fo /Fe /Fi /LD /std: /W0-4 /WX /w /Z7 /J \
                        /GS /Gy /Zp /arch: /TC /showIncludes /nologo, and /link before the linker's. Any --option is Gantry's own."
)]
pub struct Arguments {
    #[arg(value_name = "OPTIONS AND FILES", allow_hyphen_values = true)]
    words: Vec<String>,
}

/// Each whole option, and the driver's options for it. Those with none cannot change what a program means.
const TRANSLATIONS: &[(&[&str], &[&str])] = &[
    (&["Od"], &["-O0"]),
    (&["O1"], &["-Os"]),
    (&["O2", "Ox"], &["-O2"]),
    (&["Ob0"], &["-fno-inline"]),
    (&["std:c11"], &["-std=gnu11"]),
    (&["std:c17"], &["-std=gnu17"]),
    (&["std:clatest"], &["-std=gnu23"]),
    (&["w", "W0"], &["-w"]),
    (&["W3"], &["-Wall"]),
    (&["W4", "Wall"], &["-Wall", "-Wextra"]),
    (&["WX"], &["-Werror"]),
    (&["WX-"], &["-Wno-error"]),
    (&["Z7"], &["-g"]),
    (&["J"], &["-funsigned-char"]),
    (&["GS"], &["-fstack-protector-strong"]),
    (&["GS-"], &["-fno-stack-protector"]),
    (&["Gy"], &["-ffunction-sections"]),
    (&["Gw"], &["-fdata-sections"]),
    (&["X"], &["-nostdinc"]),
    (&["showIncludes"], &["--show-includes"]),
    (&["fp:fast"], &["-ffast-math"]),
    (&["fp:precise"], &["-fno-fast-math"]),
    (&["Ob1", "Ob2"], &["-finline"]),
    (&["Oy"], &["-fomit-frame-pointer"]),
    (&["Oy-"], &["-fno-omit-frame-pointer"]),
    (&["MD"], &["-D_DLL", "-D_MT"]),
    (&["nologo", "W1", "W2", "Oi", "Os", "Ot", "MP", "FC", "FS", "GF", "Gd"], &[]),
    (&["EHsc", "utf-8", "Zc:inline", "Zc:preprocessor", "permissive-", "bigobj", "GL"], &[]),
    (&["source-charset:utf-8", "execution-charset:utf-8", "diagnostics:column", "diagnostics:caret"], &[]),
];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    PreprocessToFile,
    Preprocess,
    Check,
    Compile,
    #[default]
    Link,
}

#[derive(Default)]
struct Compilation {
    last_stage: Stage,
    options: Vec<String>,
    /// Sources and the linker's inputs, in order.
    files: Vec<String>,
    all_are_sources: bool,
    /// The driver's option for the last `/arch:`.
    processor: Option<&'static str>,
    object: String,
    preprocessed: String,
    link: Link,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    // Microsoft's compiler never assumes that different types do not alias.
    let mut compilation = Compilation { options: vec!["-fno-strict-aliasing".to_owned()], ..Compilation::default() };
    let words = expand_response_files(&arguments.words)?;
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match Word::of(word) {
            Word::File(file) => compilation.files.push(file.to_owned()),
            Word::Option("link") => words.by_ref().try_for_each(|word| compilation.link.add(word))?,
            Word::Option(_) if word.starts_with("--") => compilation.add_own_option(word),
            Word::Option(option) => {
                compilation.add_option(option, &mut words).with_context(|| format!("option '{word}'"))?
            }
        }
    }
    compilation.run().map(exit_code)
}

impl Compilation {
    fn add_own_option(&mut self, option: &str) {
        self.options.push(option.to_owned());
        self.link.options.push(option.to_owned());
    }

    fn add_option<'a>(&mut self, option: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Result<()> {
        if let Some((_, translation)) = TRANSLATIONS.iter().find(|(names, _)| names.contains(&option)) {
            self.options.extend(translation.iter().map(|&word| word.to_owned()));
            return Ok(());
        }
        match option {
            "P" => self.stop_at(Stage::PreprocessToFile),
            "E" => self.stop_at(Stage::Preprocess),
            "EP" => {
                self.stop_at(Stage::Preprocess);
                self.options.push("-P".to_owned());
            }
            "Zs" => self.stop_at(Stage::Check),
            "c" => self.stop_at(Stage::Compile),
            "arch:SSE2" => self.processor = None,
            "arch:AVX" => self.processor = Some("-mavx"),
            "arch:AVX2" => self.processor = Some("-march=x86-64-v3"),
            "arch:AVX512" => self.processor = Some("-march=x86-64-v4"),
            "LD" => self.link.is_dll = true,
            "TC" => self.all_are_sources = true,
            "Zi" | "ZI" => bail!("Gantry writes no PDB files; /Z7 puts DWARF in the objects"),
            "MT" | "MTd" | "MDd" => bail!("Gantry links with the system's UCRT, as /MD does"),
            _ => return self.add_option_with_value(option, rest),
        }
        Ok(())
    }

    fn add_option_with_value<'a>(&mut self, option: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Result<()> {
        let names = ["Fo", "Fe", "Fi", "FI", "Fd", "Zp", "wd", "I", "D", "U"];
        let (name, value) = (names.into_iter().find_map(|name| Some((name, option.strip_prefix(name)?))))
            .context("not supported; 'gantry cl --help' lists the options")?;
        let value = if name.starts_with('F') { value.strip_prefix(':').unwrap_or(value) } else { value };
        let value = if value.is_empty() && name != "Zp" { rest.next().context("it needs a value")? } else { value };
        match name {
            "Fo" => self.object = value.to_owned(),
            "Fe" => self.link.output = value.to_owned(),
            "Fi" => self.preprocessed = value.to_owned(),
            "FI" => self.options.extend(["-include", value].map(str::to_owned)),
            "Zp" => self.options.push(format!("-fpack-struct={}", if value.is_empty() { "1" } else { value })),
            "D" if !value.contains('=') => self.options.push(format!("-D{}", value.replacen('#', "=", 1))),
            "wd" | "Fd" => {}
            _ => self.options.push(format!("-{name}{value}")),
        }
        Ok(())
    }

    fn stop_at(&mut self, stage: Stage) {
        self.last_stage = self.last_stage.min(stage);
    }

    fn is_source(&self, file: &str) -> bool {
        let extension = Path::new(file).extension().unwrap_or_default().to_ascii_lowercase();
        self.all_are_sources || !["obj", "o", "lib", "a", "res", "def"].iter().any(|known| extension == *known)
    }

    /// Like Microsoft's, it leaves an object for each source even when it links.
    fn run(mut self) -> Result<bool> {
        ensure!(!self.files.is_empty(), "no input files");
        self.options.extend(self.processor.map(str::to_owned));
        let (mut succeeded, mut outputs, mut linked) = (true, Vec::new(), Vec::new());
        for file in &self.files {
            if !self.is_source(file) {
                linked.push(file.clone());
                continue;
            }
            let (stage, output) = match self.last_stage {
                Stage::PreprocessToFile => ("-E", output_path(&self.preprocessed, file, "i")),
                Stage::Preprocess => ("-E", "-".to_owned()),
                Stage::Check => ("-fsyntax-only", "-".to_owned()),
                Stage::Compile | Stage::Link => ("-c", output_path(&self.object, file, "obj")),
            };
            ensure!(output == "-" || !outputs.contains(&output), "several sources would be written to '{output}'");
            let is_c = self.all_are_sources || file.ends_with(".C");
            let words = [stage, "-x", if is_c { "c" } else { "none" }, file, "-o", &output].map(str::to_owned);
            succeeded &= drive(self.options.iter().cloned().chain(words))?;
            outputs.push(output.clone());
            linked.push(output);
        }
        if !succeeded || self.last_stage != Stage::Link {
            return Ok(succeeded);
        }
        self.link.files.splice(0..0, linked);
        self.link.run()
    }
}
