//! `gantry link`.

use super::{Word, drive, exit_code, expand_response_files, output_path};
use anyhow::{Context, Result, bail};
use std::path::Path;
use std::process::ExitCode;

/// Link for x86_64-pc-windows-msvc with the options of Microsoft's link
#[derive(clap::Args)]
#[command(
    after_help = "Options, in any letter case: /OUT: /DLL /DEF: /IMPLIB: /SUBSYSTEM: /LIBPATH: /ENTRY: /INCLUDE: \
                        /STACK: /HEAP: /DELAYLOAD: /EXPORT: /SECTION: /DEFAULTLIB: /ALTERNATENAME: /MANIFESTDEPENDENCY: /OPT: /WX \
                        /NODEFAULTLIB /NOLOGO. Any --option is Gantry's own."
)]
pub struct Arguments {
    #[arg(value_name = "OPTIONS AND FILES", allow_hyphen_values = true)]
    words: Vec<String>,
}

#[derive(Default)]
pub(super) struct Link {
    pub files: Vec<String>,
    pub options: Vec<String>,
    pub output: String,
    pub is_dll: bool,
    import_library: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut link = Link::default();
    expand_response_files(&arguments.words)?.iter().try_for_each(|word| link.add(word))?;
    link.run().map(exit_code)
}

impl Link {
    pub fn add(&mut self, word: &str) -> Result<()> {
        match Word::of(word) {
            Word::File(file) => self.files.push(file.to_owned()),
            Word::Option(_) if word.starts_with("--") => self.options.push(word.to_owned()),
            Word::Option(option) => self.add_option(option).with_context(|| format!("option '{word}'"))?,
        }
        Ok(())
    }

    fn add_option(&mut self, option: &str) -> Result<()> {
        let (name, value) = option.split_once(':').unwrap_or((option, ""));
        let (name, choice) = (name.to_ascii_lowercase(), value.to_ascii_lowercase());
        match (name.as_str(), choice.as_str()) {
            ("dll", "") => self.is_dll = true,
            ("nodefaultlib", "") => self.options.push("-nostdlib".to_owned()),
            ("nologo" | "dynamicbase" | "nxcompat" | "largeaddressaware" | "debug" | "ltcg", "") => {}
            ("release", "") => bail!("Gantry writes no checksum into an image"),
            ("machine", "x64" | "amd64") | ("incremental", _) | ("manifest", "no") | ("opt", "icf" | "noicf") => {}
            ("wx", "") => self.pass(["--fatal-warnings"]),
            ("opt", "ref") => self.pass(["--gc-sections"]),
            ("opt", "noref") => self.pass(["--no-gc-sections"]),
            ("out" | "def" | "implib" | "libpath" | "entry" | "include" | "stack" | "subsystem" | "delayload", "") => {
                bail!("it needs a value after ':'")
            }
            ("out", _) => self.output = value.to_owned(),
            ("def", _) => self.options.push(value.to_owned()),
            ("implib", _) => self.import_library = Some(value.to_owned()),
            ("libpath", _) => self.options.push(format!("-L{value}")),
            ("entry", _) => self.pass(["--entry", value]),
            ("include", _) => self.pass(["--require-defined", value]),
            ("stack", _) => self.pass(["--stack", value]),
            ("delayload", _) => self.pass(["--delayload", value]),
            ("heap" | "export" | "section" | "defaultlib" | "alternatename" | "manifestdependency", _) => {
                self.pass([&format!("--Xlink=/{option}")]);
            }
            ("subsystem", _) => {
                self.options.extend(choice.starts_with("windows").then(|| "-mwindows".to_owned()));
                self.pass(["--subsystem", &choice.replace(',', ":")]);
            }
            _ => bail!("not supported; 'gantry link --help' lists the options"),
        }
        Ok(())
    }

    fn pass<const N: usize>(&mut self, arguments: [&str; N]) {
        self.options.extend(arguments.into_iter().flat_map(|argument| ["-Xlinker", argument]).map(str::to_owned));
    }

    pub fn run(mut self) -> Result<bool> {
        let first = self.files.first().context("no input files")?;
        let output = output_path(&self.output, first, if self.is_dll { "dll" } else { "exe" });
        if self.is_dll {
            let beside = Path::new(&output).with_extension("lib").display().to_string();
            let library = self.import_library.take().unwrap_or(beside);
            self.options.push("-shared".to_owned());
            self.pass(["--exclude-all-symbols", "--out-implib", &library]);
        }
        let files = self.files.into_iter().map(library_or_file);
        drive(files.chain(self.options).chain(["-o".to_owned(), output]))
    }
}

/// A `.lib` that is not where it is named, such as `kernel32.lib`, is looked for in the library folders.
fn library_or_file(file: String) -> String {
    let path = Path::new(&file);
    let is_library = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lib"));
    if is_library && !path.exists() && path.components().count() == 1 {
        return format!("-l{}", path.with_extension("").display());
    }
    file
}
