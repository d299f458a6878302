/* Which functions only pass on a request for memory. */
#include "symbols/wrappers.h"
#include "unit/tap.h"

static const struct {
    bool wraps;
    const char *function, *line;
} cases[] = {
    {true, "srealloc", NULL},
    {true, "smalloc", "void *p = malloc(n);"},
    {true, "checked_malloc", NULL},
    {true, "default_malloc", NULL},
    {true, "my_new", NULL},
    {true, "palloc0", NULL},
    {true, "AllocSetAllocLarge", NULL},
    {true, "sqlite3Malloc", NULL},
    {true, "luaM_realloc_", NULL},
    {true, "safe_alloc.constprop.0", "return calloc(count, size);"},
    {true, "double** LAMMPS_NS::Memory::create<double>(double**&, int, char const*)",
     "TYPE *data = (TYPE *) smalloc(nbytes,name);"},
    {true, "(anonymous namespace)::my_alloc(unsigned long)", NULL},
    {true, "mem_alloc", "T *p = (T *)malloc(n * sizeof(T));"},
    {true, "zone_malloc", "header = malloc(size + sizeof(*header));"},
    {true, "save_calloc", "if ((p = calloc(nelem, elsize)) == NULL)"},
    {true, "hpcg_alloc", "return aligned_alloc(64, bytes);"},
    {true, "pool_alloc", "void *block = malloc(size);"},
    {false, "mesh_alloc", NULL},
    {false, "grid_new", NULL},
    {false, "grid_new", "double *cells = malloc(bytes);"},
    {false, "mesh_alloc", "mesh->cells = xmalloc(bytes);"},
    {false, "matrix_malloc", "return malloc(rows * columns * sizeof(double));"},
    {false, "PairLJ::allocate()", NULL},
    {false, "allocate", NULL},
    {false, "create", NULL},
    {false, "my_new", "return malloc(n * sizeof(struct cell));"},
    {false, "test_realloc", "block = realloc(block, 4096);"},
    {false, "main", "return malloc(size);"},
    {false, "renew_lease", NULL},
    {false, "Table::create(int)", "return new Table(n);"},
};

int main(void)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ok(wrappers_seem_one(cases[i].function, cases[i].line) == cases[i].wraps, "%s %s: %s",
           cases[i].function, cases[i].wraps ? "wraps" : "decides",
           cases[i].line ? cases[i].line : "no source");
    return done_testing();
}
