/* What the grouping tests share: accounted memory, and the definitions written out plainly. */
#ifndef REDSPY_TESTS_GROUPING_MODEL_H
#define REDSPY_TESTS_GROUPING_MODEL_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "unit/tap.h"
#include "values/grouping.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* ---- Memory */

static struct {
    size_t held, peak, calls;
    size_t failing_call; /* counting from 1; 0 for none */
} scratch;

static inline void *must_allocate(size_t bytes)
{
    void *memory;
    if (posix_memalign(&memory, 64, bytes + !bytes))
        abort();
    return memset(memory, 0, bytes);
}

static inline void *acquire_scratch(size_t bytes)
{
    if (++scratch.calls == scratch.failing_call)
        return NULL;
    scratch.held += bytes;
    scratch.peak = scratch.held > scratch.peak ? scratch.held : scratch.peak;
    return must_allocate(bytes);
}

static inline void release_scratch(void *memory, size_t bytes)
{
    scratch.held -= bytes;
    free(memory);
}

static const struct kernel_tools paths[] = {
    {acquire_scratch, release_scratch, VECTORS_NONE},
    {acquire_scratch, release_scratch, VECTORS_AVX2},
    {acquire_scratch, release_scratch, VECTORS_AVX512},
};

static inline size_t path_count(void)
{
    return (size_t)vectors_available() + 1;
}

static inline size_t scratch_limit(const struct grouping_request *request)
{
    return request->count * request->type_size / 4 * 5 + (16 << 20);
}

/* ---- Elements */

static inline uint64_t bits_at(const struct grouping_request *request, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)request->first + index * request->stride, request->type_size);
    return bits;
}

static inline void set_bits(const struct grouping_request *request, size_t index, uint64_t bits)
{
    memcpy((char *)request->first + index * request->stride, &bits, request->type_size);
}

union number {
    uint64_t bits;
    double wide;
    float narrow;
};

static inline uint64_t bits_of(double value, size_t width)
{
    union number number = {0};
    if (width == 4)
        number.narrow = (float)value;
    else
        number.wide = value;
    return number.bits;
}

static inline double value_at(const struct grouping_request *request, size_t index)
{
    union number number = {bits_at(request, index)};
    return request->type_size == 4 ? number.narrow : number.wide;
}

static inline bool matches(const struct grouping_request *request, size_t index, size_t other)
{
    if (!request->approximate)
        return bits_at(request, index) == bits_at(request, other);
    double v = value_at(request, index), u = value_at(request, other);
    return v == u || (isnan(v) && isnan(u)) ||
           (isfinite(v) && isfinite(u) && fabs(v - u) < request->tolerance * fabs(v));
}

/* ---- The model: each element's founder, by index */

static inline void found_by_definition(const struct grouping_request *request, size_t *founder_of)
{
    size_t *founders = must_allocate(request->count * sizeof *founders), count = 0;
    for (size_t i = 0; i < request->count; i++) {
        size_t earliest = 0;
        while (earliest < count && !matches(request, i, founders[earliest]))
            earliest++;
        if (earliest == count)
            founders[count++] = i;
        founder_of[i] = founders[earliest];
    }
    free(founders);
}

/* Exact: the bits. Approximate: a step on a logarithmic scale, so that matches are neighbours. */
static inline uint64_t shelf_of(const struct grouping_request *request, size_t index)
{
    if (!request->approximate)
        return bits_at(request, index);
    double value = fabs(value_at(request, index));
    if (!isfinite(value) || value == 0)
        return 0;
    return (uint64_t)(int64_t)floor(log(value) / fmax(2 * request->tolerance, 1e-12));
}

/* The same, for arrays too long for that: only founders on neighbouring shelves are compared. */
static inline void found_by_shelves(const struct grouping_request *request, size_t *founder_of)
{
    size_t count = request->count, spread = request->approximate;
    size_t *newest = must_allocate(count * sizeof *newest); /* index + 1 */
    size_t *older = must_allocate(count * sizeof *older);
    for (size_t i = 0; i < count; i++) {
        uint64_t shelf = shelf_of(request, i);
        founder_of[i] = i;
        for (uint64_t near = shelf - spread; near != shelf + spread + 1; near++)
            for (size_t at = newest[next_random(&(uint64_t){near}) % count]; at; at = older[at - 1])
                if (at - 1 < founder_of[i] && matches(request, i, at - 1))
                    founder_of[i] = at - 1;
        if (founder_of[i] == i) {
            size_t *list = &newest[next_random(&shelf) % count];
            older[i] = *list;
            *list = i + 1;
        }
    }
    free(newest);
    free(older);
}

