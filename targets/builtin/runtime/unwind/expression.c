/* DWARF's expressions, by which a realigned frame or a stub of the linker's describes itself. */

#include "unwinder.h"

enum { DEPTH = 64 };
enum { FIRST_LITERAL = 0x30, FIRST_REGISTER = 0x50, FIRST_BASED = 0x70, END_OF_BASED = 0x90 };

struct stack {
    word items[DEPTH];
    word count;
};

static void push(struct stack *stack, word value) {
    if (stack->count == DEPTH) __builtin_trap();
    stack->items[stack->count++] = value;
}

static word peek(const struct stack *stack, word depth) {
    if (depth >= stack->count) __builtin_trap();
    return stack->items[stack->count - 1 - depth];
}

static word pop(struct stack *stack) {
    word value = peek(stack, 0);
    stack->count--;
    return value;
}

static word register_value(const word *registers, word column) {
    if (column >= REGISTER_COUNT) __builtin_trap();
    return registers[column];
}

static word combine(int opcode, word left, word right) {
    signed_word signed_left = left, signed_right = right;
    switch (opcode) {
    case 0x1a: return left & right;
    case 0x1b: return signed_left / signed_right;
    case 0x1c: return left - right;
    case 0x1d: return left % right;
    case 0x1e: return left * right;
    case 0x21: return left | right;
    case 0x22: return left + right;
    case 0x24: return left << right;
    case 0x25: return left >> right;
    case 0x26: return signed_left >> right;
    case 0x27: return left ^ right;
    case 0x29: return left == right;
    case 0x2a: return signed_left >= signed_right;
    case 0x2b: return signed_left > signed_right;
    case 0x2c: return signed_left <= signed_right;
    case 0x2d: return signed_left < signed_right;
    case 0x2e: return left != right;
    default: __builtin_trap();
    }
}

/* Does an operation that has one result, and gives that. */
static word compute(int opcode, cursor *at, struct stack *stack, const word *registers) {
    switch (opcode) {
    case 0x03: return read_unsigned(at, 8);
    case 0x06: return *(word *)pop(stack);
    case 0x08: case 0x0a: case 0x0c: case 0x0e: return read_unsigned(at, 1 << (opcode - 0x08) / 2);
    case 0x09: case 0x0b: case 0x0d: case 0x0f: return read_signed(at, 1 << (opcode - 0x08) / 2);
    case 0x10: return read_uleb(at);
    case 0x11: return read_sleb(at);
    case 0x12: return peek(stack, 0);
    case 0x14: return peek(stack, 1);
    case 0x15: return peek(stack, *(*at)++);
    case 0x19: return (signed_word)peek(stack, 0) < 0 ? -pop(stack) : pop(stack);
    case 0x1f: return -pop(stack);
    case 0x20: return ~pop(stack);
    case 0x23: return pop(stack) + read_uleb(at);
    case FIRST_LITERAL ... FIRST_REGISTER - 1: return opcode - FIRST_LITERAL;
    case FIRST_REGISTER ... FIRST_BASED - 1: return register_value(registers, opcode - FIRST_REGISTER);
    case FIRST_BASED ... END_OF_BASED - 1: return register_value(registers, opcode - FIRST_BASED) + read_sleb(at);
    case 0x90: return register_value(registers, read_uleb(at));
    case 0x92: {
        word base = register_value(registers, read_uleb(at));
        return base + read_sleb(at);
    }
    case 0x94: {
        cursor place = (cursor)pop(stack);
        return read_unsigned(&place, *(*at)++);
    }
    }
    word right = pop(stack);
    return combine(opcode, pop(stack), right);
}

/* Moves the top item below so many others. */
static void sink(struct stack *stack, word depth) {
    word deepest = peek(stack, depth), top = pop(stack);
    word between = depth == 2 ? pop(stack) : 0;
    pop(stack);
    push(stack, top);
    push(stack, deepest);
    if (depth == 2) push(stack, between);
}

word __gantry_evaluate(cursor at, const word *registers, const word *pushed) {
    enum { DROP = 0x13, SWAP = 0x16, ROTATE = 0x17, BRANCH = 0x28, SKIP = 0x2f, NOTHING = 0x96 };
    struct stack stack;
    stack.count = 0;
    if (pushed) push(&stack, *pushed);
    word size = read_uleb(&at);
    for (cursor end = at + size; at < end;) {
        int opcode = *at++;
        switch (opcode) {
        case NOTHING: break;
        case DROP: pop(&stack); break;
        case SWAP: sink(&stack, 1); break;
        case ROTATE: sink(&stack, 2); break;
        case BRANCH:
        case SKIP: {
            signed_word distance = read_signed(&at, 2);
            if (opcode == SKIP || pop(&stack)) at += distance;
            break;
        }
        default: push(&stack, compute(opcode, &at, &stack, registers));
        }
    }
    return pop(&stack);
}
