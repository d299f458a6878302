/*
 * To name a unit's files, the libdw of elfutils 0.188 decodes and sorts all its lines, which takes
 * 50 ms for sqlite3.c. A reader that needs no lines can have them left out.
 */
#ifndef REDSPY_SYMBOLS_LINE_TABLES_H
#define REDSPY_SYMBOLS_LINE_TABLES_H

#include <elfutils/libdw.h>

/* Makes each table end with its header, in our private mapping. Before any is read. */
void line_tables_keep_only_files(Dwarf *dwarf);

#endif
