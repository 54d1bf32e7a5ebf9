// The `error` and `warning` attributes report the calls that optimization leaves, through that declaration only.
// levels: -O1 -O2
void forbidden(void) __attribute__((error("too wide")));
void frowned_on(void) __asm__("shared") __attribute__((warning("too narrow")));
void allowed(void) __asm__("shared");

static inline void check_removed(int width) { if (width > 8) forbidden(); }
static inline void check_kept(int width) { if (width > 8) forbidden(); } // error: attribute error: too wide

void narrow(void) { check_removed(4); allowed(); }
void wide(void) { check_kept(16); }
void warned(void) { frowned_on(); } // warning: attribute warning: too narrow
