/* UBSAN_OPTIONS: which reports are written, where and how, and whether the program goes on. */
#include "report.h"

typedef struct file FILE;
char *getenv(const char *);
FILE *fopen(const char *, const char *);
char *fgets(char *, int, FILE *);
size_t fwrite(const void *, size_t, size_t, FILE *);
int fclose(FILE *);
int atoi(const char *);
size_t strlen(const char *);
size_t strcspn(const char *, const char *);
size_t strspn(const char *, const char *);
char *strchr(const char *, int);
char *strstr(const char *, const char *);
int strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t);
_Noreturn void abort(void);
_Noreturn void _Exit(int);

#ifdef _WIN32
int _write(int, const void *, unsigned);
int *_errno(void);
#define write _write
#define errno (*_errno())
#else
long write(int, const void *, size_t);
int *__errno_location(void);
#define errno (*__errno_location())
#endif

__attribute__((weak, visibility("default"))) const char *__ubsan_default_options(void);

#define SEPARATORS " ,:\t\r\n"

struct setting {
    char text[512];
};

/* The last `name=value` of the list counts. A value may be in quotes. */
static void find_in(const char *list, const char *name, struct setting *found) {
    while (list && *(list += strspn(list, SEPARATORS))) {
        size_t name_length = strcspn(list, "=" SEPARATORS);
        int is_wanted = name_length == strlen(name) && strncmp(list, name, name_length) == 0;
        list += name_length;
        if (*list != '=')
            continue;
        char quote[2] = {*++list};
        int is_quoted = *quote == '"' || *quote == '\'';
        list += is_quoted;
        size_t length = strcspn(list, is_quoted ? quote : SEPARATORS);
        if (is_wanted && length < sizeof found->text) {
            __builtin_memcpy(found->text, list, length);
            found->text[length] = 0;
        }
        list += length;
        list += is_quoted && *list;
    }
}

/* Empty if it is not set. */
static const char *option(const char *name, struct setting *found) {
    found->text[0] = 0;
    if (__ubsan_default_options)
        find_in(__ubsan_default_options(), name, found);
    find_in(getenv("UBSAN_OPTIONS"), name, found);
    return found->text;
}

static int is_on(const char *name) {
    struct setting found;
    const char *text = option(name, &found);
    return strcmp(text, "1") == 0 || strcmp(text, "true") == 0 || strcmp(text, "yes") == 0;
}

/* `*` stands for any text, and `$` for the end. */
static int starts_like(const char *text, const char *pattern) {
    for (; *pattern != '*'; text++, pattern++)
        if (!*pattern || *pattern == '$' || *pattern != *text)
            return !*pattern || (*pattern == '$' && !*text);
    for (; !starts_like(text, pattern + 1); text++)
        if (!*text)
            return 0;
    return 1;
}

/* A pattern may match anywhere, unless it starts with `^`. */
static int matches(const char *text, const char *pattern) {
    if (*pattern == '^')
        return starts_like(text, pattern + 1);
    for (; *text; text++)
        if (starts_like(text, pattern))
            return 1;
    return 0;
}

static _Noreturn void stop(void) {
    struct setting found;
    if (is_on("abort_on_error"))
        abort();
    _Exit(*option("exitcode", &found) ? atoi(found.text) : 1);
}

/* Each line of the file is `check:pattern`, for the name of a source file or of a function. */
static int is_suppressed(const struct report *report, struct text *scratch) {
    struct setting path;
    if (!*option("suppressions", &path))
        return 0;
    FILE *file = fopen(path.text, "r");
    if (!file) {
        append(scratch, "UndefinedBehaviorSanitizer: failed to read suppressions file '%s'\n", path.text);
        write(2, scratch->bytes, scratch->length);
        stop();
    }
    append_function(scratch, report->caller);
    char line[512];
    int is_listed = 0;
    while (!is_listed && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\r\n")] = 0;
        char *check = line + strspn(line, " \t\xef\xbb\xbf"), *pattern = strchr(line, ':');
        if (!pattern)
            continue;
        *pattern++ = 0;
        if (strcmp(check, report->check) == 0 || strcmp(check, "undefined") == 0)
            is_listed = (report->place.file && matches(report->place.file, pattern)) || matches(scratch->bytes, pattern);
    }
    fclose(file);
    return is_listed;
}

static void append_place(struct text *text, const struct place *place) {
    if (!place->file)
        return append(text, "<unknown>");
    struct setting prefix;
    const char *file = strstr(place->file, option("strip_path_prefix", &prefix));
    file = file ? file + strlen(prefix.text) : place->file;
    file += strncmp(file, "./", 2) == 0 ? 2 : 0;
    append(text, "%s:%u:%u", file, (u64)place->line, (u64)place->column);
}

static void write_out(const struct text *text, struct text *scratch) {
    struct setting path;
    int descriptor = strcmp(option("log_path", &path), "stdout") == 0 ? 1 : 2;
    FILE *file = 0;
    if (*path.text && descriptor == 2 && strcmp(path.text, "stderr") != 0) {
        scratch->length = 0;
        append(scratch, "%s.%u", path.text, process_id());
        file = fopen(scratch->bytes, "ab");
    }
    if (!file)
        return (void)write(descriptor, text->bytes, text->length);
    fwrite(text->bytes, 1, text->length, file);
    fclose(file);
}

static void write_report(struct report *report, struct text *text) {
    text->length = 0;
    append_place(text, &report->place);
    append(text, ": runtime error: %s\n", report->message.bytes);
    if (report->address)
        append_memory(text, report->address);
    if (is_on("print_stacktrace"))
        append_frames(text, report->caller);
    if (is_on("print_summary")) {
        append(text, "SUMMARY: UndefinedBehaviorSanitizer: %s ", is_on("report_error_type") ? report->fault : "undefined-behavior");
        append_place(text, &report->place);
        append(text, " in \n");
    }
    write_out(text, &report->message);
}

void deliver(struct report *report) {
    int programs_error = errno;
    struct text text;
    text.length = text.bytes[0] = 0;
    if (report->is_fatal || !is_suppressed(report, &text)) {
        write_report(report, &text);
        if (report->is_fatal || is_on("halt_on_error"))
            stop();
    }
    errno = programs_error;
}
