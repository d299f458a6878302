/* The interpreter as it is built with --enable-shared: all of it is in libpython. */
int Py_BytesMain(int count, char **arguments);

int main(int count, char **arguments)
{
    return Py_BytesMain(count, arguments);
}
