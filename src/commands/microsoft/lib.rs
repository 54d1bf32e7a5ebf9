//! `gantry lib`.

use super::{Word, expand_response_files, output_path};
use crate::commands::archive;
use crate::driver::output;
use anyhow::{Context, Result, bail};
use gantry_archive::{Archive, Member};
use std::path::Path;
use std::process::ExitCode;

/// Make a static library with the options of Microsoft's lib
#[derive(clap::Args)]
#[command(
    after_help = "Options, in any letter case: /OUT: /MACHINE:X64 /NOLOGO. A library among the inputs gives its members."
)]
pub struct Arguments {
    #[arg(value_name = "OPTIONS AND FILES", allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let words = expand_response_files(&arguments.words)?;
    let (mut named, mut files) = ("", Vec::new());
    for word in &words {
        match Word::of(word) {
            Word::File(file) => files.push(file),
            Word::Option(option) => match option.to_ascii_lowercase().as_str() {
                "nologo" | "machine:x64" | "machine:amd64" | "ltcg" => {}
                lower if lower.starts_with("out:") => named = &option["out:".len()..],
                _ => bail!("option '{word}': not supported; 'gantry lib --help' lists the options"),
            },
        }
    }
    let library = output_path(named, files.first().context("no input files")?, "lib");
    let contents = files.iter().map(|file| archive::read(file.as_ref())).collect::<Result<Vec<_>>>()?;
    let mut archive = Archive::default();
    // An object takes the place of an older member of the same name, wherever it stands.
    for (&file, data) in files.iter().zip(&contents) {
        if data.starts_with(b"!<") {
            let members = Archive::parse(file.as_ref(), data)?.members.into_iter();
            archive.members.extend(members.filter(|member| !files.contains(&&*member.name)));
        } else {
            output::protect_inputs(library.as_ref(), [Path::new(file)])?;
            archive.members.push(Member { name: file.to_owned(), data: data.into() });
        }
    }
    output::write(library.as_ref(), &archive.write()?).map(|()| ExitCode::SUCCESS)
}
