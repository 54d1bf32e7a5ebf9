//! Makes a narrow load extend its own result, where the extension would otherwise be an instruction of its own.
//!
//! The other passes do not look into extending loads, so this one comes last.

use crate::support::memory::is_plain_access;
use crate::support::values::*;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::function("widen-loads", "Joins loads with the extensions of their results", run).parallel()
}

fn run(f: &mut Function, _: &Module) {
    let mut widened = 0;
    for load in f.all_insts() {
        if f.opcode(load) != Opcode::Load || !is_plain_access(f, load) {
            continue;
        }
        let (op, narrow) = (f.op(load), f.result(load));
        let extensions = |opcode: Opcode| -> Vec<Inst> {
            f.users(narrow).filter(|&user| f.opcode(user) == opcode && is_word(f.op(user).ty)).collect()
        };
        let (unsigned, signed) = (extensions(Opcode::Uextend), extensions(Opcode::Sextend));
        let (opcode, extensions) = match op.ty {
            Type::I8 if !unsigned.is_empty() => (Opcode::Uload8, unsigned),
            Type::I16 if !unsigned.is_empty() => (Opcode::Uload16, unsigned),
            Type::I32 if !unsigned.is_empty() => (Opcode::Uload32, unsigned),
            Type::I8 if !signed.is_empty() => (Opcode::Sload8, signed),
            Type::I16 if !signed.is_empty() => (Opcode::Sload16, signed),
            Type::I32 if !signed.is_empty() => (Opcode::Sload32, signed),
            _ => continue,
        };
        let (address, facts) = (f.args(load)[0], f.facts(load));
        let wide = f.before(load).with_facts(facts).value(Op { opcode, ty: Type::I64, ..op }, &[address]);
        for extension in extensions {
            let value = resize(f, extension, wide, f.op(extension).ty, Opcode::Uextend);
            f.replace_inst(extension, value);
        }
        f.remark(load, "the load extends its result");
        f.rewrite(load).ireduce(op.ty, wide);
        remove_unused(f, [narrow].into_iter().collect());
        widened += 1;
    }
    count(c"widened", widened);
}
