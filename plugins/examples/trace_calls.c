/* Makes a program print each function that it enters and leaves, indented by the depth of the call.

   It shows instrumentation: adding data, calling a run-time function, and keeping a variable in the program. */

#include <gantry.h>

/* One counter for the whole program: each file defines it, and the linker keeps one. */
static GantrySymbol depth_variable(void) {
    return gantry_declare_data("trace_calls_depth");
}

/* Builds printf("%*s<arrow> <name>\n", depth, ""), with the depth changed before or after. */
static void trace(GantryFunction *f, GantryInst before, bool entering) {
    GantryPlace here = gantry_before(before);
    GantryValue address = gantry_symbol_addr(f, here, depth_variable());
    GantryValue old = gantry_load(f, here, GANTRY_I32, address, 0);
    GantryValue step = gantry_iconst(f, here, GANTRY_I32, entering ? 2 : -2);
    GantryValue changed = gantry_binary(f, here, GANTRY_OP_IADD, old, step);
    gantry_store(f, here, changed, address, 0);

    GantryValue args[4];
    args[0] = gantry_string(f, here, entering ? "%*s-> %s\n" : "%*s<- %s\n");
    args[1] = entering ? old : changed;
    args[2] = gantry_string(f, here, "");
    args[3] = gantry_string(f, here, gantry_function_name(f));
    gantry_call(f, here, gantry_declare_function("printf", GANTRY_FUNCTION_VARIADIC), GANTRY_I32, args, 4);
}

static void run(GantryFunction *f, void *state) {
    (void)state;
    /* The run-time function may be defined in this very file, as it is by MinGW's headers. */
    if (f->symbol == gantry_find_symbol("printf")) return;

    /* A function that prints is not pure, whatever its declaration said. */
    GantrySymbolInfo info = gantry_symbol_info(f->symbol);
    info.function_flags &= ~(GantryFunctionFlags)(GANTRY_FUNCTION_PURE | GANTRY_FUNCTION_CONST);
    gantry_set_symbol_info(f->symbol, &info);

    trace(f, gantry_first_inst(f, f->entry), true);
    GANTRY_EACH_BLOCK(f, block) {
        GantryInst last = gantry_terminator(f, block);
        if (gantry_opcode(f, last) == GANTRY_OP_RETURN) trace(f, last, false);
    }
}

static void finish(void *state) {
    (void)state;
    GantrySymbol depth = depth_variable();
    gantry_set_data(depth, NULL, 4, NULL, 0);
    GantrySymbolInfo info = gantry_symbol_info(depth);
    info.linkage = GANTRY_LINKAGE_COMMON;
    info.alignment = 4;
    gantry_set_symbol_info(depth, &info);
}

GANTRY_PLUGIN("trace-calls") {
    gantry_add_pass(&(GantryPassInfo){
        .name = "trace-calls",
        .description = "Makes the program print each call and return",
        .run = run,
        .finish = finish,
    });
    /* At the start, before the inliner has hidden any function. */
    gantry_join("start", "trace-calls");
}
