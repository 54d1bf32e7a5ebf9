/* Write Gantry optimizer passes in C.

   gantry_abi.h declares the types and the host's functions. This file adds the entry point and shorthands, all of
   them inline: reading a function is plain array indexing. */
#ifndef GANTRY_H
#define GANTRY_H

#include "gantry_abi.h"

#ifdef _WIN32
#define GANTRY_EXPORT __declspec(dllexport)
#else
#define GANTRY_EXPORT __attribute__((visibility("default")))
#endif
#ifdef __cplusplus
#define GANTRY_LINKAGE extern "C"
#else
#define GANTRY_LINKAGE
#endif

/* == The entry point == */

/** Makes this library a plugin. The block that follows registers its passes: `GANTRY_PLUGIN("name") { ... }`. */
#define GANTRY_PLUGIN(plugin_name)                                                                                     \
    const GantryHost *gantry_host;                                                                                     \
    static void gantry_initialize(void);                                                                               \
    GANTRY_LINKAGE GANTRY_EXPORT const GantryPluginInfo *gantry_plugin_entry(const GantryHost *host) {                 \
        static const GantryPluginInfo info = {GANTRY_MAJOR_VERSION, GANTRY_MINOR_VERSION, plugin_name,                 \
                                              gantry_initialize};                                                      \
        gantry_host = host;                                                                                            \
        return &info;                                                                                                  \
    }                                                                                                                  \
    static void gantry_initialize(void)

/* == Walking a function == */

/** The entry of one of a function's lists, such as `insts`. A handle that is out of range stops the compiler. */
#define GANTRY_AT(f, list, handle) ((f)->list.data[gantry_checked(handle, (f)->list.count, GANTRY_BAD_HANDLE(list))])
#define GANTRY_BAD_HANDLE(list) "a handle is not one of this function's " #list

static inline size_t gantry_checked(uint32_t index, size_t count, const char *complaint) {
    if (index >= count) gantry_fail(complaint);
    return index;
}

/** Loops over the blocks in layout order. */
#define GANTRY_EACH_BLOCK(f, block)                                                                                    \
    for (GantryBlock block = (f)->entry; block != GANTRY_NONE; block = GANTRY_AT(f, blocks, block).next)

