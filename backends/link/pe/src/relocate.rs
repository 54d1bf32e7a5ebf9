//! Patching a chunk's bytes with the addresses of what it refers to.

use crate::layout::Section;
use crate::model::{ChunkId, Definition, Linker, Relocation, SymbolId, text};
use anyhow::{Context, Result, bail, ensure};
use object::pe;

/// Where a symbol ended up.
struct Place {
    address: u64,
    section: u16,
}

impl Linker<'_> {
    pub fn image_base(&self) -> u64 {
        self.options.header.image_base.unwrap_or(if self.options.is_dll { 0x1_8000_0000 } else { 0x1_4000_0000 })
    }

    pub fn relative_address(&self, symbol: SymbolId) -> Option<u32> {
        self.place(symbol).map(|place| place.address.wrapping_sub(self.image_base()) as u32)
    }

    fn place(&self, symbol: SymbolId) -> Option<Place> {
        match self[symbol].definition {
            Definition::At { chunk, offset } => Some(&self[chunk]).filter(|chunk| chunk.is_live).map(|chunk| Place {
                address: self.image_base().wrapping_add(u64::from(chunk.address) + u64::from(offset)),
                section: chunk.section,
            }),
            Definition::Absolute(address) => Some(Place { address, section: 0 }),
            Definition::ImageBase => Some(Place { address: self.image_base(), section: 0 }),
            _ => None,
        }
    }

    /// The kind of base relocation that the loader needs for this one, if any.
    pub fn base_relocation(&self, relocation: &Relocation) -> Option<u16> {
        let kind = match relocation.kind {
            pe::IMAGE_REL_AMD64_ADDR64 => pe::IMAGE_REL_BASED_DIR64,
            pe::IMAGE_REL_AMD64_ADDR32 => pe::IMAGE_REL_BASED_HIGHLOW,
            _ => return None,
        };
        (!matches!(self[relocation.target].definition, Definition::Absolute(_))).then_some(kind)
    }

    /// `sections` are those of the image, and `bytes` is the chunk's copy in it.
    pub fn relocate(&self, chunk: ChunkId, sections: &[Section], bytes: &mut [u8]) -> Result<()> {
        for relocation in &self[chunk].relocations {
            self.apply(chunk, relocation, sections, bytes).with_context(|| {
                let (name, place) = (text(self[relocation.target].name), self.describe_place(chunk, relocation.offset));
                format!("cannot link the reference to '{name}' in {place}")
            })?;
        }
        Ok(())
    }

    fn apply(&self, chunk: ChunkId, relocation: &Relocation, sections: &[Section], bytes: &mut [u8]) -> Result<()> {
        const OUTSIDE: &str = "the object is damaged";
        let Some(target) = self.place(relocation.target) else {
            // Debug information about code that was left out keeps its small offsets, which match no address.
            ensure!(self[chunk].is_debug(), "its section is discarded");
            return Ok(());
        };
        let field = bytes.get_mut(relocation.offset as usize..).context(OUTSIDE)?;
        let here = self.image_base().wrapping_add(u64::from(self[chunk].address) + u64::from(relocation.offset));
        let from = |origin: u64| target.address.wrapping_sub(origin) as i64;
        let (value, range) = match relocation.kind {
            pe::IMAGE_REL_AMD64_ABSOLUTE => return Ok(()),
            pe::IMAGE_REL_AMD64_ADDR64 => {
                let field = field.first_chunk_mut().context(OUTSIDE)?;
                *field = u64::from_le_bytes(*field).wrapping_add(target.address).to_le_bytes();
                return Ok(());
            }
            pe::IMAGE_REL_AMD64_SECTION => {
                *field.first_chunk_mut().context(OUTSIDE)? = target.section.to_le_bytes();
                return Ok(());
            }
            pe::IMAGE_REL_AMD64_ADDR32 => (from(0), 0..=u32::MAX.into()),
            pe::IMAGE_REL_AMD64_ADDR32NB => (from(self.image_base()), i32::MIN.into()..=u32::MAX.into()),
            kind @ pe::IMAGE_REL_AMD64_REL32..=pe::IMAGE_REL_AMD64_REL32_5 => {
                let end = here.wrapping_add(4 + u64::from(kind - pe::IMAGE_REL_AMD64_REL32));
                (from(end), i32::MIN.into()..=i32::MAX.into())
            }
            pe::IMAGE_REL_AMD64_SECREL => {
                let start =
                    sections.get(usize::from(target.section).wrapping_sub(1)).map_or(0, |section| section.address);
                (from(self.image_base().wrapping_add(start.into())), i32::MIN.into()..=u32::MAX.into())
            }
            kind => bail!("relocation type {kind:#x} is not supported"),
        };
        let field = field.first_chunk_mut().context(OUTSIDE)?;
        let value = value.wrapping_add(i32::from_le_bytes(*field).into());
        // A call to an absent weak function is never run, so it need not reach address zero.
        ensure!(range.contains(&value) || target.address == 0, "the address does not fit in 32 bits");
        *field = (value as u32).to_le_bytes();
        Ok(())
    }
}
