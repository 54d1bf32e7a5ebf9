//! Makes the counts of a profile facts of the IR. They are only odds, so no file can change what the program does.

use super::files;
use super::gcda::{self, FunctionProfile};
use super::graph::{Detail, Graph, Way, counted_functions};
use super::hash::Idents;
use gantry_plugin::*;
use std::io::ErrorKind;

const MISSING: &str = "missing-profile";
const MISMATCH: &str = "coverage-mismatch";
/// A signal's handler that never returns leaves a count this far from the truth, in a profile that is otherwise sound.
const SLACK: i128 = 16;

pub fn pass() -> Pass {
    let pass = Pass::module("profile-use", "Reads how often each branch went each way", run)
        .text_option("file", "", "the file of counts, in place of the one that goes with the output")
        .bool_option("correction", false, "expect counts that threads have raced for: -fprofile-correction")
        .bool_option("partial", false, "do not take code that never ran to be cold: -fprofile-partial-training")
        .text_option(MISSING, "warning", "what a missing profile is: off, warning or error")
        .text_option(MISMATCH, "warning", "what a stale or damaged profile is: off, warning or error");
    files::with_folder_options(pass)
}

fn run(module: &mut Module) {
    let mut functions = counted_functions(module);
    functions.retain(|&symbol| module.body(symbol).is_some_and(|f| f.counts().is_none()));
    if module.output_stem().is_empty() || functions.is_empty() {
        return;
    }
    let given = module.text_option("file");
    let path = if given.is_empty() { files::counts_path(module) } else { given.to_owned() };
    let profile = match std::fs::read(&path).map(|bytes| gcda::parse(&bytes)) {
        Ok(Ok(profile)) => profile,
        Ok(Err(fault)) => return warn(module, MISMATCH, functions[0], &format!("the profile '{path}' {fault}")),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return warn(module, MISSING, functions[0], &format!("the profile '{path}' is not there"));
        }
        Err(error) => return warn(module, MISSING, functions[0], &format!("cannot read '{path}': {error}")),
    };
    let mut idents = Idents::default();
    for symbol in functions {
        let name = module.name(symbol);
        let Some(measured) = profile.functions.get(&idents.next(name)) else {
            warn(module, MISSING, symbol, &format!("the profile '{path}' has no counts for '{name}'"));
            continue;
        };
        module.edit(symbol, |f, module| {
            let graph = Graph::new(f, Detail::Branches);
            if graph.checksum() == measured.flow_checksum && graph.counted_arcs().count() == measured.counters.len() {
                annotate(f, &graph, measured, profile.hot);
            } else {
                let message = format!("'{name}' has changed since '{path}' was written, so its counts are not used");
                warn(module, MISMATCH, symbol, &message);
            }
        });
    }
}

fn warn(module: &Symbols, warning: &str, function: Symbol, message: &str) {
    match module.text_option(warning) {
        "off" => {}
        "error" => fail(format_args!("{message} [-Werror={warning}]")),
        _ => remark(RemarkKind::Warning, module.info(function).position, format_args!("{message} [-W{warning}]")),
    }
}

fn annotate(f: &mut Function, graph: &Graph, measured: &FunctionProfile, hot: u64) {
    let (symbols, solved) = (f.symbols(), graph.solve(&measured.counters));
    let is_unsound =
        graph.arcs.iter().zip(&solved).any(|(arc, &count)| matches!(arc.way, Way::Branches(_)) && count < -SLACK);
    if is_unsound && !symbols.bool_option("correction") {
        let advice = "if threads ran it, train with -fprofile-update=atomic or add -fprofile-correction";
        warn(&symbols, MISMATCH, f.symbol(), &format!("the counts of '{}' do not add up; {advice}", f.name()));
    }
    let counts: Vec<u64> = solved.iter().map(|&count| count.clamp(0, i64::MAX.into()) as u64).collect();
    let busiest = counts.iter().copied().max().unwrap_or(0);
    // Where another definition may have run in its place, that this one never did says nothing.
    let info = symbols.info(f.symbol());
    let is_the_only_one = !matches!(info.linkage, Linkage::InlineOnly | Linkage::Weak | Linkage::OneOf);
    if busiest == 0 && (symbols.bool_option("partial") || !is_the_only_one) {
        return;
    }
    // The child of a fork starts in the middle of functions.
    let entry = counts[0].max(u64::from(busiest > 0));
    f.set_counts(Some(FunctionCounts { entry, hot, id: measured.id }));
    count(c"functions", 1);
    if busiest == 0 {
        if !f.flags().contains(FunctionFlags::HOT) {
            f.set_flags(f.flags() | FunctionFlags::COLD);
        }
        return;
    }
    if busiest >= hot {
        f.set_flags((f.flags() - FunctionFlags::COLD) | FunctionFlags::HOT);
    }
    weigh_branches(f, graph, &counts);
    if measured.calls.len() == graph.indirect_calls.len() {
        graph.indirect_calls.iter().zip(&measured.calls).for_each(|(&call, targets)| f.set_call_targets(call, targets));
    }
    let frequencies = f.frequencies();
    for block in f.blocks().skip(1).collect::<Vec<_>>() {
        f.set_cold(block, frequencies.never_ran(block));
    }
}

fn weigh_branches(f: &mut Function, graph: &Graph, counts: &[u64]) {
    let mut weights = Map::new(f.edge_count(), 0);
    for (arc, &count) in graph.arcs.iter().zip(counts) {
        if let Way::Branches(edges) = &arc.way {
            // The default of a table is rare unless it has a block of its own.
            let skipped = usize::from(edges.len() > 1 && f.edge_index(edges[0]) == 0);
            let share = count.div_ceil((edges.len() - skipped) as u64);
            edges[skipped..].iter().for_each(|&edge| weights[edge] = share);
            weights[edges[0]] = weights[edges[0]].max(count.min(1));
        }
    }
    let least = u64::from(f.symbols().bool_option("partial"));
    for branch in f.blocks().map(|block| f.terminator(block)).collect::<Vec<_>>() {
        if f.edges(branch).len() > 1 && f.edges(branch).any(|edge| weights[edge] > 0) {
            let own: Vec<u64> = f.edges(branch).map(|edge| weights[edge].max(least)).collect();
            f.set_weights(branch, &own);
            f.set_facts(branch, Facts { probability: 0, ..f.facts(branch) });
        }
    }
}
