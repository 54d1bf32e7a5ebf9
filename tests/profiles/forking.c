/* What ran before a fork or an exec is counted once. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local volatile int sink;

static void work(void) {
    sink++; // runs 400000
}

static void (*volatile job)(void) = work;

static void *thread(void *unused) {
    for (int i = 0; i < 100000; i++)
        job(); // runs 400000
    return unused;
}

int main(int count, char **arguments) {
    if (count > 1)
        return 0; // runs 2
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], 0, thread, 0); // runs 4
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], 0);
    for (int i = 0; i < 3; i++) {
        sink++; // runs 3
        if (fork() == 0) {
            sink++; // runs 3
            exit(0);
        }
        wait(0); // runs 3
    }
    if (vfork() == 0)
        execl(arguments[0], arguments[0], "again", (char *)0); // runs 1
    wait(0);
    execl("/no/such/program", "none", (char *)0); // runs 1
    sink++; // runs 1
    execl(arguments[0], arguments[0], "again", (char *)0);
    abort(); // runs 0
}
