/* A pass that goes wrong in the function `checksum`, in the way that its option names. */
#include <gantry.h>
#include <stdlib.h>
#include <string.h>

static GantryInst find(const GantryFunction *f, GantryOpcode opcode) {
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) if (gantry_opcode(f, inst) == opcode) return inst;
    return GANTRY_NONE;
}

static int recurse(volatile char *above) {
    volatile char frame[4096] = {*above};
    return recurse(frame) + frame[1];
}

static bool is(const char *fault) {
    return strcmp(gantry_option_text("fault"), fault) == 0;
}

static void run(GantryFunction *f, void *state) {
    if (strcmp(gantry_function_name(f), "checksum") != 0) return;
    GantryInst xor = find(f, GANTRY_OP_BXOR);
    GantryPlace here = gantry_before(xor);
    GantryValue result = gantry_result(f, xor);
    if (is("wrong-code")) gantry_set_op(f, xor, &(GantryOp){GANTRY_OP_BOR});
    if (is("endless")) {
        GantryBlock spin = gantry_add_block(f, GANTRY_NONE);
        gantry_jump(f, gantry_at_end(spin), spin, NULL, 0);
        gantry_rewrite(f, find(f, GANTRY_OP_RETURN), &(GantryOp){GANTRY_OP_JUMP}, NULL, 0, &(GantryDestination){spin}, 1);
    }
    if (is("crash")) *(volatile int *)state = 1;
    if (is("overflow")) recurse("");
    if (is("abort")) abort();
    if (is("fail")) gantry_fail("it gave up");
    if (is("stale")) gantry_remove_inst(f, xor), gantry_move_inst(f, xor, gantry_at_end(f->entry));
    if (is("out-of-range")) gantry_opcode(f, 1000000);
    if (is("types")) gantry_binary(f, here, GANTRY_OP_IADD, result, gantry_iconst(f, here, GANTRY_I8, 1));
    if (is("dangling")) gantry_remove_inst(f, xor);
    if (is("order")) gantry_move_inst(f, xor, gantry_before(gantry_first_inst(f, f->entry)));
    if (is("no-terminator")) gantry_add_block(f, GANTRY_NONE);
    if (is("other-function")) gantry_add_block(gantry_body(gantry_find_symbol("main")), GANTRY_NONE);
    if (is("module-edit")) gantry_remove_definition(f->symbol);
    if (is("option")) gantry_option_int("missing");
}

GANTRY_PLUGIN("faulty") {
    static const GantryOptionInfo options[] = {{"fault", GANTRY_OPTION_TEXT, "none", "What to do wrong"}};
    gantry_add_pass(&(GantryPassInfo){"saboteur", .options = options, .option_count = 1, .run = run});
    gantry_join("start", "saboteur");
}
