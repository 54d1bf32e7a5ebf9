//! DWARF, written through gimli.

mod frames;
mod lines;
mod writer;

pub use frames::write_frames;
pub use lines::start_program;
pub use writer::{Addresses, SectionWriter, Sections, offset_modifier};

use crate::{Error, Image};

/// Adds the debugging sections that the image's line marks call for.
pub(crate) fn write(image: &mut Image) -> Result<(), Error> {
    if image.marks.lines.is_empty() && image.object.files.is_empty() {
        return Ok(());
    }
    lines::write(image)
}
