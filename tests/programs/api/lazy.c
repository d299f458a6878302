/* The first call of a lazily bound program, with values in registers that the loader clobbers. */
#include <redspy.h>

int main(void)
{
    register long r10 __asm__("r10") = 0x1234567, r11 __asm__("r11") = 0x1234567;
    __asm__ volatile("" : "+r"(r10), "+r"(r11));
    REDSPY_REGS();
    __asm__ volatile("" : "+r"(r10), "+r"(r11));
    int changed = r10 != 0x1234567 || r11 != 0x1234567;
    redspy_analyze_regs();
    return changed;
}