/** Loops over a block's instructions. The current one may be removed, and those built around it are not visited. */
#define GANTRY_EACH_INST(f, block, inst)                                                                               \
    for (GantryInst inst##_next, inst = GANTRY_AT(f, blocks, block).first;                                             \
         inst != GANTRY_NONE && (inst##_next = GANTRY_AT(f, insts, inst).next, 1); inst = inst##_next)

/** Loops over the edges that lead to a block. */
#define GANTRY_EACH_INCOMING(f, block, edge)                                                                           \
    for (GantryEdge edge = GANTRY_AT(f, blocks, block).first_incoming; edge != GANTRY_NONE;                            \
         edge = GANTRY_AT(f, edges, edge).next)

/** Loops over the edges that leave a block. */
#define GANTRY_EACH_OUTGOING(f, block, edge)                                                                           \
    for (GantryEdge edge = GANTRY_AT(f, insts, gantry_terminator(f, block)).edges.start,                               \
                    edge##_end = edge + GANTRY_AT(f, insts, gantry_terminator(f, block)).edges.count;                  \
         edge != edge##_end; edge++)

/** Loops over the uses of a value. */
#define GANTRY_EACH_USE(f, value, use)                                                                                 \
    for (GantryUse use = GANTRY_AT(f, values, value).first_use; use != GANTRY_NONE; use = GANTRY_AT(f, uses, use).next)

/* == Reading a function == */

/** The function's name. */
static inline const char *gantry_function_name(const GantryFunction *f) {
    return gantry_symbol_name(f->symbol);
}

/** What an instruction does. */
static inline GantryOp gantry_op(const GantryFunction *f, GantryInst inst) {
    return GANTRY_AT(f, insts, inst).op;
}

/** An instruction's opcode. */
static inline GantryOpcode gantry_opcode(const GantryFunction *f, GantryInst inst) {
    return GANTRY_AT(f, insts, inst).op.opcode;
}

/** The block that holds an instruction; none once it is removed. */
static inline GantryBlock gantry_block_of(const GantryFunction *f, GantryInst inst) {
    return GANTRY_AT(f, insts, inst).block;
}

/** Where in the source an instruction came from. */
static inline GantryPosition gantry_position(const GantryFunction *f, GantryInst inst) {
    return GANTRY_AT(f, facts, inst).position;
}

/** An instruction's arguments, without those of its edges. The list is valid until the next edit. */
static inline GantryValueList gantry_args(const GantryFunction *f, GantryInst inst) {
    GantrySpan span = GANTRY_AT(f, insts, inst).args;
    GantryValueList list = {f->operands.data + span.start, span.count};
    return list;
}

/** The place of one of an instruction's arguments, for `gantry_set_use`. */
static inline GantryUse gantry_arg_use(const GantryFunction *f, GantryInst inst, uint32_t index) {
    GantrySpan span = GANTRY_AT(f, insts, inst).args;
    return span.start + (uint32_t)gantry_checked(index, span.count, "the instruction has no such argument");
}

/** One of an instruction's arguments. */
static inline GantryValue gantry_arg(const GantryFunction *f, GantryInst inst, uint32_t index) {
    return f->operands.data[gantry_arg_use(f, inst, index)];
}

/** An instruction's first result, or none. Any others have the handles that follow. */
static inline GantryValue gantry_result(const GantryFunction *f, GantryInst inst) {
    GantrySpan span = GANTRY_AT(f, insts, inst).results;
    return span.count ? span.start : GANTRY_NONE;
}

/** One of a branch's edges: then and else for `brif`; the default and then the table for `br_table`. */
static inline GantryEdge gantry_edge(const GantryFunction *f, GantryInst inst, uint32_t index) {
    GantrySpan span = GANTRY_AT(f, insts, inst).edges;
    return span.start + (uint32_t)gantry_checked(index, span.count, "the instruction has no such edge");
}

/** The block that an edge leaves. */
static inline GantryBlock gantry_edge_from(const GantryFunction *f, GantryEdge edge) {
    return gantry_block_of(f, GANTRY_AT(f, edges, edge).branch);
}

/** The block that an edge leads to. */
static inline GantryBlock gantry_edge_to(const GantryFunction *f, GantryEdge edge) {
    return GANTRY_AT(f, edges, edge).to;
}

/** The other edge of a `brif`. */
static inline GantryEdge gantry_other_edge(const GantryFunction *f, GantryEdge edge) {
    GantryInst branch = GANTRY_AT(f, edges, edge).branch;
    return gantry_edge(f, branch, edge == gantry_edge(f, branch, 0));
}

/** What an edge passes. The list is valid until the next edit. */
static inline GantryValueList gantry_edge_args(const GantryFunction *f, GantryEdge edge) {
    GantrySpan span = GANTRY_AT(f, edges, edge).args;
    GantryValueList list = {f->operands.data + span.start, span.count};
    return list;
}

/** A block's parameters. The list is valid until the next edit. */
static inline GantryValueList gantry_params(const GantryFunction *f, GantryBlock block) {
    GantrySpan span = GANTRY_AT(f, blocks, block).params;
    GantryValueList list = {f->params.data + span.start, span.count};
    return list;
}

/** A block's first instruction, or none. */
static inline GantryInst gantry_first_inst(const GantryFunction *f, GantryBlock block) {
    return GANTRY_AT(f, blocks, block).first;
}

/** A block's last instruction, or none. */
static inline GantryInst gantry_terminator(const GantryFunction *f, GantryBlock block) {
    return GANTRY_AT(f, blocks, block).last;
}

/** A value's type. */
static inline GantryType gantry_type(const GantryFunction *f, GantryValue value) {
    return GANTRY_AT(f, values, value).ty;
}

/** The instruction that defines a value; none for a block parameter. */
static inline GantryInst gantry_def(const GantryFunction *f, GantryValue value) {
    return GANTRY_AT(f, values, value).inst;
}

/** The block in which a value is defined. */
static inline GantryBlock gantry_value_block(const GantryFunction *f, GantryValue value) {
    GantryInst def = gantry_def(f, value);
    return def == GANTRY_NONE ? f->values.data[value].block : gantry_block_of(f, def);
}

/** Whether a value is an `iconst`; if so, gives its number, sign-extended. */
static inline bool gantry_int_constant(const GantryFunction *f, GantryValue value, int64_t *number) {
    GantryInst def = gantry_def(f, value);
    if (def == GANTRY_NONE || gantry_opcode(f, def) != GANTRY_OP_ICONST) return false;
    *number = gantry_op(f, def).imm;
    return true;
}

/** The function that an instruction calls by name, or none. */
static inline GantrySymbol gantry_callee(const GantryFunction *f, GantryInst inst) {
    GantryOp op = gantry_op(f, inst);
    bool is_direct = op.opcode == GANTRY_OP_CALL || op.opcode == GANTRY_OP_RETURN_CALL;
    return is_direct && op.code == GANTRY_CALLEE_SYMBOL ? op.entity : GANTRY_NONE;
}

/** Whether an opcode ends a block. */
static inline bool gantry_is_terminator(GantryOpcode opcode) {
    return GANTRY_OP_JUMP <= opcode && opcode <= GANTRY_OP_RETURN_CALL_INDIRECT;
}

/** Whether an opcode is a call of any kind. */
static inline bool gantry_is_call(GantryOpcode opcode) {
    return GANTRY_OP_RETURN_CALL <= opcode && opcode <= GANTRY_OP_CALL_INDIRECT;
}

/** Whether an opcode is a load that is not atomic. */
static inline bool gantry_is_load(GantryOpcode opcode) {
    return GANTRY_OP_LOAD <= opcode && opcode <= GANTRY_OP_SLOAD32X2;
}

/** Whether an opcode is a store that is not atomic. */
static inline bool gantry_is_store(GantryOpcode opcode) {
    return GANTRY_OP_STORE <= opcode && opcode <= GANTRY_OP_ISTORE32;
}

/** A type's size in bytes. */
static inline uint32_t gantry_type_bytes(GantryType type) {
    if (type >= GANTRY_I8X32) return type >= GANTRY_I8X64 ? 64 : 32;
    if (type >= GANTRY_I8X16) return type >= GANTRY_I8X8 ? 8 : 16;
    if (type >= GANTRY_F16) return 2u << (type - GANTRY_F16);
    return (1u << type) / 2;
}

/* == Building == */

/** Just before an instruction. */
static inline GantryPlace gantry_before(GantryInst inst) {
    GantryPlace place = {GANTRY_NONE, inst};
    return place;
}

/** After everything in a block. */
static inline GantryPlace gantry_at_end(GantryBlock block) {
    GantryPlace place = {block, GANTRY_NONE};
    return place;
}

/** Builds an instruction that has no edges, and gives its first result or none. */
static inline GantryValue gantry_build_op(GantryFunction *f, GantryPlace place, GantryOp op, const GantryValue *args,
                                          size_t count) {
    return gantry_result(f, gantry_build(f, place, &op, args, count, NULL, 0));
}

/** Builds `iconst`. */
static inline GantryValue gantry_iconst(GantryFunction *f, GantryPlace place, GantryType type, int64_t number) {
    GantryOp op = {GANTRY_OP_ICONST, type, 0, 0, number};
    return gantry_build_op(f, place, op, NULL, 0);
}

/** Builds an operation on one value. Only a conversion needs the type of its result; for others it may be void. */
static inline GantryValue gantry_unary(GantryFunction *f, GantryPlace place, GantryOpcode opcode, GantryType type,
                                       GantryValue a) {
    GantryOp op = {opcode, type, 0, 0, 0};
    return gantry_build_op(f, place, op, &a, 1);
}

/** Builds an operation on two values, such as `iadd`. */
static inline GantryValue gantry_binary(GantryFunction *f, GantryPlace place, GantryOpcode opcode, GantryValue a,
                                        GantryValue b) {
    GantryOp op = {opcode, GANTRY_VOID, 0, 0, 0};
    GantryValue args[2] = {a, b};
    return gantry_build_op(f, place, op, args, 2);
}

/** Builds `icmp`. */
static inline GantryValue gantry_icmp(GantryFunction *f, GantryPlace place, GantryIntCC condition, GantryValue a,
                                      GantryValue b) {
    GantryOp op = {GANTRY_OP_ICMP, GANTRY_VOID, condition, 0, 0};
    GantryValue args[2] = {a, b};
    return gantry_build_op(f, place, op, args, 2);
}

/** Builds `load` from a valid address. */
static inline GantryValue gantry_load(GantryFunction *f, GantryPlace place, GantryType type, GantryValue address,
                                      int32_t offset) {
    GantryOp op = {GANTRY_OP_LOAD, type, GANTRY_MEMORY_NO_TRAP, 0, offset};
    return gantry_build_op(f, place, op, &address, 1);
}

/** Builds `store` to a valid address. */
static inline void gantry_store(GantryFunction *f, GantryPlace place, GantryValue value, GantryValue address,
                                int32_t offset) {
    GantryOp op = {GANTRY_OP_STORE, GANTRY_VOID, GANTRY_MEMORY_NO_TRAP, 0, offset};
    GantryValue args[2] = {value, address};
    gantry_build_op(f, place, op, args, 2);
}

/** Builds the address of a function or an object, thread-local or not. */
static inline GantryValue gantry_symbol_addr(GantryFunction *f, GantryPlace place, GantrySymbol symbol) {
    GantryOp op = {GANTRY_OP_SYMBOL_VALUE, GANTRY_VOID, 0, symbol, 0};
    if (gantry_symbol_info(symbol).tls_model != GANTRY_TLS_NONE) op.opcode = GANTRY_OP_TLS_VALUE;
    return gantry_build_op(f, place, op, NULL, 0);
}

/** Adds a C string to the module, and builds its address. */
static inline GantryValue gantry_string(GantryFunction *f, GantryPlace place, const char *text) {
    GantryDataFlags flags = GANTRY_DATA_READ_ONLY | GANTRY_DATA_MERGEABLE;
    size_t length = 0;
    while (text[length]) length++;
    return gantry_symbol_addr(f, place, gantry_add_data(".str", flags, 1, (const uint8_t *)text, length + 1));
}

/** Builds a call in the target's convention, with one result or void. A callee such as `printf` is called as variadic
    if it was declared so. */
static inline GantryValue gantry_call(GantryFunction *f, GantryPlace place, GantrySymbol callee, GantryType result,
                                      const GantryValue *args, size_t count) {
    GantryOp op = {GANTRY_OP_CALL, result, GANTRY_CALLEE_SYMBOL, callee, GANTRY_NONE};
    return gantry_build_op(f, place, op, args, count);
}

/** Builds `jump`. */
static inline GantryInst gantry_jump(GantryFunction *f, GantryPlace place, GantryBlock to, const GantryValue *args,
                                     size_t count) {
    GantryOp op = {GANTRY_OP_JUMP, GANTRY_VOID, 0, 0, 0};
    GantryDestination edge = {to, args, count};
    return gantry_build(f, place, &op, NULL, 0, &edge, 1);
}

/** Builds `brif` to blocks that have no parameters. It takes the first edge if the integer is not zero. */
static inline GantryInst gantry_brif(GantryFunction *f, GantryPlace place, GantryValue condition, GantryBlock then,
                                     GantryBlock otherwise) {
    GantryOp op = {GANTRY_OP_BRIF, GANTRY_VOID, 0, 0, 0};
    GantryDestination edges[2] = {{then, NULL, 0}, {otherwise, NULL, 0}};
    return gantry_build(f, place, &op, &condition, 1, edges, 2);
}

/** Builds `return`. */
static inline GantryInst gantry_return(GantryFunction *f, GantryPlace place, const GantryValue *results, size_t count) {
    GantryOp op = {GANTRY_OP_RETURN, GANTRY_VOID, 0, 0, 0};
    return gantry_build(f, place, &op, results, count, NULL, 0);
}

/** Makes every use of an instruction's result use a value instead, and removes the instruction. */
static inline void gantry_replace_inst(GantryFunction *f, GantryInst inst, GantryValue replacement) {
    gantry_replace_uses(f, gantry_result(f, inst), replacement);
    gantry_remove_inst(f, inst);
}

/** Makes an edge lead to another block that has the same parameters. */
static inline void gantry_redirect(GantryFunction *f, GantryEdge edge, GantryBlock to) {
    GantryValueList args = gantry_edge_args(f, edge);
    GantryDestination destination = {to, args.data, args.count};
    gantry_set_edge(f, edge, &destination);
}

/** Turns a branch into a jump along one of its edges. */
static inline void gantry_keep_only(GantryFunction *f, GantryEdge edge) {
    GantryOp op = {GANTRY_OP_JUMP, GANTRY_VOID, 0, 0, 0};
    GantryValueList args = gantry_edge_args(f, edge);
    GantryDestination destination = {gantry_edge_to(f, edge), args.data, args.count};
    gantry_rewrite(f, GANTRY_AT(f, edges, edge).branch, &op, NULL, 0, &destination, 1);
}

/* == Using the analyses == */

/** Whether every path to `b` goes through `a`. A block dominates itself. */
static inline bool gantry_dominates(const GantryDominatorTree *tree, GantryBlock a, GantryBlock b) {
    const GantryDominatorNode *above = &GANTRY_AT(tree, nodes, a), *below = &GANTRY_AT(tree, nodes, b);
    return above->enter <= below->enter && below->enter <= above->leave;
}

/** Whether a block is within a loop, at any depth. */
static inline bool gantry_loop_contains(const GantryLoopForest *forest, GantryLoop loop, GantryBlock block) {
    GantryLoop inner = GANTRY_AT(forest, innermost, block);
    return inner != GANTRY_NONE && inner - loop <= GANTRY_AT(forest, loops, loop).descendants;
}

/** A loop's blocks, those of inner loops included. The header is first. */
static inline GantryBlockList gantry_loop_blocks(const GantryLoopForest *forest, GantryLoop loop) {
    GantrySpan span = GANTRY_AT(forest, loops, loop).blocks;
    GantryBlockList list = {forest->blocks.data + span.start, span.count};
    return list;
}

/** The number of a decision's feature. If it has none of this name, the compiler stops. */
static inline int64_t gantry_feature(const GantryDecision *decision, const char *name) {
    for (size_t i = 0; i < decision->features.count; i++) {
        const char *own = decision->features.data[i].name, *asked = name;
        while (*own && *own == *asked) own++, asked++;
        if (*own == *asked) return decision->features.data[i].value;
    }
    gantry_fail("gantry_feature: the decision has no feature of that name");
    return 0;
}

/** Whether an instruction is a load or a store; if so, gives the bytes that it touches, for `gantry_overlap`. */
static inline bool gantry_access(const GantryFunction *f, GantryPointerList pointers, GantryInst inst,
                                 GantryAccess *access) {
    GantryOp op = gantry_op(f, inst);
    bool is_store = gantry_is_store(op.opcode);
    if (!is_store && !gantry_is_load(op.opcode)) return false;
    access->pointer = pointers.data[gantry_checked(gantry_arg(f, inst, is_store), pointers.count, "stale pointers")];
    access->pointer.offset += op.imm;
    if (op.opcode == GANTRY_OP_LOAD) access->size = gantry_type_bytes(op.ty);
    else if (op.opcode == GANTRY_OP_STORE) access->size = gantry_type_bytes(gantry_type(f, gantry_arg(f, inst, 0)));
    else if (is_store) access->size = 1u << (op.opcode - GANTRY_OP_ISTORE8);
    else access->size = op.opcode >= GANTRY_OP_ULOAD8X8 ? 8 : 1u << (op.opcode - GANTRY_OP_ULOAD8) / 2;
    access->ty = f->facts.data[inst].access;
    access->restricted = f->facts.data[inst].restricted;
    return true;
}

/* == Working with notes == */

/** A subject outside functions: the module, a symbol, a declaration or a type, as in `gantry_of(GANTRY_SUBJECT_SYMBOL, s)`. */
static inline GantrySubject gantry_of(GantrySubjectKind kind, uint32_t handle) {
    GantrySubject subject = {kind, handle, 0, NULL};
    return subject;
}

/** A member of a struct or union as a subject. */
static inline GantrySubject gantry_of_member(GantryCType record, uint32_t member) {
    GantrySubject subject = {GANTRY_SUBJECT_MEMBER, record, member, NULL};
    return subject;
}

/** A subject within a function: an instruction, a slot, a value, or a loop by its header. */
static inline GantrySubject gantry_in(const GantryFunction *f, GantrySubjectKind kind, uint32_t handle) {
    GantrySubject subject = {kind, handle, 0, f};
    return subject;
}

/** The first of a subject's notes that has this name, or null. */
static inline const GantryNote *gantry_note(GantrySubject subject, const char *name) {
    GantryNoteList notes = gantry_notes(subject);
    for (size_t i = 0; i < notes.count; i++) {
        const char *own = notes.data[i].name, *asked = name;
        while (*own && *own == *asked) own++, asked++;
        if (*own == *asked) return &notes.data[i];
    }
    return NULL;
}

/** Attaches a note whose one argument is a number. */
static inline void gantry_set_number_note(GantrySubject subject, const char *name, int64_t number) {
    GantryNoteArgument argument = {GANTRY_ARGUMENT_NUMBER, number, NULL};
    gantry_set_note(subject, name, &argument, 1);
}

#endif
