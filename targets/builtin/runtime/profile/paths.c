/* Where the counts go: GCOV_PREFIX, GCOV_PREFIX_STRIP, and %p and %q{NAME} in a folder's name. */
#include "profile.h"

static int is_separator(char letter) {
#ifdef _WIN32
    return letter == '/' || letter == '\\';
#else
    return letter == '/';
#endif
}

static void add_letter(struct path *path, char letter) {
    if (path->length < LONGEST_PATH - 1) {
        path->text[path->length] = letter;
        path->text[path->length + 1] = 0;
    }
    path->length++;
}

static void add_text(struct path *path, const char *text) {
    while (text && *text)
        add_letter(path, *text++);
}

static void add_number(struct path *path, u32 number) {
    if (number >= 10)
        add_number(path, number / 10);
    add_letter(path, '0' + number % 10);
}

/* `name` follows the opening brace. Gives what follows the closing one. */
static const char *add_variable(struct path *path, const char *name) {
    char copy[256];
    u32 length = 0;
    while (*name && *name != '}' && length < sizeof copy - 1)
        copy[length++] = *name++;
    copy[length] = 0;
    add_text(path, __gantry_profile_variable(copy));
    return name + (*name == '}');
}

static void add_pattern(struct path *path, const char *pattern) {
    while (*pattern) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            add_number(path, __gantry_profile_process());
            pattern += 2;
        } else if (pattern[0] == '%' && pattern[1] == 'q' && pattern[2] == '{') {
            pattern = add_variable(path, pattern + 3);
        } else {
            add_letter(path, *pattern++);
        }
    }
}

static u32 folders_to_strip(void) {
    u32 number = 0;
    for (const char *digit = __gantry_profile_variable("GCOV_PREFIX_STRIP"); digit && *digit >= '0' && *digit <= '9';)
        number = number * 10 + (*digit++ - '0');
    return number;
}

static const char *without_folders(const char *path, u32 count) {
    const char *rest = path;
    for (const char *next = path + is_separator(*path); *next && count; next++) {
        if (is_separator(*next)) {
            rest = next;
            count--;
        }
    }
    return rest;
}

static void make_folders(struct path *path) {
    for (char *end = path->text + 1; *end; end++) {
        char letter = *end;
        if (is_separator(letter)) {
            *end = 0;
            __gantry_profile_make_folder(path->text);
            *end = letter;
        }
    }
}

file_handle __gantry_profile_open_path(struct path *path, const char *pattern) {
    path->length = path->text[0] = 0;
    u32 stripped = folders_to_strip();
    add_text(path, __gantry_profile_variable("GCOV_PREFIX"));
    if (!path->length && stripped)
        add_letter(path, '.');
    if (path->length) {
        int has_drive = pattern[0] && pattern[1] == ':' && is_separator(pattern[2]);
        pattern = without_folders(pattern + 2 * has_drive, stripped);
        if (!is_separator(*pattern))
            add_letter(path, '/');
    }
    add_pattern(path, pattern);
    if (path->length >= LONGEST_PATH)
        return NO_FILE;
    file_handle file = __gantry_profile_open(path->text);
    if (file != NO_FILE)
        return file;
    make_folders(path);
    return __gantry_profile_open(path->text);
}

void __gantry_profile_complain(const struct path *path, const char *message) {
    struct path line;
    line.length = 0;
    add_text(&line, "profiling: ");
    add_text(&line, path->text);
    add_text(&line, ": ");
    add_text(&line, message);
    add_letter(&line, '\n');
    __gantry_profile_say(line.text, line.length < LONGEST_PATH ? line.length : LONGEST_PATH - 1);
}
