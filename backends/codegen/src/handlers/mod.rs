//! Gives each function with a chain of handlers (see [`gantry_ir::handlers`]) its cell, and names in its unwind table
//! the routine that follows the chain. The object has its own copy of that, so any linker can link it.

use crate::error::Fault;
use crate::legalize::UNALIGNED;
use crate::unit::object_symbol;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    AbiParam, Inst, InstBuilder, Signature, StackSlot, StackSlotData, StackSlotKind, Value, types,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::handlers::{CHAIN, Kind};
use gantry_ir::{Body, Callee, Data, InstFlags, Linkage, Module, Symbol, SymbolId, SymbolKind};
use gantry_machine::{Cfi, Format, Fragment, Item, SectionId, Seh};
use rustc_hash::FxHashMap;

/// Windows' routine expects the cell this far below the frame pointer, so its slot has this size.
pub(crate) const CELL_DEPTH: u32 = 16;

/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`
const RELATIVE_POINTER: u8 = 0x1b;

pub(crate) type Chains = FxHashMap<SymbolId, Chain>;

#[derive(Clone, Copy)]
pub(crate) struct Chain {
    pub cell: StackSlot,
    personality: SymbolId,
    /// On ELF, the data that tell the routine where the cell is.
    whereabouts: Option<SymbolId>,
}

pub(crate) fn plan(module: &mut Module, format: Format) -> Result<Chains, Fault> {
    let Some(builtin) = module.symbols.find(CHAIN) else { return Ok(Chains::default()) };
    let asks = |body: &Body, inst| body.callee(inst) == Some(Callee::Symbol(builtin));
    let bodies = module.bodies.iter().filter(|&(id, _)| module.symbols[id].linkage != Linkage::InlineOnly);
    let users: Vec<SymbolId> =
        bodies.filter(|(_, body)| body.insts().any(|inst| asks(body, inst))).map(|(id, _)| id).collect();
    if users.is_empty() {
        return Ok(Chains::default());
    }
    let text = match format {
        Format::Elf => include_str!("elf.clif"),
        Format::Coff => include_str!("coff.clif"),
    };
    let routines = add_routines(module, text)?;
    if module.symbols.iter().any(|(_, symbol)| symbol.name().starts_with("__asan_")) {
        clear_poison_first(module, routines[0]);
    }
    let mut chains = Chains::default();
    for id in users {
        let whereabouts = (format == Format::Elf).then(|| {
            module.symbols.add_unique(Symbol::new("handlers", Linkage::Private, SymbolKind::Data(Data::default())))
        });
        let body = module.bodies.get_mut(id).expect("the function has a body");
        let cell = body.func.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, CELL_DEPTH, 4));
        for inst in body.insts().collect::<Vec<_>>() {
            if asks(body, inst) {
                body.func.replace(inst).stack_addr(types::I64, cell, 0);
            } else if body.facts.insts[inst].flags.contains(InstFlags::RETURNS_TWICE) {
                restore_at_second_return(body, inst, cell, routines.get(1).copied());
            }
        }
        match format {
            Format::Elf => clear_at_entry(body, cell),
            // The prologue does it, since the very first store may overflow the stack.
            Format::Coff => {}
        }
        chains.insert(id, Chain { cell, personality: routines[0], whereabouts });
    }
    Ok(chains)
}

/// Copies the functions of a module's text, as internal ones, and gives them in order.
fn add_routines(module: &mut Module, text: &str) -> Result<Vec<SymbolId>, Fault> {
    let mut routines = gantry_ir::text::read_module(text).map_err(|error| Fault::internal(error.to_string()))?;
    let mut add = |(id, symbol): (SymbolId, &Symbol)| {
        let mut symbol = symbol.clone();
        if !routines.is_defined(id) {
            return module.symbols.add(symbol).unwrap_or_else(|existing| existing);
        }
        symbol.linkage = Linkage::Internal;
        // Nothing in the module shows that it is called through a pointer.
        symbol.flags |= gantry_ir::SymbolFlags::USED;
        module.symbols.add_unique(symbol)
    };
    let copies: Vec<SymbolId> = routines.symbols.iter().map(&mut add).collect();
    let mut added = Vec::new();
    for (id, &copy) in routines.symbols.ids().zip(&copies) {
        let Some(mut body) = routines.bodies.take(id) else { continue };
        for (reference, name) in body.func.params.user_named_funcs().clone() {
            if let Some(Callee::Symbol(callee)) = Callee::from_external_name(&name) {
                let renamed = Callee::Symbol(copies[callee.as_u32() as usize]);
                body.func.params.reset_user_func_name(reference, renamed.external_name());
            }
        }
        module.bodies.insert(copy, body);
        added.push(copy);
    }
    Ok(added)
}

/// Frames that are unwound would leave the poison of `-fsanitize=address` on the stack.
fn clear_poison_first(module: &mut Module, personality: SymbolId) {
    let clear = Symbol::new("__asan_handle_no_return", Linkage::External, SymbolKind::Function(Default::default()));
    let clear = module.symbols.add(clear).unwrap_or_else(|existing| existing);
    let body = module.bodies.get_mut(personality).expect("the routine has a body");
    let callee = Callee::Symbol(clear).import(&mut body.func, Signature::new(CallConv::SystemV));
    let first = body.insts().next().expect("the routine has instructions");
    FuncCursor::new(&mut body.func).at_inst(first).ins().call(callee, &[]);
}

fn clear_at_entry(body: &mut Body, cell: StackSlot) {
    let first = body.insts().next().expect("the function has instructions");
    let mut cursor = FuncCursor::new(&mut body.func).at_inst(first);
    let null = cursor.ins().iconst(types::I64, 0);
    store_cell(&mut cursor, cell, null);
}

fn store_cell(cursor: &mut FuncCursor, cell: StackSlot, record: Value) {
    let address = cursor.ins().stack_addr(types::I64, cell, 0);
    cursor.ins().store(UNALIGNED, record, address, 0);
}

/// A `longjmp` may have left scopes of this frame. On Windows, `leave_scopes` runs their `__finally` blocks.
fn restore_at_second_return(body: &mut Body, call: Inst, cell: StackSlot, leave_scopes: Option<SymbolId>) {
    let signature =
        Signature { params: vec![AbiParam::new(types::I64); 3], ..Signature::new(CallConv::WindowsFastcall) };
    let leave_scopes = leave_scopes.map(|routine| Callee::Symbol(routine).import(&mut body.func, signature));
    let mut cursor = FuncCursor::new(&mut body.func).at_inst(call);
    let address = cursor.ins().stack_addr(types::I64, cell, 0);
    let first = cursor.ins().load(types::I64, UNALIGNED, address, 0);
    cursor.goto_after_inst(call);
    let Some(leave_scopes) = leave_scopes else { return store_cell(&mut cursor, cell, first) };
    let least_kind = cursor.ins().iconst(types::I64, Kind::Finally as i64);
    cursor.ins().call(leave_scopes, &[address, first, least_kind]);
}

impl Chain {
    /// What follows the start of the function's unwind table.
    pub fn marks(self) -> Vec<Item> {
        let routine = object_symbol(self.personality);
        match self.whereabouts {
            Some(data) => vec![
                Item::Cfi(Cfi::Personality(RELATIVE_POINTER, routine.into())),
                Item::Cfi(Cfi::Lsda(RELATIVE_POINTER, object_symbol(data).into())),
            ],
            None => vec![Item::Seh(Seh::Handler { routine, on_exception: true, on_unwind: true })],
        }
    }

    /// Tells the routine that the cell is at an offset from the frame pointer, which has this DWARF number.
    pub fn locate(self, out: &mut Fragment, read_only: SectionId, register: u16, offset: i32) -> Result<(), Fault> {
        let Some(data) = self.whereabouts else {
            let is_expected = offset == -(CELL_DEPTH as i32);
            return if is_expected { Ok(()) } else { Err(Fault::internal("the chain of handlers is out of place")) };
        };
        out.items.extend([Item::Section(read_only), Item::align(4), Item::Symbol(object_symbol(data))]);
        out.bytes(&i32::from(register).to_le_bytes());
        out.bytes(&offset.to_le_bytes());
        Ok(())
    }
}
