/* Runs a command that may not make memory executable. Exits with 77 if Linux cannot do that. */
#include <sys/prctl.h>
#include <unistd.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

int main(int count, char **arguments)
{
    if (count < 2 || prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0))
        return 77;
    execv(arguments[1], arguments + 1);
    return 1;
}
