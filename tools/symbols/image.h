/* Opens the very build of a binary that a profile names, and its debug information. */
#ifndef REDSPY_SYMBOLS_IMAGE_H
#define REDSPY_SYMBOLS_IMAGE_H

#include <elfutils/libdw.h>
#include <gelf.h>

#include "profile/model.h"

/* Zeroed when there is none. */
struct elf_file {
    Elf *elf;
    int descriptor;
    const char *name;
};

struct image {
    struct elf_file main, debug, shared; /* the last is dwz's common file */
    Dwarf *dwarf, *shared_dwarf;
    Dwarf_CFI *unwinding; /* once symbols/catalog.h has asked for it */
    const char *gap;      /* what is missing, or NULL */
};

struct image_wishes {
    bool dwarf;      /* without it, only symbol tables are read and nothing is decompressed */
    bool debuginfod; /* may use the network */
};

/* False, with a gap, if neither the binary nor its debug file is to be had. Close it either way. */
bool image_open(struct image *image, struct pool *pool, const struct binary *binary,
                struct image_wishes wishes);
void image_close(struct image *image);

/* Opens nothing but a regular file: opening a FIFO waits, and opening a device acts on it.
 * Returns 0, or an errno value, which is ENOEXEC for what is no ELF file. */
int image_open_elf(struct elf_file *file, const char *name);
void image_close_elf(struct elf_file *file);

typedef void symbol_visitor(void *argument, const GElf_Sym *symbol, const char *name);

/* Visits the defined symbols that have a name, of both tables. `elf` may be NULL. */
void image_each_symbol(Elf *elf, symbol_visitor *visit, void *argument);

#endif
