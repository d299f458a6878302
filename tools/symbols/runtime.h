/* Tells a program's own code from that of its language's runtime. NULL is none of these. */
#ifndef REDSPY_SYMBOLS_RUNTIME_H
#define REDSPY_SYMBOLS_RUNTIME_H

#include "profile/model.h"

bool runtime_is_libc(const struct binary *binary); /* the dynamic loader too */
bool runtime_is_loader(const struct binary *binary);
bool runtime_is_openmp(const struct binary *binary);
bool runtime_is_library(const struct binary *binary); /* those, and the C++ and Fortran ones */
bool runtime_is_operator_new(const char *function);

/* An allocator's wrapper, a container's insides or a runtime: no place to make a change. */
bool runtime_is_plumbing(const struct frame *frame);

/* A lock, or a member inside a library's class: what it holds at rest is no reason to change it. */
bool runtime_is_opaque(const char *type_name, const char *member_path);

/* It came with the system, and not from the user's build. */
bool runtime_is_packaged(const struct binary *binary);

/* Whether to walk by its types. The system's libraries' take long to read, and tell little. */
bool runtime_is_walked(const struct binary *binary);

#endif
