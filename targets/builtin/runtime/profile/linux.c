/* Files and the environment, on Linux. The numbers are the same on every processor that Gantry has. */
#ifndef _WIN32
#include "profile.h"

enum { READ_WRITE = 2, CREATE = 0100, CLOSE_ON_EXEC = 02000000, EXCLUSIVE = 2, UNLOCK = 8, FROM_END = 2, INTERRUPTED = 4 };

int *__errno_location(void);
int close(int file);
int flock(int file, int operation);
int ftruncate(int file, long size);
char *getenv(const char *name);
int getpid(void);
long lseek(int file, long offset, int from);
int mkdir(const char *path, unsigned mode);
int open(const char *path, int flags, ...);
long pread(int file, void *bytes, unsigned long size, long offset);
long pwrite(int file, const void *bytes, unsigned long size, long offset);
long write(int file, const void *bytes, unsigned long size);

file_handle __gantry_profile_open(const char *path) {
    int file = open(path, READ_WRITE | CREATE | CLOSE_ON_EXEC, 0666);
    /* A file system without locks still gets the counts. */
    while (file >= 0 && flock(file, EXCLUSIVE) != 0 && *__errno_location() == INTERRUPTED) {}
    return file;
}

/* A child that another thread has forked meanwhile would keep the lock. */
void __gantry_profile_close(file_handle file) {
    flock(file, UNLOCK);
    close(file);
}

void __gantry_profile_make_folder(const char *path) { mkdir(path, 0777); }

u64 __gantry_profile_size(file_handle file) {
    long size = lseek(file, 0, FROM_END);
    return size > 0 ? size : 0;
}

void __gantry_profile_truncate(file_handle file) { ftruncate(file, 0); }

int __gantry_profile_read_at(file_handle file, u64 offset, void *bytes, u32 size) {
    return pread(file, bytes, size, offset) == size;
}

int __gantry_profile_write_at(file_handle file, u64 offset, const void *bytes, u32 size) {
    return pwrite(file, bytes, size, offset) == size;
}

const char *__gantry_profile_variable(const char *name) { return getenv(name); }
u32 __gantry_profile_process(void) { return getpid(); }
void __gantry_profile_say(const char *text, u32 size) { write(2, text, size); }
#endif
