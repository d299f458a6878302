// Returns 0 if a failing new runs the handler and then throws.
#include <new>

static int handled;

extern "C" int exhaust()
{
    std::set_new_handler([] {
        handled++;
        std::set_new_handler(nullptr);
    });
    try {
        void *volatile block = operator new(1UL << 60);
        return block ? 1 : 2;
    } catch (const std::bad_alloc &) {
        return handled == 1 ? 0 : 3;
    }
}
