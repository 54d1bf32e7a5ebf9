//! Choosing the chunks that go into the image.

use crate::model::{Chunk, ChunkId, Linker, Retention};

/// Sections that the system or the C runtime finds by position, with no reference to follow.
const ALWAYS_KEPT: &[&[u8]] = &[b".ctors", b".dtors", b".CRT", b".tls", b".rsrc", b".edata", b".idata$3", b".debug_"];

impl Linker<'_> {
    pub fn mark_live_chunks(&mut self) {
        // The C library's debug information is most of a small program, and of little use alone.
        let is_debugged = self.chunks.iter().any(|chunk| chunk.is_debug() && !self[chunk.object].is_runtime());
        let is_root = |chunk: &Chunk| {
            chunk.retention == Retention::Ordinary
                && (is_debugged || !chunk.is_debug())
                && (!self.options.gc_sections || ALWAYS_KEPT.iter().any(|name| chunk.name.starts_with(name)))
        };
        let mut pending: Vec<ChunkId> = self.chunk_ids().filter(|id| is_root(&self[*id])).collect();
        let kept_names = self.options.undefined.iter().map(String::as_str).chain(["_tls_used", "_load_config_used"]);
        let kept = kept_names.filter_map(|name| self.placed(name.as_bytes()));
        pending.extend(
            self.roots.iter().map(|(symbol, _)| *symbol).chain(kept).filter_map(|symbol| self.chunk_of(symbol)),
        );
        while let Some(id) = pending.pop() {
            if self[id].is_live || self[id].retention == Retention::Discarded {
                continue;
            }
            self[id].is_live = true;
            let chunk = &self[id];
            pending.extend(&chunk.companions);
            if !chunk.is_debug() {
                let targets = chunk.relocations.iter().filter_map(|relocation| self.chunk_of(relocation.target));
                pending.extend(targets.filter(|target| !self[*target].is_live));
            }
        }
    }
}