/* ---- Comparing a result with the model. These name the first thing that differs, or give NULL. */

static inline bool lists(const struct grouping_request *request, const struct range_list *list,
                         const bool *marked)
{
    size_t ranges = 0;
    for (size_t first = 0, last; first < request->count; first = last + 1) {
        last = first;
        if (!marked[first])
            continue;
        while (last + 1 < request->count && marked[last + 1])
            last++;
        if (request->max_ranges && ranges == request->max_ranges)
            return list->truncated && list->count == ranges;
        if (ranges == list->count || list->ranges[ranges].first != first ||
            list->ranges[ranges].last != last)
            return false;
        ranges++;
    }
    return !list->truncated && list->count == ranges;
}

static inline bool maps(const struct grouping *result, const bool *redundant)
{
    size_t count = result->elements, cells = count < 64 ? count : 64;
    for (size_t cell = 0; cell < cells; cell++) {
        size_t first = count * cell / cells, end = count * (cell + 1) / cells, marked = 0;
        for (size_t i = first; i < end; i++)
            marked += redundant[i];
        /* A sample can be anything, unless the cell is uniform. */
        bool exact = end - first <= 256 || marked == 0 || marked == end - first;
        double error = fabs(100.0 * (double)marked / (double)(end - first) - result->map[cell]);
        if (result->map[cell] > 100 || (exact && error > 0.501))
            return false;
    }
    return result->map_cells == cells;
}

struct model {
    const struct grouping_request *request;
    size_t *founder_of, *members;
    bool *marked, *redundant;
};

/* Consumes the listed groups' entries in model->members. */
static inline const char *compare_groups(const struct model *model, const struct grouping *result)
{
    const struct grouping_request *request = model->request;
    for (size_t listed = 0;; listed++) {
        size_t best = 0;
        for (size_t i = 0; i < request->count; i++)
            best = model->members[i] > model->members[best] ? i : best;
        size_t members = request->count ? model->members[best] : 0;
        if (!listed && members != result->largest_group)
            return "largest_group";
        if (members < 2 || members * 10 <= request->count)
            return listed == result->group_count ? NULL : "group_count";
        const struct value_group *group = &result->groups[listed];
        if (group->members != members || group->bits != bits_at(request, best))
            return "a group";
        for (size_t i = 0; i < request->count; i++) {
            model->marked[i] = model->founder_of[i] == best;
            model->redundant[i] |= model->marked[i];
        }
        if (!lists(request, &group->indexes, model->marked))
            return "a group's ranges";
        model->members[best] = 0;
    }
}

static inline const char *compare(const struct model *model, const struct grouping *result)
{
    const struct grouping_request *request = model->request;
    size_t distinct = 0, adjacent = 0;
    for (size_t i = 0; i < request->count; i++) {
        model->members[i] = 0;
        model->members[model->founder_of[i]]++;
        distinct += model->founder_of[i] == i;
        model->redundant[i] = i && matches(request, i, i - 1);
        adjacent += model->redundant[i];
    }
    if (result->elements != request->count || result->distinct != distinct)
        return "distinct";
    if (result->adjacent != adjacent ||
        !lists(request, &result->adjacent_indexes, model->redundant))
        return "adjacent";
    const char *fault = compare_groups(model, result);
    return fault ? fault : maps(result, model->redundant) ? NULL : "map";
}

/* Whether every path agrees with the model, within the scratch limit, and returns all memory. */
static inline bool agrees(const struct grouping_request *request)
{
    size_t count = request->count;
    struct model model = {request, must_allocate(count * sizeof(size_t)),
                          must_allocate(count * sizeof(size_t)), must_allocate(count),
                          must_allocate(count)};
    (count <= 3000 ? found_by_definition : found_by_shelves)(request, model.founder_of);
    const char *fault = NULL;
    for (size_t path = 0; path < path_count() && !fault; path++) {
        struct grouping result;
        scratch.peak = 0;
        fault =
            grouping_compute(request, &paths[path], &result) ? compare(&model, &result) : "failure";
        grouping_release(&result, &paths[path]);
        if (scratch.held || (request->max_ranges && scratch.peak > scratch_limit(request)))
            fault = "scratch";
        if (fault)
            printf("# %s: path %zu, %zu elements of %zu bytes, stride %zu, tolerance %g\n", fault,
                   path, count, request->type_size, request->stride, request->tolerance);
    }
    free(model.founder_of);
    free(model.members);
    free(model.marked);
    free(model.redundant);
    return !fault;
}

#endif
