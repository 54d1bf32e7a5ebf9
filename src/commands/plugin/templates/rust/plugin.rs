//! A Gantry plugin. Its pass turns a multiplication by a power of two into a shift.
//!
//! - Build it: `cargo build --release`
//! - Use it: `gantry -fplugin=@PLUGIN@ -Rpass=@NAME@ program.c`
//! - Test it: `gantry plugin test`
//! - The API: `cargo doc --open -p gantry-plugin`

use gantry_plugin::*;

fn run(f: &mut Function, module: &Module) {
    let smallest = module.int_option("smallest").max(1);
    for inst in f.all_insts() {
        if let (Opcode::Imul, &[value, factor]) = (f.opcode(inst), f.args(inst))
            && let Some(factor) = f.int_constant(factor)
            && factor >= smallest
            && factor.count_ones() == 1
        {
            let mut here = f.before(inst);
            let amount = here.iconst(Type::I32, factor.ilog2().into());
            let shifted = here.ishl(value, amount);
            f.remark(inst, "turned a multiplication into a shift");
            count(c"shifts", 1);
            f.replace_inst(inst, shifted);
        }
    }
}

plugin!("@NAME@", |registry| {
    let pass = Pass::function("@NAME@", "Turns a multiplication by a power of two into a shift", run);
    registry.add(pass.int_option("smallest", 2, "The smallest factor to change"));
    // Every level, -O0 included, has the extension points "start" and "end".
    registry.join("start", "@NAME@");
});
