/* Holds the host's analyses against their definitions. */
#include <gantry.h>
#include <stdio.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : gantry_fail("expected " #condition))
enum { MOST = 64 };

/* Marks what can be reached from a block without passing through another. */
static void reach(const GantryFunction *f, GantryBlock block, GantryBlock avoided, bool *reached) {
    if (block == avoided || reached[block]) return;
    reached[block] = true;
    GantrySpan edges = f->insts.data[gantry_terminator(f, block)].edges;
    for (uint32_t i = 0; i < edges.count; i++) reach(f, f->edges.data[edges.start + i].to, avoided, reached);
}

static void check_loop(const GantryFunction *f, GantryBlock header, const bool *live) {
    GantryDominatorTree tree = gantry_dominators(f);
    GantryLoopForest forest = gantry_loops(f);
    bool within[MOST] = {0}, is_header = false;
    GANTRY_EACH_INCOMING(f, header, edge) {
        GantryBlock latch = gantry_block_of(f, f->edges.data[edge].branch);
        if (!gantry_dominates(&tree, header, latch)) continue;
        is_header = within[header] = true;
        GANTRY_EACH_BLOCK(f, block) {
            bool reached[MOST] = {0};
            reach(f, block, header, reached);
            within[block] |= live[block] && reached[latch];
        }
    }
    GantryLoop loop = forest.innermost.data[header];
    EXPECT(is_header == (loop != GANTRY_NONE && forest.loops.data[loop].header == header));
    if (!is_header) return;
    GantryLoopData data = forest.loops.data[loop];
    uint32_t size = 0;
    GANTRY_EACH_BLOCK(f, block) {
        EXPECT(within[block] == gantry_loop_contains(&forest, loop, block));
        size += within[block];
    }
    EXPECT(data.blocks.count == size && forest.blocks.data[data.blocks.start] == header);
    for (uint32_t i = 0; i < size; i++) {
        EXPECT(within[forest.blocks.data[data.blocks.start + i]]);
        within[forest.blocks.data[data.blocks.start + i]] = false;
    }
    EXPECT(data.depth == (data.parent == GANTRY_NONE ? 1 : forest.loops.data[data.parent].depth + 1));
    gantry_count("loops", 1);
}

/* Whether a return can be reached from a block without passing through another. */
static bool can_return(const GantryFunction *f, GantryBlock from, GantryBlock avoided) {
    bool reached[MOST] = {0}, found = false;
    reach(f, from, avoided, reached);
    GANTRY_EACH_BLOCK(f, block) found |= reached[block] && gantry_opcode(f, gantry_terminator(f, block)) == GANTRY_OP_RETURN;
    return found;
}

static void check_post_dominators(const GantryFunction *f) {
    GantryDominatorTree tree = gantry_post_dominators(f);
    GANTRY_EACH_BLOCK(f, b) {
        bool returns = can_return(f, b, GANTRY_NONE);
        GANTRY_EACH_BLOCK(f, a) EXPECT(gantry_dominates(&tree, a, b) == (returns && !can_return(f, b, a)));
        GantryDominatorNode node = tree.nodes.data[b];
        EXPECT(returns ? tree.order.data[node.rank] == b && node.leave < tree.order.count : node.rank == GANTRY_NONE);
        EXPECT(node.parent == GANTRY_NONE || gantry_dominates(&tree, node.parent, b));
    }
}

static void check_graph(GantryFunction *f) {
    check_post_dominators(f);
    GantryDominatorTree tree = gantry_dominators(f);
    bool live[MOST] = {0};
    reach(f, f->entry, GANTRY_NONE, live);
    GANTRY_EACH_BLOCK(f, a) {
        bool without[MOST] = {0};
        reach(f, f->entry, a, without);
        GANTRY_EACH_BLOCK(f, b) EXPECT(gantry_dominates(&tree, a, b) == (live[b] && !without[b]));
        EXPECT(live[a] ? tree.order.data[tree.nodes.data[a].rank] == a : tree.nodes.data[a].rank == GANTRY_NONE);
        check_loop(f, a, live);
    }
}

/* The second check fails if an edit leaves a stale analysis behind. */
static void check_flow(GantryFunction *f, void *state) {
    check_graph(f);
    gantry_set_edge(f, f->edges.count / 2, &(GantryDestination){f->last_block});
    check_graph(f);
}

/* Says whether a function's last two stores overlap. */
static void describe_stores(GantryFunction *f, void *state) {
    static const char *const answers[] = {"never", "maybe", "exact"};
    GantryAccess accesses[2];
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) {
        if (!gantry_is_store(gantry_opcode(f, inst))) continue;
        accesses[0] = accesses[1];
        gantry_access(f, gantry_pointers(f), inst, &accesses[1]);
    }
    EXPECT(gantry_overlap(&accesses[0], &accesses[1]) == gantry_overlap(&accesses[1], &accesses[0]));
    fprintf(stderr, "%s %s\n", gantry_function_name(f), answers[gantry_overlap(&accesses[0], &accesses[1])]);
}

GANTRY_PLUGIN("analyses") {
    gantry_add_pass(&(GantryPassInfo){"check-flow", .run = check_flow});
    gantry_add_pass(&(GantryPassInfo){"describe-stores", .run = describe_stores});
}
