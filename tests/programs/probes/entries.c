/* Calls each generated function with each of its entry points. */
#include <stdint.h>
#include <stdio.h>

extern const struct {
    uint64_t (*function)(const void *label);
    const void *label;
} entries[];

int main(void)
{
    for (size_t i = 0; entries[i].function; i++)
        printf("%lx\n", entries[i].function(entries[i].label));
}
