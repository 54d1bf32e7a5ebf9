/* Passes that use the whole API, and leave a program's behaviour as it was. */
#include <gantry.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : gantry_fail("expected " #condition))

/* Builds each instruction afresh from what can be read of it. */
static void rebuild(GantryFunction *f, void *state) {
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) {
        GantryInstData old = f->insts.data[inst];
        GantryFacts facts = f->facts.data[inst];
        GantryDestination *edges = calloc(old.edges.count + 1, sizeof *edges);
        for (uint32_t i = 0; i < old.edges.count; i++) {
            GantryValueList passed = gantry_edge_args(f, gantry_edge(f, inst, i));
            edges[i] = (GantryDestination){f->edges.data[old.edges.start + i].to, passed.data, passed.count};
        }
        GantryValueList args = gantry_args(f, inst);
        GantryInst made = inst;
        if (inst % 3 == 0) gantry_rewrite(f, inst, &old.op, args.data, args.count, edges, old.edges.count);
        else if (inst % 3 == 1) made = gantry_clone_inst(f, inst, gantry_before(inst));
        else made = gantry_build(f, gantry_before(inst), &old.op, args.data, args.count, edges, old.edges.count);
        free(edges);
        gantry_set_facts(f, made, &facts);
        gantry_set_op(f, made, &old.op);
        if (made == inst) continue;
        EXPECT(gantry_precedes(f, made, inst) && !gantry_precedes(f, inst, made));
        for (uint32_t i = 0; i < old.results.count; i++)
            gantry_replace_uses(f, old.results.start + i, gantry_result(f, made) + i);
        gantry_remove_inst(f, inst);
        EXPECT(gantry_opcode(f, inst) == GANTRY_OP_NOP && gantry_block_of(f, inst) == GANTRY_NONE);
    }
}

/* Splits every edge and every block, gives each join some parameters, and takes half of those away again. */
static void split(GantryFunction *f, void *state) {
    for (GantryEdge edge = 0, count = f->edges.count; edge < count; edge++)
        if (f->edges.data[edge].branch != GANTRY_NONE) gantry_split_edge(f, edge);
    for (GantryBlock block = 0, count = f->blocks.count; block < count; block++) {
        if (f->blocks.data[block].removed) continue;
        gantry_split_block(f, gantry_terminator(f, block));
        if (block == f->entry) continue;
        GantryValue doomed[3];
        for (int i = 0; i < 6; i++) {
            doomed[i / 2] = gantry_add_param(f, block, i % 2 ? GANTRY_I16 : GANTRY_I64);
            GANTRY_EACH_INCOMING(f, block, edge) {
                GantryPlace place = gantry_before(f->edges.data[edge].branch);
                gantry_add_edge_arg(f, edge, gantry_iconst(f, place, gantry_type(f, doomed[i / 2]), -i));
            }
        }
        gantry_remove_params(f, doomed, 3);
    }
}

static void merge(GantryFunction *f, void *state) {
    for (GantryBlock block = 0; block < f->blocks.count; block++) {
        GantryBlockData data = f->blocks.data[block];
        if (data.removed || data.incoming_count != 1) continue;
        if (gantry_opcode(f, f->edges.data[data.first_incoming].branch) == GANTRY_OP_JUMP) gantry_merge_block(f, block);
    }
}

/* Replaces all blocks but the entry with copies, laid out in the reverse order. */
static void copy(GantryFunction *f, void *state) {
    gantry_remove_unreachable_blocks(f);
    gantry_split_block(f, gantry_terminator(f, f->entry));
    GantryBlock *blocks = calloc(f->blocks.count, sizeof *blocks);
    uint32_t count = 0;
    GANTRY_EACH_BLOCK(f, block) if (block != f->entry) blocks[count++] = block;
    GantryBlock first = gantry_clone_blocks(f, blocks, count);
    for (uint32_t i = 0; i < count; i++) {
        GantryValue result = gantry_result(f, gantry_first_inst(f, blocks[i]));
        EXPECT(result == GANTRY_NONE || gantry_copy_of(f, result) == gantry_result(f, gantry_first_inst(f, first + i)));
        gantry_move_block(f, first + i, f->entry);
        gantry_set_cold(f, first + i, i % 2);
    }
    gantry_set_edge(f, gantry_edge(f, gantry_terminator(f, f->entry), 0), &(GantryDestination){first});
    EXPECT(gantry_remove_unreachable_blocks(f) == count);
    free(blocks);
}

static void inline_all(GantryFunction *f, void *state) {
    for (GantryInst inst = f->insts.count; inst-- > 0;) {
        if (gantry_callee(f, inst) == GANTRY_NONE || gantry_inline_obstacle(f, inst)) continue;
        gantry_inline_call(f, inst);
        gantry_count("inlined", 1);
    }
}

/* Adds a symbol of each kind from every function, for the order of symbols to be tested. */
static void add_symbols(GantryFunction *f, void *state) {
    GantryPlace start = gantry_before(gantry_first_inst(f, f->entry));
    GantryValue name = gantry_string(f, start, gantry_function_name(f));
    gantry_call(f, start, gantry_declare_function(f->symbol % 2 ? "atoi" : "atol", 0), GANTRY_VOID, &name, 1);
    GantrySlot slot = gantry_add_slot(f, &(GantrySlotData){.size = 4, .alignment = 4}, "extra");
    gantry_set_slot(f, slot, &(GantrySlotData){.size = 8, .alignment = 32});
    EXPECT(strcmp(gantry_slot_variable(f, slot), "extra") == 0);
    gantry_store(f, start, name, gantry_build_op(f, start, (GantryOp){GANTRY_OP_STACK_ADDR, .entity = slot}, NULL, 0), 0);
}

