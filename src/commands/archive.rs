//! `gantry ar` and `gantry ranlib`.

use crate::driver::output;
use crate::messages;
use crate::options::response_files;
use anyhow::{Context, Result, bail, ensure};
use gantry_archive::{Archive, Member};
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

/// Build systems read the bracketed modifiers and the mention of `@<file>` to learn what they may use.
const USAGE: &str = "\
Usage: gantry ar [-]OPERATION[MODIFIERS] [POSITION] ARCHIVE [FILES...]
Operations:
  r  add files, replacing members of the same names    q  append files
  d  delete members    m  move members    s  only write the index
  t  list members      p  print members   x  extract members
Modifiers:
  [a] [b]  after or before the member POSITION    [c]  create the archive in silence    [v]  say what is done
  [T]  name the files instead of holding them     [D] [s] [u]  accepted: an archive has no times, and has an index
  @<file>  read arguments from the file
";

/// Make, change, list and unpack static libraries
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Write the index of static libraries
#[derive(clap::Args)]
#[command(version)]
pub struct RanlibArguments {
    /// Accepted: an archive has no times or owners
    #[arg(short = 'D', short_aliases = ['U', 't'])]
    _deterministic: bool,
    #[arg(required = true)]
    archives: Vec<PathBuf>,
}

struct Request {
    operation: char,
    modifiers: String,
    position: Option<PathBuf>,
    archive: PathBuf,
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let arguments = response_files::expand(&arguments.arguments, &mut Vec::new())?;
    let printed = match arguments.first().and_then(|first| first.to_str()) {
        Some("--version" | "-V") => format!("gantry ar {}, compatible with GNU ar\n", env!("CARGO_PKG_VERSION")).into(),
        Some("--help" | "-h") => USAGE.into(),
        _ => Request::parse(&arguments)?.perform()?,
    };
    output::write("-".as_ref(), &printed)?;
    Ok(ExitCode::SUCCESS)
}

