/* Reports each outermost loop's trip count, and the dependences within it.

   It shows the host's analyses of loop nests. They find most once loops are rotated and counters are widened, as they
   are at the extension point `loops`. */

#include <gantry.h>
#include <stdio.h>

static int print_distance(char *text, GantryDistance distance) {
    if (distance.least == distance.most) return sprintf(text, " %lld", (long long)distance.least);
    return sprintf(text, " %s", distance.least > 0 ? "+" : distance.most < 0 ? "-" : "*");
}

static void report(GantryFunction *f, const GantryDependenceGraph *graph, GantryDependenceData dependence) {
    static const char *const causes[] = {"", " if the arrays overlap", " if the rows overlap"};
    GantryAccessData source = graph->accesses.data[dependence.source], sink = graph->accesses.data[dependence.sink];
    char text[256], *end = text;
    end += sprintf(end, "a %s follows a %s at the distances", sink.writes ? "store" : "load", source.writes ? "store" : "load");
    for (uint32_t level = 0; level < dependence.distances.count; level++)
        end += print_distance(end, graph->distances.data[dependence.distances.start + level]);
    sprintf(end, "%s%s", causes[dependence.cause], dependence.checks.count ? ", which can be tested" : "");
    gantry_remark(GANTRY_REMARK_ANALYSIS, gantry_position(f, sink.inst), text);
}

static void run(GantryFunction *f, void *state) {
    (void)state;
    GantryLoopForest forest = gantry_loops(f);
    GantryPointerList pointers = gantry_pointers(f);
    for (GantryLoop loop = 0; loop < forest.loops.count; loop += 1 + forest.loops.data[loop].descendants) {
        GantryTripCount trips = gantry_trip_count(f, &forest, loop);
        if (trips.constant) {
            char text[64];
            sprintf(text, "the loop runs %llu times", (unsigned long long)trips.constant);
            gantry_remark(GANTRY_REMARK_ANALYSIS, gantry_position(f, f->edges.data[trips.back].branch), text);
        }
        GantryDependenceGraph graph = gantry_dependences(f, &forest, loop, pointers.data, pointers.count);
        if (graph.obstacle != GANTRY_NONE) gantry_remark(GANTRY_REMARK_ANALYSIS, gantry_position(f, graph.obstacle), graph.reason);
        for (size_t index = 0; index < graph.dependences.count; index++) report(f, &graph, graph.dependences.data[index]);
    }
}

GANTRY_PLUGIN("dependences") {
    gantry_add_pass(&(GantryPassInfo){
        .name = "dependences",
        .description = "Reports the dependences of loop nests",
        .flags = GANTRY_PASS_PARALLEL,
        .run = run,
    });
    gantry_join("loops", "dependences");
}
