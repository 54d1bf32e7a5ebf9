//! `target_clones`: a copy of a function for each set of CPU features, and code that picks the best that can run.
//!
//! Where the loader resolves an `ifunc`, it picks once. Elsewhere the function itself picks, at each call.

use super::Assembly;
use crate::builder::{Access, Address, Builder, POINTER};
use crate::function::{Entity, feature_word};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Opcode, Signature, Value};
use gantry_ir::{Body, Callee, FunctionFlags, FunctionInfo, InstFlags, Linkage, Symbol, SymbolId, SymbolKind};
use gantry_source::{Diagnostic, Warning};
use gantry_syntax::tree::{DeclFlags, Global, GlobalId};
use gantry_targets::{CpuError, CpuFeature, CpuFeatures};

const ATTRIBUTES: Warning = Warning::on("attributes", &[]);

/// A copy is preferred to another by the last of these that it has, as in GCC, and then by its number of features.
const PRIORITIES: &str = "sse3 ssse3 sse4a sse4.1 sse4.2 aes pclmul avx bmi fma4 xop fma bmi2 avx2 avx512f";

struct Version {
    symbol: SymbolId,
    /// What the processor must have.
    needs: CpuFeatures,
}

impl Assembly<'_> {
    /// Gives the symbols that hold the definition's code or data: its own, unless it has clones.
    pub(super) fn make_clones(&mut self, id: GlobalId, symbol: SymbolId) -> Vec<SymbolId> {
        let global = &self.unit.tree[id];
        let switches = global.attributes.as_deref().map_or(&[][..], |attributes| &attributes.clones);
        if switches.is_empty() || global.body().is_none() || global.flags.contains(DeclFlags::INLINE_ONLY) {
            return vec![symbol];
        }
        let uses_loader = self.unit.target.indirect_functions && !self.is_called_at_start_or_exit(symbol);
        if let Some(reason) = self.obstacle_to_clones(symbol, uses_loader) {
            let message = format!("only the default version of 'target_clones' is made, since {reason}");
            self.diagnostics.push(Diagnostic::warning(&ATTRIBUTES, global.location, message));
            return vec![symbol];
        }

        let mut versions = Vec::new();
        for switch in switches {
            match self.add_version(global, symbol, switch) {
                Ok(version) => versions.push(version),
                Err(message) => {
                    self.diagnostics.push(Diagnostic::error(global.location, message));
                    return vec![symbol];
                }
            }
        }
        versions.sort_by_key(|version| priority(version.needs));
        if uses_loader {
            self.add_resolver(symbol, &versions);
        } else {
            self.dispatch_in_place(symbol, &versions);
        }
        versions.iter().map(|version| version.symbol).collect()
    }

    fn is_called_at_start_or_exit(&self, symbol: SymbolId) -> bool {
        self.module.symbols[symbol].function().is_some_and(|info| info.constructor.or(info.destructor).is_some())
    }

    fn obstacle_to_clones(&self, symbol: SymbolId, uses_loader: bool) -> Option<&'static str> {
        let flags = self.module.symbols[symbol].function_flags();
        let obstacles = [
            (flags.contains(FunctionFlags::ALWAYS_INLINE), "the function is always inlined"),
            (flags.contains(FunctionFlags::LABELS_ESCAPE), "the addresses of the function's labels are taken"),
            (flags.contains(FunctionFlags::VARIADIC) && !uses_loader, "a variadic function needs 'ifunc' for that"),
        ];
        obstacles.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
    }

    fn add_version(&mut self, global: &Global, original: SymbolId, switch: &str) -> Result<Version, String> {
        let with_switch = |mut features: CpuFeatures| features.apply(switch).map(|()| features);
        let spell = |unknown: CpuError| unknown.to_string();
        let needs = with_switch(CpuFeatures::default()).map_err(spell)?;
        let features = self.unit.features_of(global).and_then(with_switch).map_err(spell)?;
        let is_detectable =
            CpuFeature::find(self.unit.target.architecture, switch).is_some_and(|it| it.runtime_bit.is_some());
        if !(is_detectable || switch == "default" || switch.starts_with("arch=")) {
            return Err(format!("'target_clones' cannot choose by '{switch}'"));
        }

        let model = &self.module.symbols[original];
        let name = format!("{}.{}", model.name(), switch.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
        let mut info = model.function().cloned().unwrap_or_default();
        (info.constructor, info.destructor) = (None, None);
        info.features = features.difference_from(self.unit.options.features);
        let mut copy = Symbol::new(name, Linkage::Internal, SymbolKind::Function(info));
        (copy.section, copy.alignment, copy.position) = (model.section.clone(), model.alignment, model.position);

        let symbol = self.module.symbols.add_unique(copy);
        let body = self.module.bodies.get(original).expect("the function is defined").clone();
        self.module.bodies.insert(symbol, Box::new(body));
        Ok(Version { symbol, needs })
    }

    fn add_resolver(&mut self, function: SymbolId, versions: &[Version]) {
        let convention = crate::abi::convention(self.unit.target.abi).call_conv();
        let mut builder =
            Builder::new(Signature { returns: vec![AbiParam::new(POINTER)], ..Signature::new(convention) });
        // The loader runs it before any constructor.
        let detect = Callee::Symbol(self.symbol(Entity::RuntimeFunction("__cpu_indicator_init")));
        let detect = detect.import(&mut builder.body.func, Signature::new(convention));
        builder.ins().call(detect, &[]);
        let best = self.best_version(&mut builder, versions);
        builder.return_values(&[best]);

        let name = format!("{}.resolver", self.module.symbols[function].name());
        let kind = SymbolKind::Function(FunctionInfo::default());
        let resolver = self.module.symbols.add_unique(Symbol::new(name, Linkage::Internal, kind));
        self.module.bodies.insert(resolver, Box::new(builder.finish()));
        self.module.bodies.take(function);
        self.module.symbols[function].kind = SymbolKind::IndirectFunction(resolver);
    }

    /// A call that comes before the runtime's constructor finds no feature, and gets the default version.
    fn dispatch_in_place(&mut self, function: SymbolId, versions: &[Version]) {
        let signature = self.module.bodies.get(function).map(|body: &Body| body.func.signature.clone());
        let signature = signature.expect("the function is defined");
        let mut builder = Builder::new(signature.clone());
        let best = self.best_version(&mut builder, versions);
        let signature = builder.body.func.import_signature(signature);
        let arguments = builder.parameters().to_vec();
        let call = builder.ins().call_indirect(signature, best, &arguments);
        let has_x87_result = self.module.symbols[function].function_flags().contains(FunctionFlags::X87_RESULT);
        builder.facts(call).flags.set(InstFlags::X87_RESULT, has_x87_result);
        let results = builder.results(call).to_vec();
        builder.return_values(&results);
        self.module.bodies.insert(function, Box::new(builder.finish()));
    }

    /// The address of the last version that can run here. The first one always can.
    fn best_version(&mut self, builder: &mut Builder, versions: &[Version]) -> Value {
        let address_of =
            |builder: &mut Builder, symbol: SymbolId| Address::of_symbol(symbol.import(&mut builder.body.func, false));
        let first = address_of(builder, versions[0].symbol);
        let mut best = builder.pointer(first);
        for version in &versions[1..] {
            let mut lacked = builder.integer(cranelift_codegen::ir::types::I32, 0);
            for bit in version.needs.iter().filter_map(|feature| feature.runtime_bit) {
                let (name, index) = feature_word(bit);
                let words = address_of(builder, self.symbol(Entity::RuntimeData(name)));
                let word = builder.load(builder.type_of(lacked), words.plus(index as u64 * 4), Access::default());
                let absent = builder.complement(word);
                let absent = builder.binary_with(Opcode::Band, absent, 1 << (bit % 32));
                lacked = builder.binary(Opcode::Bor, lacked, absent);
            }
            let own = address_of(builder, version.symbol);
            let own = builder.pointer(own);
            best = builder.select(lacked, best, own);
        }
        best
    }
}

fn priority(features: CpuFeatures) -> (Option<usize>, usize) {
    let ranks = PRIORITIES.split(' ').enumerate();
    (ranks.filter(|(_, name)| features.has(name)).map(|(rank, _)| rank).max(), features.iter().count())
}
