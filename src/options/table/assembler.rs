//! The options that `-Wa,` passes on.

use crate::options::{AssemblerWarnings, Options, Query};
use anyhow::{Result, bail};

/// Each stands for the options that start so.
const HARMLESS: &str = "--noexecstack --64 --gdwarf --compress-debug-sections -g -mbig-obj \
    -mbranches-within-32B-boundaries -mx86-used-note= -mtune= -mcpu= -mno-relax -mrelax -misa-spec= -O \
    --no-pad-sections --size-check= --generate-missing-build-notes=no --nocompress-debug-sections";

/// Scripts look here for the options that they may use.
pub fn assembler_help() -> String {
    let obeyed = "-I -march= -v --version --help --fatal-warnings --warn --no-warn -W";
    let names = obeyed.split_whitespace().chain(HARMLESS.split_whitespace());
    names.fold("The built-in assembler accepts these options:\n".to_owned(), |help, name| help + "  " + name + "\n")
}

pub fn pass_to_assembler(options: &mut Options, list: &str) -> Result<()> {
    let mut words = list.split(',').filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => options.assembler.include_dirs.extend(words.next().map(Into::into)),
            Some(folder) => options.assembler.include_dirs.push(folder.into()),
            None if let Some(name) = word.strip_prefix("-march=") => {
                options.assembler_processor = Some(name.to_owned())
            }
            None if word == "-v" => options.names_assembler = true,
            None if word == "--help" => options.query = Some(Query::AssemblerHelp),
            None if word == "--version" => options.query = Some(Query::AssemblerVersion),
            None if word == "--fatal-warnings" => options.assembler_warnings = AssemblerWarnings::Fatal,
            None if word == "--warn" => options.assembler_warnings = AssemblerWarnings::Shown,
            None if word == "-W" || word == "--no-warn" => options.assembler_warnings = AssemblerWarnings::Hidden,
            None if HARMLESS.split_whitespace().any(|known| word.starts_with(known)) => {}
            None => bail!("the built-in assembler has no option '{word}'"),
        }
    }
    Ok(())
}
