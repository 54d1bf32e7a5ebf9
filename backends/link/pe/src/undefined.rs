//! Reporting references that nothing satisfies, with the function or variable that makes each.

use crate::model::{ChunkId, Definition, Linker, SymbolId, text};
use crate::resolve::IMPORT_PREFIX;
use anyhow::Result;
use gantry_link_core::messages::{self, fail_on, first_few};
use rustc_hash::FxHashSet;

const POINTER_PREFIX: &[u8] = b".refptr.";

impl Linker<'_> {
    pub fn check_references(&self) -> Result<()> {
        if self.symbols.iter().all(|symbol| symbol.definition != Definition::Undefined) {
            return Ok(());
        }
        let mut seen = FxHashSet::default();
        let mut references = Vec::new();
        for id in self.chunk_ids().filter(|id| self[*id].is_live && self.makes_references(*id)) {
            for relocation in &self[id].relocations {
                let missing =
                    self.missing_behind(relocation.target).filter(|symbol| seen.insert((*symbol, self[id].object)));
                references.extend(missing.map(|symbol| (symbol, id, relocation.offset)));
            }
        }
        let roots = self.roots.iter().filter(|(symbol, _)| self[*symbol].definition == Definition::Undefined);
        let mut lines: Vec<String> = roots.map(|(symbol, reason)| self.undefined(*symbol, reason)).collect();
        lines.extend(first_few(&references, "undefined references", |(symbol, chunk, offset)| {
            self.undefined(*symbol, &self.describe_place(*chunk, *offset))
        }));
        fail_on(&lines)
    }

    /// The other chunks' references are reported for those who use them.
    fn makes_references(&self, chunk: ChunkId) -> bool {
        let chunk = &self[chunk];
        !chunk.is_debug() && chunk.name != b".edata" && !chunk.name.starts_with(b".rdata$.refptr.")
    }

    /// The symbol if it is undefined, or the undefined symbol that it is the compiler's pointer to.
    fn missing_behind(&self, symbol: SymbolId) -> Option<SymbolId> {
        let pointer = self.chunk_of(symbol).filter(|_| self[symbol].name.starts_with(POINTER_PREFIX));
        let pointed = pointer.and_then(|chunk| self[chunk].relocations.first()).map(|relocation| relocation.target);
        Some(pointed.unwrap_or(symbol)).filter(|symbol| self[*symbol].definition == Definition::Undefined)
    }

    fn undefined(&self, symbol: SymbolId, place: &str) -> String {
        let name = self[symbol].name;
        match name.strip_prefix(IMPORT_PREFIX) {
            Some(name) => format!("undefined reference to '{}' (declared dllimport) in {place}", text(name)),
            // MinGW's own `main` calls this, for programs that have none.
            None if name == b"WinMain" => {
                "undefined reference to 'main' or 'WinMain': the program has neither".to_owned()
            }
            None => messages::undefined(&spelled(name), place),
        }
    }

    pub fn describe_place(&self, chunk: ChunkId, place: u32) -> String {
        let named = self.symbols.iter().filter(|symbol| !symbol.name.is_empty() && !symbol.name.starts_with(b"."));
        let before = named.filter_map(|symbol| match symbol.definition {
            Definition::At { chunk: own, offset } if own == chunk && offset <= place => Some((offset, symbol.name)),
            _ => None,
        });
        let name = before.max().map(|(_, name)| spelled(name));
        messages::place(self[self[chunk].object].origin, self[chunk].is_code(), name.as_deref())
    }
}

fn spelled(name: &[u8]) -> String {
    messages::demangle(name).unwrap_or_else(|| text(name).into_owned())
}
