/* Adds an object's counts to its .gcda file, which is in the format of GCC 12 with three more records.

   An object's file always has the same layout, so it is read and written in place through a small window. Nothing is
   allocated: the program's own malloc may have counters, and this may be the child of a vfork. */
#include "profile.h"

enum {
    MAGIC = 0x67636461,
    VERSION = 0x4232322a,
    TAG_FUNCTION = 0x01000000,
    TAG_ARCS = 0x01a10000,
    TAG_CALLS = 0x01f10000,
    WINDOW = 1024,
};
#define TAG_SUMMARY 0xa1000000u
#define TAG_HOT 0xb1000000u
#define TAG_SEAL 0xb3000000u

typedef u64 __attribute__((aligned(4), may_alias)) stored_count;

struct window {
    file_handle file;
    /* Where the window starts, and how long the file was. */
    u64 offset, old_size;
    /* In words. */
    u32 used;
    /* The hash of the words that were stored. */
    u32 seal;
    int has_failed;
    u32 words[WINDOW];
};

static u32 hash(u32 seal, u32 word) { return ((seal << 5 | seal >> 27) ^ word) * 16777619; }

static void load(struct window *window) {
    u64 left = window->old_size > window->offset ? window->old_size - window->offset : 0;
    u32 size = left < sizeof window->words ? left : sizeof window->words;
    for (u32 word = size / 4; word < WINDOW; word++)
        window->words[word] = 0;
    window->has_failed |= size && !__gantry_profile_read_at(window->file, window->offset, window->words, size);
    window->used = 0;
}

static void store(struct window *window) {
    if (!window->has_failed)
        window->has_failed = !__gantry_profile_write_at(window->file, window->offset, window->words, window->used * 4);
    window->offset += window->used * 4;
    for (u32 word = 0; word < window->used; word++)
        window->seal = hash(window->seal, window->words[word]);
}

/* The next bytes of the file, to be changed. */
static void *next(struct window *window, u32 size) {
    if (window->used + size / 4 > WINDOW) {
        store(window);
        load(window);
    }
    window->used += size / 4;
    return window->words + window->used - size / 4;
}

static u32 *next_word(struct window *window) { return next(window, 4); }
static stored_count *next_count(struct window *window) { return next(window, 8); }

static void start_record(struct window *window, u32 tag, u32 size) {
    *next_word(window) = tag;
    *next_word(window) = size;
}

static void add_call(struct window *window, const struct call *counted) {
    struct call call;
    stored_count *stored = next(window, sizeof call);
    __builtin_memcpy(&call, stored, sizeof call);
    __gantry_profile_merge_call(&call, counted);
    __builtin_memcpy(stored, &call, sizeof call);
}

static void add_function(struct window *window, const struct function *function, const u64 *counters) {
    start_record(window, TAG_FUNCTION, 12);
    *next_word(window) = function->ident;
    *next_word(window) = function->line_checksum;
    *next_word(window) = function->flow_checksum;
    start_record(window, TAG_ARCS, function->arc_count * 8);
    for (u32 arc = 0; arc < function->arc_count; arc++)
        *next_count(window) += counters[arc];
    start_record(window, TAG_CALLS, 8 + function->call_count * sizeof(struct call));
    *next_count(window) = function->id;
    const struct call *calls = (const struct call *)(counters + function->arc_count);
    for (u32 call = 0; call < function->call_count; call++)
        add_call(window, &calls[call]);
}

static void add_object(struct window *window, const struct object *object, const struct summary *summary) {
    *next_word(window) = MAGIC;
    *next_word(window) = VERSION;
    /* The stamp serves as the checksum too. */
    *next_word(window) = object->stamp;
    *next_word(window) = object->stamp;
    start_record(window, TAG_SUMMARY, 8);
    *next_word(window) += summary->runs;
    u32 *largest = next_word(window);
    *largest = *largest + summary->largest > __UINT32_MAX__ ? __UINT32_MAX__ : *largest + summary->largest;
    start_record(window, TAG_HOT, 8);
    *next_count(window) += summary->hot;
    const u64 *counters = object->counters;
    for (u32 index = 0; index < object->function_count; index++) {
        add_function(window, &object->functions[index], counters);
        counters += counter_count(&object->functions[index]);
    }
    start_record(window, TAG_SEAL, 4);
    store(window);
    load(window);
    *next_word(window) = window->seal;
    *next_word(window) = 0;
    store(window);
}

static u64 file_size(const struct object *object) {
    enum { HEADER_AND_END = 64, FUNCTION_HEADERS = 44 };
    u64 size = HEADER_AND_END;
    for (u32 index = 0; index < object->function_count; index++)
        size += FUNCTION_HEADERS + counter_count(&object->functions[index]) * 8;
    return size;
}

/* Whether the last word but one is the hash of all before it. */
static int is_sealed(struct window *window) {
    u32 seal = 0;
    for (u64 word = 0;; word++) {
        if (word % WINDOW == 0) {
            window->offset = word * 4;
            load(window);
        }
        if (word + 2 == window->old_size / 4)
            return window->words[word % WINDOW] == seal;
        seal = hash(seal, window->words[word % WINDOW]);
    }
}

void __gantry_profile_write(const struct object *object, const struct summary *summary) {
    struct path path;
    struct window window = {.file = __gantry_profile_open_path(&path, object->path)};
    if (window.file == NO_FILE)
        return __gantry_profile_complain(&path, "cannot open the file, so its counts are lost");
    window.old_size = __gantry_profile_size(window.file);
    load(&window);
    int is_ours = window.words[0] == MAGIC && window.words[1] == VERSION && window.words[2] == object->stamp;
    int is_whole = is_ours && window.old_size == file_size(object) && is_sealed(&window);
    if (window.old_size && !is_whole && !window.has_failed) {
        __gantry_profile_complain(&path, "replacing counts that are damaged, or are those of another build");
        __gantry_profile_truncate(window.file);
        window.old_size = 0;
    }
    window.offset = 0;
    load(&window);
    add_object(&window, object, summary);
    __gantry_profile_close(window.file);
    if (window.has_failed)
        __gantry_profile_complain(&path, "cannot write the counts");
}
