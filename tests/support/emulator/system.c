/* As much of Linux as a static program needs to compute and print. It is in read-only memory. */

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>

enum { FILE_ADDRESS = 0x4000000, STACK_TOP = 0x4000000, HEAP_START = 0x6000000, MAPPINGS_START = 0xa000000 };
enum { CONSOLE_PORT = 0xe9, POWER_PORT = 0x8900, FS_BASE = 0xc0000100, PAGE = 4096 };

#define STATE ((struct { long heap_end, mappings_end; } *)0x8000)

static void send(int port, const char *bytes, long count) {
    for (long i = 0; i < count; i++) __asm__ volatile("outb %b0, %w1" : : "a"(bytes[i]), "d"(port));
}

static void clear(long from, long to) {
    long count = to > from ? to - from : 0;
    __asm__ volatile("rep stosb" : "+D"(from), "+c"(count) : "a"(0) : "memory");
}

/* Reads a part of the first ATA disk, which holds the program's file. */
static void read_disk(long start, long size) {
    enum { DATA = 0x1f0, COUNT = 0x1f2, STATUS = 0x1f7, SECTOR = 512, BY_NUMBER = 0xe0, READ = 0x20, READY = 8 };
    for (long at = start & -SECTOR; at < start + size; at += SECTOR) {
        long sector = at / SECTOR, to = FILE_ADDRESS + at, words = SECTOR / 2;
        char command[] = { 1, sector, sector >> 8, sector >> 16, BY_NUMBER, READ }, status = 0;
        for (int i = 0; i < 6; i++) send(COUNT + i, &command[i], 1);
        while (!(status & READY)) __asm__ volatile("inb %w1, %0" : "=a"(status) : "d"(STATUS));
        __asm__ volatile("rep insw" : "+D"(to), "+c"(words) : "d"(DATA) : "memory");
    }
}

void start(void) {
    read_disk(0, PAGE);
    const Elf64_Ehdr *file = (void *)FILE_ADDRESS;
    const Elf64_Phdr *segments = (void *)(FILE_ADDRESS + file->e_phoff);
    for (int i = 0; i < file->e_phnum; i++) {
        if (segments[i].p_type != PT_LOAD) continue;
        read_disk(segments[i].p_offset, segments[i].p_filesz);
        long to = segments[i].p_vaddr, from = FILE_ADDRESS + segments[i].p_offset, count = segments[i].p_filesz;
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
        clear(to, segments[i].p_vaddr + segments[i].p_memsz);
    }
    STATE->heap_end = HEAP_START;
    STATE->mappings_end = MAPPINGS_START;

    /* One argument, no environment, and the auxiliary vector. */
    const long words[] = { 1, (long)"program", 0, 0, AT_PHDR, (long)segments, AT_PHNUM, file->e_phnum,
                           AT_PAGESZ, PAGE, AT_RANDOM, FILE_ADDRESS, AT_NULL, 0 };
    volatile long *stack = (long *)(STACK_TOP - PAGE);
    for (unsigned i = 0; i < sizeof words / sizeof *words; i++) stack[i] = words[i];
    send(CONSOLE_PORT, "<output>", 8);
    __asm__ volatile("mov %0, %%rsp; xor %%edx, %%edx; jmp *%1" : : "c"(stack), "a"(file->e_entry) : "memory");
}

static void finish(int status) {
    char digits[] = { '0' + status / 100, '0' + status / 10 % 10, '0' + status % 10, '\n' };
    send(CONSOLE_PORT, "</output>", 9);
    send(CONSOLE_PORT, digits, sizeof digits);
    send(POWER_PORT, "Shutdown", 8);
}

long system_call(long first, long second, long third, long number) {
    switch (number) {
    case SYS_write:
        send(CONSOLE_PORT, (char *)second, third);
        return third;
    case SYS_brk:
        if (first && first < MAPPINGS_START) {
            clear(STATE->heap_end, first);
            STATE->heap_end = first;
        }
        return STATE->heap_end;
    case SYS_mmap:
        first = STATE->mappings_end;
        STATE->mappings_end += (second + PAGE - 1) & -PAGE;
        clear(first, STATE->mappings_end);
        return first;
    case SYS_arch_prctl:
        __asm__ volatile("wrmsr" : : "c"(FS_BASE), "a"(second), "d"(0));
        return 0;
    case SYS_exit_group:
        finish(first & 255);
        return 0;
    case SYS_tgkill:
        finish(128 + third);
        return 0;
    case SYS_mprotect:
    case SYS_munmap:
        return 0;
    default:
        return -ENOSYS;
    }
}
