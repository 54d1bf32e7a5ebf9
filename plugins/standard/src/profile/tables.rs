//! The records that tell the runtime of an object's counters. `runtime/profile/profile.h` declares them.

use gantry_plugin::*;

pub const TARGETS_PER_CALL: usize = 4;
pub const CALL_SIZE: usize = 8 + 16 * TARGETS_PER_CALL;
pub const FUNCTION_SIZE: usize = 48;
pub const ADDRESS_OFFSET: usize = 32;
/// The last of those that are reserved for the compiler.
const PRIORITY: u32 = 100;

#[derive(Clone, Copy)]
pub struct FunctionRecord {
    pub ident: u32,
    pub line_checksum: u32,
    pub flow_checksum: u32,
    pub arc_count: u32,
    pub call_count: u32,
    pub id: u64,
}

impl FunctionRecord {
    pub fn bytes(self) -> Vec<u8> {
        let words = [self.ident, self.line_checksum, self.flow_checksum, self.arc_count, self.call_count, 0];
        let mut bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).chain(self.id.to_le_bytes()).collect();
        bytes.resize(FUNCTION_SIZE, 0);
        bytes
    }
}

pub struct ObjectRecord<'a> {
    pub path: &'a str,
    pub functions: Symbol,
    pub counters: Symbol,
    pub stamp: u32,
    pub function_count: u32,
}

impl ObjectRecord<'_> {
    /// Adds the record, and a constructor that hands it to the runtime.
    pub fn register(&self, module: &mut Module) {
        let record = module.add_data("profile.object", DataFlags::EMPTY, 8, &[]);
        let pointers = [(8, module.add_string(self.path)), (16, self.functions), (24, self.counters)];
        let bytes = [&[0; 32][..], &self.stamp.to_le_bytes(), &self.function_count.to_le_bytes()].concat();
        module.set_data(record, &bytes, &pointers.map(|(offset, symbol)| Relocation { offset, symbol, addend: 0 }));

        let register = module.declare_function("__gantry_profile_register", FunctionFlags::EMPTY);
        let name = format!("__gantry_profile_start_{:08x}", self.stamp);
        let start = module.declare_function(&name, FunctionFlags::NO_PROFILE);
        module.define_function(start, &[], &[]);
        module.set_info(
            start,
            SymbolInfo { linkage: Linkage::Internal, constructor: PRIORITY + 1, ..module.info(start) },
        );
        module.edit(start, |f, _| {
            let entry = f.entry();
            let mut build = f.at_end(entry);
            let address = build.symbol_addr(record, 0);
            build.call(register, &[address], Type::Void);
            build.ret(&[]);
        });
    }
}
