/* Analyses one array and exits with 7. -DOWN_MALLOC links an allocator in. */
#include <stdio.h>

#include "redspy.h"

#ifdef OWN_MALLOC
void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    return __libc_malloc(size);
}
#endif

static int values[] = {0, 0, 0, 5, 5, 0, 7, 0, 0, 0};

int main(void)
{
    REDSPY_ARRAY(values);
    puts("hello");
    return 7;
}
