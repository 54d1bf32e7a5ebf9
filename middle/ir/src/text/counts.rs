//! Counts as words: `counts ENTRY HOT ID` for a function, and `weights=A,B` or `targets=ID:COUNT,…` for an instruction.

use super::words::Words;
use crate::counts::{CallTarget, Counts, FunctionCounts};
use cranelift_codegen::ir::{Function, Inst, Opcode};

pub(super) fn function_words(FunctionCounts { entry, hot, id }: FunctionCounts) -> String {
    format!("counts {entry} {hot} {id}")
}

pub(super) fn read_function_counts(words: &mut Words) -> Result<FunctionCounts, String> {
    let counts = FunctionCounts { entry: words.number()?, hot: words.number()?, id: words.number()? };
    if counts.hot == 0 { Err("the least hot count is at least 1".to_owned()) } else { Ok(counts) }
}

pub(super) fn inst_words(counts: &Counts<Inst>, inst: Inst) -> String {
    let list = |name: &str, items: Vec<String>| {
        if items.is_empty() { String::new() } else { format!(" {name}={}", items.join(",")) }
    };
    let weights = counts.weights(inst).iter().map(u64::to_string);
    let targets = counts.targets(inst).iter().map(|target| format!("{}:{}", target.id, target.count));
    list("weights", weights.collect()) + &list("targets", targets.collect())
}

/// Takes the counts off the front of an instruction's facts.
pub(super) fn read_inst_counts(
    words: &mut Words,
    func: &Function,
    inst: Inst,
    counts: &mut Counts<Inst>,
) -> Result<(), String> {
    let (dfg, text) = (&func.dfg, words.0.trim_start());
    if let Some(rest) = text.strip_prefix("weights=") {
        words.0 = rest;
        let weights = read_list(words, Words::number)?;
        let edges = dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables).len();
        if weights.len() != edges || edges < 2 {
            return Err("only a branch with several edges has weights, and it has one for each".to_owned());
        }
        counts.weights.insert(inst, weights);
    } else if let Some(rest) = text.strip_prefix("targets=") {
        words.0 = rest;
        if dfg.insts[inst].opcode() != Opcode::CallIndirect {
            return Err("only an indirect call has targets".to_owned());
        }
        let targets = read_list(words, |words| words.pair().map(|(id, count)| CallTarget { id, count }))?;
        counts.targets.insert(inst, targets);
    }
    Ok(())
}

fn read_list<'a, T>(
    words: &mut Words<'a>,
    item: impl Fn(&mut Words<'a>) -> Result<T, String>,
) -> Result<Box<[T]>, String> {
    let mut items = vec![item(words)?];
    while words.eat(',') {
        items.push(item(words)?);
    }
    Ok(items.into())
}
