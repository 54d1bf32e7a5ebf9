/* The guard value of -fstack-protector, and what happens when it is found changed. */
int _write(int descriptor, const void *bytes, unsigned count);
__attribute__((dllimport)) int rand_s(unsigned *value);
void abort(void);

/* The zero byte stops an overflowing string from writing the value back. */
unsigned long long __stack_chk_guard = 0xff0a0d1a5c3b7e00;

__attribute__((constructor(101))) static void choose_guard(void) {
    unsigned high, low;
    if (rand_s(&high) == 0 && rand_s(&low) == 0)
        __stack_chk_guard = (unsigned long long)high << 32 | low << 8;
}

void __stack_chk_fail(void) {
    static const char message[] = "*** stack smashing detected ***: terminated\n";
    _write(2, message, sizeof message - 1);
    abort();
}
