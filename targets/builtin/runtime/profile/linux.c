/* Files and the environment, on Linux.

   The kernel is asked directly, since tests often replace or wrap `close`, `write` and their kin, and ISO C leaves those
   names to the program. */
#ifndef _WIN32
#include "profile.h"

#if defined __x86_64__
enum { WRITE = 1, CLOSE = 3, LSEEK = 8, PREAD = 17, PWRITE = 18, GETPID = 39, FLOCK = 73, FTRUNCATE = 77 };
enum { OPENAT = 257, MKDIRAT = 258 };
#elif defined __aarch64__ || defined __riscv
enum { FLOCK = 32, MKDIRAT = 34, FTRUNCATE = 46, OPENAT = 56, CLOSE = 57, LSEEK = 62, WRITE = 64, PREAD = 67 };
enum { PWRITE = 68, GETPID = 172 };
#else
#error "the numbers of this processor's system calls are not known"
#endif

/* These are the same on each of those processors. */
enum { READ_WRITE = 2, CREATE = 0100, CLOSE_ON_EXEC = 02000000, EXCLUSIVE = 2, UNLOCK = 8, FROM_END = 2 };
enum { WORKING_FOLDER = -100, STANDARD_ERROR = 2, INTERRUPTED = 4 };

int *__errno_location(void);
char *getenv(const char *name);
long syscall(long number, ...);

file_handle __gantry_profile_open(const char *path) {
    file_handle file = syscall(OPENAT, WORKING_FOLDER, path, READ_WRITE | CREATE | CLOSE_ON_EXEC, 0666);
    /* A file system without locks still gets the counts. */
    while (file >= 0 && syscall(FLOCK, file, EXCLUSIVE) != 0 && *__errno_location() == INTERRUPTED) {}
    return file;
}

/* A child that another thread has forked meanwhile would keep the lock. */
void __gantry_profile_close(file_handle file) {
    syscall(FLOCK, file, UNLOCK);
    syscall(CLOSE, file);
}

void __gantry_profile_make_folder(const char *path) { syscall(MKDIRAT, WORKING_FOLDER, path, 0777); }

u64 __gantry_profile_size(file_handle file) {
    long size = syscall(LSEEK, file, 0L, FROM_END);
    return size > 0 ? size : 0;
}

void __gantry_profile_truncate(file_handle file) { syscall(FTRUNCATE, file, 0L); }

int __gantry_profile_read_at(file_handle file, u64 offset, void *bytes, u32 size) {
    return syscall(PREAD, file, bytes, (u64)size, offset) == size;
}

int __gantry_profile_write_at(file_handle file, u64 offset, const void *bytes, u32 size) {
    return syscall(PWRITE, file, bytes, (u64)size, offset) == size;
}

const char *__gantry_profile_variable(const char *name) { return getenv(name); }
u32 __gantry_profile_process(void) { return syscall(GETPID); }
void __gantry_profile_say(const char *text, u32 size) { syscall(WRITE, STANDARD_ERROR, text, (u64)size); }
#endif
