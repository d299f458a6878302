#include "report/protobuf.h"

enum wire_type { WIRE_VARINT = 0, WIRE_COUNTED = 2 };

static void add_varint(struct protobuf *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *LIST_ADD(message->pool, message->bytes) = (unsigned char)(value | 0x80);
    *LIST_ADD(message->pool, message->bytes) = (unsigned char)value;
}

void protobuf_integer(struct protobuf *message, unsigned field, uint64_t value)
{
    add_varint(message, field << 3 | WIRE_VARINT);
    add_varint(message, value);
}

void protobuf_bytes(struct protobuf *message, unsigned field, const void *bytes, size_t count)
{
    add_varint(message, field << 3 | WIRE_COUNTED);
    add_varint(message, count);
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(message->pool, message->bytes) = ((const unsigned char *)bytes)[i];
}

void protobuf_message(struct protobuf *message, unsigned field, const struct protobuf *inner)
{
    protobuf_bytes(message, field, inner->bytes.items, inner->bytes.count);
}
