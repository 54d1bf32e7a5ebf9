/* What libasan offers to a program that is built with -fsanitize=address. */
#ifndef SANITIZER_ASAN_INTERFACE_H
#define SANITIZER_ASAN_INTERFACE_H

#include <sanitizer/common_interface_defs.h>

/* An allocator marks the memory that it has not handed out. Poison ends only at a multiple of 8. */
void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);
int __asan_address_is_poisoned(const volatile void *address);
/* The first poisoned byte, or a null pointer. */
void *__asan_region_is_poisoned(void *start, size_t size);

#ifdef __SANITIZE_ADDRESS__
#define ASAN_POISON_MEMORY_REGION(start, size) __asan_poison_memory_region((start), (size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) __asan_unpoison_memory_region((start), (size))
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

/* A program may define these. */
const char *__asan_default_options(void);
void __asan_on_error(void);

/* The report under way. */
int __asan_report_present(void);
void *__asan_get_report_pc(void);
void *__asan_get_report_bp(void);
void *__asan_get_report_sp(void);
void *__asan_get_report_address(void);
int __asan_get_report_access_type(void);
size_t __asan_get_report_access_size(void);
const char *__asan_get_report_description(void);
void __asan_report_error(void *pc, void *bp, void *sp, void *address, int is_write, size_t size);
void __asan_set_error_report_callback(void (*callback)(const char *text));
void __asan_set_death_callback(void (*callback)(void));

/* What is known of an address. */
void __asan_describe_address(void *address);
const char *__asan_locate_address(void *address, char *name, size_t name_size, void **start, size_t *size);
size_t __asan_get_alloc_stack(void *address, void **trace, size_t most_frames, int *thread);
size_t __asan_get_free_stack(void *address, void **trace, size_t most_frames, int *thread);
int __asan_update_allocation_context(void *address);
void __asan_get_shadow_mapping(size_t *scale, size_t *offset);
void __asan_print_accumulated_stats(void);

/* For a garbage collector, which must also scan the frames that the runtime lends. */
void *__asan_get_current_fake_stack(void);
void *__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **start, void **end);

/* To be called before frames are left in a way that the compiler cannot see. */
void __asan_handle_no_return(void);

#endif
