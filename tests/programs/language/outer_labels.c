// A `goto` can leave nested functions.
#include "check.h"

static int cleaned;
static void clean(int *mark) { cleaned += *mark; }

static int search(int depth, int wanted)
{
    __label__ found, missing;
    int visits = 0;
    __attribute__((cleanup(clean))) int mark = 1;
    void visit(int level)
    {
        char scratch[level + 1];
        void give_up(void) { goto missing; }
        memset(scratch, level, sizeof scratch);
        visits++;
        if (scratch[level] == wanted)
            goto found;
        if (level == depth)
            give_up();
        visit(level + 1);
    }
    visit(0);
    abort();
found:
    return visits;
missing:
    return -visits;
}

static int repeat(void)
{
    __label__ again;
    int rounds = 0;
    void retry(void) { if (++rounds < 1000) goto again; }
again:
    retry();
    return rounds;
}

int main(void)
{
    CHECK(search(9, 4) == 5 && search(3, 4) == -4 && cleaned == 2);
    CHECK(repeat() == 1000);
}
