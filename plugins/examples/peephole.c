/* A peephole rewrite: (x << n) | (x >> (bits - n)) becomes one rotation.

   It shows matching through the definitions of values, and rewriting an instruction in place. */

#include <gantry.h>

/* Whether a value is a shift of this kind by a constant; if so, gives the shift and the amount. */
static bool is_shift(const GantryFunction *f, GantryValue value, GantryOpcode kind, GantryInst *shift, int64_t *amount) {
    *shift = gantry_def(f, value);
    return *shift != GANTRY_NONE && gantry_opcode(f, *shift) == kind &&
           gantry_int_constant(f, gantry_arg(f, *shift, 1), amount);
}

static bool make_rotation(GantryFunction *f, GantryInst inst, GantryValue high, GantryValue low) {
    GantryInst left, right;
    int64_t up, down, bits = 8 * gantry_type_bytes(gantry_type(f, high));
    if (!is_shift(f, high, GANTRY_OP_ISHL, &left, &up) || !is_shift(f, low, GANTRY_OP_USHR, &right, &down)) return false;
    if (gantry_type(f, high) > GANTRY_I128 || gantry_arg(f, left, 0) != gantry_arg(f, right, 0)) return false;
    if (up <= 0 || up >= bits || down != bits - up) return false;

    GantryValue args[] = {gantry_arg(f, left, 0), gantry_arg(f, left, 1)};
    gantry_rewrite(f, inst, &(GantryOp){.opcode = GANTRY_OP_ROTL}, args, 2, NULL, 0);
    return true;
}

static void run(GantryFunction *f, void *state) {
    (void)state;
    GANTRY_EACH_BLOCK(f, block) {
        GANTRY_EACH_INST(f, block, inst) {
            if (gantry_opcode(f, inst) != GANTRY_OP_BOR) continue;
            GantryValue a = gantry_arg(f, inst, 0), b = gantry_arg(f, inst, 1);
            if (make_rotation(f, inst, a, b) || make_rotation(f, inst, b, a)) {
                gantry_remark(GANTRY_REMARK_PASSED, gantry_position(f, inst), "two shifts became a rotation");
                gantry_count("rotations", 1);
            }
        }
    }
}

GANTRY_PLUGIN("peephole") {
    gantry_add_pass(&(GantryPassInfo){
        .name = "peephole",
        .description = "Turns two shifts and an or into a rotation",
        .flags = GANTRY_PASS_PARALLEL,
        .run = run,
    });
    gantry_join("start", "peephole");
}