pub fn run_ranlib(arguments: RanlibArguments) -> Result<ExitCode> {
    for archive in arguments.archives {
        Request { operation: 's', modifiers: String::new(), position: None, archive, files: Vec::new() }.perform()?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Request {
    fn parse(arguments: &[OsString]) -> Result<Request> {
        let more_keys = arguments.iter().skip(1).take_while(|argument| argument.as_encoded_bytes().starts_with(b"-"));
        let (keys, operands) = arguments.split_at_checked(1 + more_keys.count()).context(USAGE.trim_end())?;
        let keys = keys.iter().map(|key| key.to_string_lossy().replace("--thin", "T").replace('-', ""));
        let (operations, modifiers): (String, String) =
            keys.collect::<String>().chars().partition(|key| "dmpqrtx".contains(*key));
        if let Some(unknown) = modifiers.chars().find(|key| !"abicsSuvDUTol".contains(*key)) {
            bail!("ar has no operation or modifier '{unknown}'; see `gantry ar --help`");
        }
        let operation = match operations.as_bytes() {
            [] if modifiers.contains('s') => 's',
            [operation] => char::from(*operation),
            _ => bail!("ar needs exactly one of the operations d, m, p, q, r, s, t and x"),
        };
        let mut operands = operands.iter().map(PathBuf::from);
        let position = if modifiers.contains(['a', 'b', 'i']) { operands.next() } else { None };
        let archive = operands.next().context("ar needs the name of an archive")?;
        Ok(Request { operation, modifiers, position, archive, files: operands.collect() })
    }

    /// Returns what to print.
    fn perform(&self) -> Result<Vec<u8>> {
        let path = &self.archive;
        let is_new = matches!(self.operation, 'r' | 'q') && path.metadata().ok().is_none_or(|file| file.len() == 0);
        let data = if is_new { Vec::new() } else { read(path)? };
        let mut archive = if is_new {
            Archive { members: Vec::new(), thin: self.modifiers.contains('T') }
        } else {
            Archive::parse(path, &data)?
        };
        let mut printed = Vec::new();
        match self.operation {
            't' | 'p' | 'x' => return self.unpack(&archive),
            'r' | 'q' => self.add(&mut archive, &mut printed)?,
            'd' | 'm' => {
                let taken: Result<Vec<_>> = self.files.iter().map(|file| self.take(&mut archive, file)).collect();
                let taken = taken?;
                taken.iter().for_each(|member| self.say(&mut printed, self.operation, &member.name));
                if self.operation == 'm' {
                    self.insert(&mut archive, taken)?;
                }
            }
            _ => {}
        }
        // Through a symbolic link, it is the archive that changes and not the link.
        output::write(&path.canonicalize().unwrap_or_else(|_| path.clone()), &archive.write()?)?;
        if is_new && !self.modifiers.contains('c') {
            messages::say(&format!("gantry: creating {}\n", path.display()));
        }
        Ok(printed)
    }

    /// Each old member is replaced at most once, so that files of the same name from different folders all go in.
    fn add(&self, archive: &mut Archive, printed: &mut Vec<u8>) -> Result<()> {
        output::protect_inputs(&self.archive, self.files.iter().map(PathBuf::as_path))?;
        let mut replaceable: std::collections::HashMap<String, Vec<usize>> = Default::default();
        for (index, member) in archive.members.iter().enumerate().rev().filter(|_| self.operation == 'r') {
            replaceable.entry(member.name.clone()).or_default().push(index);
        }
        let mut added = Vec::new();
        for file in &self.files {
            let member = Member { name: self.member_name(archive, file)?, data: read(file)?.into() };
            let old = replaceable.get_mut(&member.name).and_then(Vec::pop);
            self.say(printed, if old.is_some() { 'r' } else { 'a' }, &member.name);
            match old {
                Some(index) => archive.members[index] = member,
                None => added.push(member),
            }
        }
        self.insert(archive, added)
    }

    fn insert<'a>(&self, archive: &mut Archive<'a>, members: Vec<Member<'a>>) -> Result<()> {
        let index = match &self.position {
            Some(position) => self.find(archive, position)? + usize::from(self.modifiers.contains('a')),
            None => archive.members.len(),
        };
        archive.members.splice(index..index, members);
        Ok(())
    }

    fn take<'a>(&self, archive: &mut Archive<'a>, file: &Path) -> Result<Member<'a>> {
        Ok(archive.members.remove(self.find(archive, file)?))
    }

    fn unpack(&self, archive: &Archive) -> Result<Vec<u8>> {
        let named: Result<Vec<_>> =
            self.files.iter().map(|file| Ok(&archive.members[self.find(archive, file)?])).collect();
        let chosen = if self.files.is_empty() { archive.members.iter().collect() } else { named? };
        let mut printed = Vec::new();
        for Member { name, data } in chosen {
            match self.operation {
                't' if self.modifiers.contains('v') => printed.extend(format!("{:>8} {name}\n", data.len()).bytes()),
                't' => printed.extend(format!("{name}\n").bytes()),
                'p' => printed.extend(data.iter()),
                _ => {
                    ensure!(
                        !archive.thin,
                        "'{}' is a thin archive, whose members are files already",
                        self.archive.display()
                    );
                    // Only the last part of a name is used, so that nothing is written outside this folder.
                    let file = Path::new(".")
                        .join(Path::new(name).file_name().with_context(|| format!("cannot extract '{name}'"))?);
                    output::protect_inputs(&file, [self.archive.as_path()])?;
                    output::write(&file, data)?;
                    self.say(&mut printed, 'x', name);
                }
            }
        }
        Ok(printed)
    }

    fn find(&self, archive: &Archive, file: &Path) -> Result<usize> {
        let name = self.member_name(archive, file)?;
        let found = archive.members.iter().position(|member| member.name == name || Path::new(&member.name) == file);
        found.with_context(|| format!("'{}' has no member '{name}'", self.archive.display()))
    }

    fn member_name(&self, archive: &Archive, file: &Path) -> Result<String> {
        let name = file.file_name().with_context(|| format!("'{}' is not a file", file.display()))?;
        if !archive.thin {
            return Ok(name.to_string_lossy().into_owned());
        }
        let [from, to] = [&self.archive, file].map(|path| Path::new(".").join(path).with_file_name("").canonicalize());
        let (from, to) = (from?, to.with_context(|| format!("cannot read '{}'", file.display()))?.join(name));
        let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
        let upward = from.components().skip(shared).map(|_| Component::ParentDir);
        Ok(upward.chain(to.components().skip(shared)).collect::<PathBuf>().to_string_lossy().into_owned())
    }

    fn say(&self, printed: &mut Vec<u8>, action: char, name: &str) {
        if self.modifiers.contains('v') {
            printed.extend(format!("{action} - {name}\n").bytes());
        }
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))
}
