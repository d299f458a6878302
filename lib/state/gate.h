/* Lets any number of threads in until someone closes it. Open when zeroed. */
#ifndef REDSPY_STATE_GATE_H
#define REDSPY_STATE_GATE_H

#include <stdbool.h>
#include <stdint.h>

struct gate {
    _Atomic uint32_t state;
};

#define GATE_FOREVER UINT64_MAX

/* False if it stayed closed for that long. */
bool gate_enter(struct gate *gate, uint64_t patience_ns);
void gate_leave(struct gate *gate);

/* Waits until everyone inside has left. It stays closed until all who closed it have opened it. */
void gate_close(struct gate *gate);
void gate_open(struct gate *gate);

#endif
