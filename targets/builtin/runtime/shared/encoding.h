/* The numbers and pointers in unwind tables. Each function moves the cursor past what it reads. */

typedef __UINTPTR_TYPE__ word;
typedef __INTPTR_TYPE__ signed_word;
typedef const unsigned char *cursor;

/* An encoding is a format in its low half and a base in its high half: DWARF's DW_EH_PE values. */
enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70, FROM_ITSELF = 0x10, INDIRECT = 0x80, OMITTED = 0xff };

static inline word read_unsigned(cursor *at, int size) {
    word value = 0;
    for (int index = 0; index < size; index++) value |= (word)*(*at)++ << 8 * index;
    return value;
}

static inline signed_word extend_sign(word value, int bits) {
    return bits >= 64 ? value : (signed_word)(value << (64 - bits)) >> (64 - bits);
}

static inline signed_word read_signed(cursor *at, int size) { return extend_sign(read_unsigned(at, size), 8 * size); }

static inline word read_uleb(cursor *at) {
    word value = 0;
    for (int shift = 0;; shift += 7) {
        unsigned char byte = *(*at)++;
        value |= (word)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
}

static inline signed_word read_sleb(cursor *at) {
    cursor start = *at;
    word value = read_uleb(at);
    return extend_sign(value, 7 * (*at - start));
}

static inline word read_number(cursor *at, int encoding) {
    switch (encoding & FORMAT_BITS) {
    case 0x1: return read_uleb(at);
    case 0x2: return read_unsigned(at, 2);
    case 0x3: return read_unsigned(at, 4);
    case 0x9: return read_sleb(at);
    case 0xa: return read_signed(at, 2);
    case 0xb: return read_signed(at, 4);
    default: return read_unsigned(at, 8);
    }
}

/* No compiler for these processors counts a pointer from anywhere but itself. */
static inline word read_pointer(cursor *at, int encoding) {
    if (encoding == OMITTED) return 0;
    word place = (word)*at;
    word pointer = read_number(at, encoding);
    if (pointer == 0) return 0;
    if ((encoding & BASE_BITS) == FROM_ITSELF) pointer += place;
    else if (encoding & BASE_BITS) __builtin_trap();
    return encoding & INDIRECT ? *(word *)pointer : pointer;
}
