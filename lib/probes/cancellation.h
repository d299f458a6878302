/* Lets asynchronous cancellation unwind a thread that it finds in a trampoline. */
#ifndef REDSPY_PROBES_CANCELLATION_H
#define REDSPY_PROBES_CANCELLATION_H

/* Before a thread turns asynchronous cancellation on. Outside a session; leaves errno alone. */
void cancellation_prepare(void);

#endif
