/* Reads the symbol table of an ELF file. */
#ifndef REDSPY_OBJECTS_SYMBOLS_H
#define REDSPY_OBJECTS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum symbol_kind { SYMBOL_VARIABLE, SYMBOL_FUNCTION };

struct symbol {
    const char *name; /* valid during the visit */
    uint64_t address; /* in the file: add the module's bias */
    uint64_t bytes;
};

typedef void symbol_visitor(const struct symbol *symbol, void *argument);

/* Visits the defined symbols of a kind in .symtab, else .dynsym. Pure, and safe on any bytes. */
bool symbols_each_in_image(const void *image, size_t bytes, enum symbol_kind kind,
                           symbol_visitor *visit, void *argument);

/* Whether any name there contains `text`: much quicker than a visit. As pure and safe. */
bool symbols_mention_in_image(const void *image, size_t bytes, const char *text);

/* Whether the file has a section whose name starts so. As pure and safe. */
bool symbols_has_section(const void *image, size_t bytes, const char *name);

#endif
