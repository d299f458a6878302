// Wants nothing of libstdc++ but new and delete, so -lredspy makes the linker drop that library.
#include <redspy.h>

struct alignas(64) wide {
    long values[8];
};

int main()
{
    int *numbers = new int[100]();
    wide *one = new wide();
    int status = redspy_analyze_array("numbers", numbers, 4, 0, false) |
                 redspy_analyze_array("one", one, 8, 0, false) | int(uintptr_t(one) % 64);
    delete[] numbers;
    delete one;
    return status || redspy_analyze_array("freed", one, 8, 0, false) == 0;
}
