//! Icon, cursor and bitmap files, as resources hold them.

use crate::bytes::{Put, get16, get32};
use anyhow::{Context, Result};

pub(super) fn bitmap(file: &[u8]) -> Result<Vec<u8>> {
    const FILE_HEADER_SIZE: usize = 14;
    file.get(FILE_HEADER_SIZE..)
        .filter(|_| file.starts_with(b"BM"))
        .map(<[u8]>::to_vec)
        .context("the file is not a bitmap")
}

/// The directory, which names the images by number from `first`, and the images.
pub(super) fn split(file: &[u8], is_cursor: bool, first: u16) -> Option<(Vec<u8>, Vec<Vec<u8>>)> {
    let mut group = file.get(..6).filter(|header| header[..4] == [0, 0, 1 + u8::from(is_cursor), 0])?.to_vec();
    let mut images = Vec::new();
    for index in 0..get16(file, 4)? {
        let entry = file.get(6 + 16 * usize::from(index)..)?.get(..16)?;
        let mut image = file.get(get32(entry, 12)? as usize..)?.get(..get32(entry, 8)? as usize)?.to_vec();
        // The planes and the bits per pixel are in the image's own header, unless it is a PNG.
        let own = if image.starts_with(b"\x89PNG") { [1, 32] } else { [get16(&image, 12)?, get16(&image, 14)?] };
        if is_cursor {
            group.put_units(&[entry[0].into(), 2 * u16::from(entry[1]), own[0], own[1]]);
            let hot_spot = &entry[4..8];
            image.splice(0..0, hot_spot.iter().copied());
        } else {
            group.extend(&entry[..4]);
            for (stated, own) in [get16(entry, 4)?, get16(entry, 6)?].into_iter().zip(own) {
                group.put16(if stated == 0 { own } else { stated });
            }
        }
        group.put32(image.len() as u32);
        group.put16(first.checked_add(index)?);
        images.push(image);
    }
    Some((group, images))
}
