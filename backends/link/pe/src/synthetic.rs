//! The symbols and tables that the C runtime expects of the linker.

use crate::model::{
    Chunk, ChunkId, Definition, Edge, LINKER, Linker, READ_ONLY, Relocation, Retention, SymbolId, WRITABLE, ZEROED,
    text,
};
use anyhow::{Context, Result, bail};
use gantry_resources::{Id, Resource};
use object::pe;

const PSEUDO_RELOCATIONS: &[u8] = b"__RUNTIME_PSEUDO_RELOC_LIST__";
const PSEUDO_RELOCATIONS_END: &[u8] = b"__RUNTIME_PSEUDO_RELOC_LIST_END__";
/// Two zero words, then the format's version.
const PSEUDO_RELOCATIONS_HEADER: [u8; 12] = [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0];

impl<'a> Linker<'a> {
    pub fn define_linker_symbols(&mut self) {
        self.supply(b"__ImageBase", Definition::ImageBase);
        self.supply(b"__image_base__", Definition::ImageBase);
        for (symbol, section) in [(b"__CTOR_LIST__", b".ctors"), (b"__DTOR_LIST__", b".dtors")] {
            let end = self.add_chunk(Chunk { edge: Edge::Last, ..Chunk::new(section, READ_ONLY, 8, &[0; 8]) });
            self.supply_chunk(
                symbol,
                Edge::First,
                Chunk { companions: vec![end], ..Chunk::new(section, READ_ONLY, 8, &[0xff; 8]) },
            );
        }
        let bounds: [(&[u8], &[u8], _, _); 4] = [
            (b"__data_start__", b".data", WRITABLE, Edge::First),
            (b"__data_end__", b".data", WRITABLE, Edge::Last),
            (b"__bss_start__", b".bss", ZEROED, Edge::First),
            (b"__bss_end__", b".bss", ZEROED, Edge::Last),
        ];
        for (symbol, section, flags, edge) in bounds {
            self.supply_chunk(symbol, edge, Chunk::new(section, flags, 1, Vec::new()));
        }
        let chunk =
            self.supply_chunk(PSEUDO_RELOCATIONS, Edge::Inside, Chunk::new(b".rdata", READ_ONLY, 4, Vec::new()));
        self.supply(PSEUDO_RELOCATIONS_END, Definition::At { chunk, offset: 0 });
        let no_descriptor = vec![0; size_of::<pe::ImageImportDescriptor>()];
        self.add_chunk(Chunk { retention: Retention::Ordinary, ..Chunk::new(b".idata$3", WRITABLE, 4, no_descriptor) });
    }

    fn supply_chunk(&mut self, name: &'a [u8], edge: Edge, chunk: Chunk<'a>) -> ChunkId {
        let chunk = self.add_chunk(Chunk { edge, ..chunk });
        self.supply(name, Definition::At { chunk, offset: 0 });
        chunk
    }

    pub fn supply(&mut self, name: &'a [u8], definition: Definition) {
        let symbol = self.global(name);
        (self[symbol].definition, self[symbol].object) = (definition, LINKER);
    }

