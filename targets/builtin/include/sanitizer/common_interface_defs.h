/* What libasan and liblsan both offer to a program. */
#ifndef SANITIZER_COMMON_INTERFACE_DEFS_H
#define SANITIZER_COMMON_INTERFACE_DEFS_H

#include <stddef.h>
#include <stdint.h>

/* Programs that include this header go on to ask Clang's question. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* Reports. They go to `path.PID`. A program may define the third, to hear of each. */
void __sanitizer_set_report_path(const char *path);
void __sanitizer_set_report_fd(void *descriptor);
void __sanitizer_report_error_summary(const char *summary);
const char *__sanitizer_get_report_path(void);
void __sanitizer_set_death_callback(void (*callback)(void));
int __sanitizer_acquire_crash_state(void);
void __sanitizer_print_memory_profile(size_t top_percent, size_t most_stacks);

/* Names for addresses. */
void __sanitizer_print_stack_trace(void);
void __sanitizer_symbolize_pc(void *code, const char *format, char *text, size_t size);
void __sanitizer_symbolize_global(void *data, const char *format, char *text, size_t size);
int __sanitizer_get_module_and_offset_for_pc(void *code, char *path, size_t size, void **offset);

/* Checked accesses at any alignment. */
uint16_t __sanitizer_unaligned_load16(const void *from);
uint32_t __sanitizer_unaligned_load32(const void *from);
uint64_t __sanitizer_unaligned_load64(const void *from);
void __sanitizer_unaligned_store16(void *to, uint16_t value);
void __sanitizer_unaligned_store32(void *to, uint32_t value);
void __sanitizer_unaligned_store64(void *to, uint64_t value);

/* A growing array, of whose capacity only the part up to `used` may be accessed. */
void __sanitizer_annotate_contiguous_container(const void *start, const void *end, const void *was_used, const void *used);
int __sanitizer_verify_contiguous_container(const void *start, const void *used, const void *end);
const void *__sanitizer_contiguous_container_find_bad_address(const void *start, const void *used, const void *end);

/* A program with stacks of its own calls the first before it changes to one, and the second after. */
void __sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t size);
void __sanitizer_finish_switch_fiber(void *saved, const void **old_bottom, size_t *old_size);

#endif
