/* Functions with the symbols that rustc gives, in its legacy and its v0 mangling. */
#include "redspy.h"

static int values[16];

void legacy(void) __asm__("_ZN4heat4grid4fill17h0123456789abcdefE");
void dotted(void) __asm__(
    "_ZN4core3ptr42drop_in_place$LT$heat..part..cold..Map$GT$17h0123456789abcdefE.llvm.7");
void current(void) __asm__("_RNvNtCs1234_4heat6solver4step");

__attribute__((noinline)) void legacy(void)
{
    REDSPY_ARRAY(values);
}

__attribute__((noinline)) void dotted(void)
{
    legacy();
}

__attribute__((noinline)) void current(void)
{
    dotted();
}

int main(void)
{
    current();
    return 0;
}
