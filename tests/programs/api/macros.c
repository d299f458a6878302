/* The macros, with element types of each kind. Valid as C11 and as C++11. */
#include <stdio.h>

#include <redspy.h>

static double reals[4] = {1, 1.001, 1.002, 1.003};
static const float floats[4] = {0.5F, 0.5F, 0.5F, 0.5F};
static struct {
    double position;
    int kind;
} records[2] = {{1, -3}, {2, -3}};
static short negatives[4] = {-1, -1, -1, -1};

__attribute__((noinline)) static void last_statement(void)
{
    REDSPY_ARRAY(floats);
}

int main(void)
{
    unsigned char on_stack[3] = {255, 255, 255};
    const short *cursor = negatives;
    REDSPY_ARRAY(reals); /* first */
    last_statement();
    REDSPY_RANGE(on_stack, 3);
    REDSPY_RANGE(cursor++, 2); /* NOLINT: it is evaluated once, as the output shows */
    REDSPY_FIELD(records, 2, kind);
    REDSPY_REGS();
    printf("%d\n", (int)(cursor - negatives));
    return 0;
}
