/* More links than a snapshot walks, and then as large blocks that are none. Waits for its input. */
#include <sys/prctl.h>
#include <unistd.h>

#include "types.h"

struct link {
    struct link *next;
    uint64_t key[2];
};

struct link *links;

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (size_t i = 0; i < 1000000; i++) {
        uint64_t *other = malloc(3 * sizeof *other); /* as large as a link */
        other[0] = other[1] = other[2] = random_bits();
        KEEP(other);
    }
    for (size_t i = 0; i < 4000000; i++) {
        struct link *link = malloc(sizeof *link);
        *link = (struct link){links, {random_bits(), random_bits()}};
        links = link;
    }
    char order;
    return write(STDOUT_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &order, 1) != 0;
}
