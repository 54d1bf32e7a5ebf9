//! Shared libraries that use another without naming it. Under `--as-needed`, GNU ld keeps that other library for
//! their sake, and libwild would drop it.

use crate::Input;
use crate::line::Job;
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectKind, ObjectSymbol, ReadCache, elf};
use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;

type Name = Vec<u8>;

#[derive(Default)]
struct Interface {
    name: Name,
    needed: Vec<Name>,
    defined: HashSet<Name>,
    undefined: HashSet<Name>,
}

/// The numbers of the inputs that must be kept whether or not an object refers to them.
pub(crate) fn indirectly_needed(job: &Job) -> Vec<usize> {
    let inputs = &job.request.inputs;
    let is_switch =
        |input: &Input| matches!(input, Input::Argument(word) if word == "--as-needed" || word == "-as-needed");
    if !inputs.iter().any(is_switch) {
        return Vec::new();
    }
    let read = |(index, input)| Some((index, read_interface(path_of(job, input)?)?));
    let libraries: Vec<(usize, Interface)> = inputs.iter().enumerate().filter_map(read).collect();
    let serves = |library: &Interface, user: &Interface| {
        !user.needed.contains(&library.name) && !user.undefined.is_disjoint(&library.defined)
    };
    let kept = libraries.iter().filter(|(_, library)| libraries.iter().any(|(_, user)| serves(library, user)));
    kept.map(|&(index, _)| index).collect()
}

fn path_of(job: &Job, input: &Input) -> Option<PathBuf> {
    match input {
        Input::File(path) => Some(path.clone()),
        Input::Library(name) => {
            job.users_library(name).or_else(|| job.library.find_file(format!("lib{}.so", name.display())))
        }
        Input::Compiled { .. } | Input::Argument(_) => None,
    }
}

/// `None` for any other kind of file. The linker reports a damaged one.
fn read_interface(path: PathBuf) -> Option<Interface> {
    let data = ReadCache::new(File::open(&path).ok()?);
    let file = ElfFile64::<Endianness, _>::parse(&data).ok().filter(|file| file.kind() == ObjectKind::Dynamic)?;
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let (entries, strings) = sections.dynamic(endian, &data).ok()??;
    let strings = sections.strings(endian, &data, strings).ok()?;
    let mut interface = Interface { name: path.file_name()?.as_encoded_bytes().to_vec(), ..Interface::default() };
    for entry in entries {
        match entry.tag(endian) {
            elf::DT_SONAME => interface.name = entry.string(endian, strings).ok()?.to_vec(),
            elf::DT_NEEDED => interface.needed.push(entry.string(endian, strings).ok()?.to_vec()),
            _ => {}
        }
    }
    for symbol in file.dynamic_symbols().filter(|symbol| !(symbol.is_undefined() && symbol.is_weak())) {
        let names = if symbol.is_undefined() { &mut interface.undefined } else { &mut interface.defined };
        names.insert(symbol.name_bytes().ok()?.to_vec());
    }
    Some(interface)
}
