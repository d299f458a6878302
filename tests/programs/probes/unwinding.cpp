// Unwinds through probed code: exceptions, one thrown from a SIGFPE handler, and cancellation.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <initializer_list>
#include <pthread.h>

#include "probes.h"

struct Witness {
    const char *name;
    ~Witness()
    {
        std::puts(name);
    }
};

static volatile int zero, three = 3;
static std::atomic<long> rounds;

static NOINLINE int throws_after_dividing(int value)
{
    Witness witness{"thrower"};
    throw value / three;
}

static NOINLINE int divides_by_zero(int value)
{
    Witness witness{"divider"};
    return value / zero;
}

static NOINLINE void spin()
{
    for (uint64_t i = 0;; i++)
        rounds.store(static_cast<long>(divide(i, 1)), std::memory_order_relaxed);
}

static void (*volatile spin_pointer)() = spin;

static void *cancelled(void *)
{
    Witness witness{"cancelled"};
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    spin_pointer();
    return nullptr;
}

int main()
{
    struct sigaction action = {};
    action.sa_handler = [](int) { throw -1; };
    action.sa_flags = SA_NODEFER;
    sigaction(SIGFPE, &action, nullptr);
    for (auto function : {throws_after_dividing, divides_by_zero}) {
        try {
            function(12);
        } catch (int caught) {
            std::printf("caught %d\n", caught / three);
        }
    }
    for (int i = 0; i < 40; i++) {
        pthread_t thread;
        rounds = 0;
        pthread_create(&thread, nullptr, cancelled, nullptr);
        while (rounds < 100000) {
        }
        pthread_cancel(thread);
        pthread_join(thread, nullptr);
    }
}
