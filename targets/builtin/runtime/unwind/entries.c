/* Finds the description of the function at an address, through the table that the linker sorts in .eh_frame_hdr, or
   among those that are registered for code made at run time. */

#include "unwinder.h"

enum { PT_LOAD = 1, PT_GNU_EH_FRAME = 0x6474e550 };
/* Four bytes with a sign, counted from the start of .eh_frame_hdr. */
enum { TABLE_ENCODING = 0x3b };

struct segment {
    unsigned type, flags;
    word offset, address, physical_address, file_size, size, alignment;
};

/* The start of dl_phdr_info. */
struct module {
    word base;
    const char *name;
    const struct segment *segments;
    unsigned short segment_count;
};

struct search {
    word address;
    cursor header;
};

int dl_iterate_phdr(int (*visit)(struct module *, word, void *), void *);

static int find_header(struct module *module, word size, void *argument) {
    struct search *search = argument;
    cursor header = 0;
    _Bool has_address = 0;
    for (int index = 0; index < module->segment_count; index++) {
        const struct segment *segment = &module->segments[index];
        word start = module->base + segment->address;
        if (segment->type == PT_LOAD && search->address - start < segment->size) has_address = 1;
        if (segment->type == PT_GNU_EH_FRAME) header = (cursor)start;
    }
    if (has_address) search->header = header;
    return has_address;
}

/* The last FDE that starts at or before the address. */
static cursor find_entry(cursor header, word address) {
    int frames_encoding = header[1], count_encoding = header[2], table_encoding = header[3];
    if (count_encoding == OMITTED || table_encoding != TABLE_ENCODING) return 0;
    cursor at = header + 4;
    read_number(&at, frames_encoding);
    word low = 0, high = read_number(&at, count_encoding);
    const struct { int start, entry; } *table = (const void *)at;
    while (low < high) {
        word middle = (low + high) / 2;
        if ((word)header + table[middle].start <= address) low = middle + 1;
        else high = middle;
    }
    return low ? header + table[low - 1].entry : 0;
}

/* Reads an entry's length, and gives its end. */
static cursor open_entry(cursor *at) {
    word length = read_unsigned(at, 4);
    if (length == 0xffffffff) length = read_unsigned(at, 8);
    return *at + length;
}

/* Gives whether its FDEs have additional data, in which `data_encoding` is that of the language's. */
static _Bool read_common_entry(cursor at, struct description *function, int *data_encoding) {
    function->common_end = open_entry(&at);
    at += 4;
    int version = *at++;
    cursor letters = at;
    while (*at++) {}
    function->code_factor = read_uleb(&at);
    function->data_factor = read_sleb(&at);
    function->return_column = version == 1 ? *at++ : read_uleb(&at);
    function->common_rules = at;
    if (*letters != 'z') return 0;
    word size = read_uleb(&at);
    function->common_rules = at + size;
    while (*++letters) {
        if (*letters == 'L') *data_encoding = *at++;
        if (*letters == 'R') function->pointer_encoding = *at++;
        if (*letters == 'S') function->is_signal_frame = 1;
        if (*letters == 'P') {
            int encoding = *at++;
            function->personality = (_Unwind_Personality_Fn)read_pointer(&at, encoding);
        }
    }
    return 1;
}

static void read_entry(cursor at, struct description *function) {
    function->own_end = open_entry(&at);
    cursor link = at;
    int data_encoding = OMITTED;
    _Bool has_data = read_common_entry(link - read_unsigned(&at, 4), function, &data_encoding);
    function->start = read_pointer(&at, function->pointer_encoding);
    function->size = read_number(&at, function->pointer_encoding);
    word data_size = has_data ? read_uleb(&at) : 0;
    function->own_rules = at + data_size;
    function->language_data = (void *)read_pointer(&at, data_encoding);
}

static _Bool describes(cursor entry, word address, struct description *function) {
    *function = (struct description){0};
    read_entry(entry, function);
    return address - function->start < function->size;
}

static struct registration {
    cursor entries;
    struct registration *next;
} *registrations;
static _Bool is_locked;

void *malloc(word);
void free(void *);
_Noreturn void abort(void);

static void lock(void) {
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)) {}
}

static void unlock(void) { __atomic_clear(&is_locked, __ATOMIC_RELEASE); }

/* Takes what an .eh_frame section would hold, up to a length of zero. */
void __register_frame(void *entries) {
    struct registration *added = malloc(sizeof *added);
    if (!added) abort();
    lock();
    *added = (struct registration){entries, registrations};
    registrations = added;
    unlock();
}

void __deregister_frame(void *entries) {
    lock();
    struct registration **link = &registrations;
    while (*link && (*link)->entries != entries) link = &(*link)->next;
    struct registration *removed = *link;
    if (removed) *link = removed->next;
    unlock();
    free(removed);
}

static cursor find_among(cursor entry, word address, struct description *function) {
    for (;;) {
        cursor at = entry, end = open_entry(&at);
        if (at == end) return 0;
        _Bool is_common = read_unsigned(&at, 4) == 0;
        if (!is_common && describes(entry, address, function)) return entry;
        entry = end;
    }
}

static cursor find_registered(word address, struct description *function) {
    /* A program that registers nothing takes no lock, so it can unwind from any signal handler. */
    if (!__atomic_load_n(&registrations, __ATOMIC_RELAXED)) return 0;
    cursor entry = 0;
    lock();
    for (struct registration *each = registrations; each && !entry; each = each->next)
        entry = find_among(each->entries, address, function);
    unlock();
    return entry;
}

cursor __gantry_describe(word address, struct description *function) {
    struct search search = {address};
    dl_iterate_phdr(find_header, &search);
    cursor entry = search.header ? find_entry(search.header, address) : 0;
    if (!entry || !describes(entry, address, function)) entry = find_registered(address, function);
    if (!entry) *function = (struct description){0};
    return entry;
}

/* `bases` are those of the text, of the data and of the function. */
const void *_Unwind_Find_FDE(void *address, word *bases) {
    struct description function;
    cursor entry = __gantry_describe((word)address, &function);
    bases[0] = bases[1] = 0;
    bases[2] = function.start;
    return entry;
}
