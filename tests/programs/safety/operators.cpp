// Every form of new and delete, under whichever allocator the program is linked with.
#include <new>

#include "safety.h"

static const std::align_val_t wide{256};

// The test expects each block under its name with this size, and none that has been deleted.
template <class Delete> static void use(const char *name, void *block, size_t bytes, Delete release)
{
    analyse(name, memset(block, 7, bytes));
    release(opaque(block));
    int (*analyse_object)(const char *, const void *, uint32_t, uint32_t, bool);
    REDSPY_LOOK_UP_(analyse_object, redspy_analyze_array);
    CHECK(!analyse_object || analyse_object("deleted", block, 1, 0, false) == -ENOENT);
}

#define EVERY_FORM(new, delete)                                                                    \
    use("plain", new (n), n, [](void *p) { delete (p); });                                         \
    use("sized", new (n), n, [n](void *p) { delete (p, n); });                                     \
    use("nothrow", new (n, std::nothrow), n, [](void *p) { delete (p, std::nothrow); });           \
    use("aligned", new (n, wide), n, [](void *p) { delete (p, wide); });                           \
    use("sized aligned", new (n, wide), n, [n](void *p) { delete (p, n, wide); });                 \
    use("aligned nothrow", new (n, wide, std::nothrow), n,                                         \
        [](void *p) { delete (p, wide, std::nothrow); });

static void every_form()
{
    for (size_t n = 100; n <= 100000; n *= 1000) {
        EVERY_FORM(operator new, operator delete)
        EVERY_FORM(operator new[], operator delete[])
    }
}

static void whose_heap()
{
    if (auto *owns = (int (*)(const void *))dlsym(RTLD_DEFAULT, "MallocExtension_GetOwnership")) {
        enum { OWNED = 1 };
        CHECK(owns(filled(100)) == OWNED && owns(operator new(100)) == OWNED);
        SAY("tcmalloc\n");
    } else if (auto *control = (int (*)(const char *, void *, size_t *, void *, size_t))dlsym(
                   RTLD_DEFAULT, "mallctl")) {
        uint64_t *total;
        size_t size = sizeof total;
        CHECK(control("thread.allocatedp", &total, &size, nullptr, 0) == 0);
        uint64_t before = *total;
        filled(LARGE), opaque(operator new(LARGE));
        CHECK(*total - before == 2 * LARGE);
        SAY("jemalloc\n");
    } else {
        SAY("glibc\n");
    }
}

static int handler_calls;

static void give_up_slowly()
{
    churn();
    if (++handler_calls % 3 == 0)
        std::set_new_handler(nullptr);
}

template <class New> static void exhaust(New allocate)
{
    std::set_new_handler(give_up_slowly);
    try {
        SAY("%p", opaque(allocate((size_t)opaque((void *)(SIZE_MAX / 4)))));
    } catch (const std::bad_alloc &) {
        SAY("bad_alloc");
    }
    SAY(" after %d calls\n", handler_calls);
}

static void out_of_memory()
{
    exhaust([](size_t n) { return operator new(n); });
    exhaust([](size_t n) { return operator new[](n); });
    exhaust([](size_t n) { return operator new(n, wide); });
    exhaust([](size_t n) { return operator new(n, std::nothrow); });
    exhaust([](size_t n) { return operator new[](n, wide, std::nothrow); });
}

CASES(CASE(every_form), CASE(whose_heap), CASE(out_of_memory))
