/* Checks that each load and store stays within its object, and names what was accessed as the source does.

   gantry -O2 -fplugin=bounds.c program.c bounds_runtime.c */
#include <gantry.h>
#include <stdio.h>

/* The pointer that an address is reached from by C's pointer arithmetic. */
static GantryValue origin(const GantryFunction *f, GantryValue address) {
    GantryInst step = gantry_def(f, address);
    if (step == GANTRY_NONE) return address;
    int64_t offset;
    bool adds_constant = gantry_opcode(f, step) == GANTRY_OP_IADD && gantry_int_constant(f, gantry_arg(f, step, 1), &offset);
    return adds_constant || GANTRY_AT(f, facts, step).flags & GANTRY_INST_IN_OBJECT ? origin(f, gantry_arg(f, step, 0)) : address;
}

static void check(GantryFunction *f, GantryInst inst) {
    GantryOp op = gantry_op(f, inst);
    bool is_store = op.opcode == GANTRY_OP_STORE;
    if (!is_store && op.opcode != GANTRY_OP_LOAD) return;
    GantryValue address = gantry_arg(f, inst, is_store), base = origin(f, address);
    int64_t bytes = gantry_type_bytes(is_store ? gantry_type(f, gantry_arg(f, inst, 0)) : op.ty), size = 0;

    /* The size of a variable is known here, and that of a block on the heap only to the runtime. */
    GantryOp object = gantry_def(f, base) == GANTRY_NONE ? op : gantry_op(f, gantry_def(f, base));
    if (object.opcode == GANTRY_OP_STACK_ADDR) size = GANTRY_AT(f, slots, object.entity).size;
    if (object.opcode == GANTRY_OP_SYMBOL_VALUE) size = gantry_symbol_info(object.entity).size;
    int64_t start = size ? object.imm : 0;
    if (base == address && start + op.imm >= 0 && start + op.imm + bytes <= size) return;

    GantryAccessPath path = gantry_access_path(f, inst);
    GantryPosition at = gantry_position(f, inst);
    char message[512];
    snprintf(message, sizeof message, "%s:%u:%u: %s '%s'", at.line ? gantry_file_name(at.file) : "?", at.line, at.column,
             is_store ? "store to" : "load of", path.text ? path.text : "?");
    gantry_remark(GANTRY_REMARK_PASSED, at, message);

    GantryPlace here = gantry_before(inst);
    GantryValue args[] = {
        gantry_binary(f, here, GANTRY_OP_ISUB, base, gantry_iconst(f, here, GANTRY_I64, start)),
        gantry_iconst(f, here, GANTRY_I64, size),
        gantry_binary(f, here, GANTRY_OP_IADD, address, gantry_iconst(f, here, GANTRY_I64, op.imm)),
        gantry_iconst(f, here, GANTRY_I64, bytes),
        gantry_string(f, here, message),
    };
    gantry_call(f, here, gantry_declare_function("bounds_check", 0), GANTRY_VOID, args, 5);
}

static void run(GantryFunction *f, void *state) {
    (void)state;
    if (gantry_note(gantry_of(GANTRY_SUBJECT_MODULE, 0), "bounds off")) return;
    GANTRY_EACH_BLOCK(f, block) GANTRY_EACH_INST(f, block, inst) check(f, inst);
}

GANTRY_PLUGIN("bounds") {
    gantry_want_source(GANTRY_SOURCE_ACCESSES | GANTRY_SOURCE_POSITIONS);
    gantry_add_pragma("bounds off", GANTRY_ON_MODULE);
    gantry_add_pass(&(GantryPassInfo){.name = "bounds", .description = "Checks loads and stores", .run = run});
    gantry_join("start", "bounds");
}
