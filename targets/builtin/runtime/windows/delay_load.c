/* Looks a delayed import up at its first call. MinGW's libraries have their own, which a link takes first. */
typedef void (*function)(void);

/* The fields that are addresses count from the image's base. */
struct descriptor {
    unsigned attributes, dll_name, handle, slots, lookups, unused[3];
};

/* What a hook or an exception handler is told. */
struct import {
    unsigned size;
    const struct descriptor *descriptor;
    function *slot;
    const char *dll_name;
    int is_named;
    const char *name_or_ordinal;
    void *module;
    function address;
    unsigned last_error;
};

enum { STARTING, BEFORE_LOAD, BEFORE_LOOKUP, LOAD_FAILED, LOOKUP_FAILED, FINISHED };
#define NO_MODULE 0xc06d007e
#define NO_FUNCTION 0xc06d007f

typedef function (*hook)(unsigned event, struct import *import);
__attribute__((weak)) hook __pfnDliNotifyHook2, __pfnDliFailureHook2;

extern char __ImageBase[];
void *LoadLibraryA(const char *name);
int FreeLibrary(void *module);
function GetProcAddress(void *module, const char *name);
unsigned GetLastError(void);
void RaiseException(unsigned code, unsigned flags, unsigned count, struct import **arguments);

static function tell(hook listener, unsigned event, struct import *import) { return listener ? listener(event, import) : 0; }

/* The failure hook may supply what is missing. Otherwise a handler of the exception may set the address and go on. */
static function recover(unsigned event, unsigned code, struct import *import) {
    import->last_error = GetLastError();
    function supplied = tell(__pfnDliFailureHook2, event, import);
    if (!supplied)
        RaiseException(code, 0, 1, &import);
    return supplied;
}

static void *load(struct import *import, void **handle) {
    void *module = tell(__pfnDliNotifyHook2, BEFORE_LOAD, import);
    if (!module)
        module = LoadLibraryA(import->dll_name);
    if (!module)
        module = recover(LOAD_FAILED, NO_MODULE, import);
    /* Another thread may have loaded it meanwhile. */
    if (module && __atomic_exchange_n(handle, module, __ATOMIC_SEQ_CST) == module)
        FreeLibrary(module);
    return module;
}

static function look_up(struct import *import) {
    function address = tell(__pfnDliNotifyHook2, BEFORE_LOOKUP, import);
    if (!address)
        address = GetProcAddress(import->module, import->name_or_ordinal);
    if (!address)
        address = recover(LOOKUP_FAILED, NO_FUNCTION, import);
    return address ? address : import->address;
}

function __delayLoadHelper2(const struct descriptor *descriptor, function *slot) {
    enum { HINT_SIZE = 2 };
    void **handle = (void **)(__ImageBase + descriptor->handle);
    long long *lookups = (long long *)(__ImageBase + descriptor->lookups);
    long long lookup = lookups[slot - (function *)(__ImageBase + descriptor->slots)];
    struct import import = {sizeof import, descriptor, slot, __ImageBase + descriptor->dll_name, lookup >= 0};
    import.name_or_ordinal = import.is_named ? __ImageBase + lookup + HINT_SIZE : (const char *)(lookup & 0xffff);
    import.module = *handle;

    function address = tell(__pfnDliNotifyHook2, STARTING, &import);
    if (!address) {
        if (!import.module && !(import.module = load(&import, handle)))
            return import.address;
        *slot = address = look_up(&import);
    }
    import.address = address;
    import.last_error = 0;
    tell(__pfnDliNotifyHook2, FINISHED, &import);
    return address;
}
