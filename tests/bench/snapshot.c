/* Holds MIB in a list of blocks of BYTES, until its standard input ends. */
#include <sys/prctl.h>
#include <unistd.h>

#include "programs/scan/story.h"

struct node {
    struct node *next;
    uint64_t values[];
};

static struct node *nodes;

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    size_t mib = strtoull(arguments[1], NULL, 10), bytes = strtoull(arguments[2], NULL, 10);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (size_t held = 0; held < mib * MIB; held += bytes + 16) {
        struct node *node = malloc(bytes);
        FILL_BELOW(node->values, bytes / 8 - 1, 50000);
        node->next = nodes;
        nodes = kept(node);
    }
    char order;
    while (write(STDOUT_FILENO, "\n", 1) == 1 && read(STDIN_FILENO, &order, 1) == 1)
        continue;
    return 0;
}
