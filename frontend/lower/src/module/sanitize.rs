//! The module's part of the sanitizers: the data of checks, and the mark on what is to get checks of addresses.

use super::Assembly;
use crate::function::{CheckData, CheckField};
use gantry_ir::{
    Data, DataFlags, DataRelocation, FunctionFlags, Initializer, Linkage, Symbol, SymbolFlags, SymbolId, SymbolKind,
};
use gantry_syntax::tree::{GlobalId, Sanitizers};

const POINTER_SIZE: usize = 8;
/// How the names of that data start.
const CHECK_DATA: &str = "check.";

impl Assembly<'_> {
    /// The runtime writes to it, to report each place once.
    pub(super) fn add_check_data(&mut self, fields: &CheckData) -> SymbolId {
        let (mut bytes, mut relocations) = (Vec::new(), Vec::new());
        let mut add_pointer = |bytes: &mut Vec<u8>, to: Option<SymbolId>| {
            let offset = bytes.len() as u64;
            relocations.extend(to.map(|symbol| DataRelocation { offset, symbol, addend: 0 }));
            bytes.extend([0; POINTER_SIZE]);
        };
        for field in fields {
            match field {
                CheckField::Location(position) => {
                    let path = position.map(|position| format!("{}\0", self.unit.context.sources.path(position.path)));
                    add_pointer(&mut bytes, path.map(|path| self.check_constant(path.as_bytes())));
                    let numbers = position.map_or([0, 0], |position| [position.line, position.column]);
                    bytes.extend(numbers.into_iter().flat_map(u32::to_le_bytes));
                }
                CheckField::Type(descriptor) => add_pointer(&mut bytes, Some(self.check_constant(descriptor))),
                CheckField::Int(number) => bytes.extend(number.to_le_bytes()),
                CheckField::Byte(byte) => bytes.push(*byte),
            }
        }
        self.add_check_object(bytes, relocations, DataFlags::empty())
    }

    fn check_constant(&mut self, bytes: &[u8]) -> SymbolId {
        if let Some(&known) = self.check_constants.get(bytes) {
            return known;
        }
        let symbol = self.add_check_object(bytes.to_vec(), Vec::new(), DataFlags::READ_ONLY);
        self.check_constants.insert(bytes.to_vec(), symbol);
        symbol
    }

    fn add_check_object(&mut self, bytes: Vec<u8>, relocations: Vec<DataRelocation>, flags: DataFlags) -> SymbolId {
        let size = bytes.len() as u64;
        let initializer = Some(Initializer { relocations, ..Initializer::from_bytes(bytes) });
        let data = SymbolKind::Data(Data { size, flags, initializer, ..Data::default() });
        let mut symbol = Symbol::new(format!("{CHECK_DATA}{}", self.module.symbols.len()), Linkage::Private, data);
        symbol.alignment = POINTER_SIZE as u32;
        self.module.symbols.add_unique(symbol)
    }

    pub(super) fn ask_for_address_checks(&mut self, emitted: &[(GlobalId, SymbolId)]) {
        let sanitizing = self.unit.options.sanitizing;
        if !sanitizing.enabled.contains(Sanitizers::ADDRESS) {
            return;
        }
        let mut request = SymbolFlags::NEEDS_ADDRESS_CHECKS;
        request.set(SymbolFlags::OUTLIVES_REPORTS, sanitizing.recovering.contains(Sanitizers::ADDRESS));
        for id in self.module.symbols.ids() {
            let symbol = &self.module.symbols[id];
            let has_contents = self.module.is_defined(id) && (symbol.function().is_some() || symbol.data().is_some());
            let is_check_data = symbol.linkage == Linkage::Private && symbol.name().starts_with(CHECK_DATA);
            if has_contents && !is_check_data && !symbol.function_flags().contains(FunctionFlags::NAKED) {
                self.module.symbols[id].flags |= request;
            }
        }
        // The loader runs a resolver before there is any shadow memory.
        for id in self.module.symbols.ids() {
            if let SymbolKind::IndirectFunction(resolver) = self.module.symbols[id].kind {
                self.module.symbols[resolver].flags -= request;
            }
        }
        for &(global, symbol) in emitted {
            if !self.unit.sanitizers_of(&self.unit.tree[global]).contains(Sanitizers::ADDRESS) {
                self.module.symbols[symbol].flags -= request;
            }
        }
    }
}
