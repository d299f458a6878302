/* OpenMP loops and tasks that allocate. */
#include <stdio.h>
#include <stdlib.h>

static long sum_of_block(int count)
{
    long sum = 0, *block = malloc((size_t)count * sizeof *block);
    for (int i = 0; block && i < count; i++)
        block[i] = i % 7;
    for (int i = 0; block && i < count; i++)
        sum += block[i];
    free(block);
    return sum;
}

int main(void)
{
    long total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
    for (int i = 1; i <= 400; i++)
        total += sum_of_block(i * 1000);
#pragma omp parallel
#pragma omp single
    for (int i = 1; i <= 200; i++)
#pragma omp task
        __atomic_add_fetch(&total, sum_of_block(i * 100), __ATOMIC_RELAXED);
    printf("%ld\n", total);
    return 0;
}
