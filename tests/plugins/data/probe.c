/* Passes that print when they run, and with what. */
#include <gantry.h>
#include <stdio.h>
#include <stdlib.h>

static void *create(void *data) {
    return calloc(1, sizeof(int));
}

static void say(GantryFunction *f, void *runs) {
    ++*(int *)runs;
    fprintf(stderr, "%s:%s ", gantry_option_text("word"), gantry_function_name(f));
}

static void finish(void *runs) {
    if (gantry_option_int("total")) fprintf(stderr, "total:%d ", *(int *)runs * (int)gantry_option_int("times"));
    free(runs);
}

/* Removes one unused constant, if there is one. */
static void shrink(GantryFunction *f, void *state) {
    GantryInst first = gantry_first_inst(f, f->entry);
    if (gantry_opcode(f, first) == GANTRY_OP_ICONST && f->values.data[gantry_result(f, first)].use_count == 0) {
        gantry_remark(GANTRY_REMARK_PASSED, gantry_position(f, first), "removed <one>");
        gantry_count("removed", 1);
        gantry_remove_inst(f, first);
    } else {
        gantry_remark(GANTRY_REMARK_MISSED, gantry_position(f, first), "nothing to remove");
    }
}

static void whole(void *state) {
    fprintf(stderr, "whole ");
}

GANTRY_PLUGIN("probe") {
    static const GantryOptionInfo options[] = {
        {"word", GANTRY_OPTION_TEXT, "say", "What to print"},
        {"total", GANTRY_OPTION_BOOL, "false", "Whether to print the number of runs"},
        {"times", GANTRY_OPTION_INT, "1", "What to multiply that by"},
    };
    gantry_add_pass(&(GantryPassInfo){"say", "Prints each function's name", 0, options, 3, NULL, create, say, NULL, finish});
    gantry_add_pass(&(GantryPassInfo){"shrink", "Removes a constant", GANTRY_PASS_PARALLEL, .run = shrink});
    gantry_add_pass(&(GantryPassInfo){"whole", "Prints once", .run_module = whole});
    gantry_add_pipeline("both", "Says two things", "say(word=first), @between, whole");
    gantry_join("between", "say(word=joined)");
}
