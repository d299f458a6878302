#include "symbols/demangle.h"

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Fedora */
#endif
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Rust's legacy mangling writes :: as two dots, so heat..part..Map holds no clone's suffix. */
static bool is_in_rust_path(const char *symbol, const char *mark)
{
    return *mark == '.' && mark > symbol && mark[-1] == '.';
}

const char *demangle_trim(struct pool *pool, const char *symbol)
{
    static const char *const marks[] = {"@",     ".constprop.", ".isra.",     ".part.",
                                        ".cold", ".llvm.",      ".lto_priv.", ".localalias"};
    char *trimmed = pool_copy(pool, symbol);
    for (size_t i = 0; trimmed && i < COUNT_OF(marks); i++) {
        char *mark = strstr(trimmed, marks[i]);
        while (mark && is_in_rust_path(trimmed, mark))
            mark = strstr(mark + 1, marks[i]);
        if (mark && mark != trimmed)
            *mark = '\0';
    }
    return trimmed;
}

/* gfortran writes __module_MOD_name. */
static const char *demangle_fortran(struct pool *pool, const char *symbol)
{
    const char *separator = strncmp(symbol, "__", 2) ? NULL : strstr(symbol + 2, "_MOD_");
    if (!separator)
        return NULL;
    return pool_format(pool, "%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                       separator + strlen("_MOD_"));
}

const char *demangle_symbol(struct pool *pool, const char *symbol)
{
    if (!symbol)
        return NULL;
    symbol = demangle_trim(pool, symbol);
    char *name = cplus_demangle(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO);
    const char *copy = name ? pool_copy(pool, name) : demangle_fortran(pool, symbol);
    free(name);
    return copy;
}
