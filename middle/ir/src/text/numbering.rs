//! The numbers of values, blocks and declarations within CLIF text.

use cranelift_codegen::ir::Function;
use rustc_hash::FxHashMap;

const PREFIXES: [&str; 6] = ["v", "block", "ss", "gv", "sig", "fn"];
const VALUE: usize = 0;
const BLOCK: usize = 1;

/// The pieces of `code`, each with its kind and number if it names an entity.
fn pieces(code: &str) -> impl Iterator<Item = (&str, Option<(usize, u64)>)> {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    code.split_inclusive(is_separator).flat_map(move |piece| {
        let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        let prefix = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let entity = PREFIXES.iter().position(|&known| known == prefix).zip(word[prefix.len()..].parse().ok());
        [(word, entity), (separator, None)]
    })
}

pub(super) fn largest_number(code: &str) -> u64 {
    pieces(code).filter_map(|(_, entity)| Some(entity?.1)).max().unwrap_or(0)
}

/// Closes the gaps that passes leave, so that equal functions give equal text.
pub(super) struct DenseNumbers([FxHashMap<u64, usize>; PREFIXES.len()]);

impl DenseNumbers {
    pub fn new(func: &Function) -> DenseNumbers {
        let mut numbers = DenseNumbers(Default::default());
        for block in func.layout.blocks() {
            numbers.number(BLOCK, block.as_u32().into());
            let results = func.layout.block_insts(block).flat_map(|inst| func.dfg.inst_results(inst));
            for value in func.dfg.block_params(block).iter().chain(results) {
                numbers.number(VALUE, value.as_u32().into());
            }
        }
        numbers
    }

    fn number(&mut self, kind: usize, old: u64) -> usize {
        let next = self.0[kind].len();
        *self.0[kind].entry(old).or_insert(next)
    }

    pub fn rewrite(&mut self, code: &str, out: &mut String) {
        for (piece, entity) in pieces(code) {
            match entity {
                Some((kind, old)) => out.extend([PREFIXES[kind], &self.number(kind, old).to_string()]),
                None => out.push_str(piece),
            }
        }
    }
}
