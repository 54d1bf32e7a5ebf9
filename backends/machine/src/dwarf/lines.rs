//! `.debug_line`, from the line marks. Where nothing else describes the unit, a bare one is added to hold it.

use super::{Addresses, SectionWriter};
use crate::{Error, Image, LineFlags, LineMark, Mark, Section, SectionId, SourceFile, Target};
use gimli::write::{
    AttributeValue, DebugLine, DwarfUnit, FileId, LineProgram, LineString, LineStringTable, Range, RangeList, Sections,
    StringTable,
};
use gimli::{Encoding, LineEncoding};
use std::collections::BTreeMap;

pub fn write(image: &mut Image) -> Result<(), Error> {
    let format = image.object.format;
    let mut addresses = Addresses::default();
    let (mut program, files) = start_program(&image.object.files);
    let mut by_section = BTreeMap::<SectionId, Vec<&Mark<LineMark>>>::new();
    image.marks.lines.iter().for_each(|mark| by_section.entry(mark.place.section).or_default().push(mark));
    let mut ranges = Vec::new();
    for (section, marks) in by_section {
        let start = marks[0].place;
        let begin = addresses.add(Target::Place(start), 0);
        program.begin_sequence(Some(begin));
        let mut previous = None;
        for mark in marks {
            // Only setting the address makes a reader count views from zero again.
            if previous.replace(mark.place) == Some(mark.place) && mark.what.flags.contains(LineFlags::FIRST_VIEW) {
                program.set_address(addresses.add(Target::Place(mark.place), 0));
            }
            let file = files.get(mark.what.file as usize).copied().flatten();
            let unknown = || image.object.error(mark.origin, format!("no '.file' has number {}", mark.what.file));
            add_row(&mut program, file.ok_or_else(unknown)?, mark.place.offset - start.offset, &mark.what);
        }
        let length = image.size(section) - start.offset;
        program.end_sequence(length);
        ranges.extend((length > 0).then_some(Range::StartLength { begin, length }));
    }
    let mut sections = Sections::new(SectionWriter::default());
    if image.object.find_section(".debug_info").is_some_and(|section| image.size(section) > 0) {
        write_alone(&program, &mut sections.debug_line)
    } else {
        bare_unit(image, program, ranges).write(&mut sections)
    }
    .map_err(Error::new)?;
    sections.for_each_mut(|id, writer| {
        if !writer.bytes.slice().is_empty() {
            let section = image.object.section(Section::implied(format, id.name()));
            writer.append_to(image, section, 1, &addresses);
        }
        Ok(())
    })
}

fn write_alone(program: &LineProgram, section: &mut DebugLine<SectionWriter>) -> gimli::write::Result<()> {
    let (mut line_strings, mut strings) = (LineStringTable::default(), StringTable::default());
    program.write(section, program.encoding(), &mut line_strings, &mut strings).map(drop)
}

fn text(text: &str) -> LineString {
    LineString::String(text.bytes().filter(|&byte| byte != 0).collect())
}

/// Starts a program whose files have the numbers that they have in `files`, since `.debug_info` uses those too.
/// Only DWARF 5 has a file 0.
pub fn start_program(files: &[SourceFile]) -> (LineProgram, Vec<Option<FileId>>) {
    let main = files.first().cloned().unwrap_or_default();
    let version = if main.name.is_empty() { 4 } else { 5 };
    let encoding = Encoding { format: gimli::Format::Dwarf32, version, address_size: 8 };
    // gimli merges equal entries, so one that repeats gets another spelling of its directory.
    let respell = |directory: &str| if directory.is_empty() { "./".to_owned() } else { format!("{directory}/") };
    let is_main = |file: &SourceFile| file.name == main.name && ["", &main.directory].contains(&&*file.directory);
    let main_directory = files.iter().skip(1).any(is_main).then(|| text(&respell(&main.directory)));
    let line_encoding = LineEncoding::default();
    let mut program =
        LineProgram::new(encoding, line_encoding, text(&main.directory), main_directory, text(&main.name), None);
    let mut ids = vec![program.files().next().map(|(id, ..)| id)];
    for (number, file) in files.iter().enumerate().skip(1) {
        let (mut directory, name) = match file.name.rsplit_once('/') {
            _ if file.name.is_empty() => (String::new(), format!("<unnamed {number}>")),
            Some((directory, name)) if file.directory.is_empty() && !directory.is_empty() && !name.is_empty() => {
                (directory.to_owned(), name.to_owned())
            }
            _ => (file.directory.clone(), file.name.clone()),
        };
        let id = loop {
            let id = if directory.is_empty() {
                program.default_directory()
            } else {
                program.add_directory(text(&directory))
            };
            let count = program.files().size_hint().0;
            let id = program.add_file(text(&name), id, None);
            if program.files().size_hint().0 > count {
                break id;
            }
            directory = respell(&directory);
        };
        ids.push((!file.name.is_empty()).then_some(id));
    }
    (program, ids)
}

fn add_row(program: &mut LineProgram, file: FileId, offset: u64, mark: &LineMark) {
    let row = program.row();
    row.address_offset = offset;
    row.file = file;
    row.line = mark.line.into();
    row.column = mark.column.into();
    row.discriminator = mark.discriminator.into();
    row.is_statement = mark.flags.contains(LineFlags::STATEMENT);
    row.basic_block = mark.flags.contains(LineFlags::BASIC_BLOCK);
    row.prologue_end = mark.flags.contains(LineFlags::PROLOGUE_END);
    row.epilogue_begin = mark.flags.contains(LineFlags::EPILOGUE_BEGIN);
    program.generate_row();
}

fn bare_unit(image: &Image, program: LineProgram, ranges: Vec<Range>) -> DwarfUnit {
    let mut dwarf = DwarfUnit::new(program.encoding());
    dwarf.unit.line_program = program;
    let ranges = dwarf.unit.ranges.add(RangeList(ranges));
    let root = dwarf.unit.root();
    let root = dwarf.unit.get_mut(root);
    let main = image.object.files.iter().find(|file| !file.name.is_empty()).cloned().unwrap_or_default();
    root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_Mips_Assembler));
    root.set(gimli::DW_AT_name, AttributeValue::String(main.name.into()));
    if !main.directory.is_empty() {
        root.set(gimli::DW_AT_comp_dir, AttributeValue::String(main.directory.into()));
    }
    root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    dwarf
}
