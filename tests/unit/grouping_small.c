/* Grouping of short arrays against the definitions, between pages that cannot be read. */
#include <float.h>
#include <sys/mman.h>

#include "unit/grouping_model.h"
#include "unit/missing_vectors.h"

enum { PAGE = 4096, ARENA = 32 * PAGE };

static uint64_t seed = 1;
static char *arena;

static const double tolerances[] = {0.01,  0.5,   0.4999,  1 / 3.0, 0.25,    0.1,    0x1p-7,
                                    1e-4,  1e-6,  0x1p-23, 1e-7,    1e-9,    1e-13,  0x1p-50,
                                    3e-16, 2e-16, 0x1p-52, 0x1p-53, 0x1p-60, 1e-300, DBL_TRUE_MIN};

static size_t below(size_t limit)
{
    return next_random(&seed) % limit;
}

/* The elements touch one guard page or the other, or lie at any alignment. */
static struct grouping_request lay_out(size_t count, size_t width, double tolerance)
{
    size_t stride = below(2) ? width : width + below(25);
    size_t span = count ? (count - 1) * stride + width : 0;
    size_t offsets[] = {0, ARENA - span, below(64)};
    return (struct grouping_request){
        arena + offsets[below(3)],        count, width, stride, tolerance > 0, tolerance,
        (size_t[]){0, 1, 2, 64}[below(4)]};
}

static void fill_from(const struct grouping_request *request, const uint64_t *palette, size_t size)
{
    size_t run = (size_t[]){1, 1, 2, 10, 400}[below(5)], favourites = below(4);
    uint64_t bits = palette[0];
    for (size_t i = 0; i < request->count; i++) {
        if (!below(run))
            bits = palette[below(favourites && below(3) && favourites < size ? favourites : size)];
        set_bits(request, i, bits);
    }
}

static void fill_integers(const struct grouping_request *request)
{
    static uint64_t palette[4096];
    size_t size = 1 + below((size_t)1 << below(13)), shift = below(8 * request->type_size);
    bool sequential = below(2);
    for (size_t i = 0; i < size; i++)
        palette[i] = sequential ? i << shift : next_random(&seed);
    fill_from(request, palette, size);
}

/* Specials, and values crowded around an edge of the format or of one another's tolerance. */
static void fill_floats(const struct grouping_request *request)
{
    static uint64_t palette[1024];
    size_t width = request->type_size, size = 1 + below((size_t)1 << below(11));
    double tiny = width == 4 ? FLT_TRUE_MIN : DBL_TRUE_MIN, t = request->tolerance;
    double normal = width == 4 ? FLT_MIN : DBL_MIN, huge = width == 4 ? FLT_MAX : DBL_MAX;
    double specials[] = {0, INFINITY, NAN, tiny, normal, huge};
    double centres[] = {1,        1,          100,        1.999,  1e-20,
                        3 * tiny, 300 * tiny, 1e6 * tiny, normal, huge / 2};
    double centre = centres[below(LENGTH(centres))], spread = t * (double)(1 << below(7));
    uint64_t sign = (uint64_t)below(2) << (8 * width - 1);
    for (size_t i = 0; i < size; i++) {
        union number earlier = {i ? palette[below(i)] : 0};
        double other = width == 4 ? earlier.narrow : earlier.wide;
        double unit = (double)below(2001) / 1000 - 1;
        uint64_t choices[] = {
            bits_of(specials[below(LENGTH(specials))], width),
            below(4) ? bits_of(NAN, width) + below(9) : next_random(&seed),
            bits_of(other / (below(2) ? 1 + t : 1 - t), width) + below(5) - 2,
            bits_of(centre, width) + below(64),
            bits_of(centre * exp(spread * unit), width),
        };
        size_t choice = below(12);
        palette[i] = choices[choice < 2 ? choice : 2 + choice % 3] ^ (below(4) ? 0 : sign);
    }
    fill_from(request, palette, size);
}

static bool agrees_at_random(size_t count, size_t width, double tolerance)
{
    struct grouping_request request = lay_out(count, width, tolerance);
    (request.approximate ? fill_floats : fill_integers)(&request);
    return agrees(&request);
}

static bool agrees_at_every_length(size_t width, double tolerance)
{
    bool passed = true;
    for (size_t count = 0; count < 2 * 600 && passed; count++)
        passed = agrees_at_random(count / 2, width, tolerance);
    return passed;
}

static bool agrees_often(size_t width, double tolerance)
{
    bool passed = true;
    for (size_t round = 0; round < 80 && passed; round++)
        passed = agrees_at_random(below(3000), width, tolerance);
    return passed;
}

static bool reads(const struct range_list *list, const char *expected)
{
    char text[256] = "";
    for (size_t i = 0; i < list->count && i < 5; i++)
        sprintf(text + strlen(text), "[%lu,%lu]", list->ranges[i].first, list->ranges[i].last);
    return !strcmp(text, expected);
}

static void check_examples(const struct kernel_tools *tools)
{
    const char *path = vectors_name(tools->vectors);
    struct grouping result;
    const int integers[] = {0, 0, 0, 5, 5, 0, 7, 0, 0, 0};
    struct grouping_request request = {integers, 10, 4, 4, false, 0, 64};
    ok(grouping_compute(&request, tools, &result) && result.distinct == 3 &&
           reads(&result.adjacent_indexes, "[1,2][4,4][8,9]") && result.group_count == 2 &&
           reads(&result.groups[0].indexes, "[0,2][5,5][7,9]") &&
           reads(&result.groups[1].indexes, "[3,4]"),
       "%s: the manual's exact example", path);
    grouping_release(&result, tools);

    const double doubles[] = {100, 100.9, 101.8, 100.9, 0, -0.0};
    request = (struct grouping_request){doubles, 6, 8, 8, true, 0.01, 64};
    ok(grouping_compute(&request, tools, &result) && result.distinct == 3 &&
           reads(&result.adjacent_indexes, "[1,3][5,5]") && result.largest_group == 3 &&
           reads(&result.groups[0].indexes, "[0,1][3,3]"),
       "%s: the manual's approximate example", path);
    grouping_release(&result, tools);
}

static bool is_cheap(size_t width, double tolerance)
{
    return agrees_at_random(100, width, tolerance) && scratch.peak < 16 * 1024;
}

int main(void)
{
    arena = (char *)mmap(NULL, ARENA + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED || mprotect(arena += PAGE, ARENA, PROT_READ | PROT_WRITE))
        return 1;
    for (size_t path = 0; path < path_count(); path++)
        check_examples(&paths[path]);
    for (size_t width = 1; width <= 8; width *= 2) {
        ok(agrees_at_every_length(width, 0), "exact, %zu bytes: every length", width);
        ok(agrees_often(width, 0), "exact, %zu bytes: longer arrays", width);
        ok(is_cheap(width, 0), "exact, %zu bytes: 100 elements take under 16 KiB", width);
    }
    for (size_t width = 4; width <= 8; width *= 2) {
        ok(agrees_at_every_length(width, 0.01), "approximate, %zu bytes: every length", width);
        for (size_t i = 0; i < LENGTH(tolerances); i++)
            ok(agrees_often(width, tolerances[i]), "approximate, %zu bytes: tolerance %g", width,
               tolerances[i]);
        ok(is_cheap(width, 0.01), "approximate, %zu bytes: 100 elements take under 16 KiB", width);
    }
    skip_missing_vectors();
    return done_testing();
}
