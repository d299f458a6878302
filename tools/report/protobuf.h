/* As much of the wire format of protocol buffers as it takes to write integers and messages. */
#ifndef REDSPY_REPORT_PROTOBUF_H
#define REDSPY_REPORT_PROTOBUF_H

#include <stdint.h>

#include "base/pool.h"

/* An encoded message. Starts zeroed, but for its pool. Fields may be added in any order. */
struct protobuf {
    struct pool *pool;
    LIST(unsigned char) bytes;
};

void protobuf_integer(struct protobuf *message, unsigned field, uint64_t value);
void protobuf_bytes(struct protobuf *message, unsigned field, const void *bytes, size_t count);
void protobuf_message(struct protobuf *message, unsigned field, const struct protobuf *inner);

#endif
