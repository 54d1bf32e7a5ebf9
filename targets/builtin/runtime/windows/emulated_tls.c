/* Thread-local variables of objects from MinGW's GCC, which asks for their addresses at run time. */
typedef __SIZE_TYPE__ size_t;

void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);
void free(void *block);
void abort(void);

struct variable {
    size_t size, alignment;
    /* Its place in each thread's table, from 1. */
    size_t number;
    const char *initial;
};

static size_t variable_count;
static _Thread_local char **blocks;
static _Thread_local size_t capacity;

static size_t number_of(struct variable *variable) {
    size_t number = __atomic_load_n(&variable->number, __ATOMIC_ACQUIRE);
    if (number)
        return number;
    size_t fresh = __atomic_add_fetch(&variable_count, 1, __ATOMIC_RELAXED);
    return __atomic_compare_exchange_n(&variable->number, &number, fresh, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ? fresh : number;
}

static void *present(void *block) {
    if (!block)
        abort();
    return block;
}

void *__emutls_get_address(struct variable *variable) {
    size_t number = number_of(variable);
    if (number >= capacity) {
        blocks = present(realloc(blocks, 2 * number * sizeof *blocks));
        while (capacity < 2 * number)
            blocks[capacity++] = 0;
    }
    int is_new = !blocks[number];
    if (is_new)
        blocks[number] = present(calloc(1, variable->size + variable->alignment));
    char *address = blocks[number] + (-(size_t)blocks[number] & (variable->alignment - 1));
    for (size_t index = 0; is_new && variable->initial && index < variable->size; index++)
        address[index] = variable->initial[index];
    return address;
}

void __emutls_register_common(struct variable *variable, size_t size, size_t alignment, const char *initial) {
    if (variable->size < size)
        variable->size = size, variable->initial = 0;
    if (variable->alignment < alignment)
        variable->alignment = alignment;
    if (initial && variable->size == size)
        variable->initial = initial;
}

static void release_blocks(void *module, unsigned long reason, void *reserved) {
    enum { THREAD_DETACH = 3 };
    if (reason != THREAD_DETACH)
        return;
    while (capacity)
        free(blocks[--capacity]);
    free(blocks);
    blocks = 0;
}

/* The last of the callbacks that the system runs when a thread ends. */
__attribute__((used, section(".CRT$XLY"))) static void (*const callback)(void *, unsigned long, void *) = release_blocks;
