//! Choosing the chunks that go into the image.

use crate::layout::is_standard;
use crate::model::{Chunk, ChunkId, Linker, Retention};
use gantry_link_core::liveness::reachable;
use object::pe;

/// Sections that the system or the C runtime finds by position, with no reference to follow.
const ALWAYS_KEPT: &[&[u8]] = &[b".ctors", b".dtors", b".CRT", b".tls", b".rsrc", b".edata", b".idata$3", b".debug_"];

impl Linker<'_> {
    pub fn mark_live_chunks(&mut self) {
        // The C library's debug information is most of a small program, and of little use alone.
        let is_debugged = self.chunks.iter().any(|chunk| chunk.is_debug() && !self[chunk.object].is_runtime());
        let is_root = |chunk: &Chunk| {
            chunk.retention == Retention::Ordinary
                && (is_debugged || !chunk.is_debug())
                && (!self.options.gc_sections || is_found_by_position(chunk))
        };
        let mut roots: Vec<ChunkId> = self.chunk_ids().filter(|id| is_root(&self[*id])).collect();
        let kept_names = self.options.undefined.iter().map(String::as_str).chain(["_tls_used", "_load_config_used"]);
        let kept = kept_names.filter_map(|name| self.placed(name.as_bytes()));
        roots.extend(
            self.roots.iter().map(|(symbol, _)| *symbol).chain(kept).filter_map(|symbol| self.chunk_of(symbol)),
        );
        let live = reachable(roots, |id, pending| {
            let chunk = &self[id];
            if chunk.retention == Retention::Discarded {
                return;
            }
            pending.extend(&chunk.companions);
            if !chunk.is_debug() {
                pending.extend(chunk.relocations.iter().filter_map(|relocation| self.chunk_of(relocation.target)));
            }
        });
        for id in self.chunk_ids() {
            self[id].is_live = live.contains(id) && self[id].retention != Retention::Discarded;
        }
    }
}

/// Data in a section of the program's own naming is often a table, of which the code names only the ends.
fn is_found_by_position(chunk: &Chunk) -> bool {
    let is_optional = chunk.is_code() || chunk.characteristics & pe::IMAGE_SCN_LNK_COMDAT != 0;
    ALWAYS_KEPT.iter().any(|name| chunk.name.starts_with(name)) || !is_optional && !is_standard(chunk.name)
}
