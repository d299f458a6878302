/* Passes for an interpreter of a version that is yet to come, whose frames must be left alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 8 << 20 };

char PyCode_Type[512];
char *kept;

const char *Py_GetVersion(void)
{
    return "3.99.0 (main)";
}

int Py_IsInitialized(void)
{
    return 1;
}

void *PyGILState_GetThisThreadState(void)
{
    abort();
}

__attribute__((noinline)) void PyEval_EvalCode(void)
{
    kept = malloc(BYTES);
    if (kept)
        memset(kept, 7, BYTES);
}

int main(void)
{
    PyEval_EvalCode();
    return !kept;
}
