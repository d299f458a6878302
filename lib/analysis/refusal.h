/* Explains a refused API call on stderr, once for each call site. */
#ifndef REDSPY_ANALYSIS_REFUSAL_H
#define REDSPY_ANALYSIS_REFUSAL_H

#include "context/context.h"

/* Returns -error. `call` names the function and `name` is its first argument. In a session. */
PRINTF_LIKE(5)
int refusal_explain(const struct machine_frame *caller, int error, const char *call,
                    const char *name, const char *format, ...);

#endif
