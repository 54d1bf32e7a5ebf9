//! Makes a program count how often it reads and writes each field of each struct, and print that as it exits.
//!
//! ```sh
//! make CC="gantry -fplugin=$PWD/libfield_counts.so" && ./program 2>&1 | sort -rn
//! ```
//!
//! Each file defines the counters that it uses as common symbols, so the linker makes one of each for the whole program.

use gantry_plugin::*;
use std::collections::BTreeMap;

const FLAGS: MemFlags = MemFlags::NO_TRAP;

#[derive(Default)]
struct FieldCounts {
    /// By what they count, such as "reads of struct node.next".
    counters: BTreeMap<String, Symbol>,
}

impl FunctionPass for FieldCounts {
    fn run(&mut self, f: &mut Function, module: &Module) {
        for inst in f.all_insts() {
            let is_read = f.opcode(inst).is_load() || f.opcode(inst) == Opcode::AtomicLoad;
            let own = f.access_path(inst).filter(|_| f.opcode(inst) != Opcode::CallIndirect);
            for (path, deed) in [(own, if is_read { "reads" } else { "writes" }), (f.copied_path(inst), "reads")] {
                let Some(field) = path.and_then(|path| last_field(&path, module)) else { continue };
                let counter = *self.counters.entry(format!("{deed} of {field}")).or_insert_with_key(|label| {
                    module.declare_data(&format!("field_counts.{}", label.replace(' ', ".")))
                });
                let mut code = f.before(inst);
                let address = code.symbol_addr(counter, 0);
                let old = code.load(Type::I64, FLAGS, address, 0);
                let new = code.binary_imm(Opcode::Iadd, old, 1);
                code.store(FLAGS, new, address, 0);
            }
        }
    }

    fn finish(&mut self, module: &mut Module) {
        let report = module.declare_function("field_counts.report", FunctionFlags::EMPTY);
        module.define_function(report, &[], &[]);
        module.set_info(report, SymbolInfo { linkage: Linkage::Internal, destructor: 65536, ..module.info(report) });
        for &counter in self.counters.values() {
            module.set_data(counter, &[0; 8], &[]);
            module.set_info(counter, SymbolInfo { linkage: Linkage::Common, alignment: 8, ..module.info(counter) });
        }
        module.edit(report, |f, module| {
            let end = f.at_end(f.entry()).ret(&[]);
            self.counters.iter().for_each(|(label, &counter)| print_once(f, module, end, label, counter));
        });
    }
}

/// The field that an access is to, or to an element of.
fn last_field(path: &AccessPath, module: &Module) -> Option<String> {
    let step = path.steps.iter().rfind(|step| step.kind != StepKind::Element)?;
    (step.kind == StepKind::Member).then(|| format!("{}.{}", module.type_info(step.from).spelling, step.name))
}

/// Builds `dprintf(2, counter ? "%12lu label\n" : "", counter); counter = 0;`, so that only the first file prints it.
fn print_once(f: &mut Function, module: &Module, before: Inst, label: &str, counter: Symbol) {
    let mut code = f.before(before);
    let address = code.symbol_addr(counter, 0);
    let count = code.load(Type::I64, FLAGS, address, 0);
    let [line, nothing] = [&format!("%12lu {label}\n"), ""].map(|text| code.symbol_addr(module.add_string(text), 0));
    let format = code.select(count, line, nothing);
    let (stream, zero) = (code.iconst(Type::I32, 2), code.iconst(Type::I64, 0));
    code.call(module.declare_function("dprintf", FunctionFlags::VARIADIC), &[stream, format, count], Type::I32);
    code.store(FLAGS, zero, address, 0);
}

plugin!("field-counts", |registry| {
    registry.want_source(SourceFlags::ACCESSES);
    registry.add(Pass::with_state("field-counts", "Counts the accesses to each field", |_| FieldCounts::default()));
    registry.join("start", "field-counts");
});
