/* Follows a thread from a fence on, one instruction at a time, within a budget. */
#ifndef REDSPY_PROBES_STEPPING_H
#define REDSPY_PROBES_STEPPING_H

#include <ucontext.h>

#include "probes/hit.h"
#include "probes/site.h"
#include "probes/trace.h"

/*
 * Whether the budget allows another trace, of which part is kept for fences that have had none. If
 * so, returns one to begin. In a session.
 */
struct trace *stepping_prepare(bool is_first);

/* At a fence's hit, outside the session. The stepping starts with stepping_resume. */
void stepping_begin(struct trace *trace, const struct site *site);

/* At a fence's hit, if this thread is being stepped or about to be. */
void stepping_note_context(context_id context);

/* At the end of every hit that reaches C. Probes themselves run without the trap flag. */
void stepping_resume(const struct site *site, struct hit *hit);

bool stepping_is_active(void);

/* From the handler of a single-step trap, if this thread is being stepped. */
void stepping_step(ucontext_t *context);

/* Ends this thread's trace, if it has one, and clears the trap flag in a signal's context. */
void stepping_interrupt(ucontext_t *context);

/* Whether a trace of this thread has ever been ended while a probe was running. */
bool stepping_was_interrupted(void);

const struct trace *stepping_traces(void);
void stepping_restart_in_child(void);

#endif
