/* A level of one's own. A plugin needs no pass to define pipelines. */

#include <gantry.h>

GANTRY_PLUGIN("custom-level") {
    /* --passes=quick */
    gantry_add_pipeline("quick", "No IR pass, but Cranelift's optimizer and a good register allocator",
                        "@start, @end, egraph, regalloc(kind=backtracking)");

    /* This replaces -O3. Within it, the name O3 means the level that is replaced. */
    gantry_add_pipeline("O3", "-O1 first, and then the usual -O3", "O1, O3");
}
