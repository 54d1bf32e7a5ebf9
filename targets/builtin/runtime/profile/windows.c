/* Files and the environment, on Windows. */
#ifdef _WIN32
#include "profile.h"

typedef unsigned short wide;

struct overlapped {
    u64 internal[2], offset;
    void *event;
};

#define READ_WRITE 0xc0000000u
enum { SHARE_ALL = 7, OPEN_ALWAYS = 4, EXCLUSIVE = 2, UTF8 = 65001, STANDARD_ERROR = -12 };

int CloseHandle(file_handle file);
int CreateDirectoryW(const wide *path, void *security);
file_handle CreateFileW(const wide *path, u32 access, u32 sharing, void *security, u32 creation, u32 flags, void *like);
u32 GetCurrentProcessId(void);
u32 GetEnvironmentVariableW(const wide *name, wide *value, u32 room);
int GetFileSizeEx(file_handle file, u64 *size);
file_handle GetStdHandle(u32 which);
int LockFileEx(file_handle file, u32 flags, u32 reserved, u32 low, u32 high, struct overlapped *start);
int MultiByteToWideChar(u32 page, u32 flags, const char *text, int size, wide *result, int room);
int ReadFile(file_handle file, void *bytes, u32 size, u32 *moved, struct overlapped *start);
int SetEndOfFile(file_handle file);
int SetFilePointerEx(file_handle file, u64 offset, u64 *result, u32 from);
int UnlockFileEx(file_handle file, u32 reserved, u32 low, u32 high, struct overlapped *start);
int WideCharToMultiByte(u32 page, u32 flags, const wide *text, int size, char *result, int room, char *fill, int *used);
int WriteFile(file_handle file, const void *bytes, u32 size, u32 *moved, struct overlapped *start);

/* The text lasts until the next call. Only one thread dumps at a time. */
static const wide *widen(const char *text) {
    static wide result[LONGEST_PATH];
    if (!MultiByteToWideChar(UTF8, 0, text, -1, result, LONGEST_PATH))
        result[0] = 0;
    return result;
}

file_handle __gantry_profile_open(const char *path) {
    file_handle file = CreateFileW(widen(path), READ_WRITE, SHARE_ALL, 0, OPEN_ALWAYS, 0, 0);
    if (file != NO_FILE)
        LockFileEx(file, EXCLUSIVE, 0, -1, -1, &(struct overlapped){0});
    return file;
}

void __gantry_profile_close(file_handle file) {
    UnlockFileEx(file, 0, -1, -1, &(struct overlapped){0});
    CloseHandle(file);
}

void __gantry_profile_make_folder(const char *path) { CreateDirectoryW(widen(path), 0); }

u64 __gantry_profile_size(file_handle file) {
    u64 size;
    return GetFileSizeEx(file, &size) ? size : 0;
}

void __gantry_profile_truncate(file_handle file) {
    SetFilePointerEx(file, 0, 0, 0);
    SetEndOfFile(file);
}

int __gantry_profile_read_at(file_handle file, u64 offset, void *bytes, u32 size) {
    u32 moved;
    return ReadFile(file, bytes, size, &moved, &(struct overlapped){.offset = offset}) && moved == size;
}

int __gantry_profile_write_at(file_handle file, u64 offset, const void *bytes, u32 size) {
    u32 moved;
    return WriteFile(file, bytes, size, &moved, &(struct overlapped){.offset = offset}) && moved == size;
}

const char *__gantry_profile_variable(const char *name) {
    static wide value[LONGEST_PATH];
    static char result[3 * LONGEST_PATH];
    u32 length = GetEnvironmentVariableW(widen(name), value, LONGEST_PATH);
    int is_set = length > 0 && length < LONGEST_PATH;
    return is_set && WideCharToMultiByte(UTF8, 0, value, -1, result, sizeof result, 0, 0) ? result : 0;
}

u32 __gantry_profile_process(void) { return GetCurrentProcessId(); }

void __gantry_profile_say(const char *text, u32 size) {
    u32 moved;
    WriteFile(GetStdHandle(STANDARD_ERROR), text, size, &moved, 0);
}
#endif
