typedef struct { short x, y; } Point;
struct shape {
    enum { ROUND, SQUARE = -2 } kind;
    unsigned : 3, layer : 4;
    union { float radius; Point corners[2]; };
    struct { const char *volatile text; } label;
    struct shape *next;
    int (*area)(const struct shape *, ...);
    _Atomic int users;
};
__attribute__((section(".table"))) int table[3][4];
struct shape *find(void);
int f(struct shape *s, Point **all, int i, int j) {
    s->next->corners[i].y = table[i][j + 1];
    **all = s[2].corners[s->layer];
    Point p = {i, j};
    all[1] = &p;
    s->users++;
    __atomic_store_n(&s->label.text, 0, __ATOMIC_SEQ_CST);
    int sum = *(int *)&s->radius + find()->kind;
    return sum * s->area(s) + (*all)[j].x;
}
