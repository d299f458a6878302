/* Grows with dips, as under a garbage collector, and then frees all. */
#include <stdio.h>
#include <stdlib.h>

struct cell {
    struct cell *next;
    long mark, age, colour;
};

static struct cell *cells;
static long count;

static void drop_down_to(long rest)
{
    for (struct cell *next; count > rest; count--, cells = next) {
        next = cells->next;
        free(cells);
    }
}

int main(int argument_count, char **arguments)
{
    long most = argument_count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    for (long next_dip = 50000; count < most;) {
        struct cell *cell = malloc(sizeof *cell);
        if (!cell)
            return 1;
        *cell = (struct cell){cells, count % 2, count % 100, count % 3};
        cells = cell;
        if (++count == next_dip) {
            next_dip += next_dip / 2;
            drop_down_to(count - count / 25);
        }
    }
    drop_down_to(0);
    return 0;
}
