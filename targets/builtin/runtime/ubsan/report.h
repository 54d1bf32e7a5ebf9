/* The runtime of -fsanitize=undefined. Its entry points and their data are libubsan's, so that GCC's objects link too.

   It keeps no state but a mark in each place that has been reported. So every shared library may have its own copy, and
   threads need no lock: a report is put together on the stack, and written at once. */
typedef unsigned long long u64;
typedef __SIZE_TYPE__ size_t;

struct place {
    const char *file;
    unsigned line, column;
};

enum { INTEGER_TYPE, FLOAT_TYPE };

struct type {
    unsigned short kind;
    /* For an integer, twice the logarithm of its bits, and 1 more if it is signed. For a real, its bits. */
    unsigned short width;
    char name[];
};

/* The bits of a value of up to 64, and otherwise its address. */
typedef u64 value;

/* What does not fit is left out. */
struct text {
    size_t length;
    char bytes[4096];
};

struct report {
    struct place place;
    /* Where the handler returns to. */
    void *caller;
    int is_fatal;
    /* As -fsanitize= names it, and as a summary does. */
    const char *check, *fault;
    /* The address whose surroundings are shown, if any. */
    u64 address;
    struct text message;
};

#define append __gantry_ubsan_append
#define is_negative __gantry_ubsan_is_negative
#define integer_of __gantry_ubsan_integer_of
#define deliver __gantry_ubsan_deliver
#define append_frames __gantry_ubsan_append_frames
#define append_function __gantry_ubsan_append_function
#define append_memory __gantry_ubsan_append_memory
#define process_id __gantry_ubsan_process_id

/* The format has %s, %u for a u64, %x and %p for one in hexadecimal, and %v for a type and a value of it. */
void append(struct text *, const char *format, ...);
__int128 integer_of(const struct type *, value);
int is_negative(const struct type *, value);

/* Writes the report as UBSAN_OPTIONS says, and may end the program. */
void deliver(struct report *);

void append_frames(struct text *, void *caller);
/* Adds nothing if the name cannot be found. */
void append_function(struct text *, void *caller);
void append_memory(struct text *, u64 address);
u64 process_id(void);

static inline unsigned bits_of(const struct type *type) {
    return type->kind == INTEGER_TYPE ? 1u << (type->width >> 1) : type->width;
}
