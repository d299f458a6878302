/* An MPI program. With "abort", rank 1 ends the job early; with "tidy", the table is freed; with
 * "fail", all exit with 3. */
#include <mpi.h>
#include <string.h>

#include "programs/many/arrays.h"

static const size_t bytes = 4 * (size_t)MIB;

KEPT void make_halo(int rank)
{
    size_t size = (size_t)(rank + 1) * MIB;
    fill_constant(malloc(size), size, 2.5);
}

KEPT void *make_table(void)
{
    fill_noise(malloc(bytes), bytes, 100);
    return newest;
}

KEPT void make_codes(void)
{
    fill_small(malloc(bytes), bytes, 200);
}

KEPT void make_own_part(int rank)
{
    fill_noise(malloc(bytes), bytes, (uint64_t)rank);
}

/* What the advice leads to. Every rank writes it, so that it is resident in each. */
KEPT MPI_Win make_window(int rank)
{
    MPI_Win window;
    MPI_Aint size;
    void *base;
    int unit;
    MPI_Win_allocate_shared(rank ? 0 : (MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                            &window);
    MPI_Win_shared_query(window, 0, &size, &unit, &base);
    fill_noise(base, bytes, 300);
    return window;
}

int main(int count, char **arguments)
{
    int rank, sum;
    MPI_Init(&count, &arguments);
    const char *mode = arguments[count - 1];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    make_halo(rank);
    void *table = make_table();
    make_codes();
    make_own_part(rank);
    make_window(rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 1 && !strcmp(mode, "abort"))
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (!strcmp(mode, "tidy"))
        free(table);
    if (!rank)
        printf("sum %d\n", sum);
    MPI_Finalize();
    return strcmp(mode, "fail") ? 0 : 3;
}
