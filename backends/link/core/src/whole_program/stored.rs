//! The section in which an object holds its module. `docs/whole-program.md` gives the layout.

use super::fingerprint::fingerprint;
use anyhow::{Context, Result, bail, ensure};
use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use object::{Object, ObjectSection};
use std::io::{Read, Write};
use std::ops::Range;
use twox_hash::XxHash3_128;

pub const SECTION: &str = ".gantry.lto";

const MAGIC: &[u8; 8] = b"gantry\0m";
/// Raised by any change that an older Gantry would misread. Older versions must still open.
const VERSION: u32 = 1;
const IS_SLIM: u32 = 1;

const VERSION_FIELD: Range<usize> = 8..12;
/// Of all that follows it.
const CHECKSUM_FIELD: Range<usize> = 12..28;
const FLAGS_FIELD: Range<usize> = 28..32;
const LENGTH_FIELD: Range<usize> = 32..40;
const FINGERPRINT_FIELD: Range<usize> = 40..56;
const HEADER_SIZE: usize = 56;

const DAMAGED: &str = "is damaged; compile it again, or link with -fno-lto";

#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// `-fno-fat-lto-objects`: the object has symbols, but no code.
    pub is_slim: bool,
    pub checksum: u128,
    /// Of the object as it was written. `None` if another linker has joined several modules in one section.
    fingerprint: Option<u128>,
    compressed: &'a [u8],
}

/// The section for contents that come in pieces. [`seal`] completes it.
pub fn pack<'t>(pieces: impl IntoIterator<Item = &'t [u8]>, is_slim: bool) -> Vec<u8> {
    const IN_MEMORY: &str = "a vector takes any bytes";
    let mut encoder = DeflateEncoder::new(vec![0; HEADER_SIZE], Compression::new(2));
    pieces.into_iter().for_each(|piece| encoder.write_all(piece).expect(IN_MEMORY));
    let mut section = encoder.finish().expect(IN_MEMORY);
    let length = (section.len() - HEADER_SIZE) as u64;
    section[..MAGIC.len()].copy_from_slice(MAGIC);
    section[VERSION_FIELD].copy_from_slice(&VERSION.to_le_bytes());
    section[FLAGS_FIELD].copy_from_slice(&(if is_slim { IS_SLIM } else { 0 }).to_le_bytes());
    section[LENGTH_FIELD].copy_from_slice(&length.to_le_bytes());
    section
}

/// Ties the module in a finished object to the rest of that object.
pub fn seal(object: &mut [u8], is_slim: bool) -> Result<()> {
    let file = object::File::parse(&*object)?;
    let (start, _) = file.section_by_name(SECTION).and_then(|section| section.file_range()).context("no module")?;
    let fingerprint = fingerprint(object, is_slim)?;
    let section = &mut object[start as usize..];
    section[FINGERPRINT_FIELD].copy_from_slice(&fingerprint.to_le_bytes());
    let end = HEADER_SIZE + u64::from_le_bytes(field(section, LENGTH_FIELD)) as usize;
    let checksum = XxHash3_128::oneshot(&section[CHECKSUM_FIELD.end..end]);
    section[CHECKSUM_FIELD].copy_from_slice(&checksum.to_le_bytes());
    Ok(())
}

fn field<const SIZE: usize>(section: &[u8], range: Range<usize>) -> [u8; SIZE] {
    section[range].try_into().expect("the field has the size of its type")
}

impl<'a> Stored<'a> {
    /// An error reads on from "the module".
    pub(super) fn read(section: &'a [u8]) -> Result<Stored<'a>> {
        ensure!(section.len() >= HEADER_SIZE && section.starts_with(MAGIC), DAMAGED);
        match u32::from_le_bytes(field(section, VERSION_FIELD)) {
            0 => bail!(DAMAGED),
            1..=VERSION => {}
            newer => bail!(
                "has format version {newer}, and this Gantry reads up to {VERSION}; \
                 use a newer Gantry, or link with -fno-lto"
            ),
        }
        let length = usize::try_from(u64::from_le_bytes(field(section, LENGTH_FIELD))).context(DAMAGED)?;
        let (compressed, rest) = section[HEADER_SIZE..].split_at_checked(length).context(DAMAGED)?;
        let checksum = XxHash3_128::oneshot(&section[CHECKSUM_FIELD.end..HEADER_SIZE + length]);
        ensure!(checksum == u128::from_le_bytes(field(section, CHECKSUM_FIELD)), DAMAGED);

        let padding = rest.iter().take_while(|&&byte| byte == 0).count();
        let next = &rest[padding..];
        ensure!(next.is_empty() || next.starts_with(MAGIC), DAMAGED);
        Ok(Stored {
            is_slim: u32::from_le_bytes(field(section, FLAGS_FIELD)) & IS_SLIM != 0,
            checksum,
            fingerprint: next.is_empty().then(|| u128::from_le_bytes(field(section, FINGERPRINT_FIELD))),
            compressed,
        })
    }

    /// Whether the object still is what the module compiles to.
    pub(super) fn describes(&self, object: &[u8]) -> bool {
        self.fingerprint.is_some() && self.fingerprint == fingerprint(object, self.is_slim).ok()
    }

    pub fn contents(&self) -> Result<Vec<u8>> {
        let mut contents = Vec::with_capacity(3 * self.compressed.len());
        DeflateDecoder::new(self.compressed).read_to_end(&mut contents)?;
        Ok(contents)
    }
}
