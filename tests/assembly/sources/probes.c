#include <sys/sdt.h>

static void inner(long wide) { DTRACE_PROBE1(sample, inner, wide); }

int main(int count, char **arguments) {
    unsigned char narrow = count;
    DTRACE_PROBE(sample, bare);
    DTRACE_PROBE3(sample, outer, count, narrow, arguments);
    inner(count);
    return 0;
}
