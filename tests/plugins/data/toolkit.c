/* Asks about ranges, constants, costs and trips, and has the program check the answers as it runs. */
#include <gantry.h>
#include <stdio.h>

static bool is_word(GantryType type) {
    return GANTRY_I8 <= type && type <= GANTRY_I64;
}

static GantryValue widened(GantryFunction *f, GantryPlace here, GantryOpcode extend, GantryValue value) {
    return gantry_type(f, value) == GANTRY_I64 ? value : gantry_unary(f, here, extend, GANTRY_I64, value);
}

/* Builds `expect(value code number)`. */
static void expect(GantryFunction *f, GantryPlace here, GantryValue value, GantryIntCC code, int64_t number) {
    GantryValue holds = gantry_icmp(f, here, code, value, gantry_iconst(f, here, GANTRY_I64, number));
    gantry_call(f, here, gantry_declare_function("expect", 0), GANTRY_VOID, &holds, 1);
}

static void check_ranges(GantryFunction *f, void *state) {
    gantry_find_ranges(f);
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) for (size_t i = 0; i < gantry_args(f, inst).count; i++) {
        GantryValue value = gantry_arg(f, inst, i);
        if (!is_word(gantry_type(f, value))) continue;
        GantryPlace here = gantry_before(inst);
        GantryRangeData range = gantry_range_at(f, value, block);
        GantryValue with_sign = widened(f, here, GANTRY_OP_SEXTEND, value), bits = widened(f, here, GANTRY_OP_UEXTEND, value);
        expect(f, here, with_sign, GANTRY_SGE, range.signed_least);
        expect(f, here, with_sign, GANTRY_SLE, range.signed_most);
        expect(f, here, bits, GANTRY_UGE, range.unsigned_least);
        expect(f, here, bits, GANTRY_ULE, range.unsigned_most);
        GantryValue impossible = gantry_iconst(f, here, GANTRY_I64, ~gantry_possible_bits(f, value));
        expect(f, here, gantry_binary(f, here, GANTRY_OP_BAND, bits, impossible), GANTRY_EQ, 0);
    }
}

/* For each call of `ask(a, b)`: the range of `a`, whether `a < b`, and of the instruction that computes `a` its result
   for its own arguments and for 7 and 2, its costs, and whether it may be speculated. */
static void describe(GantryFunction *f, void *state) {
    static const char *const truths[] = {"unknown", "never", "always"};
    gantry_find_ranges(f);
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) {
        if (!gantry_is_call(gantry_opcode(f, inst)) || gantry_callee(f, inst) != gantry_find_symbol("ask")) continue;
        GantryValue a = gantry_arg(f, inst, 0), b = gantry_arg(f, inst, 1);
        GantryRangeData range = gantry_range_at(f, a, block);
        fprintf(stderr, "%s: %lld..%lld %s", gantry_function_name(f), (long long)range.signed_least,
                (long long)range.signed_most, truths[gantry_holds_at(f, GANTRY_SLT, a, b, block)]);
        GantryInst def = gantry_def(f, a);
        int64_t result;
        if (def != GANTRY_NONE) {
            if (gantry_fold(f, def, NULL, &result)) fprintf(stderr, " is %lld", (long long)result);
            if (gantry_fold(f, def, (int64_t[]){7, 2}, &result)) fprintf(stderr, " gives %lld", (long long)result);
            fprintf(stderr, " costs %u %u%s", gantry_cost(f, def), gantry_time_cost(f, def),
                    gantry_is_speculatable(f, def) ? "" : " may fault");
        }
        fputs("\n", stderr);
    }
}

/* Counts each loop's back edges down from what `build_trips` gives, in a slot that then becomes values. */
static void check_trips(GantryFunction *f, void *state) {
    GantryLoopForest forest = gantry_prepare_loops(f);
    for (GantryLoop loop = 0; loop < forest.loops.count; loop++) {
        GantryBuiltTrips trips = gantry_build_trips(f, &forest, loop);
        if (trips.repeats == GANTRY_NONE || forest.loops.data[loop].descendants) continue;
        GantryTripCount test = gantry_trip_count(f, &forest, loop);
        if (test.counter.param != GANTRY_NONE && gantry_surely_ends(f, &test)) gantry_count("ending", 1);
        GantryPlace ahead = gantry_before(gantry_terminator(f, gantry_value_block(f, trips.repeats)));
        GantrySlot slot = gantry_add_slot(f, &(GantrySlotData){.size = 8, .alignment = 8}, "");
        GantryValue left = gantry_build_op(f, ahead, (GantryOp){GANTRY_OP_STACK_ADDR, GANTRY_I64, .entity = slot}, NULL, 0);
        GantryInst accesses[4];
        accesses[0] = f->insts.count, gantry_store(f, ahead, trips.repeats, left, 0);

        GantryEdge exit = gantry_other_edge(f, trips.back);
        GantryPlace again = gantry_before(gantry_terminator(f, gantry_split_edge(f, trips.back)));
        accesses[1] = f->insts.count;
        GantryValue before = gantry_load(f, again, GANTRY_I64, left, 0);
        expect(f, again, before, GANTRY_NE, 0);
        GantryValue after = gantry_binary(f, again, GANTRY_OP_IADD, before, gantry_iconst(f, again, GANTRY_I64, -1));
        accesses[2] = f->insts.count, gantry_store(f, again, after, left, 0);

        GantryPlace out = gantry_before(gantry_terminator(f, gantry_split_edge(f, exit)));
        accesses[3] = f->insts.count;
        expect(f, out, gantry_load(f, out, GANTRY_I64, left, 0), GANTRY_EQ, 0);
        expect(f, out, widened(f, out, GANTRY_OP_UEXTEND, trips.is_exact), GANTRY_NE, 0);
        gantry_promote_accesses(f, GANTRY_I64, accesses, 4);
        if (GANTRY_AT(f, values, left).use_count) gantry_fail("an access is left");
        gantry_count(trips.is_only_exit ? "loops" : "with-side-exits", 1);
    }
}

GANTRY_PLUGIN("toolkit") {
    gantry_add_pass(&(GantryPassInfo){"check-ranges", .run = check_ranges});
    gantry_add_pass(&(GantryPassInfo){"describe", .run = describe});
    gantry_add_pass(&(GantryPassInfo){"check-trips", .run = check_trips});
}
