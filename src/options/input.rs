//! The files on a command line.

use anyhow::{Result, bail};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub enum Input {
    Source(Source),
    Linker(gantry_toolchain::Input),
}

#[derive(Clone)]
pub struct Source {
    /// `-` is standard input.
    pub path: PathBuf,
    pub language: Language,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Header,
    Preprocessed,
    Clif,
    AssemblyWithMacros,
    Assembly,
    /// C++ and the like, which must not be taken for linker input.
    Foreign,
}

impl Language {
    /// What `-x` names; `None` goes back to the file's extension.
    pub fn named(name: &str) -> Result<Option<Language>> {
        Ok(Some(match name {
            "none" => return Ok(None),
            "c" => Language::C,
            "c-header" => Language::Header,
            "cpp-output" => Language::Preprocessed,
            "clif" => Language::Clif,
            "assembler-with-cpp" => Language::AssemblyWithMacros,
            "assembler" => Language::Assembly,
            "c++" | "c++-header" | "c++-cpp-output" | "objective-c" | "objective-c++" | "f77" | "f95" => {
                Language::Foreign
            }
            _ => bail!(
                "unknown language '{name}'; Gantry reads c, c-header, cpp-output, clif, assembler and assembler-with-cpp"
            ),
        }))
    }

    /// `None` for a file that goes to the linker.
    pub fn of_file(path: &Path) -> Option<Language> {
        Some(match path.extension()?.to_str()? {
            "c" => Language::C,
            "h" => Language::Header,
            "i" => Language::Preprocessed,
            "clif" => Language::Clif,
            "S" | "sx" => Language::AssemblyWithMacros,
            "s" => Language::Assembly,
            "C" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "CPP" | "hh" | "hpp" | "hxx" | "ii" | "m" | "mm" => {
                Language::Foreign
            }
            "f" | "F" | "f90" | "F90" | "f95" | "F95" | "f03" | "F03" | "f08" | "F08" => Language::Foreign,
            _ => return None,
        })
    }
}

impl Source {
    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        if self.is_standard_input() { "<stdin>".to_owned() } else { self.path.display().to_string() }
    }
}
