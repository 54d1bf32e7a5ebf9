//! Calls. Cranelift sees only the arguments that travel in registers.

use super::Disguiser;
use super::operation::Operation;
use super::wide_calls::{hide_wide_types, widest};
use crate::Goal;
use crate::error::Fault;
use crate::legalize::{UNALIGNED, copy_inline};
use crate::unit::{Reach, object_symbol};
use crate::x86_64::decode::other;
use crate::x86_64::inst::{Address, Area, Fixed, Inst, Operand, Place, Special};
use crate::x86_64::registers::{Class, R8, R9, R11, RAX, RCX, RDI, RDX, RSI, Reg, RegSet};
use cranelift_codegen::ir::{
    self, AbiParam, ArgumentExtension, ArgumentPurpose, ExtFuncData, InstBuilder, InstructionData, Opcode, Signature,
    Type, Value, types,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{FunctionFlags, InstFlags, ModuleFlags, SymbolFlags, SymbolId};
use gantry_machine::Modifier;
use iced_x86::Code;
use smallvec::SmallVec;

pub(super) const SYSTEM_V_GENERAL: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub(super) const SYSTEM_V_VECTORS: usize = 8;
pub(super) const WINDOWS_GENERAL: [Reg; 4] = [RCX, RDX, R8, R9];
/// A Windows caller leaves room for the callee to store the four register arguments.
const HOME_AREA: u32 = 32;
/// Keeps the frame's offsets within 32 bits.
const ARGUMENTS_LIMIT: u32 = 1 << 27;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Register(Reg),
    Stack(i32),
}

/// Where a signature's parameters travel.
pub(super) struct Passing {
    pub locations: SmallVec<[Location; 8]>,
    /// How many registers of each class are taken.
    pub general: usize,
    pub vectors: usize,
    pub stack_bytes: u32,
}

pub(super) fn class_of(ty: Type) -> Class {
    if ty.is_int() { Class::General } else { Class::Vector }
}

/// Both conventions extend a small integer to four bytes at most.
pub(super) fn is_narrow(param: &AbiParam) -> bool {
    match param.value_type {
        types::I8 | types::I16 => true,
        ty => ty == types::I32 && param.extension == ArgumentExtension::None,
    }
}

impl Passing {
    /// `None` for parameters that the front end should have passed in another way, or that are too large.
    pub fn of(signature: &Signature) -> Option<Passing> {
        let is_windows = signature.call_conv == CallConv::WindowsFastcall;
        let stack_bytes = if is_windows { HOME_AREA } else { 0 };
        let mut passing = Passing { locations: SmallVec::new(), general: 0, vectors: 0, stack_bytes };
        for (position, param) in signature.params.iter().enumerate() {
            let ty = param.value_type;
            let register = match (param.purpose, class_of(ty)) {
                _ if ty == types::I128 || (is_windows && ty.bytes() > 8) => return None,
                (ArgumentPurpose::StructArgument(_), _) => None,
                (ArgumentPurpose::StructReturn, _) => return None,
                (_, Class::General) if is_windows => WINDOWS_GENERAL.get(position).copied(),
                (_, Class::Vector | Class::Mask) if is_windows => {
                    (position < WINDOWS_GENERAL.len()).then(|| Reg::xmm(position))
                }
                (_, Class::General) => SYSTEM_V_GENERAL.get(passing.general).copied(),
                (_, Class::Vector | Class::Mask) => {
                    (passing.vectors < SYSTEM_V_VECTORS).then(|| Reg::xmm(passing.vectors))
                }
            };
            let location = match register {
                Some(reg) => {
                    *(if reg.class == Class::General { &mut passing.general } else { &mut passing.vectors }) += 1;
                    Location::Register(reg)
                }
                None => {
                    let offset = passing.stack_bytes.next_multiple_of(ty.bytes().max(8));
                    let size =
                        if let ArgumentPurpose::StructArgument(size) = param.purpose { size } else { ty.bytes() };
                    passing.stack_bytes =
                        offset.checked_add(size).filter(|&end| end < ARGUMENTS_LIMIT)?.next_multiple_of(8);
                    Location::Stack(offset as i32)
                }
            };
            passing.locations.push(location);
        }
        Some(passing)
    }

