//! A Gantry plugin. Its pass turns a multiplication by 3, 5, 9, 17... into a shift and an add.
//!
//! - Build it: `cargo build --release`
//! - Use it: `gantry -fplugin=@PLUGIN@ -Rpass=@NAME@ program.c`
//! - Test it: `gantry plugin test`
//! - The API: `cargo doc --open -p gantry-plugin`

use gantry_plugin::*;

fn run(f: &mut Function, module: &Module) {
    let largest = module.int_option("largest");
    for inst in f.all_insts() {
        if let (Opcode::Imul, &[value, factor]) = (f.opcode(inst), f.args(inst))
            && let Some(factor) = f.int_constant(factor)
            && (3..=largest).contains(&factor)
            && (factor - 1).count_ones() == 1
        {
            let mut here = f.before(inst);
            let amount = here.iconst(Type::I32, factor.ilog2().into());
            let shifted = here.ishl(value, amount);
            let sum = here.iadd(shifted, value);
            f.remark(inst, "turned a multiplication into a shift");
            count(c"shifts", 1);
            f.replace_inst(inst, sum);
        }
    }
}

plugin!("@NAME@", |registry| {
    let pass = Pass::function("@NAME@", "Turns a multiplication by 3, 5, 9, 17... into a shift and an add", run);
    registry.add(pass.int_option("largest", 65, "The largest factor to change"));
    // Every level, -O0 included, has the extension points "start" and "end".
    registry.join("start", "@NAME@");
});
