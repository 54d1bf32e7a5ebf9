/* A Gantry plugin. Its pass turns a multiplication by 3, 5, 9, 17... into a shift and an add.

   Use it:   gantry -fplugin=@NAME@.c -Rpass=@NAME@ program.c
   Test it:  gantry plugin test
   The API:  gantry.h, in the folder that `gantry --print-plugin-include-dir` prints */

#include <gantry.h>

static void run(GantryFunction *f, void *state) {
    (void)state;
    int64_t largest = gantry_option_int("largest");
    GANTRY_EACH_BLOCK(f, block) {
        GANTRY_EACH_INST(f, block, inst) {
            int64_t factor;
            if (gantry_opcode(f, inst) != GANTRY_OP_IMUL) continue;
            if (!gantry_int_constant(f, gantry_arg(f, inst, 1), &factor)) continue;
            if (factor < 3 || factor > largest || __builtin_popcountll(factor - 1) != 1) continue;

            GantryPlace here = gantry_before(inst);
            GantryValue value = gantry_arg(f, inst, 0);
            GantryValue amount = gantry_iconst(f, here, GANTRY_I32, __builtin_ctzll(factor - 1));
            GantryValue shifted = gantry_binary(f, here, GANTRY_OP_ISHL, value, amount);
            GantryValue sum = gantry_binary(f, here, GANTRY_OP_IADD, shifted, value);
            gantry_remark(GANTRY_REMARK_PASSED, gantry_position(f, inst), "turned a multiplication into a shift");
            gantry_count("shifts", 1);
            gantry_replace_inst(f, inst, sum);
        }
    }
}

GANTRY_PLUGIN("@NAME@") {
    static const GantryOptionInfo options[] = {
        {"largest", GANTRY_OPTION_INT, "65", "The largest factor to change"},
    };
    gantry_add_pass(&(GantryPassInfo){
        .name = "@NAME@",
        .description = "Turns a multiplication by 3, 5, 9, 17... into a shift and an add",
        .options = options,
        .option_count = 1,
        .run = run,
    });
    /* Every level, -O0 included, has the extension points "start" and "end". */
    gantry_join("start", "@NAME@");
}
