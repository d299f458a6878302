// A C++ plug-in for a C host. Both functions break when libunwind's _Unwind_* replace libgcc's.
#include <mutex>
#include <stdexcept>
#include <vector>

#include "safety.h"

extern "C" void throw_through_call_once()
{
    static std::once_flag once;
    try {
        std::call_once(once, [] {
            std::vector<char> block(LARGE, 7);
            throw std::runtime_error("caught");
        });
    } catch (const std::exception &error) {
        SAY("%s\n", error.what());
    }
}

struct noisy {
    ~noisy()
    {
        SAY("destroyed\n");
    }
};

static void *leave_early(void *)
{
    noisy guard;
    churn();
    pthread_exit(nullptr);
}

extern "C" void exit_thread()
{
    in_thread(leave_early, nullptr);
}
