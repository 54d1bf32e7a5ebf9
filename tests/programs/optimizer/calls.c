// Recursion that is inlined into itself, and library calls that are expanded.
// flags: -lm
#include "check.h"
#include <math.h>

#define SEALED __attribute__((noipa))

struct tree { struct tree *left, *right; int weight; };

static int visits;

int weigh(const struct tree *tree) { return tree ? weigh(tree->left) - weigh(tree->right) + tree->weight : 0; }

void number(struct tree *tree) {
    if (!tree) return;
    number(tree->left);
    tree->weight = ++visits;
    number(tree->right);
}

int total(const struct tree *tree) { return tree ? total(tree->left) + total(tree->right) + tree->weight : 0; }

// Each call changes the weight that its caller reads afterwards.
int drain(struct tree *tree, struct tree *parent) {
    if (!tree) return 0;
    parent->weight = 0;
    int below = drain(tree->left, tree) + drain(tree->right, tree);
    return below + tree->weight;
}

double paths(double n) { return n < 2 ? 1 : paths(n - 2) + paths(n - 1); }

int nested(int m, int n) { return m == 0 ? n + 1 : nested(m - 1, n ? nested(m, n - 1) : 1); }

static int sign(int order) { return (order > 0) - (order < 0); }

SEALED static void strings(const char *text, int (*compare)(const char *, const char *, size_t)) {
    CHECK(sign(strcmp(text, "")) == sign(compare(text, "", 9)));
    CHECK(sign(strcmp(text, "ab")) == sign(compare(text, "ab", 9)));
    CHECK(sign(strcmp("\xe9", text)) == sign(compare("\xe9", text, 9)));
    CHECK(sign(strncmp(text, "abcd", 3)) == sign(compare(text, "abcd", 3)));
    CHECK(sign(strncmp(text, "a", 5)) == sign(compare(text, "a", 5)));
    CHECK(strncmp(text, "z", 0) == 0 && !strlen(text) == !compare(text, "", 1));
}

SEALED static int same(const char *a, const char *b) { return !memcmp(a, b, 27); }

SEALED static double square(double x) { return pow(x, 2); }

int main(void) {
    struct tree nodes[21] = {0};
    for (int i = 0; i < 10; i++) nodes[i] = (struct tree){&nodes[2 * i + 1], &nodes[2 * i + 2]};
    number(nodes);
    CHECK(visits == 21 && nodes[15].weight == 1 && nodes[0].weight == 14 && nodes[14].weight == 21);
    CHECK(weigh(nodes) == 1 && total(nodes) == 231);
    struct tree last = {0, 0, 5}, top = {0, &last, 7};
    CHECK(drain(&top, &top) == 5 && (top.weight = 7, drain(&top, nodes) == 5));
    CHECK(paths(15) == 987 && nested(2, 9) == 21 && nested(3, 3) == 61);

    const char *texts[] = {"", "a", "ab", "abc", "abcd", "abd", "b", "\xe9", "\xff"};
    for (int i = 0; i < 9; i++) strings(texts[i], strncmp);
    CHECK(strncmp("abc", "abd", 2) == 0 && strncmp("abc", "abd", 3) < 0);
    for (int i = 0; i < 28; i++) {
        char a[28] = {0}, b[28] = {0};
        b[i] = 1;
        CHECK(same(a, b) == (i == 27));
    }
    CHECK(square(-1.5) == 2.25);
}
