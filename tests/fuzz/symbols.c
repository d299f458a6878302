/* Reads bytes as an ELF file's symbol table, as the library does inside the host. */
#include <stdlib.h>
#include <string.h>

#include "objects/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_name(const struct symbol *symbol, void *file_bytes)
{
    if (strlen(symbol->name) >= *(size_t *)file_bytes)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    symbols_each_in_image(data, size, SYMBOL_VARIABLE, read_name, &size);
    symbols_each_in_image(data, size, SYMBOL_FUNCTION, read_name, &size);
    symbols_mention_in_image(data, size, "main");
    return 0;
}
