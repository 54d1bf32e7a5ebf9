// levels: -O0
void forbidden(void) __attribute__((error("do not")));
void frowned_upon(void) __attribute__((warning("better not")));

static inline void never_used(void) { forbidden(); }
void never_reached(void) { if (sizeof(int) == 3) forbidden(); }
void calls(void) { forbidden(); } // error: attribute error: do not
void also_calls(void) { frowned_upon(); } // warning: attribute warning: better not
