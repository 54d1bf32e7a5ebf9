// plugin: ../peel.c
// flags: -O2 -Rpass=peel -Rpass-missed=peel -Rpass-analysis=peel
// run:
int printf(const char *, ...);

__attribute__((noinline)) static void list(const int *numbers, int count) {
    int i;
#pragma peel 1
    for (i = 0; i < count && numbers[i] >= 0; i++) {
        if (i > 0) printf(", ");
#pragma peel 2
        for (int left = numbers[i]; left--;) {
            if (left == 3) continue;
            printf("%d", left);
        }
    }
    printf(" (%d)\n", i);
}

int main(void) {
    int numbers[] = {1, 5, 0, 2, -1, 3};
    for (int count = 0; count <= 6; count += 2) list(numbers, count);
}
