/* Unrolls innermost loops, side exits and all. A loop that one of its tests ends after a few iterations goes away, and
   any other has its body repeated with all of its tests.

   gantry -O2 -fplugin=unroll.c -Rpass=unroll-any -fplugin-arg-unroll-any-times=2 program.c */
#include <gantry.h>
#include <stdio.h>

/* The loop's back edge, if it has only one. */
static GantryEdge back_edge(const GantryFunction *f, const GantryLoopForest *forest, GantryLoop loop) {
    GantryBlock header = forest->loops.data[loop].header;
    if (GANTRY_AT(f, blocks, header).incoming_count != 2) return GANTRY_NONE;
    GANTRY_EACH_INCOMING(f, header, edge) {
        if (gantry_loop_contains(forest, loop, gantry_edge_from(f, edge))) return edge;
    }
    return GANTRY_NONE;
}

/* A test that ends the loop when it is made for the `constant`th time; that is 0 if there is none. */
static GantryTripCount constant_test(const GantryFunction *f, const GantryLoopForest *forest, GantryLoop loop) {
    GantryBlockList blocks = gantry_loop_blocks(forest, loop);
    for (size_t i = 0; i < blocks.count; i++) GANTRY_EACH_OUTGOING(f, blocks.data[i], edge) {
        if (gantry_loop_contains(forest, loop, gantry_edge_to(f, edge))) continue;
        GantryTripCount test = gantry_exit_count(f, forest, loop, edge);
        if (test.constant) return test;
    }
    return (GantryTripCount){0};
}

static void unroll(GantryFunction *f, const GantryLoopForest *forest, GantryLoop loop) {
    GantryBlockList blocks = gantry_loop_blocks(forest, loop);
    GantryEdge back = back_edge(f, forest, loop);
    if (back == GANTRY_NONE) return;
    uint64_t cost = 1, size = gantry_option_int("size");
    for (size_t i = 0; i < blocks.count; i++) {
        if (!gantry_can_copy(f, blocks.data[i])) return;
        GANTRY_EACH_INST(f, blocks.data[i], inst) cost += gantry_cost(f, inst);
    }
    GantryTripCount test = constant_test(f, forest, loop);
    bool is_whole = test.constant && test.constant <= size / cost;
    size_t times = is_whole ? test.constant : (size_t)gantry_option_int("times");
    if (times == 0 || times > size / cost) return;

    char message[64];
    snprintf(message, sizeof message, is_whole ? "unrolled all %zu iterations" : "repeated a body %zu times", times);
    gantry_remark(GANTRY_REMARK_PASSED, gantry_position(f, GANTRY_AT(f, edges, back).branch), message);

    /* Each copy goes on to the next, and the last to the original, which is copy 0. */
    GantryCopySet copies = gantry_copy_blocks(f, blocks.data, blocks.count, times - 1);
    for (size_t copy = 0; copy < times; copy++) {
        GantryBlock next = gantry_copied_block(f, copies, (copy + 1) % times, blocks.data[0]);
        gantry_redirect(f, gantry_copied_edge(f, copies, copy, back), next);
    }
    /* The original's branch is rewritten last, since its edges name those of the copies. */
    for (size_t copy = times; is_whole && copy-- > 0;) {
        GantryEdge taken = copy == times - 1 ? test.exit : gantry_other_edge(f, test.exit);
        gantry_keep_only(f, gantry_copied_edge(f, copies, copy, taken));
    }
    gantry_mend_copies(f, copies);
}

static void run(GantryFunction *f, void *state) {
    (void)state;
    GantryLoopForest forest = gantry_prepare_loops(f);
    for (GantryLoop loop = 0; loop < forest.loops.count; loop++)
        if (forest.loops.data[loop].descendants == 0) unroll(f, &forest, loop);
    gantry_remove_unreachable_blocks(f);
}

GANTRY_PLUGIN("unroll-any") {
    gantry_add_option(&(GantryOptionInfo){"times", GANTRY_OPTION_INT, "4", "how often to repeat a body"});
    gantry_add_option(&(GantryOptionInfo){"size", GANTRY_OPTION_INT, "200", "the most instructions in the result"});
    gantry_add_pass(&(GantryPassInfo){
        .name = "unroll-any", .description = "Unrolls loops that have side exits", .flags = GANTRY_PASS_PARALLEL, .run = run});
    gantry_replace("unroll", "unroll-any");
}
