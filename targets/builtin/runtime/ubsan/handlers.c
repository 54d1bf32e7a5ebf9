/* What the checks call when they fail. */
#include "report.h"

/* A library that was linked without the runtime uses the program's, and a program may have handlers of its own. */
#ifdef __ELF__
#define EXPORTED __attribute__((weak, visibility("default")))
#else
#define EXPORTED
#endif

#define LIST(...) __VA_ARGS__
#define ENTRY(name, describe, fatal, where, parameters, arguments) \
    EXPORTED void __ubsan_handle_##name parameters { \
        if (!claim(where, fatal)) \
            return; \
        struct report report; \
        begin(&report, where, fatal, __builtin_return_address(0)); \
        describe(&report, LIST arguments); \
        deliver(&report); \
    }
#define HANDLER(name, describe, where, parameters, arguments) \
    ENTRY(name, describe, 0, where, parameters, arguments) \
    ENTRY(name##_abort, describe, 1, where, parameters, arguments)

#define REPORTED 0x80000000u

/* Whether the place is still to be reported. */
static int claim(struct place *place, int is_fatal) {
    if (is_fatal)
        return 1;
    if (__atomic_load_n(&place->column, __ATOMIC_RELAXED) & REPORTED)
        return 0;
    return !(__atomic_fetch_or(&place->column, REPORTED, __ATOMIC_RELAXED) & REPORTED);
}

static void begin(struct report *report, const struct place *place, int is_fatal, void *caller) {
    report->place = (struct place){place->file, place->line, place->column & ~REPORTED};
    report->caller = caller;
    report->is_fatal = is_fatal;
    report->address = 0;
    report->message.length = 0;
}

/* Gives the text to describe the fault in. */
static struct text *as(struct report *report, const char *check, const char *fault) {
    report->check = check;
    report->fault = fault ? fault : check;
    return &report->message;
}

struct typed {
    struct place place;
    const struct type *type;
};

struct two_typed {
    struct place place;
    const struct type *first, *second;
};

static void overflow(struct report *report, const struct type *type, value left, const char *operator, value right) {
    append(as(report, "signed-integer-overflow", 0), "signed integer overflow: %v %s %v cannot be represented in type %s",
           type, left, operator, type, right, type->name);
}

HANDLER(add_overflow, overflow, &data->place, (struct typed *data, value a, value b), (data->type, a, "+", b))
HANDLER(sub_overflow, overflow, &data->place, (struct typed *data, value a, value b), (data->type, a, "-", b))
HANDLER(mul_overflow, overflow, &data->place, (struct typed *data, value a, value b), (data->type, a, "*", b))

static void negation(struct report *report, const struct type *type, value operand) {
    append(as(report, "signed-integer-overflow", 0),
           "negation of %v cannot be represented in type %s; cast to an unsigned type to negate this value to itself",
           type, operand, type->name);
}

HANDLER(negate_overflow, negation, &data->place, (struct typed *data, value operand), (data->type, operand))

static void division(struct report *report, const struct type *type, value left, value right) {
    if (type->kind != INTEGER_TYPE)
        append(as(report, "float-divide-by-zero", 0), "division by zero");
    else if (integer_of(type, right) == 0)
        append(as(report, "integer-divide-by-zero", 0), "division by zero");
    else
        append(as(report, "signed-integer-overflow", 0), "division of %v by -1 cannot be represented in type %s", type,
               left, type->name);
}

HANDLER(divrem_overflow, division, &data->place, (struct typed *data, value a, value b), (data->type, a, b))

static void shift(struct report *report, const struct two_typed *data, value base, value count) {
    const struct type *type = data->first, *count_type = data->second;
    if (is_negative(count_type, count))
        append(as(report, "shift-exponent", "invalid-shift-exponent"), "shift exponent %v is negative", count_type, count);
    else if ((unsigned __int128)integer_of(count_type, count) >= bits_of(type))
        append(as(report, "shift-exponent", "invalid-shift-exponent"), "shift exponent %v is too large for %u-bit type %s",
               count_type, count, (u64)bits_of(type), type->name);
    else if (is_negative(type, base))
        append(as(report, "shift-base", "invalid-shift-base"), "left shift of negative value %v", type, base);
    else
        append(as(report, "shift-base", "invalid-shift-base"),
               "left shift of %v by %v places cannot be represented in type %s", type, base, count_type, count, type->name);
}

HANDLER(shift_out_of_bounds, shift, &data->place, (struct two_typed *data, value base, value count), (data, base, count))

static void subscript(struct report *report, const struct two_typed *data, value index) {
    append(as(report, "bounds", "out-of-bounds-index"), "index %v out of bounds for type %s", data->second, index,
           data->first->name);
}

HANDLER(out_of_bounds, subscript, &data->place, (struct two_typed *data, value index), (data, index))

static void length(struct report *report, const struct type *type, value length) {
    append(as(report, "vla-bound", "non-positive-vla-index"),
           "variable length array bound evaluates to non-positive value %v", type, length);
}

HANDLER(vla_bound_not_positive, length, &data->place, (struct typed *data, value bound), (data->type, bound))

static void conversion(struct report *report, const struct two_typed *data, value real) {
    append(as(report, "float-cast-overflow", 0), "%v is outside the range of representable values of type %s", data->first,
           real, data->second->name);
}

HANDLER(float_cast_overflow, conversion, &data->place, (struct two_typed *data, value real), (data, real))

static void invalid_value(struct report *report, const struct type *type, value loaded) {
    append(as(report, "bool", "invalid-bool-load"), "load of value %v, which is not a valid value for type %s", type, loaded,
           type->name);
}

HANDLER(load_invalid_value, invalid_value, &data->place, (struct typed *data, value loaded), (data->type, loaded))

struct access {
    struct place place;
    const struct type *type;
    unsigned char alignment_log, use;
};

static void bad_access(struct report *report, const struct access *data, u64 address) {
    const char *use = data->use == 0 ? "load of" : data->use == 1 ? "store to" : "member access within";
    u64 alignment = 1ull << data->alignment_log;
    report->address = address;
    if (address == 0)
        append(as(report, "null", "null-pointer-use"), "%s null pointer of type %s", use, data->type->name);
    else if (address % alignment != 0)
        append(as(report, "alignment", "misaligned-pointer-use"),
               "%s misaligned address %p for type %s, which requires %u byte alignment", use, address, data->type->name,
               alignment);
    else
        append(as(report, "object-size", "insufficient-object-size"),
               "%s address %p with insufficient space for an object of type %s", use, address, data->type->name);
}

HANDLER(type_mismatch_v1, bad_access, &data->place, (struct access *data, u64 address), (data, address))

static void wrapped_pointer(struct report *report, u64 base, u64 result) {
    const char *check = "pointer-overflow";
    if (base == 0)
        append(as(report, check, "nullptr-with-nonzero-offset"), "applying non-zero offset %u to null pointer", result);
    else if (result == 0)
        append(as(report, check, "nullptr-after-nonzero-offset"),
               "applying non-zero offset to non-null pointer %p produced null pointer", base);
    else if ((base ^ result) >> 63)
        append(as(report, check, 0), "pointer index expression with base %p overflowed to %p", base, result);
    else if (base > result)
        append(as(report, check, 0), "addition of unsigned offset to %p overflowed to %p", base, result);
    else
        append(as(report, check, 0), "subtraction of unsigned offset from %p overflowed to %p", base, result);
}

HANDLER(pointer_overflow, wrapped_pointer, place, (struct place *place, u64 base, u64 result), (base, result))

struct argument {
    struct place place, attribute;
    unsigned number;
};

static void null_argument(struct report *report, u64 number) {
    append(as(report, "nonnull-attribute", "invalid-null-argument"),
           "null pointer passed as argument %u, which is declared to never be null", number);
}

HANDLER(nonnull_arg, null_argument, &data->place, (struct argument *data), (data->number))

static void plain(struct report *report, const char *check, const char *fault, const char *message) {
    append(as(report, check, fault), "%s", message);
}

HANDLER(nonnull_return_v1, plain, place, (struct place *attribute, struct place *place),
        ("returns-nonnull-attribute", "invalid-null-return", "null pointer returned from function declared to never return null"))

ENTRY(builtin_unreachable, plain, 1, place, (struct place *place),
      ("unreachable", "unreachable-call", "execution reached an unreachable program point"))

struct builtin {
    struct place place;
    unsigned char is_leading;
};

static void zero_operand(struct report *report, int is_leading) {
    append(as(report, "invalid-builtin-use", 0), "passing zero to %s, which is not a valid argument",
           is_leading ? "clz()" : "ctz()");
}

HANDLER(invalid_builtin, zero_operand, &data->place, (struct builtin *data), (data->is_leading))
