/* Short names for the compiler's extensions, and for arithmetic that every layer needs. */
#ifndef REDSPY_BASE_COMPILER_H
#define REDSPY_BASE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define HIDDEN __attribute__((visibility("hidden")))
#define EXPORT __attribute__((visibility("default")))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__((array)[0])))

#define PAGE_BYTES ((size_t)4096)

/* 2^64 over the golden ratio: a product with it has well-mixed high bits. */
#define GOLDEN_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static inline uintptr_t page_floor(uintptr_t address)
{
    return address & ~(PAGE_BYTES - 1);
}

static inline uintptr_t page_ceiling(uintptr_t address)
{
    return page_floor(address + PAGE_BYTES - 1);
}

#endif