    fn registers(&self) -> impl Iterator<Item = Reg> {
        self.locations
            .iter()
            .filter_map(|&location| if let Location::Register(reg) = location { Some(reg) } else { None })
    }

    /// A bit for each general register whose upper half the callee may not rely on.
    fn narrow_registers(&self, params: &[AbiParam]) -> u16 {
        let bit = |(location, param): (&Location, &AbiParam)| match location {
            Location::Register(reg) if is_narrow(param) => 1 << reg.index(),
            _ => 0,
        };
        self.locations.iter().zip(params).map(bit).sum()
    }

    pub fn uses_stack(&self) -> bool {
        self.registers().count() < self.locations.len()
    }

    /// Keeps the parameters that travel in registers.
    pub fn strip(&self, params: &mut Vec<AbiParam>) {
        let mut locations = self.locations.iter();
        params.retain(|_| matches!(locations.next(), Some(Location::Register(_))));
    }
}

/// How a parameter arrives. The offsets are among the arguments on the stack.
#[derive(Clone, Copy, PartialEq)]
pub enum ParameterPlace {
    Register(Reg),
    Stack(i32),
    /// The parameter is the address of a copy that is there.
    Copy(i32),
}

/// There are none for a signature that cannot be compiled.
pub fn parameter_places(signature: &Signature) -> SmallVec<[ParameterPlace; 8]> {
    let place = |(location, param): (Location, &AbiParam)| match (location, param.purpose) {
        (Location::Register(reg), _) => ParameterPlace::Register(reg),
        (Location::Stack(offset), ArgumentPurpose::StructArgument(_)) => ParameterPlace::Copy(offset),
        (Location::Stack(offset), _) => ParameterPlace::Stack(offset),
    };
    Passing::of(signature).into_iter().flat_map(|passing| passing.locations).zip(&signature.params).map(place).collect()
}

/// With `rax`, which System V sets for a variadic callee.
pub fn argument_registers(convention: CallConv) -> RegSet {
    match convention {
        CallConv::WindowsFastcall => {
            WINDOWS_GENERAL.into_iter().chain((0..WINDOWS_GENERAL.len()).map(Reg::xmm)).collect()
        }
        _ => SYSTEM_V_GENERAL.into_iter().chain([RAX]).chain((0..SYSTEM_V_VECTORS).map(Reg::xmm)).collect(),
    }
}

pub(super) fn result_registers(returns: &[AbiParam]) -> RegSet {
    let general = returns.iter().filter(|result| result.value_type.is_int());
    let words: usize = general.map(|result| result.value_type.bytes().div_ceil(8) as usize).sum();
    let vectors = returns.iter().filter(|result| !result.value_type.is_int()).count();
    [RAX, RDX, RCX].into_iter().take(words).chain((0..vectors).map(Reg::xmm)).collect()
}

