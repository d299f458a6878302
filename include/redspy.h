/*
 * redspy: finds redundant values in a running program. See redspy(3).
 *
 * The functions need -lredspy. The macros need nothing: they do nothing until the program runs
 * under `redspy run` or LD_PRELOAD, and -DREDSPY_DISABLE compiles them away.
 */
#ifndef REDSPY_H
#define REDSPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    REDSPY_APPROX = 1, /* elements are float or double, and near values count as equal */
    REDSPY_FLOAT = 2,  /* show values as floating-point numbers */
    REDSPY_SIGNED = 4  /* show values as signed integers */
};

struct redspy_result {
    size_t size; /* set by the caller to sizeof, so that the struct can grow */
    uint64_t elements, distinct, adjacent, largest_group;
    double redundancy;
};

/*
 * These return 0, or -EINVAL, -ENOENT, -EFAULT, -ENOMEM or -EAGAIN, and leave errno alone.
 * `stride` is in bytes, and 0 means `type_size`.
 */

/* Analyses the whole heap block, anonymous mapping or static variable that holds `addr`. */
int redspy_analyze_array(const char *name, const void *addr, uint32_t type_size, uint32_t stride,
                         bool approx);

/* Analyses `count` elements anywhere in memory. `result` may be NULL. */
int redspy_analyze_range(const char *name, const void *first, size_t count, size_t type_size,
                         size_t stride, unsigned flags, struct redspy_result *result);

/* Scans all live memory now. */
int redspy_snapshot(const char *label);

/* Counts equal registers. The compiler may change some before a call: prefer REDSPY_REGS(). */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
__attribute__((noplt)) /* lazy binding would change r10 and r11 at the first call */
#endif
void redspy_analyze_regs(void);

#ifdef __cplusplus
}
#endif

#if defined(REDSPY_DISABLE) || !defined(__x86_64__) || !defined(__linux__)

#define REDSPY_ARRAY(p) ((void)sizeof((p)[0]))
#define REDSPY_RANGE(p, count) ((void)sizeof((p)[0]), (void)sizeof(count))
#define REDSPY_FIELD(p, count, member) ((void)sizeof((p)[0].member), (void)sizeof(count))
#define REDSPY_REGS() ((void)0)

#else

/* Analyses the whole object that `p` points into, as elements of the type of `*p`. */
#define REDSPY_ARRAY(p) redspy_array_if_loaded_(#p, (p), sizeof((p)[0]), REDSPY_FLAGS_OF_(p))

/* Analyses `count` elements from `p` on. */
#define REDSPY_RANGE(p, count)                                                                     \
    redspy_range_if_loaded_(#p, (p), (size_t)(count), sizeof((p)[0]), 0, REDSPY_FLAGS_OF_(p))

/* Analyses one member of each of `count` records from `p` on. */
#define REDSPY_FIELD(p, count, member)                                                             \
    redspy_range_if_loaded_(#p "[]." #member, &(p)[0].member, (size_t)(count),                     \
                            sizeof((p)[0].member), sizeof((p)[0]),                                 \
                            REDSPY_FLAGS_OF_(&(p)[0].member))

/*
 * Counts equal registers, changing none of them, nor the flags, nor the red zone. Neither lea,
 * push, pop nor jrcxz touches the flags. The memory clobber only keeps the compiler from moving it.
 */
/* clang-format off */
#define REDSPY_REGS() \
    __asm__ __volatile__( \
        ".weak redspy_macro_regs\n\t" \
        "{lea -128(%%rsp), %%rsp|lea rsp, [rsp - 128]}\n\t" \
        "{push %%rcx|push rcx}\n\t" \
        "{mov redspy_macro_regs@GOTPCREL(%%rip), %%rcx" \
        "|mov rcx, QWORD PTR [rip + redspy_macro_regs@GOTPCREL]}\n\t" \
        "jrcxz .Lredspy_absent%=\n\t" \
        "{pop %%rcx|pop rcx}\n\t" \
        "{call *redspy_macro_regs@GOTPCREL(%%rip)" \
        "|call QWORD PTR [rip + redspy_macro_regs@GOTPCREL]}\n\t" \
        "{push %%rcx|push rcx}\n" \
        ".Lredspy_absent%=:\n\t" \
        "{pop %%rcx|pop rcx}\n\t" \
        "{lea 128(%%rsp), %%rsp|lea rsp, [rsp + 128]}" \
        : : : "memory")

/* The rest serves the macros above. Names that end in an underscore are not for programs. */

/* Through the GOT, because a non-PIE link turns a plain weak reference into a constant NULL. */
#define REDSPY_LOOK_UP_(pointer, symbol) \
    __asm__(".weak " #symbol "\n\t" \
            "{mov " #symbol "@GOTPCREL(%%rip), %0|mov %0, QWORD PTR [rip + " #symbol "@GOTPCREL]}" \
            : "=r"(pointer))
/* clang-format on */

#define REDSPY_INLINE_ static __inline__ __attribute__((always_inline, artificial, unused))

/* The empty statements forbid a tail call, which would drop the caller from the context. */

REDSPY_INLINE_ void redspy_array_if_loaded_(const char *redspy_name,
                                            const volatile void *redspy_address, size_t redspy_size,
                                            unsigned redspy_flags)
{
    int (*redspy_entry)(const char *, const volatile void *, size_t, unsigned);
    REDSPY_LOOK_UP_(redspy_entry, redspy_macro_array);
    if (redspy_entry)
        redspy_entry(redspy_name, redspy_address, redspy_size, redspy_flags);
    __asm__ __volatile__("");
}

REDSPY_INLINE_ void redspy_range_if_loaded_(const char *redspy_name,
                                            const volatile void *redspy_first, size_t redspy_count,
                                            size_t redspy_size, size_t redspy_stride,
                                            unsigned redspy_flags)
{
    int (*redspy_entry)(const char *, const volatile void *, size_t, size_t, size_t, unsigned);
    REDSPY_LOOK_UP_(redspy_entry, redspy_macro_range);
    if (redspy_entry)
        redspy_entry(redspy_name, redspy_first, redspy_count, redspy_size, redspy_stride,
                     redspy_flags);
    __asm__ __volatile__("");
}

#ifdef __cplusplus

extern "C++" {
#include <type_traits>

template <class T> constexpr unsigned redspy_flags_of_()
{
    return std::is_floating_point<T>::value ? REDSPY_APPROX | REDSPY_FLOAT
           : std::is_signed<T>::value       ? REDSPY_SIGNED + 0
                                            : 0;
}
}
#define REDSPY_FLAGS_OF_(p) redspy_flags_of_<typename std::decay<decltype((p)[0])>::type>()

#else

/* clang-format off */
#define REDSPY_FLAGS_OF_(p) \
    ((unsigned)_Generic((p)[0], \
        float: REDSPY_APPROX | REDSPY_FLOAT, double: REDSPY_APPROX | REDSPY_FLOAT, \
        char: (char)-1 < 0 ? REDSPY_SIGNED : 0, signed char: REDSPY_SIGNED, \
        short: REDSPY_SIGNED, int: REDSPY_SIGNED, long: REDSPY_SIGNED, long long: REDSPY_SIGNED, \
        default: 0))
/* clang-format on */

#endif
#endif
#endif
