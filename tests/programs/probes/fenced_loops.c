/* Two loops with a fence: one only loads. */
#include <stdatomic.h>

static volatile int values[64], last;

static __attribute__((noinline)) int only_loads(int turns)
{
    int sum = 0;
    for (int i = 0; i < turns; i++) {
        sum += values[i % 64];
        atomic_thread_fence(memory_order_seq_cst);
    }
    return sum;
}

static __attribute__((noinline)) void also_stores(int turns)
{
    for (int i = 0; i < turns; i++) {
        last = values[i % 64];
        atomic_thread_fence(memory_order_seq_cst);
    }
}

int main(int count, char **arguments)
{
    (void)arguments;
    also_stores(100000 * count);
    return only_loads(100000 * count);
}
