//! Compressed debug sections.

use crate::bytes::Append;
use crate::model::Section;
use anyhow::{Context, Result, bail, ensure};
use gantry_link_core::messages::Damage;
use gantry_link_core::store::Store;
use object::{LittleEndian as LE, elf, pod};
use std::io::{Read, Write};

const DAMAGE: Damage = Damage("a compressed section does not expand to its stated size");

pub(crate) fn expand<'a>(section: &mut Section<'a>, store: &'a Store) -> Result<()> {
    let (format, size, packed) = if section.has(elf::SHF_COMPRESSED) {
        let (header, packed) = pod::from_bytes::<elf::CompressionHeader64<LE>>(&section.data).ok().context(DAMAGE)?;
        section.alignment = header.ch_addralign.get(LE).max(1);
        (header.ch_type.get(LE), header.ch_size.get(LE), packed)
    } else if let Some(rest) = section.name.strip_prefix(b".zdebug") {
        section.name = store.join(&[b".debug", rest]);
        let (size, packed) = section.data.strip_prefix(b"ZLIB").and_then(<[u8]>::split_first_chunk).context(DAMAGE)?;
        (elf::ELFCOMPRESS_ZLIB, u64::from_be_bytes(*size), packed)
    } else {
        return Ok(());
    };
    let data = decompress(format, size, packed)?;
    section.flags &= !u64::from(elf::SHF_COMPRESSED);
    section.set_data(data);
    Ok(())
}

/// `packed` is what follows the header.
pub fn decompress(format: u32, size: u64, packed: &[u8]) -> Result<Vec<u8>> {
    let decoder: Box<dyn Read> = match format {
        elf::ELFCOMPRESS_ZLIB => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
        elf::ELFCOMPRESS_ZSTD => Box::new(ruzstd::decoding::StreamingDecoder::new(packed).ok().context(DAMAGE)?),
        _ => bail!("a section is compressed in the unknown format {format}"),
    };
    let mut data = Vec::new();
    let length = decoder.take(size.saturating_add(1)).read_to_end(&mut data);
    ensure!(length.is_ok_and(|length| length as u64 == size), DAMAGE);
    Ok(data)
}

/// The contents with their header.
pub fn compress(format: u32, data: &[u8], alignment: u64) -> Result<Vec<u8>> {
    let mut packed = Vec::new();
    [format.into(), data.len() as u64, alignment].into_iter().for_each(|field| packed.add_u64(field));
    if format == elf::ELFCOMPRESS_ZSTD {
        ruzstd::encoding::compress(data, &mut packed, ruzstd::encoding::CompressionLevel::Fastest);
        return Ok(packed);
    }
    let mut encoder = flate2::write::ZlibEncoder::new(packed, flate2::Compression::default());
    encoder.write_all(data)?;
    Ok(encoder.finish()?)
}
