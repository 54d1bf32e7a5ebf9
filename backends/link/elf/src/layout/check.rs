//! Refusing a layout that would not load as the script says.

use super::Output;
use super::segments::headers_size;
use crate::model::{Link, THREAD_LOCAL};
use anyhow::{Result, bail, ensure};
use gantry_link_core::messages::text;
use object::elf;

pub(super) fn check(link: &Link) -> Result<()> {
    for segment in link.segments.iter().filter(|segment| segment.has_file_header) {
        let room = segment.outputs.first().map_or(u64::MAX, |first| link.outputs[*first].address - segment.address);
        ensure!(
            room >= headers_size(link.segments.len()),
            "the script leaves no room for the program headers; SIZEOF_HEADERS is their size"
        );
    }
    let has_headers = link.segments.iter().any(|segment| segment.has_file_header);
    let has_table = link.segments.iter().any(|segment| segment.kind == elf::PT_PHDR);
    ensure!(has_headers || !has_table, "the script has a PT_PHDR segment, but loads no program headers");
    ensure!(
        has_headers || !link.provided.needs_file_header,
        "__ehdr_start is used, but the script does not load the file's header; start at SIZEOF_HEADERS"
    );
    check_writable_code(link)?;

    let mut outputs: Vec<&Output> =
        link.outputs.values().filter(|output| output.is_kept && output.takes_room()).collect();
    let initialized = outputs.iter().filter(|output| output.has(THREAD_LOCAL));
    let image = link.tables.thread_block.start..initialized.map(|output| output.address).max().unwrap_or(0);
    if let Some(stranger) = outputs.iter().find(|output| !output.has(THREAD_LOCAL) && image.contains(&output.address)) {
        bail!("the section {} lies among the thread-local ones, which must be together", text(stranger.name));
    }
    if link.options.layout.allows_overlaps {
        return Ok(());
    }
    check_overlaps(&mut outputs, "in memory", |output| output.address)?;
    outputs.retain(|output| output.has_contents());
    check_overlaps(&mut outputs, "where they are loaded", |output| output.load_address)
}

fn check_writable_code(link: &Link) -> Result<()> {
    const BOTH: u32 = elf::PF_W | elf::PF_X;
    let reports = &link.options.reports;
    let mut loaded = link.segments.iter().filter(|segment| segment.kind == elf::PT_LOAD && segment.memory_size > 0);
    let has_it = loaded.any(|segment| segment.flags & BOTH == BOTH);
    ensure!(
        !has_it || !reports.refuses_writable_code || reports.overlooks_writable_code,
        "a segment is both writable and executable, which --error-rwx-segments forbids"
    );
    Ok(())
}

fn check_overlaps(outputs: &mut [&Output], place: &str, start: impl Fn(&Output) -> u64) -> Result<()> {
    outputs.sort_by_key(|output| start(output));
    for pair in outputs.windows(2) {
        let (first, second) = (text(pair[0].name), text(pair[1].name));
        ensure!(
            start(pair[1]) - start(pair[0]) >= pair[0].size,
            "the sections {first} and {second} overlap {place}, at {:#x}",
            start(pair[1])
        );
    }
    Ok(())
}
