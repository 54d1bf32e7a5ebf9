//! A function's code, and how it names things outside itself.
//!
//! The CLIF here is plainer than Cranelift needs. Any operation on any scalar type is allowed, such as
//! `sdiv.i128` or `fadd.f128`, and so is any stack slot alignment. The `colocated` flags mean nothing. Division
//! by zero and conversions that overflow are undefined, so an unused one may be removed. Each call has a
//! signature of its own, which for a variadic or unprototyped callee differs from the definition's.

use crate::facts::Facts;
use crate::{AsmId, InlineAsm, Instruction, Intrinsic, SymbolId};
use cranelift_codegen::entity::PrimaryMap;
use cranelift_codegen::ir::{
    ExtFuncData, ExternalName, FuncRef, Function, GlobalValue, GlobalValueData, Inst, InstructionData, Signature,
    TrapCode, UserExternalName, UserFuncName,
};

/// `trap user1`: control never gets here, and passes may assume so.
pub const TRAP_UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);
/// `trap user2`: stops the program, as `__builtin_trap` does.
pub const TRAP_BUILTIN: TrapCode = TrapCode::unwrap_user(2);

const SYMBOL_NAMESPACE: u32 = 0;
const INTRINSIC_NAMESPACE: u32 = 1;
const ASM_NAMESPACE: u32 = 2;
pub(crate) const INSTRUCTION_NAMESPACE: u32 = 3;

#[derive(Clone, Debug)]
pub struct Body {
    pub func: Function,
    pub facts: Facts,
    pub asms: PrimaryMap<AsmId, InlineAsm>,
}

/// What a direct call names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Symbol(SymbolId),
    Intrinsic(Intrinsic),
    Asm(AsmId),
    Instruction(Instruction),
}

impl Callee {
    pub fn external_name(self) -> UserExternalName {
        match self {
            Callee::Symbol(symbol) => UserExternalName::new(SYMBOL_NAMESPACE, symbol.as_u32()),
            Callee::Intrinsic(intrinsic) => UserExternalName::new(INTRINSIC_NAMESPACE, intrinsic as u32),
            Callee::Asm(asm) => UserExternalName::new(ASM_NAMESPACE, asm.as_u32()),
            Callee::Instruction(instruction) => UserExternalName::new(INSTRUCTION_NAMESPACE, instruction.number()),
        }
    }

    /// `None` for a name that is not the module's, such as one that the back end adds.
    pub fn from_external_name(name: &UserExternalName) -> Option<Callee> {
        match name.namespace {
            SYMBOL_NAMESPACE => Some(Callee::Symbol(SymbolId::from_u32(name.index))),
            INTRINSIC_NAMESPACE => Intrinsic::from_repr(name.index).map(Callee::Intrinsic),
            ASM_NAMESPACE => Some(Callee::Asm(AsmId::from_u32(name.index))),
            INSTRUCTION_NAMESPACE => Instruction::from_number(name.index).map(Callee::Instruction),
            _ => None,
        }
    }

    /// Declares the callee in `func`, for calls with this signature. Every use makes a new declaration.
    pub fn import(self, func: &mut Function, signature: Signature) -> FuncRef {
        let name = ExternalName::User(func.declare_imported_user_function(self.external_name()));
        let signature = func.import_signature(signature);
        func.import_function(ExtFuncData { name, signature, colocated: false, patchable: false })
    }
}

impl SymbolId {
    /// Declares the symbol in `func`, for `symbol_value`, or for `tls_value` if it is thread-local. This is
    /// how a function's address is taken too. Every use makes a new declaration.
    pub fn import(self, func: &mut Function, thread_local: bool) -> GlobalValue {
        let name = ExternalName::User(func.declare_imported_user_function(Callee::Symbol(self).external_name()));
        func.create_global_value(GlobalValueData::Symbol {
            name,
            offset: 0.into(),
            colocated: false,
            tls: thread_local,
        })
    }
}

impl Body {
    /// A body with no blocks.
    pub fn new(signature: Signature) -> Body {
        let func = Function::with_name_signature(UserFuncName::default(), signature);
        Body { func, facts: Facts::default(), asms: PrimaryMap::new() }
    }

    /// Makes it as new, but keeps its memory.
    pub fn reset(&mut self, signature: Signature) {
        let Body {
            func,
            facts: Facts { insts, slots, inline_sites, restrict_parameters, counts, notes, bindings },
            asms,
        } = self;
        func.clear();
        // A copy of a hash table is as large as the table ever was.
        (func.signature, func.params) = (signature, Function::new().params);
        insts.clear();
        slots.clear();
        inline_sites.clear();
        *restrict_parameters = 0;
        *counts = Default::default();
        *notes = Default::default();
        *bindings = None;
        asms.clear();
    }

    pub fn resolve(&self, name: &ExternalName) -> Option<Callee> {
        let ExternalName::User(reference) = name else { return None };
        Callee::from_external_name(self.func.params.user_named_funcs().get(*reference)?)
    }

    /// `None` unless the instruction is a direct call.
    pub fn callee(&self, inst: Inst) -> Option<Callee> {
        let InstructionData::Call { func_ref, .. } = self.func.dfg.insts[inst] else { return None };
        self.resolve(&self.func.dfg.ext_funcs[func_ref].name)
    }

    /// The symbol, and the offset from it, that a global value stands for.
    pub fn global_symbol(&self, global: GlobalValue) -> Option<(SymbolId, i64)> {
        let GlobalValueData::Symbol { name, offset, .. } = &self.func.global_values[global] else { return None };
        let Callee::Symbol(symbol) = self.resolve(name)? else { return None };
        Some((symbol, offset.bits()))
    }

    /// The symbol that an instruction calls or takes the address of.
    pub fn referenced_symbol(&self, inst: Inst) -> Option<SymbolId> {
        match self.func.dfg.insts[inst] {
            InstructionData::Call { func_ref, .. } | InstructionData::FuncAddr { func_ref, .. } => {
                let Callee::Symbol(symbol) = self.resolve(&self.func.dfg.ext_funcs[func_ref].name)? else {
                    return None;
                };
                Some(symbol)
            }
            InstructionData::UnaryGlobalValue { global_value, .. } => Some(self.global_symbol(global_value)?.0),
            _ => None,
        }
    }

    /// The instructions in layout order.
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        self.func.layout.blocks().flat_map(|block| self.func.layout.block_insts(block))
    }

    pub fn for_each_symbol(&self, visit: impl FnMut(SymbolId)) {
        self.insts().filter_map(|inst| self.referenced_symbol(inst)).for_each(visit);
    }
}
