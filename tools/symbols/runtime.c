#include "symbols/runtime.h"

#include <fnmatch.h>

#include "measure/packaged.h"
#include "symbols/python.h"

static bool matches(const char *text, const char *const *globs)
{
    for (; text && *globs; globs++)
        if ((**globs == '*' || **globs == *text) && !fnmatch(*globs, text, 0))
            return true;
    return false;
}

#define MATCHES(text, ...) matches(text, (const char *const[]){__VA_ARGS__, NULL})

bool runtime_is_loader(const struct binary *binary)
{
    return binary && MATCHES(binary->name, "ld-linux*.so*", "ld-2.*.so");
}

bool runtime_is_libc(const struct binary *binary)
{
    return runtime_is_loader(binary) ||
           (binary && MATCHES(binary->name, "libc.so*", "libc-2.*.so", "libpthread[.-]*"));
}

bool runtime_is_openmp(const struct binary *binary)
{
    return binary && MATCHES(binary->name, "libgomp[.-]*", "libomp[.-]*", "libiomp5[.-]*");
}

bool runtime_is_operator_new(const char *function)
{
    return MATCHES(function, "operator new*", "*std::__1::__libcpp_allocate*",
                   "*std::__1::__libcpp_operator_new*");
}

bool runtime_is_library(const struct binary *binary)
{
    return runtime_is_libc(binary) || runtime_is_openmp(binary) ||
           (binary && MATCHES(binary->name, "libstdc++.so*", "libc++*.so*", "libgfortran[.-]*"));
}

static bool is_allocator_wrapper(const char *function)
{
    return runtime_is_operator_new(function) ||
           MATCHES(function, "x[mc]alloc", "xrealloc*", "x[zn]alloc", "x[in]malloc", "x2*realloc",
                   "xpalloc", "xmemdup", "xstrdup", "xstrndup", "g_malloc*", "g_realloc*",
                   "z[mc]alloc*", "zrealloc*", "ztry*alloc*", "PyMem_*", "_PyMem_*",
                   "PyObject_[MC]alloc", "PyObject_Realloc", "_PyObject_[MC]alloc",
                   "_PyObject_Realloc", "PyDataMem_*", "Perl_safesys*alloc", "__rust_*alloc*",
                   "__rdl_*alloc*");
}

/* A template's name starts with its return type, so its file is the surer sign. */
static bool is_standard_library(const struct frame *frame)
{
    if (frame->file)
        return MATCHES(frame->file, "*/include/c++/*", "/rustc/*", "*/rustlib/src/*",
                       "/rust/deps/*", "*/hashbrown-[0-9]*");
    return MATCHES(frame->function, "std::*", "void std::*", "__gnu_cxx::*", "alloc::*", "core::*",
                   "<alloc::*", "hashbrown::*");
}

bool runtime_is_plumbing(const struct frame *frame)
{
    if (frame->python)
        return python_is_library(frame);
    return frame->fake || runtime_is_library(frame->binary) || is_standard_library(frame) ||
           is_allocator_wrapper(frame->function) ||
           MATCHES(frame->function, "redspy::*"); /* our Fortran module */
}

bool runtime_is_opaque(const char *type_name, const char *member_path)
{
    return MATCHES(type_name, "pthread_*", "*[Mm]utex*", "*[Ss]pin[Ll]ock*", "*rwlock*", "sem_t",
                   "mtx_t", "cnd_t", "omp_*lock_t", "atomic_*", "*atomic<*") ||
           MATCHES(member_path, "_M_*", "*._M_*", "__*_", "*.__*_", "_vptr*", "*._vptr*");
}

bool runtime_is_packaged(const struct binary *binary)
{
    return binary->path && packaged_has_path(binary->path);
}

bool runtime_is_walked(const struct binary *binary)
{
    return (binary->executable || !runtime_is_packaged(binary)) && !runtime_is_library(binary) &&
           !MATCHES(binary->name, "libredspy.so*");
}
