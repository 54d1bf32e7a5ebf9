//! Calls that the source did not write: to the C library, and to the runtime library under libgcc's names.

use super::{Editor, UNALIGNED};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Type, Value, types};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Callee, FunctionInfo, Linkage, Symbol, SymbolId, SymbolKind, SymbolTable};
use gantry_targets::Abi;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::LazyLock;

/// Threads cannot add symbols, so all of these are declared beforehand. Only the used ones reach the object.
const HELPERS: &str = "memcpy memmove memset __stack_chk_fail __stack_chk_guard __tls_get_addr _tls_index \
    ceilf floorf truncf nearbyintf fmaf ceil floor trunc nearbyint fma \
    ceilf128 floorf128 truncf128 nearbyintf128 fmaf128 sqrtf128 fminf128 fmaxf128 \
    __divti3 __udivti3 __modti3 __umodti3 __addtf3 __subtf3 __multf3 __divtf3 \
    __eqtf2 __lttf2 __letf2 __gttf2 __getf2 __unordtf2 \
    __extendhfsf2 __extendsftf2 __extenddftf2 __truncsfhf2 __truncdfhf2 __trunctfhf2 __trunctfsf2 __trunctfdf2 \
    __fixsfti __fixdfti __fixtfti __fixtfdi __fixunssfti __fixunsdfti __fixunstfti __fixunstfdi \
    __floattisf __floattidf __floattitf __floatditf __floatuntisf __floatuntidf __floatuntitf __floatunditf";

/// Whether code generation may refer to a symbol of this name where the module does not.
pub fn is_helper(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| HELPERS.split_ascii_whitespace().collect());
    NAMES.contains(name)
}

pub(crate) fn declare_helpers(symbols: &mut SymbolTable) {
    for name in HELPERS.split_ascii_whitespace() {
        if symbols.find(name).is_none() {
            symbols.add_unique(Symbol::new(name, Linkage::External, SymbolKind::Function(FunctionInfo::default())));
        }
    }
}

impl Editor<'_> {
    pub fn helper(&self, name: &str) -> SymbolId {
        self.unit.module.symbols.find(name).expect("every helper is declared")
    }

    /// Calls a helper as C code would, which returns a value of type `result`.
    pub fn call_helper(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        match self.unit.target.abi {
            Abi::Win64 => self.call_by_reference(name, arguments, result),
            _ => self.call_by_value(name, arguments, result),
        }
    }

    fn call_by_value(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        let mut passed = Vec::new();
        for &argument in arguments {
            match self.type_of(argument) {
                types::I128 => passed.extend(<[Value; 2]>::from(self.ins().isplit(argument))),
                _ => passed.push(argument),
            }
        }
        if result != types::I128 {
            return self.call_plainly(name, CallConv::SystemV, &passed, &[result])[0];
        }
        let halves = self.call_plainly(name, CallConv::SystemV, &passed, &[types::I64; 2]);
        self.ins().iconcat(halves[0], halves[1])
    }

    fn call_by_reference(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        let half = if self.unit.target.data_model.widens_to_vector_registers { types::F16 } else { types::I16 };
        let mut passed = Vec::from_iter((result == types::F128).then(|| self.temporary(16)));
        for &argument in arguments {
            passed.push(match self.type_of(argument) {
                types::I128 | types::F128 => self.spill(argument),
                types::F16 => self.cast(half, argument),
                _ => argument,
            });
        }
        let carrier = match result {
            types::F128 => types::I64,
            types::I128 => types::I64X2,
            types::F16 => half,
            _ => result,
        };
        let returned = self.call_plainly(name, CallConv::WindowsFastcall, &passed, &[carrier])[0];
        match result {
            types::F128 => self.ins().load(result, UNALIGNED, passed[0], 0),
            types::I128 | types::F16 => self.cast(result, returned),
            _ => returned,
        }
    }

    fn call_plainly(
        &mut self,
        name: &str,
        call_conv: CallConv,
        passed: &[Value],
        results: &[Type],
    ) -> SmallVec<[Value; 2]> {
        let signature = Signature {
            params: passed.iter().map(|&value| AbiParam::new(self.type_of(value))).collect(),
            returns: results.iter().copied().map(AbiParam::new).collect(),
            call_conv,
        };
        let callee = Callee::Symbol(self.helper(name)).import(&mut self.body.func, signature);
        let call = self.ins().call(callee, passed);
        SmallVec::from_slice(self.dfg().inst_results(call))
    }
}
