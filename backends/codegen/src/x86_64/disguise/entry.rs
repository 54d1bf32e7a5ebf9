//! The function's own parameters and results, its variadic arguments, and its canary.

use super::Disguiser;
use super::calls::{Location, SYSTEM_V_GENERAL, SYSTEM_V_VECTORS, WINDOWS_GENERAL, is_narrow, result_registers};
use super::wide_calls::{hide_wide_types, widest};
use crate::error::Fault;
use crate::handlers::CELL_DEPTH;
use crate::legalize::{UNALIGNED, check_canary};
use crate::x86_64::inst::{Address, Area, Inst, Place};
use crate::x86_64::registers::{R11, Reg};
use cranelift_codegen::ir::{ArgumentPurpose, InstBuilder, Opcode, Type, Value, types};
use cranelift_codegen::isa::CallConv;
use gantry_ir::FunctionFlags;
use gantry_machine::Format;

/// Where glibc and musl keep the canary.
const THREAD_CANARY: Address = Address::at(Place::Fs, 0x28);
/// Holds the frame pointer of the code that has aligned the stack, above which are a saved one and the return address.
const REALIGNING_FRAME: Address = Address::frame(Area::Incoming, 0);
const FRAME_RECORD: i32 = 16;

/// What the named parameters of a variadic function take up.
#[derive(Clone, Copy)]
pub(super) struct Variadic {
    general: usize,
    vectors: usize,
    stack_bytes: u32,
    /// Where the other argument registers are stored, once something needs them.
    save_area: Option<Address>,
}

