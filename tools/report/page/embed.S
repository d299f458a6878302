/* The page, with its styles and scripts inlined, as a C string. */
#include <cet.h>

	.section .rodata
	.globl html_template
html_template:
	.incbin "page.html"
	.byte 0

	.section .note.GNU-stack, "", @progbits
