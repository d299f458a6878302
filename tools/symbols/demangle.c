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

struct phrase demangle_bare(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char kept[sizeof(struct phrase)];
    size_t length = 0, depth = 0;
    if (*name == '<')
        return phrase_safe(name);
    for (const char *next = name; *next && length < sizeof kept - 1; next++) {
        if (!strncmp(next, anonymous, strlen(anonymous))) {
            next += strlen(anonymous) - 1;
        } else if (!depth && !strncmp(next, "operator", strlen("operator")) && next[8] != '_') {
            size_t rest = next[8] ? 9 + strcspn(next + 9, "(") : 8;
            return phrase_format("%.*s%.*s", (int)length, kept, (int)rest, next);
        } else if (*next == '<' || *next == '(') {
            depth++;
        } else if (depth) {
            depth -= *next == '>' || *next == ')';
        } else if (!strncmp(next, " const", strlen(" const")) && next > name && next[-1] == ')') {
            next += strlen(" const") - 1;
        } else if (*next == ' ' && strchr(next, '<')) {
            length = 0;
        } else {
            kept[length++] = *next;
        }
    }
    while (length && kept[length - 1] == ':') /* Rust's name::<T> */
        length--;
    kept[length] = '\0';
    return phrase_safe(length ? kept : name);
}