impl Disguiser<'_> {
    pub(super) fn enter(&mut self) -> Result<(), Fault> {
        let signature = &self.editor.body.func.signature;
        let passing = self.passing(signature)?;
        if self.subject.flags.contains(FunctionFlags::VARIADIC) {
            let (general, vectors, stack_bytes) = (passing.general, passing.vectors, passing.stack_bytes);
            self.variadic = Some(Variadic { general, vectors, stack_bytes, save_area: None });
        }
        if self.notes.needs.vector_size > 16 {
            self.receive_wide_parameters(&passing);
        }
        if passing.uses_stack() {
            self.load_stack_parameters(&passing.locations);
            passing.strip(&mut self.editor.body.func.signature.params);
        }
        if self.subject.flags.contains(FunctionFlags::X87_RESULT) {
            self.editor.body.func.signature.returns.clear();
        }
        let signature = &mut self.editor.body.func.signature;
        self.notes.result_size = widest(&signature.returns).unwrap_or(self.notes.result_size);
        hide_wide_types(signature);
        let returns = &self.editor.body.func.signature.returns;
        self.notes.results = result_registers(returns);
        self.notes.has_narrow_result = matches!(&returns[..], [only] if is_narrow(only));
        if self.subject.flags.contains(FunctionFlags::STACK_PROTECTOR) {
            self.protect_stack();
        }
        if let Some(chain) = self.subject.unit.chains.get(&self.subject.id) {
            let offset = self.slots.raise(chain.cell, CELL_DEPTH);
            self.notes.needs.chain = Some(Address::frame(Area::Locals, offset as i32));
            self.notes.needs.frame_pointer = true;
        }
        Ok(())
    }

    /// The address of something that the caller has put on the stack.
    pub(super) fn incoming(&mut self, offset: i32) -> Value {
        if !self.subject.hardening.realigns_stack {
            return self.address_value(Address::frame(Area::Incoming, offset));
        }
        let frame = self.load(types::I64, REALIGNING_FRAME);
        self.editor.ins().iadd_imm_s(frame, i64::from(FRAME_RECORD + offset))
    }

    pub(super) fn load_incoming(&mut self, ty: Type, offset: i32) -> Value {
        let address = self.incoming(offset);
        self.editor.ins().load(ty, UNALIGNED, address, 0)
    }

    fn load_stack_parameters(&mut self, locations: &[Location]) {
        let func = &mut self.editor.body.func;
        let entry = func.layout.entry_block().expect("the function has a block");
        let values = func.dfg.detach_block_params(entry).as_slice(&func.dfg.value_lists).to_vec();
        let params = func.signature.params.clone();
        for ((value, param), &location) in values.into_iter().zip(params).zip(locations) {
            let Location::Stack(offset) = location else {
                self.editor.body.func.dfg.attach_block_param(entry, value);
                continue;
            };
            let found = match param.purpose {
                ArgumentPurpose::StructArgument(_) => self.incoming(offset),
                _ => self.load_incoming(param.value_type, offset),
            };
            self.editor.body.func.dfg.change_to_alias(value, found);
        }
    }

    fn protect_stack(&mut self) {
        let address = Address::frame(Area::Locals, self.slots.append(8, 8) as i32);
        let guard = self.load_guard();
        self.store(address, guard);
        let func = &self.editor.body.func;
        let exits = func.layout.blocks().filter_map(|block| func.layout.last_inst(block));
        let returns: Vec<_> = exits.filter(|&exit| func.dfg.insts[exit].opcode() == Opcode::Return).collect();
        for inst in returns {
            self.editor.inst = inst;
            let (canary, guard) = (self.load(types::I64, address), self.load_guard());
            check_canary(&mut self.editor, canary, guard);
        }
    }

    fn load_guard(&mut self) -> Value {
        match self.subject.unit.object.format {
            Format::Elf => self.load(types::I64, THREAD_CANARY),
            Format::Coff => {
                let guard = self.symbol_address(self.editor.helper("__stack_chk_guard"));
                self.editor.ins().load(types::I64, UNALIGNED, guard, 0)
            }
        }
    }

    pub(super) fn return_on_x87(&mut self) -> bool {
        if !self.subject.flags.contains(FunctionFlags::X87_RESULT) || self.editor.arguments().is_empty() {
            return false;
        }
        self.editor.arguments().into_iter().rev().for_each(|value| self.push_x87(value));
        self.editor.ins().return_(&[]);
        self.editor.replace(&[])
    }

    pub(super) fn start_arguments(&mut self) -> Result<bool, Fault> {
        let variadic = self.variadic.ok_or_else(|| self.fault("'va_start' used in a function with fixed arguments"))?;
        let is_windows = self.notes.needs.convention == CallConv::WindowsFastcall;
        let save_area = variadic.save_area.unwrap_or_else(|| self.save_argument_registers(variadic, is_windows));
        self.variadic = Some(Variadic { save_area: Some(save_area), ..variadic });

        let list = self.editor.argument(0);
        let on_stack = variadic.stack_bytes as i32;
        if is_windows {
            let named = variadic.general + variadic.vectors;
            let first = self.incoming(on_stack - 8 * (WINDOWS_GENERAL.len() - named) as i32);
            self.editor.ins().store(UNALIGNED, first, list, 0);
        } else {
            let fields = [
                (0, self.editor.ins().iconst(types::I32, general_offset(variadic.general) as i64)),
                (4, self.editor.ins().iconst(types::I32, vector_offset(variadic.vectors) as i64)),
                (8, self.incoming(on_stack)),
                (16, self.address_value(save_area)),
            ];
            for (offset, value) in fields {
                self.editor.ins().store(UNALIGNED, value, list, offset);
            }
        }
        Ok(self.editor.replace(&[]))
    }

    fn save_argument_registers(&mut self, variadic: Variadic, is_windows: bool) -> Address {
        let (area, general, named, vectors) = match is_windows {
            true => (self.home_area(), &WINDOWS_GENERAL[..], variadic.general + variadic.vectors, 0),
            false => {
                let area = self.reserve(vector_offset(SYSTEM_V_VECTORS) as u32);
                (area, &SYSTEM_V_GENERAL[..], variadic.general, SYSTEM_V_VECTORS)
            }
        };
        let general = general.iter().enumerate().skip(named).map(|(index, &reg)| (general_offset(index), reg));
        let vectors = (variadic.vectors..vectors).map(|index| (vector_offset(index), Reg::xmm(index)));
        for (offset, reg) in general.chain(vectors) {
            self.notes.entry.push(Inst::store(Address { offset: area.offset + offset as i32, ..area }, reg));
        }
        area
    }

    /// Where the code at the entry finds the room that a Windows caller leaves for the register arguments.
    fn home_area(&mut self) -> Address {
        if !self.subject.hardening.realigns_stack {
            return Address::frame(Area::Incoming, 0);
        }
        self.notes.entry.push(Inst::load(R11, REALIGNING_FRAME));
        Address::based(R11, FRAME_RECORD)
    }
}

/// Where an argument register is in the save area.
fn general_offset(index: usize) -> usize {
    8 * index
}

fn vector_offset(index: usize) -> usize {
    general_offset(SYSTEM_V_GENERAL.len()) + 16 * index
}