/* Moves `square` to a copy, and adds a constructor that prints through a table of pointers. */
static void edit_module(void *state) {
    GantrySymbol square = gantry_find_symbol("square"), twin = gantry_clone_function(square, "twin");
    GantryUsage usage = gantry_usage(square);
    EXPECT(usage.calls == 1 && usage.addresses == 1 && !usage.recursive);
    GantryUsage even = gantry_usage(gantry_find_symbol("is_even")), odd = gantry_usage(gantry_find_symbol("is_odd"));
    EXPECT(even.recursive && even.component == odd.component);
    EXPECT(gantry_usage(gantry_find_symbol("main")).component > even.component);
    GantrySymbolList order = gantry_bottom_up();
    for (size_t i = 0; i < order.count; i++) {
        GantryFunction *f = gantry_body(order.data[i]);
        GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) {
            GantryOp op = gantry_op(f, inst);
            if (gantry_callee(f, inst) != square && !(op.opcode == GANTRY_OP_SYMBOL_VALUE && op.entity == square)) continue;
            op.entity = twin;
            gantry_set_op(f, inst, &op);
        }
    }
    gantry_remove_definition(square);

    GantryRelocationList pointers = gantry_relocations(gantry_find_symbol("names"), 12, 4);
    uint8_t word[4];
    EXPECT(pointers.count == 1 && pointers.data[0].offset == 8);
    GantryRelocation pointer = pointers.data[0];
    EXPECT(gantry_read_data(pointer.symbol, pointer.addend, word, 4) && memcmp(word, "one", 4) == 0);
    EXPECT(!gantry_read_data(gantry_find_symbol("names"), 22, word, 4));
    GantrySymbol table = gantry_add_data("table", 0, 8, NULL, 8);
    gantry_set_data(table, NULL, 16, &pointer, 1);
    EXPECT(gantry_references(table).count == 1 && gantry_references(table).data[0] == pointer.symbol);

    GantrySymbol greet = gantry_declare_function("greet", 0);
    gantry_define_function(greet, NULL, 0, NULL, 0);
    GantrySymbolInfo info = gantry_symbol_info(greet);
    info.linkage = GANTRY_LINKAGE_INTERNAL;
    info.constructor = 65536;
    gantry_set_symbol_info(greet, &info);
    GantryFunction *f = gantry_body(greet);
    GantryPlace end = gantry_at_end(f->entry);
    GantryValue text = gantry_load(f, end, gantry_target().pointer_type, gantry_symbol_addr(f, end, table), 8);
    gantry_call(f, end, gantry_declare_function("puts", 0), GANTRY_I32, &text, 1);
    GantryValue wide = gantry_iconst(f, end, GANTRY_I64, 0x7fffffffb), args[3];
    args[0] = gantry_string(f, end, "%d %.1f\n");
    args[1] = gantry_unary(f, end, GANTRY_OP_IREDUCE, GANTRY_I32, wide);
    args[2] = gantry_unary(f, end, GANTRY_OP_FCVT_FROM_SINT, GANTRY_F64, args[1]);
    gantry_call(f, end, gantry_declare_function("printf", GANTRY_FUNCTION_VARIADIC), GANTRY_I32, args, 3);
    EXPECT(strstr(gantry_function_text(f), "only outlined"));
    gantry_return(f, end, NULL, 0);
    EXPECT(strstr(gantry_function_text(f), "@puts"));
    EXPECT(gantry_has_feature(greet, "sse2") == (strncmp(gantry_target().triple, "x86_64", 6) == 0));
    EXPECT(!gantry_has_feature(GANTRY_NONE, "avx512f"));
    EXPECT(strcmp(gantry_file_name(gantry_symbol_info(twin).position.file), gantry_target().source_name) == 0);
}

GANTRY_PLUGIN("exercise") {
    gantry_add_pass(&(GantryPassInfo){"rebuild", .flags = GANTRY_PASS_PARALLEL, .run = rebuild});
    gantry_add_pass(&(GantryPassInfo){"split", .run = split});
    gantry_add_pass(&(GantryPassInfo){"merge", .run = merge});
    gantry_add_pass(&(GantryPassInfo){"copy", .flags = GANTRY_PASS_PARALLEL, .run = copy});
    gantry_add_pass(&(GantryPassInfo){"inline-all", .flags = GANTRY_PASS_PARALLEL | GANTRY_PASS_BOTTOM_UP, .run = inline_all});
    gantry_add_pass(&(GantryPassInfo){"add-symbols", .flags = GANTRY_PASS_PARALLEL, .run = add_symbols});
    gantry_add_pass(&(GantryPassInfo){"edit-module", .run_module = edit_module});
    gantry_add_pipeline("everything", "", "edit-module, bottom-up(add-symbols, inline-all), rebuild, split, copy, merge");
}
