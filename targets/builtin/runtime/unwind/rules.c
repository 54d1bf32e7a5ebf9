/* DWARF's call frame instructions, which say where a function keeps its caller's registers. */

#include "unwinder.h"

enum how { UNCHANGED, UNDEFINED, AT_OFFSET, IS_OFFSET, IN_REGISTER, AT_EXPRESSION, IS_EXPRESSION };

/* The rules at one address. Offsets count from the canonical frame address (CFA). */
struct row {
    unsigned char how[REGISTER_COUNT];
    word operand[REGISTER_COUNT];
    word cfa_register, cfa_offset;
    cursor cfa_expression;
};

struct reader {
    const struct description *function;
    cursor at, end;
    word address, wanted, argument_bytes;
    struct row row, initial;
};

/* A register that no frame preserves, such as a vector one, may have a rule too. */
static void set_rule(struct row *row, word column, enum how how, word operand) {
    if (column >= REGISTER_COUNT) return;
    row->how[column] = how;
    row->operand[column] = operand;
}

static void restore_rule(struct reader *reader, word column) {
    if (column < REGISTER_COUNT) set_rule(&reader->row, column, reader->initial.how[column], reader->initial.operand[column]);
}

static cursor skip_expression(cursor *at) {
    cursor expression = *at;
    word size = read_uleb(at);
    *at += size;
    return expression;
}

/* Reads one of the instructions that start with a register's number. */
static _Bool read_register_rule(struct reader *reader, int opcode) {
    struct row *row = &reader->row;
    cursor *at = &reader->at;
    word factor = reader->function->data_factor;
    word column = read_uleb(at);
    switch (opcode) {
    case 0x05: set_rule(row, column, AT_OFFSET, read_uleb(at) * factor); return 1;
    case 0x06: restore_rule(reader, column); return 1;
    case 0x07: set_rule(row, column, UNDEFINED, 0); return 1;
    case 0x08: set_rule(row, column, UNCHANGED, 0); return 1;
    case 0x09: set_rule(row, column, IN_REGISTER, read_uleb(at)); return 1;
    case 0x10: set_rule(row, column, AT_EXPRESSION, (word)skip_expression(at)); return 1;
    case 0x11: set_rule(row, column, AT_OFFSET, read_sleb(at) * factor); return 1;
    case 0x14: set_rule(row, column, IS_OFFSET, read_uleb(at) * factor); return 1;
    case 0x15: set_rule(row, column, IS_OFFSET, read_sleb(at) * factor); return 1;
    case 0x16: set_rule(row, column, IS_EXPRESSION, (word)skip_expression(at)); return 1;
    /* The rest define the CFA. */
    case 0x0c: row->cfa_offset = read_uleb(at); break;
    case 0x0d: break;
    case 0x12: row->cfa_offset = read_sleb(at) * factor; break;
    default: return 0;
    }
    row->cfa_register = column;
    row->cfa_expression = 0;
    return column < REGISTER_COUNT;
}

enum outcome { ARRIVED, RESTORES, MALFORMED };

/* Reads on to the wanted address, or to an instruction that brings back a remembered row. */
static enum outcome read_rules(struct reader *reader) {
    const struct description *function = reader->function;
    cursor *at = &reader->at;
    while (*at < reader->end && reader->address <= reader->wanted) {
        int opcode = *(*at)++;
        int low_bits = opcode & 0x3f;
        switch (opcode < 0x40 ? opcode : opcode - low_bits) {
        case 0x00: break;
        case 0x01: reader->address = read_pointer(at, function->pointer_encoding); break;
        case 0x02: reader->address += read_unsigned(at, 1) * function->code_factor; break;
        case 0x03: reader->address += read_unsigned(at, 2) * function->code_factor; break;
        case 0x04: reader->address += read_unsigned(at, 4) * function->code_factor; break;
        case 0x40: reader->address += low_bits * function->code_factor; break;
        case 0x80: set_rule(&reader->row, low_bits, AT_OFFSET, read_uleb(at) * function->data_factor); break;
        case 0xc0: restore_rule(reader, low_bits); break;
        case 0x0a: {
            struct row remembered = reader->row;
            enum outcome outcome = read_rules(reader);
            if (outcome != RESTORES) return outcome;
            reader->row = remembered;
            break;
        }
        case 0x0b: return RESTORES;
        case 0x0e: reader->row.cfa_offset = read_uleb(at); break;
        case 0x0f: reader->row.cfa_expression = skip_expression(at); break;
        case 0x13: reader->row.cfa_offset = read_sleb(at) * function->data_factor; break;
        /* AArch64 signs its return address. The signature is always taken off below. */
        case 0x2d: break;
        case 0x2e: reader->argument_bytes = read_uleb(at); break;
        default:
            if (!read_register_rule(reader, opcode)) return MALFORMED;
        }
    }
    return ARRIVED;
}

static word recover(const struct row *row, int column, const word *registers, word cfa) {
    word operand = row->operand[column];
    switch (row->how[column]) {
    case UNDEFINED: return 0;
    case AT_OFFSET: return *(word *)(cfa + operand);
    case IS_OFFSET: return cfa + operand;
    case IN_REGISTER: return operand < REGISTER_COUNT ? registers[operand] : 0;
    case AT_EXPRESSION: return *(word *)__gantry_evaluate((cursor)operand, registers, &cfa);
    case IS_EXPRESSION: return __gantry_evaluate((cursor)operand, registers, &cfa);
    default: return column == STACK_POINTER ? cfa : registers[column];
    }
}

_Bool __gantry_follow_rules(const struct _Unwind_Context *context, word *caller, word *argument_bytes) {
    const struct description *function = &context->function;
    struct reader reader = {function, function->common_rules, function->common_end, function->start, current_address(context)};
    if (!function->size || function->return_column >= REGISTER_COUNT || read_rules(&reader) != ARRIVED) return 0;
    reader.initial = reader.row;
    reader.at = function->own_rules;
    reader.end = function->own_end;
    if (read_rules(&reader) != ARRIVED) return 0;

    const struct row *row = &reader.row;
    const word *registers = context->registers;
    word cfa = registers[row->cfa_register] + row->cfa_offset;
    if (row->cfa_expression) cfa = __gantry_evaluate(row->cfa_expression, registers, 0);
    for (int column = 0; column < REGISTER_COUNT; column++) caller[column] = recover(row, column, registers, cfa);
    caller[PROGRAM_COUNTER] = caller[function->return_column];
#ifdef __aarch64__
    caller[PROGRAM_COUNTER] &= ((word)1 << 48) - 1;
#endif
    *argument_bytes = reader.argument_bytes;
    return 1;
}
