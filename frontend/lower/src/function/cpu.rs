//! `__builtin_cpu_supports` and `__builtin_cpu_is`, which read what the runtime library found out at start-up.
//! The numbering is libgcc's, so that either runtime will do.

use super::{Entity, Lowering};
use crate::builder::Access;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32};
use cranelift_codegen::ir::{Opcode, Value};
use gantry_syntax::tree::{Builtin, ExprId, ExprKind};
use gantry_targets::{CpuFeature, CpuFeatures};

/// For each of the first three words of `__cpu_model`, the names of its values from 1 on.
const MODELS: [&str; 3] = [
    "intel amd",
    "bonnell core2 corei7 amdfam10h amdfam15h silvermont knl btver1 btver2 amdfam17h knm goldmont goldmont-plus \
     tremont amdfam19h",
    "nehalem westmere sandybridge barcelona shanghai istanbul bdver1 bdver2 bdver3 bdver4 znver1 ivybridge haswell \
     broadwell skylake skylake-avx512 cannonlake icelake-client icelake-server znver2 cascadelake tigerlake \
     cooperlake sapphirerapids alderlake znver3 rocketlake",
];

/// The array of words that holds a feature's bit, and the index of its word.
pub(crate) fn feature_word(bit: u8) -> (&'static str, usize) {
    if bit < 32 { ("__cpu_model", 3) } else { ("__cpu_features2", usize::from(bit) / 32 - 1) }
}

impl Lowering<'_> {
    pub(super) fn cpu_query(&mut self, builtin: Builtin, argument: ExprId) -> Value {
        let name = self.string_argument(argument);
        let answer = if builtin == Builtin::CpuSupports { self.cpu_supports(&name) } else { self.cpu_is(&name) };
        let Some(answer) = answer else {
            self.error(format!("'{name}' is not a processor or feature that can be asked about"));
            return self.builder.integer(I32, 0);
        };
        self.builder.resize(I32, answer, false)
    }

    pub(super) fn string_argument(&self, expr: ExprId) -> String {
        match self.tree[expr].kind {
            ExprKind::Convert(operand) | ExprKind::AddressOf(operand) => self.string_argument(operand),
            ExprKind::String(id) => String::from_utf8_lossy(&self.tree[id].bytes).trim_end_matches('\0').to_owned(),
            _ => String::new(),
        }
    }

    fn cpu_word(&mut self, symbol: &'static str, index: usize) -> Value {
        let address = self.address_of_entity(Entity::RuntimeData(symbol));
        self.builder.load(I32, address.plus(index as u64 * 4), Access::default())
    }

    fn cpu_supports(&mut self, name: &str) -> Option<Value> {
        let architecture = self.unit.target.architecture;
        let bits: Vec<u8> = match name {
            "cmov" => vec![0],
            _ if name.starts_with("x86-64") => CpuFeatures::of_processor(architecture, name)
                .ok()?
                .iter()
                .filter_map(|feature| feature.runtime_bit)
                .collect(),
            _ => vec![CpuFeature::find(architecture, name)?.runtime_bit?],
        };
        let mut has_all = self.builder.integer(I8, 1);
        for bit in bits {
            let (symbol, index) = feature_word(bit);
            let word = self.cpu_word(symbol, index);
            let masked = self.builder.binary_with(Opcode::Band, word, 1 << (bit % 32));
            let has_this = self.builder.truth(masked, true);
            has_all = self.builder.binary(Opcode::Band, has_all, has_this);
        }
        Some(has_all)
    }

    fn cpu_is(&mut self, name: &str) -> Option<Value> {
        let name = match name {
            "atom" => "bonnell",
            "slm" => "silvermont",
            _ => name,
        };
        let (word, index) = MODELS
            .iter()
            .enumerate()
            .find_map(|(word, names)| Some((word, names.split(' ').position(|known| known == name)?)))?;
        let word = self.cpu_word("__cpu_model", word);
        Some(self.builder.compare_with(IntCC::Equal, word, index as i128 + 1))
    }
}
