/* loops KIND COUNT: nothing but divisions, or fences with little or much work between. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

volatile uint64_t divisor = 1000, stored;

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    const char *kind = arguments[1];
    uint64_t rounds = strtoull(arguments[2], NULL, 10), sum = 0;
    if (!strcmp(kind, "one"))
        for (uint64_t i = 0; i < rounds; i++)
            sum += i / divisor;
    if (!strcmp(kind, "many"))
        for (uint64_t i = 1; i <= rounds; i++)
            sum += rounds / i;
    if (!strcmp(kind, "narrow"))
        for (uint32_t i = 0; i < rounds; i++)
            sum += i / (i % 16 + 1);
    if (!strcmp(kind, "fence"))
        for (uint64_t i = 0; i < rounds; i++) {
            stored = i;
            atomic_thread_fence(memory_order_seq_cst);
            sum += divisor;
        }
    if (!strcmp(kind, "sparse"))
        for (uint64_t i = 0; i < rounds; i++) {
            for (int n = 0; n < 300; n++)
                stored = sum = sum * sum + i;
            atomic_thread_fence(memory_order_seq_cst);
            sum += divisor;
        }
    printf("%lu\n", sum);
}
