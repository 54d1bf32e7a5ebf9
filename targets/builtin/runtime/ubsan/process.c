/* What a report shows of the process: its memory and its stack. */
#include "report.h"
#include <unwind.h>

enum { MOST_FRAMES = 32, BYTES_BEFORE = 4, BYTES_SHOWN = 32 };

#ifdef _WIN32
__attribute__((dllimport)) unsigned GetCurrentProcessId(void);
__attribute__((dllimport)) int IsBadReadPtr(const void *, size_t);

u64 process_id(void) {
    return GetCurrentProcessId();
}

static int is_readable(u64 address, size_t size) {
    return !IsBadReadPtr((const void *)address, size);
}

static void append_code(struct text *text, u64 address) {}
void append_function(struct text *text, void *caller) {}

#else
typedef struct file FILE;

/* The start of struct dl_phdr_info. */
struct module {
    u64 bias;
    const char *path;
    const struct segment {
        unsigned type, flags;
        u64 offset, address, physical_address, file_size, size, alignment;
    } *segments;
    unsigned short segment_count;
};

/* These only add detail, so a program need not have them. */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL int dl_iterate_phdr(int (*visit)(struct module *, size_t, void *), void *);
OPTIONAL FILE *popen(const char *, const char *);
OPTIONAL int pclose(FILE *);
char *fgets(char *, int, FILE *);
size_t strcspn(const char *, const char *);
char *strchr(const char *, int);
long syscall(long, ...);

/* The C library's own functions for these may be libasan's, which would check the memory that they are given. */
#ifdef __x86_64__
enum { WRITE = 1, CLOSE = 3, GETPID = 39, READLINKAT = 267, PIPE2 = 293 };
#else
enum { WRITE = 64, CLOSE = 57, GETPID = 172, READLINKAT = 78, PIPE2 = 59 };
#endif

u64 process_id(void) {
    return syscall(GETPID);
}

static int is_readable(u64 address, size_t size) {
    int ends[2];
    if (syscall(PIPE2, ends, 0L) != 0)
        return 0;
    long written = syscall(WRITE, (long)ends[1], address, size);
    syscall(CLOSE, (long)ends[0]);
    syscall(CLOSE, (long)ends[1]);
    return written == (long)size;
}

/* Where an instruction is. The texts are empty where that is not known. */
struct origin {
    u64 address;
    const char *path;
    char program[512], function[256], line[512];
};

static int find_module(struct module *module, size_t size, void *argument) {
    struct origin *origin = argument;
    for (int index = 0; index < module->segment_count; index++) {
        const struct segment *segment = &module->segments[index];
        if (segment->type == 1 && origin->address - module->bias - segment->address < segment->size) {
            origin->address -= module->bias;
            origin->path = module->path && *module->path ? module->path : origin->program;
            return 1;
        }
    }
    return 0;
}

static void read_answer(char *answer, int size, FILE *tool) {
    if (!fgets(answer, size, tool) || strchr(answer, '?'))
        *answer = 0;
    answer[strcspn(answer, "(\n")] = 0;
}

/* The names come from addr2line, where that is installed. */
static void find_origin(struct origin *origin, u64 address) {
    *origin = (struct origin){address, ""};
    syscall(READLINKAT, 0L, "/proc/self/exe", origin->program, sizeof origin->program - 1);
    if (!dl_iterate_phdr || !dl_iterate_phdr(find_module, origin) || !popen || !pclose || strchr(origin->path, '\''))
        return;
    struct text command;
    command.length = 0;
    append(&command, "addr2line -f -e '%s' %x 2>/dev/null", origin->path, origin->address);
    FILE *tool = popen(command.bytes, "r");
    if (!tool)
        return;
    read_answer(origin->function, sizeof origin->function, tool);
    read_answer(origin->line, sizeof origin->line, tool);
    pclose(tool);
}

static void append_code(struct text *text, u64 address) {
    struct origin origin;
    find_origin(&origin, address);
    if (*origin.function)
        append(text, " in %s", origin.function);
    if (*origin.line)
        append(text, " %s", origin.line);
    else if (*origin.path)
        append(text, " (%s+0x%x)", origin.path, origin.address);
}

void append_function(struct text *text, void *caller) {
    struct origin origin;
    find_origin(&origin, (u64)caller - 1);
    append(text, "%s", origin.function);
}
#endif

struct walk {
    struct text *text;
    u64 first, count;
};

/* The runtime's own frames come before the first. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument) {
    struct walk *walk = argument;
    u64 address = _Unwind_GetIP(context);
    if (address == 0 || (walk->count == 0 && address != walk->first))
        return _URC_NO_REASON;
    append(walk->text, "    #%u %p", walk->count++, address - 1);
    append_code(walk->text, address - 1);
    append(walk->text, "\n");
    return walk->count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void append_frames(struct text *text, void *caller) {
    _Unwind_Backtrace(visit_frame, &(struct walk){text, (u64)caller});
    append(text, "\n");
}

void append_memory(struct text *text, u64 address) {
    u64 start = address < BYTES_BEFORE ? 0 : address - BYTES_BEFORE;
    append(text, "%p: note: pointer points here\n", address);
    if (!is_readable(start, BYTES_SHOWN))
        return append(text, "<memory cannot be printed>\n");
    for (u64 at = start; at != start + BYTES_SHOWN; at++)
        append(text, at % 8 ? " %x" : "  %x", (u64)*(const volatile unsigned char *)at);
    append(text, "\n");
    for (u64 at = start; at <= address; at++)
        append(text, at % 8 ? " %s" : "  %s", at == address ? "^ \n" : "  ");
}
