/* The checked functions of _FORTIFY_SOURCE, for C libraries that lack them. `room` is the destination's size. */
typedef __SIZE_TYPE__ size_t;

int _write(int descriptor, const void *bytes, unsigned count);
void abort(void);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
size_t strlen(const char *text);
char *strncpy(char *to, const char *from, size_t size);
char *strncat(char *to, const char *from, size_t size);

void __chk_fail(void) {
    static const char message[] = "*** buffer overflow detected ***: terminated\n";
    _write(2, message, sizeof message - 1);
    abort();
}

static size_t checked(size_t size, size_t room) {
    if (size > room)
        __chk_fail();
    return size;
}

void *__memmove_chk(void *to, const void *from, size_t size, size_t room) { return memmove(to, from, checked(size, room)); }
void *__memcpy_chk(void *to, const void *from, size_t size, size_t room) { return __memmove_chk(to, from, size, room); }
void *__memset_chk(void *to, int byte, size_t size, size_t room) { return memset(to, byte, checked(size, room)); }
char *__strcpy_chk(char *to, const char *from, size_t room) { return __memmove_chk(to, from, strlen(from) + 1, room); }
char *__stpcpy_chk(char *to, const char *from, size_t room) { return __strcpy_chk(to, from, room) + strlen(from); }
char *__strncpy_chk(char *to, const char *from, size_t size, size_t room) { return strncpy(to, from, checked(size, room)); }

void *__mempcpy_chk(void *to, const void *from, size_t size, size_t room) {
    return (char *)__memmove_chk(to, from, size, room) + size;
}

char *__strncat_chk(char *to, const char *from, size_t size, size_t room) {
    size_t added = 0;
    while (added < size && from[added])
        added++;
    checked(strlen(to) + added + 1, room);
    return strncat(to, from, added);
}

char *__strcat_chk(char *to, const char *from, size_t room) { return __strncat_chk(to, from, strlen(from), room); }
