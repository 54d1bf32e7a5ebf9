//! Adds the counters for a profile or for coverage, and writes the notes that gcov needs.

use super::counters::{Counters, flush_before_exec, store_own_address};
use super::files;
use super::gcno::Notes;
use super::graph::{Detail, Graph, counted_functions};
use super::hash::{Hash, Idents};
use super::tables::{ADDRESS_OFFSET, FUNCTION_SIZE, FunctionRecord, ObjectRecord};
use gantry_plugin::*;

pub fn pass() -> Pass {
    let pass = Pass::module("profile-generate", "Makes the program count what it runs", run)
        .changes_behavior()
        .bool_option("arcs", true, "count the branches: -fprofile-arcs")
        .bool_option("calls", true, "count the targets of indirect calls")
        .bool_option("atomic", false, "lose no count when threads race: -fprofile-update=atomic")
        .bool_option("notes", false, "write a .gcno file: -ftest-coverage")
        .bool_option("absolute", false, "name the sources in it by absolute paths: -fprofile-abs-path")
        .text_option("prefixes", "", "rewrite those paths, by one old=new on each line: -fprofile-prefix-map");
    files::with_folder_options(pass)
}

struct Plan {
    symbol: Symbol,
    graph: Graph,
    record: FunctionRecord,
}

fn run(module: &mut Module) {
    if module.output_stem().is_empty() {
        return;
    }
    let path = files::counts_path(module);
    let plans = plan(module, &path);
    let table: Vec<u8> = plans.iter().flat_map(|plan| plan.record.bytes()).collect();
    let mut stamp = Hash::EMPTY.with(&table);
    if module.bool_option("notes") {
        stamp = write_notes(module, &plans, stamp);
    }
    if module.bool_option("arcs") && !plans.is_empty() {
        let functions = module.add_data("profile.functions", DataFlags::EMPTY, 8, &table);
        let counters = instrument(module, &plans, functions);
        let function_count = plans.len() as u32;
        ObjectRecord { path: &path, functions, counters, stamp: stamp.short(), function_count }.register(module);
    }
    for symbol in module.functions() {
        module.edit(symbol, |f, _| {
            remove_marks(f);
            if f.symbols().bool_option("arcs") {
                flush_before_exec(f);
            }
        });
    }
}

/// All graphs are made before any function changes, as they are when the counts are read.
fn plan(module: &Module, path: &str) -> Vec<Plan> {
    let detail = if module.bool_option("notes") { Detail::Lines } else { Detail::Branches };
    let mut idents = Idents::default();
    let plan = |symbol: Symbol| {
        let (f, info) = (module.body(symbol)?, module.info(symbol));
        // The lines of an inline definition are counted where the function is really defined.
        if detail == Detail::Lines && info.linkage == Linkage::InlineOnly {
            return None;
        }
        let mut graph = Graph::new(f, detail);
        if !module.bool_option("calls") {
            graph.indirect_calls.clear();
        }
        let name = Hash::EMPTY.with(f.name());
        let record = FunctionRecord {
            ident: idents.next(f.name()),
            line_checksum: name.with_number(info.position.line as usize).short(),
            flow_checksum: graph.checksum(),
            arc_count: graph.counted_arcs().count() as u32,
            call_count: graph.indirect_calls.len() as u32,
            id: if may_be_a_target(module, symbol) { name.with(path).0 } else { 0 },
        };
        Some(Plan { symbol, graph, record })
    };
    counted_functions(module).into_iter().filter_map(plan).collect()
}

fn may_be_a_target(module: &Module, symbol: Symbol) -> bool {
    let info = module.info(symbol);
    let is_exported = !info.linkage.is_local() && !info.function_flags.contains(FunctionFlags::ALWAYS_INLINE);
    let is_addressed = is_exported || module.usage(symbol).addresses > 0;
    is_addressed && info.linkage != Linkage::InlineOnly && module.bool_option("calls")
}

/// Gives the stamp, which changes with the lines too.
fn write_notes(module: &Module, plans: &[Plan], stamp: Hash) -> Hash {
    let folder = files::working_folder();
    let base = if module.bool_option("absolute") { folder.clone() } else { Default::default() };
    let mut notes = Notes::new(base);
    for plan in plans {
        module.body(plan.symbol).inspect(|f| notes.add_function(f, &plan.graph, plan.record));
    }
    let stamp = stamp.with(notes.contents());
    files::write(&format!("{}.gcno", module.output_stem()), &notes.file(stamp.short(), &folder.to_string_lossy()));
    stamp
}

/// Gives the counters.
fn instrument(module: &mut Module, plans: &[Plan], table: Symbol) -> Symbol {
    let symbol = module.add_data("profile.counters", DataFlags::EMPTY, 8, &[]);
    let mut counters = Counters { symbol, size: 0, is_atomic: module.bool_option("atomic") };
    for (index, Plan { symbol, graph, record }) in plans.iter().enumerate() {
        module.edit(*symbol, |f, _| {
            counters.count_arcs(f, graph);
            counters.count_targets(f, &graph.indirect_calls);
            if record.id != 0 {
                store_own_address(f, table, index * FUNCTION_SIZE + ADDRESS_OFFSET);
            }
            // It writes memory now, and must not be counted twice if its module is compiled again.
            f.set_flags((f.flags() - FunctionFlags::PURE - FunctionFlags::CONST) | FunctionFlags::NO_PROFILE);
        });
        count(c"counters", record.arc_count as usize);
    }
    module.set_data(symbol, &vec![0; counters.size.max(8) as usize], &[]);
    symbol
}

fn remove_marks(f: &mut Function) {
    for inst in f.all_insts() {
        if f.opcode(inst) == Opcode::Nop {
            f.remove_inst(inst);
        }
    }
}
