/* The interface of libgomp, which the system supplies: link with -fopenmp. */

#ifndef _OMP_H
#define _OMP_H 1

/* Only the sizes and alignments of the locks matter, and they are the library's. */
#ifdef _WIN32
typedef struct { void *__state; } omp_lock_t;
typedef struct { void *__state[3]; } omp_nest_lock_t;
#else
typedef struct { int __state; } omp_lock_t;
typedef struct { void *__state[2]; } omp_nest_lock_t;
#endif

typedef enum omp_sched_t {
    omp_sched_static = 1,
    omp_sched_dynamic,
    omp_sched_guided,
    omp_sched_auto,
    omp_sched_monotonic = -__INT_MAX__ - 1
} omp_sched_t;

typedef enum omp_proc_bind_t {
    omp_proc_bind_false,
    omp_proc_bind_true,
    omp_proc_bind_master,
    omp_proc_bind_primary = omp_proc_bind_master,
    omp_proc_bind_close,
    omp_proc_bind_spread
} omp_proc_bind_t;

typedef enum omp_sync_hint_t {
    omp_sync_hint_none = 0,
    omp_sync_hint_uncontended = 1,
    omp_sync_hint_contended = 2,
    omp_sync_hint_nonspeculative = 4,
    omp_sync_hint_speculative = 8,
    omp_lock_hint_none = omp_sync_hint_none,
    omp_lock_hint_uncontended = omp_sync_hint_uncontended,
    omp_lock_hint_contended = omp_sync_hint_contended,
    omp_lock_hint_nonspeculative = omp_sync_hint_nonspeculative,
    omp_lock_hint_speculative = omp_sync_hint_speculative
} omp_sync_hint_t, omp_lock_hint_t;

typedef enum omp_pause_resource_t { omp_pause_soft = 1, omp_pause_hard } omp_pause_resource_t;

/* The current team. */
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_in_parallel(void);
int omp_in_final(void);
int omp_get_team_num(void);
int omp_get_num_teams(void);

/* The teams around it. */
int omp_get_level(void);
int omp_get_active_level(void);
int omp_get_ancestor_thread_num(int);
int omp_get_team_size(int);

/* Settings for later regions. */
int omp_get_max_threads(void);
void omp_set_num_threads(int);
int omp_get_dynamic(void);
void omp_set_dynamic(int);
int omp_get_nested(void);
void omp_set_nested(int);
int omp_get_max_active_levels(void);
void omp_set_max_active_levels(int);
int omp_get_supported_active_levels(void);
void omp_get_schedule(omp_sched_t *, int *);
void omp_set_schedule(omp_sched_t, int);
int omp_get_thread_limit(void);
int omp_get_max_task_priority(void);
int omp_get_cancellation(void);
omp_proc_bind_t omp_get_proc_bind(void);

/* The machine. */
int omp_get_num_procs(void);
int omp_get_num_places(void);
int omp_get_place_num(void);
int omp_get_place_num_procs(int);
void omp_get_place_proc_ids(int, int *);
int omp_get_partition_num_places(void);
void omp_get_partition_place_nums(int *);
int omp_get_num_devices(void);
int omp_is_initial_device(void);
int omp_get_initial_device(void);
int omp_get_default_device(void);
void omp_set_default_device(int);
int omp_pause_resource(omp_pause_resource_t, int);
int omp_pause_resource_all(omp_pause_resource_t);
double omp_get_wtime(void);
double omp_get_wtick(void);

void omp_init_lock(omp_lock_t *);
void omp_set_lock(omp_lock_t *);
int omp_test_lock(omp_lock_t *);
void omp_unset_lock(omp_lock_t *);
void omp_destroy_lock(omp_lock_t *);

void omp_init_nest_lock(omp_nest_lock_t *);
void omp_set_nest_lock(omp_nest_lock_t *);
int omp_test_nest_lock(omp_nest_lock_t *);
void omp_unset_nest_lock(omp_nest_lock_t *);
void omp_destroy_nest_lock(omp_nest_lock_t *);

/* libgomp has neither, and a hint may be ignored. */
#define omp_init_lock_with_hint(lock, hint) ((void)(hint), omp_init_lock(lock))
#define omp_init_nest_lock_with_hint(lock, hint) ((void)(hint), omp_init_nest_lock(lock))

#endif
