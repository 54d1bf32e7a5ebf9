/* Prints the size, alignment and kind of each type of ISO C's library, and where each public member lies. */

#define KIND(value) _Generic((value), char: "char", signed char: "signed char", unsigned char: "unsigned char", \
    short: "short", unsigned short: "unsigned short", int: "int", unsigned: "unsigned", long: "long", \
    unsigned long: "unsigned long", long long: "long long", unsigned long long: "unsigned long long", \
    float: "float", double: "double", char *: "string", default: "other")
#define TYPE(T) printf("%s: %d %d %s\n", #T, (int)sizeof(T), (int)_Alignof(T), KIND(*(T *)0));
#define MEMBER(T, name) printf("%s.%s: %d %s\n", #T, #name, (int)offsetof(T, name), KIND(((T *)0)->name));
#define QUOTIENT(T) TYPE(T) MEMBER(T, quot) MEMBER(T, rem)
#define WIDTHS(prefix) TYPE(prefix##8_t) TYPE(prefix##16_t) TYPE(prefix##32_t) TYPE(prefix##64_t)
#define LOCALE(name) MEMBER(struct lconv, name)
#define DATE(name) MEMBER(struct tm, tm_##name)

static void layouts(void) {
    TYPE(size_t) TYPE(ptrdiff_t) TYPE(wchar_t) TYPE(wint_t) TYPE(wctype_t) TYPE(wctrans_t) TYPE(mbstate_t)
    TYPE(char16_t) TYPE(char32_t) TYPE(fpos_t) TYPE(sig_atomic_t) TYPE(jmp_buf) TYPE(float_t) TYPE(double_t)
    TYPE(intmax_t) TYPE(uintmax_t) TYPE(intptr_t) TYPE(uintptr_t) TYPE(clock_t) TYPE(time_t) TYPE(max_align_t)
    WIDTHS(int) WIDTHS(uint) WIDTHS(int_least) WIDTHS(uint_least) WIDTHS(int_fast) WIDTHS(uint_fast)
    QUOTIENT(div_t) QUOTIENT(ldiv_t) QUOTIENT(lldiv_t) QUOTIENT(imaxdiv_t) TYPE(fenv_t) TYPE(fexcept_t)
    TYPE(struct timespec) MEMBER(struct timespec, tv_sec) MEMBER(struct timespec, tv_nsec)
    TYPE(struct tm) DATE(sec) DATE(min) DATE(hour) DATE(mday) DATE(mon) DATE(year) DATE(wday) DATE(yday) DATE(isdst)
    TYPE(struct lconv) LOCALE(decimal_point) LOCALE(thousands_sep) LOCALE(grouping) LOCALE(int_curr_symbol)
    LOCALE(currency_symbol) LOCALE(mon_decimal_point) LOCALE(mon_thousands_sep) LOCALE(mon_grouping)
    LOCALE(positive_sign) LOCALE(negative_sign) LOCALE(int_frac_digits) LOCALE(frac_digits) LOCALE(p_cs_precedes)
    LOCALE(p_sep_by_space) LOCALE(n_cs_precedes) LOCALE(n_sep_by_space) LOCALE(p_sign_posn) LOCALE(n_sign_posn)
#ifdef __linux__
    LOCALE(int_p_cs_precedes) LOCALE(int_p_sep_by_space) LOCALE(int_n_cs_precedes) LOCALE(int_n_sep_by_space)
    LOCALE(int_p_sign_posn) LOCALE(int_n_sign_posn) DATE(gmtoff) DATE(zone)
    TYPE(thrd_t) TYPE(tss_t) TYPE(mtx_t) TYPE(cnd_t) TYPE(once_flag)
    printf("%d %d %d %d %d\n", thrd_success, thrd_busy, thrd_error, thrd_nomem, thrd_timedout);
    printf("%d %d %d\n", mtx_plain, mtx_recursive, mtx_timed);
#endif
}

static void show_integer(const char *name, const char *kind, long long value) { printf("%s: %s %lld\n", name, kind, value); }
static void show_real(const char *name, const char *kind, double value) { printf("%s: %s %.17g\n", name, kind, value); }
static void show_text(const char *name, const char *kind, const char *value) { printf("%s: %s %s\n", name, kind, value); }
static void show_address(const char *name, const char *kind, const void *value) { show_integer(name, kind, (intptr_t)value); }

#define CONSTANT(name) _Generic((name), float: show_real, double: show_real, long double: show_real, char *: show_text, \
    void *: show_address, void (*)(int): show_address, const fenv_t *: show_address, default: show_integer)(#name, KIND(name), name);