    /// Lists the references to DLLs' variables, which point at import slots until the C runtime patches them.
    pub fn add_pseudo_relocations(&mut self) -> Result<()> {
        let mut references = Vec::new();
        for id in self.chunk_ids().filter(|id| self[*id].is_live && !self[*id].is_debug()) {
            let imported = self[id].relocations.iter().filter(|relocation| self[relocation.target].is_auto_imported);
            references.extend(imported.map(|relocation| (id, *relocation)));
        }
        if references.is_empty() {
            return Ok(());
        }
        let list = self.chunk_of(self.globals[PSEUDO_RELOCATIONS]).expect("the linker defines it");
        let mut data = PSEUDO_RELOCATIONS_HEADER.to_vec();
        for (chunk, Relocation { offset, kind, target }) in references {
            let bits: u32 = match kind {
                pe::IMAGE_REL_AMD64_ADDR64 if self[list].is_live => 64,
                pe::IMAGE_REL_AMD64_REL32..=pe::IMAGE_REL_AMD64_REL32_5 if self[list].is_live => 32,
                _ => {
                    let (name, place) = (text(self[target].name), self.describe_place(chunk, offset));
                    bail!("'{name}' is in a DLL, and {place} can use it only if it is declared dllimport");
                }
            };
            let fields = [(data.len(), target), (data.len() + 4, self.start_of(chunk))];
            self[list].relocations.extend(fields.map(|(field, symbol)| Relocation::relative_address(field, symbol)));
            data.extend([0, offset, bits].iter().flat_map(|word| word.to_le_bytes()));
        }
        self.supply(PSEUDO_RELOCATIONS_END, Definition::At { chunk: list, offset: data.len() as u32 });
        (self[list].size, self[list].data) = (data.len() as u32, data.into());
        Ok(())
    }

    /// A program has one resource tree, so those of the objects are taken apart and merged with the `.res` files'.
    pub fn add_resources(&mut self) -> Result<()> {
        let is_resource = |chunk: &Chunk| chunk.name.starts_with(b".rsrc") && chunk.retention != Retention::Discarded;
        for id in self.chunk_ids().filter(|id| is_resource(&self[*id])).collect::<Vec<_>>() {
            self[id].retention = Retention::Discarded;
            self[id].relocations.sort_by_key(|relocation| relocation.offset);
            if self[id].name != b".rsrc$02" {
                let found = gantry_resources::read_tree(&self[id].data, &|offset| self.data_at(id, offset));
                let name = self[self[id].object].origin;
                self.resources.extend(found.with_context(|| format!("the resources of '{name}' are damaged"))?);
            }
        }
        self.add_manifest();
        if !self.resources.is_empty() {
            let tree = gantry_resources::Tree::new(&self.resources)?;
            let chunk = self
                .add_chunk(Chunk { retention: Retention::Ordinary, ..Chunk::new(b".rsrc", READ_ONLY, 8, tree.bytes) });
            let start: SymbolId = self.start_of(chunk);
            let fields = tree.addresses.iter().map(|field| Relocation::relative_address(*field as usize, start));
            self[chunk].relocations.extend(fields);
        }
        Ok(())
    }

    /// Embeds the manifest that `/manifestdependency` directives ask for, unless the image has one of its own.
    fn add_manifest(&mut self) {
        const AMERICAN_ENGLISH: u16 = 0x409;
        let mut identities = std::mem::take(&mut self.manifest_dependencies);
        if identities.is_empty() {
            return;
        }
        let kind = Id::Number(pe::RT_MANIFEST);
        if self.resources.iter().any(|resource| resource.kind == kind) {
            self.report.warnings.push("/manifestdependency is ignored, since the resources hold a manifest".to_owned());
            return;
        }
        identities.sort();
        identities.dedup();
        let mut xml = String::from("<assembly xmlns='urn:schemas-microsoft-com:asm.v1' manifestVersion='1.0'>\n");
        for identity in identities {
            xml += &format!(
                "<dependency><dependentAssembly><assemblyIdentity {identity}/></dependentAssembly></dependency>\n"
            );
        }
        xml += "</assembly>\n";
        let name = Id::Number(if self.options.is_dll { 2 } else { 1 });
        self.resources.push(Resource { kind, name, language: AMERICAN_ENGLISH, data: xml.into_bytes() });
    }

    fn data_at(&self, chunk: ChunkId, offset: u32) -> Option<&[u8]> {
        let relocations = &self[chunk].relocations;
        let index = relocations.binary_search_by_key(&offset, |relocation| relocation.offset).ok()?;
        let Definition::At { chunk, offset } = self[relocations[index].target].definition else { return None };
        self[chunk].data.get(offset as usize..)
    }
}
