/* A pass that makes the mistake which its option names, wherever it can. */
#include <gantry.h>
#include <string.h>

static bool is(const char *fault) {
    return strcmp(gantry_option_text("fault"), fault) == 0;
}

static void set_opcode(GantryFunction *f, GantryInst inst, GantryOpcode opcode) {
    GantryOp op = gantry_op(f, inst);
    op.opcode = opcode;
    gantry_set_op(f, inst, &op);
}

static void promise(GantryFunction *f, GantryInst inst, GantryInstFlags flags) {
    GantryFacts facts = GANTRY_AT(f, facts, inst);
    facts.flags |= flags;
    gantry_set_facts(f, inst, &facts);
}

static void promise_function(GantrySymbol function, GantryFunctionFlags flags) {
    GantrySymbolInfo info = gantry_symbol_info(function);
    info.function_flags |= flags;
    gantry_set_symbol_info(function, &info);
}

static bool has_operand(const GantryFunction *f, GantryInst inst, int64_t wanted) {
    int64_t number;
    return gantry_int_constant(f, gantry_arg(f, inst, 1), &number) && number == wanted;
}

static void spoil_arithmetic(GantryFunction *f, GantryInst inst) {
    GantryOp op = gantry_op(f, inst);
    GantryPlace here = gantry_before(inst);
    if (op.opcode == GANTRY_OP_SEXTEND && is("zero-extension")) set_opcode(f, inst, GANTRY_OP_UEXTEND);
    if (gantry_args(f, inst).count != 2 || gantry_is_terminator(op.opcode)) return;
    GantryValue a = gantry_arg(f, inst, 0), b = gantry_arg(f, inst, 1);
    switch (op.opcode) {
    case GANTRY_OP_SREM:
        if (is("own-remainder") && a == b) gantry_replace_inst(f, inst, a);
        break;
    case GANTRY_OP_SDIV:
        if (is("division-by-shift") && has_operand(f, inst, 4))
            gantry_replace_inst(f, inst, gantry_binary(f, here, GANTRY_OP_SSHR, a, gantry_iconst(f, here, op.ty, 2)));
        if (is("outside-division"))
            gantry_replace_inst(f, inst, gantry_call(f, here, gantry_declare_function("divide", 0), op.ty, (GantryValue[]){b, a}, 2));
        if (is("early-division")) gantry_move_inst(f, inst, gantry_before(gantry_terminator(f, f->entry)));
        break;
    case GANTRY_OP_SSHR:
        if (is("logical-shift")) set_opcode(f, inst, GANTRY_OP_USHR);
        break;
    case GANTRY_OP_IADD:
        if (is("no-wrap")) promise(f, inst, GANTRY_INST_NO_SIGNED_WRAP);
        break;
    case GANTRY_OP_ICMP:
        if (op.code != GANTRY_SLT) break;
        op.code = is("one-more") ? GANTRY_SLE : is("unsigned-test") ? GANTRY_ULT : op.code;
        gantry_set_op(f, inst, &op);
        break;
    case GANTRY_OP_FSUB:
        if (is("own-difference") && a == b) gantry_replace_inst(f, inst, gantry_build_op(f, here, (GantryOp){GANTRY_OP_F64CONST}, NULL, 0));
        if (is("float-sum")) set_opcode(f, inst, GANTRY_OP_FADD);
        break;
    case GANTRY_OP_FADD: {
        GantryInst first = gantry_def(f, a);
        if (is("plus-zero")) gantry_replace_inst(f, inst, a);
        if (!is("regrouped-sum") || first == GANTRY_NONE || gantry_opcode(f, first) != GANTRY_OP_FADD) break;
        GantryValue rest = gantry_binary(f, here, GANTRY_OP_FADD, gantry_arg(f, first, 1), b);
        gantry_replace_inst(f, inst, gantry_binary(f, here, GANTRY_OP_FADD, gantry_arg(f, first, 0), rest));
        break;
    }
    default:
        break;
    }
}

