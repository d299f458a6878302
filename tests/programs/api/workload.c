/* workload ANALYSES SMALL_BLOCKS REGISTER_CALLS: amounts of work for the ledger to account for. */
#include <stdlib.h>

#include <redspy.h>

static unsigned long numbers[1 << 18];
static void *volatile latest;

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    for (unsigned long i = 0; i < 1 << 18; i++)
        numbers[i] = i * i;
    for (long left = strtol(arguments[1], NULL, 10); left > 0; left--)
        REDSPY_ARRAY(numbers);
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--)
        latest = calloc(1, 56);
    for (long left = strtol(arguments[3], NULL, 10); left > 0; left--)
        REDSPY_REGS();
    return 0;
}
