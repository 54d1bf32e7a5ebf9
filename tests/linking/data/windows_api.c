/* A program as people write it for Microsoft's compiler. Its exit status is the line of the first check that fails. */
#define UNICODE
#define _UNICODE
#include <stdio.h>
#include <winsock2.h>
#include <windows.h>

#include <direct.h>
#include <fcntl.h>
#include <float.h>
#include <intrin.h>
#include <io.h>
#include <malloc.h>
#include <math.h>
#include <process.h>
#include <setjmp.h>
#include <shlwapi.h>
#include <sys/stat.h>
#include <tchar.h>
#include <time.h>

#define CHECK(condition) if (!(condition)) return __LINE__

static __forceinline unsigned twice(unsigned value) { return value * 2; }
static unsigned __stdcall work(void *value) { return twice(*(unsigned *)value); }

int _tmain(int count, TCHAR **words) {
    CHECK(count == 1 && _tcsicmp(PathFindExtension(words[0]), _T(".EXE")) == 0);
    CHECK(htons(1) == 256 && _byteswap_ulong(1) == 1 << 24 && _isnan(NAN));

    unsigned half = 21;
    DWORD result;
    HANDLE thread = (HANDLE)_beginthreadex(NULL, 0, work, &half, 0, NULL);
    CHECK(WaitForSingleObject(thread, INFINITE) == WAIT_OBJECT_0 && GetExitCodeThread(thread, &result) && result == 42);

    FILE *file;
    char text[_MAX_PATH];
    struct _stat status;
    CHECK(fopen_s(&file, "made", "wb") == 0 && fputs("abc", file) >= 0 && fclose(file) == 0);
    CHECK(_stat("made", &status) == 0 && status.st_size == 3 && status.st_mtime <= time(NULL) + 5);
    int descriptor = open("made", O_RDONLY);
    CHECK(read(descriptor, text, sizeof text) == 3 && _close(descriptor) == 0 && _unlink("made") == 0);
    CHECK(sprintf_s(text, _countof(text), "%d", 7) == 1 && _stricmp(text, "7") == 0);
    _tzset();
    CHECK(at_quick_exit(_fpreset) == 0);
    CHECK(_environ[0] != NULL && _timezone < 24 * 3600);

    IMalloc *allocator;
    void *same;
    CHECK(CoGetMalloc(1, &allocator) == S_OK && allocator->lpVtbl->QueryInterface(allocator, &IID_IUnknown, &same) == S_OK);

    TCHAR word[8];
    CHECK(_stscanf(_T("done"), _T("%7s"), word) == 1);
    TCHAR list[8];
    CHECK(_stprintf(list, _T("%s,%d"), _T("ab"), 1) == 4);
    CHECK(_tcscmp(_tcstok(list, _T(",")), _T("ab")) == 0 && _tcscmp(_tcstok(NULL, _T(",")), _T("1")) == 0);
    _ftprintf(stdout, _T("%s "), _T("wide"));
    _tprintf(_T("%.1Lf %s\n"), fabsl(-2.5L), word);
    return 0;
}
