/* `#pragma peel N` runs the first N iterations of the next loop ahead of it, in copies of their own. Later passes can
   then simplify both: a test of `i == 0` goes from the loop, for one.

   gantry -O2 -fplugin=peel.c -Rpass=peel program.c */
#include <gantry.h>
#include <stdio.h>

static void peel(GantryFunction *f, const GantryLoopForest *forest, GantryLoop loop, size_t times) {
    GantryBlockList blocks = gantry_loop_blocks(forest, loop);
    GantryBlock header = blocks.data[0];
    GantryEdge entry = GANTRY_NONE;
    GANTRY_EACH_INCOMING(f, header, edge) {
        if (!gantry_loop_contains(forest, loop, gantry_edge_from(f, edge))) entry = edge;
    }
    /* The way in leads to the first copy, each copy goes on to the next, and the last to the loop, which is copy 0. */
    GantryCopySet copies = gantry_copy_blocks(f, blocks.data, blocks.count, times);
    for (size_t i = 0; i < blocks.count; i++) GANTRY_EACH_OUTGOING(f, blocks.data[i], edge) {
        if (gantry_edge_to(f, edge) != header) continue;
        for (size_t copy = 1; copy <= times; copy++) {
            GantryBlock next = gantry_copied_block(f, copies, (copy + 1) % (times + 1), header);
            gantry_redirect(f, gantry_copied_edge(f, copies, copy, edge), next);
        }
    }
    gantry_redirect(f, entry, gantry_copied_block(f, copies, 1, header));
    gantry_mend_copies(f, copies);
}

/* Why the pragma cannot be obeyed, or null. */
static const char *obstacle(const GantryFunction *f, GantryBlockList blocks, GantryNoteArgumentList arguments) {
    if (arguments.count != 1 || arguments.data[0].number < 1 || arguments.data[0].number > 64)
        return "'#pragma peel' takes one number from 1 to 64";
    for (size_t i = 0; i < blocks.count; i++)
        if (!gantry_can_copy(f, blocks.data[i])) return "the loop cannot be peeled, since a part of it cannot be copied";
    return NULL;
}

/* The last loop that has the pragma, so that inner loops come before those around them. */
static GantryLoop next_loop(const GantryFunction *f, GantryLoopForest forest) {
    for (GantryLoop loop = forest.loops.count; loop-- > 0;)
        if (gantry_note(gantry_in(f, GANTRY_SUBJECT_LOOP, forest.loops.data[loop].header), "peel")) return loop;
    return GANTRY_NONE;
}

static void run(GantryFunction *f, void *state) {
    (void)state;
    while (next_loop(f, gantry_loops(f)) != GANTRY_NONE) {
        GantryLoopForest forest = gantry_prepare_loops(f);
        GantryLoop loop = next_loop(f, forest);
        GantrySubject subject = gantry_in(f, GANTRY_SUBJECT_LOOP, forest.loops.data[loop].header);
        const GantryNote *pragma = gantry_note(subject, "peel");
        gantry_remove_note(subject, "peel");

        const char *problem = obstacle(f, gantry_loop_blocks(&forest, loop), pragma->arguments);
        if (problem) {
            gantry_remark(GANTRY_REMARK_WARNING, pragma->position, problem);
            continue;
        }
        /* A note of the plugin's own stays with the loop, and shows in the IR. */
        int64_t times = pragma->arguments.data[0].number;
        gantry_set_number_note(subject, "peeled", times);
        peel(f, &forest, loop, times);

        char message[64];
        snprintf(message, sizeof message, "peeled %d of the loop's iterations", (int)times);
        gantry_remark(GANTRY_REMARK_PASSED, pragma->position, message);
    }
}

GANTRY_PLUGIN("peel") {
    gantry_add_pragma("peel", GANTRY_ON_LOOP);
    gantry_add_pass(&(GantryPassInfo){
        .name = "peel", .description = "Obeys '#pragma peel N'", .flags = GANTRY_PASS_PARALLEL, .run = run});
    gantry_join("start", "peel");
}