/* The nearest earlier access of the block through the same pointer. */
static GantryInst earlier_access(const GantryFunction *f, GantryInst load) {
    for (GantryInst inst = GANTRY_AT(f, insts, load).previous; inst != GANTRY_NONE; inst = GANTRY_AT(f, insts, inst).previous) {
        GantryOpcode opcode = gantry_opcode(f, inst);
        if (opcode != GANTRY_OP_LOAD && opcode != GANTRY_OP_STORE) continue;
        if (gantry_arg(f, inst, opcode == GANTRY_OP_STORE) == gantry_arg(f, load, 0)) return inst;
    }
    return GANTRY_NONE;
}

static void spoil_effects(GantryFunction *f, GantryInst inst) {
    GantryOpcode opcode = gantry_opcode(f, inst);
    if (opcode == GANTRY_OP_STORE && is("lost-store")) gantry_remove_inst(f, inst);
    if (opcode == GANTRY_OP_CALL && is("lost-call") && gantry_result(f, inst) == GANTRY_NONE) gantry_remove_inst(f, inst);
    if (opcode == GANTRY_OP_CALL && is("repeated-call")) gantry_clone_inst(f, inst, gantry_before(inst));
    if (opcode == GANTRY_OP_CALL && is("other-callee")) {
        GantryOp op = gantry_op(f, inst);
        op.entity = gantry_declare_function("other", 0);
        gantry_set_op(f, inst, &op);
    }
    if (opcode == GANTRY_OP_BRIF && is("first-edge")) gantry_keep_only(f, gantry_edge(f, inst, 0));
    if (opcode == GANTRY_OP_BR_TABLE && is("no-default")) promise(f, inst, GANTRY_INST_INDEX_IN_RANGE);
    if (opcode != GANTRY_OP_LOAD) return;
    if (is("early-load")) gantry_move_inst(f, inst, gantry_before(gantry_terminator(f, f->entry)));
    if (is("other-type")) {
        GantryFacts facts = GANTRY_AT(f, facts, inst);
        facts.access.scalar++;
        gantry_set_facts(f, inst, &facts);
    }
    GantryInst earlier = earlier_access(f, inst);
    if (is("stale-load") && earlier != GANTRY_NONE)
        gantry_replace_inst(f, inst, gantry_opcode(f, earlier) == GANTRY_OP_LOAD ? gantry_result(f, earlier) : gantry_arg(f, earlier, 0));
}

static void run(GantryFunction *f, void *state) {
    if (is("pure") && strcmp(gantry_function_name(f), "f") == 0) promise_function(f->symbol, GANTRY_FUNCTION_PURE);
    if (is("restrict")) gantry_set_signature(f, f->signature, 1);
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) {
        spoil_arithmetic(f, inst);
        spoil_effects(f, inst);
    }
}

static void run_module(void *state) {
    if (is("constant-variable")) {
        GantrySymbolInfo info = gantry_symbol_info(gantry_find_symbol("count"));
        info.data_flags |= GANTRY_DATA_READ_ONLY;
        gantry_set_symbol_info(gantry_find_symbol("count"), &info);
    }
    if (is("constant-argument")) {
        GantryFunction *f = gantry_body(gantry_find_symbol("scale"));
        GantryValue three = gantry_iconst(f, gantry_before(gantry_first_inst(f, f->entry)), GANTRY_I32, 3);
        gantry_replace_uses(f, gantry_params(f, f->entry).data[1], three);
    }
}

GANTRY_PLUGIN("wrong") {
    static const GantryOptionInfo options[] = {{"fault", GANTRY_OPTION_TEXT, "none", "What to do wrong"}};
    gantry_add_pass(&(GantryPassInfo){"spoil", .options = options, .option_count = 1, .run = run});
    gantry_add_pass(&(GantryPassInfo){"spoil-module", .options = options, .option_count = 1, .run_module = run_module});
    gantry_add_pass(&(GantryPassInfo){"on-purpose", .flags = GANTRY_PASS_CHANGES_BEHAVIOR, .options = options, .option_count = 1, .run = run});
    gantry_join("start", "spoil, spoil-module");
}
