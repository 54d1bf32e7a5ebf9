//! Where a `br_table`'s index is loaded from a constant table, as in `switch (classes[c])`, branches on the index
//! into that table instead.

use crate::support::address::{Address, Root};
use crate::support::branches::edge_args;
use crate::support::memory::{constant_bytes, is_plain_access};
use crate::support::values::*;
use gantry_plugin::*;

const MOST_ENTRIES: u64 = 1024;

pub fn pass() -> Pass {
    Pass::function("compose-tables", "Joins a constant table with the branch that uses it", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let branches: Vec<_> =
        f.blocks().map(|block| f.terminator(block)).filter(|&last| f.opcode(last) == Opcode::BrTable).collect();
    let mut aliasing = None;
    count(c"composed", branches.into_iter().filter_map(|branch| compose(f, branch, &mut aliasing)).count());
}

fn compose(f: &mut Function, branch: Inst, aliasing: &mut Option<Aliasing>) -> Option<()> {
    let lookups: Vec<_> =
        loads_behind(f, f.args(branch)[0])?.into_iter().map(|load| Lookup::of(f, load)).collect::<Option<_>>()?;
    let (table, ty) = lookups.first().map(|first| (first.table, first.ty))?;
    let size = f.symbols().info(table).size;
    let aliasing = aliasing.get_or_insert_with(|| f.aliasing());
    let stays_in_table = |lookup: &Lookup| aliasing.pointer(f.args(lookup.load)[0]).kind == ObjectKind::Symbol;
    if !lookups.iter().all(|lookup| (lookup.table, lookup.ty) == (table, ty) && stays_in_table(lookup)) {
        return None;
    }
    if size > MOST_ENTRIES * u64::from(ty.bytes()) {
        f.missed(branch, "the table exceeds the budget");
        return None;
    }
    let edge_for = |entry: &[u8]| {
        let index = entry[..4].iter().rev().fold(0, |index, &byte| index << 8 | usize::from(byte));
        f.edges(branch).nth(index + 1).unwrap_or(f.edge(branch, 0))
    };
    let entries = constant_bytes(f, table, 0, size)?;
    let cases: Vec<_> = entries
        .chunks_exact(ty.bytes() as usize)
        .map(edge_for)
        .map(|edge| (f.edge_to(edge), edge_args(f, edge)))
        .collect();
    let cases: Vec<_> = cases.iter().map(|(to, args)| (*to, &args[..])).collect();
    let (&default, facts) = (cases.first()?, Facts { flags: InstFlags::INDEX_IN_RANGE, ..f.facts(branch) });
    for Lookup { load, index, .. } in lookups {
        let position = index.value().map(|value| {
            resize(f, load, value, ty, if index == Root::Signed(value) { Opcode::Sextend } else { Opcode::Uextend })
        })?;
        replace(f, load, position);
    }
    f.remark(branch, format_args!("the branch uses the index into '{}'", f.symbols().name(table)));
    let tested = f.args(branch)[0];
    f.rewrite(branch).with_facts(facts).br_table(tested, default, &cases);
    Some(())
}

/// The loads that a value comes from, if it and they serve nothing else.
fn loads_behind(f: &Function, value: Value) -> Option<Vec<Inst>> {
    let (mut pending, mut loads) = (vec![value], Vec::new());
    while let Some(value) = pending.pop() {
        // With one use each, the values form a tree.
        if f.use_count(value) != 1 || f.params(f.entry()).contains(&value) {
            return None;
        }
        match f.def(value) {
            None => {
                pending.extend(f.incoming(f.value_block(value)).map(|edge| f.edge_args(edge)[f.value_index(value)]))
            }
            Some(def) if f.opcode(def) == Opcode::Ireduce => pending.push(f.args(def)[0]),
            Some(def) => loads.push(def),
        }
    }
    Some(loads)
}

/// `table[index]`
struct Lookup {
    load: Inst,
    table: Symbol,
    ty: Type,
    index: Root,
}

impl Lookup {
    fn of(f: &Function, load: Inst) -> Option<Lookup> {
        let ty = Some(f.op(load).ty).filter(|&ty| is_plain_access(f, load) && matches!(ty, Type::I32 | Type::I64))?;
        let address = Address::accessed_by(f, load).filter(|address| address.offset == 0)?;
        let [(Root::Symbol(table), 1), (index, scale), (Root::Unused, _), _] = address.terms else { return None };
        (index.value().is_some() && scale == ty.bytes() as i32).then_some(Lookup { load, table, ty, index })
    }
}