impl Disguiser<'_> {
    pub(super) fn passing(&self, signature: &Signature) -> Result<Passing, Fault> {
        Passing::of(signature).ok_or_else(|| self.fault("the calling convention cannot pass these arguments"))
    }

    pub(super) fn call(&mut self, callee: Option<SymbolId>) -> Result<bool, Fault> {
        let inst = self.editor.inst;
        let flags = self.editor.body.facts.insts[inst].flags;
        let dfg = self.editor.dfg();
        let signature = &dfg.signatures[dfg.call_signature(inst).expect("a call has a signature")];
        let (passing, convention) = (self.passing(signature)?, signature.call_conv);
        let has_x87_result = flags.contains(InstFlags::X87_RESULT);
        let (wide_size, wide_arguments) =
            (widest(&signature.params).max(widest(&signature.returns)), widest(&signature.params));
        let is_plain = !passing.uses_stack() && !has_x87_result && wide_size.is_none();
        let mut fixed = Fixed {
            reads: passing.registers().collect(),
            writes: if has_x87_result { RegSet::EMPTY } else { result_registers(&signature.returns) },
            clobbers: RegSet::clobbered_by(convention),
            narrow_reads: passing.narrow_registers(&signature.params),
        };

        let alignment = if flags.contains(InstFlags::ALIGNED_ARGUMENTS) { Some(64) } else { wide_arguments };
        if let Some(alignment) = alignment.filter(|_| passing.uses_stack()) {
            let needs = &mut self.notes.needs;
            (needs.alignment, needs.frame_pointer) = (needs.alignment.max(alignment.into()), true);
        }

        let mut code: SmallVec<[Inst; 2]> = SmallVec::new();
        if wide_arguments.is_some() {
            code.extend(self.load_wide_arguments(&passing));
        }
        if flags.contains(InstFlags::VARIADIC_CALL) {
            code.extend(variadic_setup(&passing, convention));
            fixed.reads |= code.iter().filter_map(|setup| setup.operands[0].reg()).collect::<RegSet>();
        }
        let is_sibling = is_plain && flags.contains(InstFlags::SIBLING_CALL) && self.may_jump(convention);
        if is_sibling {
            let reads = if callee.is_some() { fixed.reads } else { fixed.reads | R11 };
            let fixed = Fixed { reads, narrow_reads: fixed.narrow_reads, ..Fixed::default() };
            code.push(self.call_instruction(Special::TailCall, fixed, callee));
        } else {
            self.notes.needs.outgoing = self.notes.needs.outgoing.max(passing.stack_bytes);
            let call = self.call_instruction(Special::Call, fixed, callee);
            code.push(Inst { size: wide_arguments.unwrap_or(call.size), ..call });
        }
        let symbols = &self.subject.unit.module.symbols;
        if callee.is_some_and(|callee| symbols[callee].function_flags().contains(FunctionFlags::COLD)) {
            let layout = &mut self.editor.body.func.layout;
            let block = layout.inst_block(inst).expect("the call is in a block");
            // Cranelift emits cold blocks last, even the one at which the function starts.
            if layout.entry_block() != Some(block) {
                layout.set_cold(block);
            }
        }

        if is_plain {
            self.attach(inst, &code);
            return Ok(false);
        }
        let wide_results = self.store_wide_results(&mut code);
        let call = self.call_with_registers_only(&passing, has_x87_result);
        self.attach(call, &code);
        self.notes.replaced_calls.push((inst, call));
        let mut results: Vec<Value> = match has_x87_result {
            true => (0..self.editor.dfg().inst_results(inst).len()).map(|_| self.pop_x87(types::F128)).collect(),
            false => self.editor.dfg().inst_results(call).to_vec(),
        };
        wide_results.into_iter().for_each(|(index, value)| results[index] = value);
        Ok(self.editor.replace(&results))
    }

    fn call_instruction(&self, special: Special, fixed: Fixed, callee: Option<SymbolId>) -> Inst {
        let mut call = Inst::special(special, fixed);
        let Some(callee) = callee else {
            call.immediate = self.editor.body.facts.insts[self.editor.inst].flags.contains(InstFlags::UNTRACKED).into();
            return call;
        };
        let unit = self.subject.unit;
        let may_be_elsewhere = unit.placements.symbols[callee].section.is_none()
            || unit.module.symbols[callee].flags.contains(SymbolFlags::INTERPOSABLE);
        let uses_plt = may_be_elsewhere
            && unit.object.format.traits().interposes_symbols
            && unit.module.flags.contains(ModuleFlags::POSITION_INDEPENDENT)
            && !unit.module.symbols[callee].linkage.is_local();
        call.address.place = match self.reach(callee) {
            Reach::Import(entry) => {
                call.operands[0] = Operand::Memory;
                Place::Symbol(entry, Modifier::None)
            }
            _ if unit.calls_through_table(callee) => {
                call.operands[0] = Operand::Memory;
                Place::Symbol(object_symbol(callee), Modifier::GotPcRel)
            }
            _ => Place::Symbol(object_symbol(callee), if uses_plt { Modifier::Plt } else { Modifier::None }),
        };
        call
    }

    /// Whether the function would do nothing after the call but leave.
    fn may_jump(&self, convention: CallConv) -> bool {
        let func = &self.editor.body.func;
        let Some(next) = func.layout.next_inst(self.editor.inst) else { return false };
        let returned = func.dfg.inst_args(next).iter().map(|&value| func.dfg.resolve_aliases(value));
        let results = func.dfg.inst_results(self.editor.inst).iter().copied();
        func.dfg.insts[next].opcode() == Opcode::Return
            && results.take(returned.len()).eq(returned)
            && convention == func.signature.call_conv
            && self.subject.unit.options.machine_passes.is_some()
            && !self.subject.flags.contains(FunctionFlags::X87_RESULT)
    }

    /// Stores the other arguments, and inserts the call.
    fn call_with_registers_only(&mut self, passing: &Passing, drops_results: bool) -> ir::Inst {
        let dfg = self.editor.dfg();
        let mut signature =
            dfg.signatures[dfg.call_signature(self.editor.inst).expect("a call has a signature")].clone();
        let arguments = dfg.inst_variable_args(self.editor.inst).to_vec();
        let mut in_registers = Vec::new();
        for ((&argument, &location), param) in arguments.iter().zip(&passing.locations).zip(&signature.params) {
            match location {
                Location::Register(_) => in_registers.push(argument),
                Location::Stack(offset) => self.pass_on_stack(argument, param, Address::frame(Area::Outgoing, offset)),
            }
        }
        passing.strip(&mut signature.params);
        hide_wide_types(&mut signature);
        if drops_results {
            signature.returns.clear();
        }
        let signature = self.editor.body.func.import_signature(signature);
        match self.editor.data() {
            InstructionData::Call { func_ref, .. } => {
                let callee = ExtFuncData { signature, ..self.editor.dfg().ext_funcs[func_ref].clone() };
                let callee = self.editor.body.func.import_function(callee);
                self.editor.ins().call(callee, &in_registers)
            }
            _ => {
                let pointer = self.editor.argument(0);
                self.editor.ins().call_indirect(signature, pointer, &in_registers)
            }
        }
    }

    fn pass_on_stack(&mut self, argument: Value, param: &AbiParam, address: Address) {
        let ArgumentPurpose::StructArgument(size) = param.purpose else {
            let value = match param.extension {
                ArgumentExtension::None => argument,
                extension => self.editor.resize(types::I64, argument, extension == ArgumentExtension::Sext),
            };
            return self.store(address, value);
        };
        let to = self.address_value(address);
        // A small struct has often just been stored by members, and a wider load would wait for them.
        if size <= 32 && size.is_multiple_of(8) {
            for offset in (0..size as i32).step_by(8) {
                let word = self.editor.ins().load(types::I64, UNALIGNED, argument, offset);
                self.editor.ins().store(UNALIGNED, word, to, offset);
            }
            return;
        }
        if size <= if self.subject.unit.options.machine_passes == Some(Goal::Speed) { 256 } else { 64 } {
            return copy_inline(&mut self.editor, to, argument, size);
        }
        // A call to `memcpy` could overwrite the arguments that are already stored.
        let registers = RegSet::from_iter([RDI, RSI, RCX]);
        let copy =
            Inst::special(Special::CopyBytes, Fixed { reads: registers, clobbers: registers, ..Fixed::default() });
        let mut operation = Operation::default();
        operation.operand_in(to, RDI);
        operation.operand_in(argument, RSI);
        operation.push(Inst::constant(RCX, size.into()));
        operation.push(copy);
        self.perform(operation);
    }
}

/// System V tells a variadic callee how many vector registers it gets. On Windows it may look for them in either class.
fn variadic_setup(passing: &Passing, convention: CallConv) -> Vec<Inst> {
    if convention != CallConv::WindowsFastcall {
        return vec![Inst::constant(RAX, passing.vectors as i64)];
    }
    let pairs = passing.registers().zip(WINDOWS_GENERAL).filter(|(reg, _)| reg.class == Class::Vector);
    pairs.map(|(vector, general)| other(Code::Movq_rm64_xmm, &[general.into(), vector.into()])).collect()
}
