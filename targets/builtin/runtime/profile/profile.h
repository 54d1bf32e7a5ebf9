/* What instrumented objects hand to the runtime. The pass profile-generate lays these records out. */
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;

enum { TARGETS_PER_CALL = 4 };

/* An indirect call. A target is an address in memory, and a function's id in a file. */
struct call {
    u64 total;
    struct target {
        u64 callee, count;
    } targets[TARGETS_PER_CALL];
};

struct function {
    u32 ident, line_checksum, flow_checksum;
    u32 arc_count, call_count;
    u64 id;
    /* The function stores it when it runs, so that one which never does need not be linked. */
    u64 address;
    struct function *next_in_bucket;
};

struct object {
    struct object *next;
    const char *path;
    struct function *functions;
    /* For each function, those of its arcs and then its calls. */
    u64 *counters;
    u32 stamp, function_count;
};

/* What one dump adds to the summary of each file. */
struct summary {
    u32 runs;
    u64 largest, hot;
};

static inline u64 counter_count(const struct function *function) {
    return function->arc_count + function->call_count * (sizeof(struct call) / sizeof(u64));
}

void __gantry_profile_write(const struct object *object, const struct summary *summary);
void __gantry_profile_index(struct object *objects);
void __gantry_profile_merge_call(struct call *stored, const struct call *counted);

/* Files. Text is UTF-8 on Windows. */
enum { LONGEST_PATH = 4096 };
typedef __INTPTR_TYPE__ file_handle;
#define NO_FILE ((file_handle)-1)

struct path {
    /* It may exceed the room, and the path is then of no use. */
    u32 length;
    char text[LONGEST_PATH];
};

/* Works out where the counts go, as the environment says, and opens that file. */
file_handle __gantry_profile_open_path(struct path *path, const char *pattern);
void __gantry_profile_complain(const struct path *path, const char *message);

/* Opens or makes a file, and waits until no other process has it. */
file_handle __gantry_profile_open(const char *path);
void __gantry_profile_close(file_handle file);
void __gantry_profile_make_folder(const char *path);
u64 __gantry_profile_size(file_handle file);
void __gantry_profile_truncate(file_handle file);
/* These say whether all the bytes were moved. */
int __gantry_profile_read_at(file_handle file, u64 offset, void *bytes, u32 size);
int __gantry_profile_write_at(file_handle file, u64 offset, const void *bytes, u32 size);
/* Null if it is not set. The text lasts until the next call. */
const char *__gantry_profile_variable(const char *name);
u32 __gantry_profile_process(void);
void __gantry_profile_say(const char *text, u32 size);
