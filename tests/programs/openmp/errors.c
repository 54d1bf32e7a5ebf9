// flags: -fopenmp
// targets: linux
int used, *pointer = &used;
#pragma omp threadprivate(used) // error: after its first use
#pragma omp declare target // error: '#pragma omp declare target' is not supported

int jumps(int n) {
    while (n) {
#pragma omp critical
        break; // error: jump out of an OpenMP construct
#pragma omp single
        continue; // error: jump out of an OpenMP construct
#pragma omp for
        for (int i = 0; i < n; i++) {
            switch (i) { case 1: break; }
            if (i) continue;
            break; // error: jump out of an OpenMP construct
        }
    }
#pragma omp master
    goto end; // error: jump into or out of an OpenMP construct
#pragma omp parallel
    return 1; // error: 'return' within an OpenMP construct
end:
    return 0;
}

void forms(int n, double x) {
#pragma omp target // error: '#pragma omp target' is not supported
    ;
#pragma omp parallel nowait // error: the clause 'nowait' is not supported
    ;
#pragma omp parallel private(n) firstprivate(n) // error: in more than one data clause
    ;
#pragma omp parallel reduction(& : x) // error: cannot be applied to 'double'
    ;
    {
#pragma omp declare reduction(local : int : omp_out += omp_in)
#pragma omp parallel reduction(local : x) // error: 'local' cannot be applied to 'double'
        ;
    }
#pragma omp parallel reduction(local : n) // error: 'local' cannot be applied to 'int'
    ;
#pragma omp atomic // error: none of the forms
    x = n + 1;
#pragma omp for
    for (int i = 0; i < x; i++) // error: must compare its variable with an integer
        ;
#pragma omp for
    for (int i = 1; i < n; i *= 2) // error: must add to its variable
        ;
#pragma omp for
    for (int i = 1; i < n; i += i) // error: must not depend on its variable
        ;
#pragma omp for collapse(2)
    for (int i = 0; i < n; i++)
        for (int j = i; j < n; j++) // error: depends on another
            ;
}
