/* Memory that is dangerous to read, and the floating-point state of whoever reads it. */
#include <fenv.h>
#include <math.h>
#include <xmmintrin.h>

#include "safety.h"

static void guard_page(void)
{
    char *block = aligned_alloc(PAGE, 8 * MIB);
    CHECK(block);
    memset(block, 7, 8 * MIB);
    CHECK(mprotect(block + 4 * MIB, PAGE, PROT_NONE) == 0);
    snapshot();
    snapshot();
    analyse("guarded", block);
    free(block);
}

/* Reading past the end of a file raises SIGBUS. */
static void truncated_file(void)
{
    char *pages = mapped(MIB);
    int file = memfd_create("short", 0);
    CHECK(ftruncate(file, MIB) == 0);
    CHECK(syscall(SYS_mmap, pages, MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) ==
          (long)pages);
    memset(pages, 7, MIB);
    CHECK(ftruncate(file, PAGE) == 0);
    snapshot();
    analyse("guarded", pages);
}

static void untouched_pages(void)
{
    enum { PAGES = 16384 };
    static unsigned char resident[PAGES];
    char *pages =
        mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    snapshot();
    snapshot();
    CHECK(mincore(pages, PAGES * PAGE, resident) == 0 && !memchr(resident, 1, PAGES));
}

static void free_and_unmap(void)
{
    char *block = filled(3 * MIB), *pages = mapped(3 * MIB), *hidden = mapped(MIB);
    for (size_t i = 0; i < 3 * MIB; i += 1000)
        block[i] = pages[i] = (char)i;
    mprotect(pages + MIB, MIB, PROT_NONE);
    madvise(pages, MIB, MADV_DONTNEED);
    free(opaque(realloc(block, 5 * MIB)));
    munmap(pages + 2 * MIB, MIB);
    munmap(pages, 2 * MIB);
    syscall(SYS_munmap, hidden, MIB);
    churn();
}

static void changing_memory(void)
{
    struct crowd *changing = crowd_start(2, free_and_unmap), *scanning = crowd_start(1, snapshot);
    for (int round = 0; round < 60; round++)
        free_and_unmap();
    crowd_stop(changing);
    crowd_stop(scanning);
}

enum { NUMBERS = 1 << 17 };

/* The argument says whether to leave the default environment. The records must not differ. */
static void floating_point(void)
{
    const double odd[] = {NAN, __builtin_nans(""), INFINITY, -0.0, 5e-324, 1e308, 0.1, 0.101};
    double *numbers = (double *)filled(NUMBERS * sizeof *numbers);
    for (size_t i = 0; i < NUMBERS; i++)
        numbers[i] =
            i % 1000 ? 0.1 * (double)(1 + (i >> 12)) + 1e-9 * (double)i : odd[i / 1000 % 8];
    feclearexcept(FE_ALL_EXCEPT);
    if (strcmp(arguments[0], "strict") == 0) {
        enum { FLUSH_TO_ZERO = 0x8040 };
        fesetround(FE_UPWARD);
        feenableexcept(FE_ALL_EXCEPT);
        _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
    }
    fenv_t before, after;
    fegetenv(&before);
    REDSPY_ARRAY(numbers);
    snapshot();
    for (int round = 0; round < 200; round++)
        churn();
    free(filled(8 * MIB));
    fegetenv(&after);
    CHECK(before.__mxcsr == after.__mxcsr && before.__control_word == after.__control_word &&
          !fetestexcept(FE_ALL_EXCEPT));
}

CASES(CASE(guard_page), CASE(truncated_file), CASE(untouched_pages), CASE(changing_memory),
      CASE(floating_point))
