#include "analysis/array.h"

#include <errno.h>
#include <string.h>

#include "analysis/array_record.h"
#include "analysis/machine.h"
#include "analysis/refusal.h"
#include "base/memory.h"
#include "base/usage.h"
#include "profile/profile.h"
#include "state/session.h"
#include "state/settings.h"

enum {
    KNOWN_FLAGS = REDSPY_APPROX | REDSPY_FLOAT | REDSPY_SIGNED,
    MAX_NAME_BYTES = 1 << 20,
};

static const char *function_of(const struct array_call *call, bool whole_object)
{
    if (call->by_macro)
        return whole_object ? "REDSPY_ARRAY" : "REDSPY_RANGE";
    return whole_object ? "redspy_analyze_array" : "redspy_analyze_range";
}

#define REFUSE(call, error, ...)                                                                   \
    refusal_explain((call)->caller, error, function_of(call, (call)->whole_object), (call)->name,  \
                    __VA_ARGS__)

static int check_name(const struct array_call *call)
{
    struct array_call unnamed = *call;
    unnamed.name = NULL;
    if (!call->name)
        return REFUSE(&unnamed, EINVAL, "the name is NULL");
    uintptr_t start = (uintptr_t)call->name;
    for (uintptr_t at = start; at - start < MAX_NAME_BYTES; at = page_floor(at) + PAGE_BYTES) {
        if (!memory_is_readable(at, 1))
            return REFUSE(&unnamed, EFAULT, "the name at %p is not readable", call->name);
        if (memchr((const void *)at, '\0', PAGE_BYTES - at % PAGE_BYTES))
            return 0;
    }
    return REFUSE(&unnamed, EINVAL, "the name is longer than 1 MiB");
}

static int check_elements(const struct array_call *call)
{
    size_t size = call->type_size;
    if (call->flags & ~(unsigned)KNOWN_FLAGS)
        return REFUSE(call, EINVAL, "unknown flags %#x", call->flags & ~(unsigned)KNOWN_FLAGS);
    if (call->flags & REDSPY_APPROX && size != sizeof(float) && size != sizeof(double))
        return REFUSE(call, EINVAL,
                      "type_size is %zu; approximate analysis takes 4 (float) or 8 (double)", size);
    if (size != 1 && size != 2 && size != 4 && size != 8)
        return REFUSE(call, EINVAL,
                      "the element size is %zu and must be 1, 2, 4 or 8; for an array of arrays "
                      "pass its first element's address, and for records, %s",
                      size,
                      call->by_macro ? "use REDSPY_FIELD"
                                     : "one field's, with the record's size as the stride");
    if (call->stride < size)
        return REFUSE(call, EINVAL,
                      "the stride, %zu, is below type_size, %zu; it is in bytes, and 0 means "
                      "type_size",
                      call->stride, size);
    if (!call->address && (call->whole_object || call->count))
        return REFUSE(call, EINVAL, "the address is NULL");
    return 0;
}

static size_t result_bytes(const struct redspy_result *result)
{
    return result->size < sizeof *result ? result->size : sizeof *result;
}

static int check_result(const struct array_call *call)
{
    const struct redspy_result *result = call->result;
    if (!result)
        return 0;
    if (!memory_is_readable((uintptr_t)result, sizeof result->size) ||
        !memory_is_writable((uintptr_t)result, result_bytes(result)))
        return REFUSE(call, EFAULT, "the result at %p is not writable", (const void *)result);
    if (result->size < sizeof result->size)
        return REFUSE(call, EINVAL, "result->size is %zu; set it to sizeof *result", result->size);
    return 0;
}

/* Widens the call to every whole element of the object that lies on the address's lane. */
static int cover_object(struct array_call *call, const struct object *object)
{
    if (object->kind == OBJECT_UNKNOWN)
        return REFUSE(call, ENOENT,
                      "no live heap block, anonymous mapping or static variable that redspy knows "
                      "of holds %p; unless it has been freed, use %s",
                      (void *)call->address, function_of(call, false));
    size_t lane = (call->address - object->start) % call->stride;
    size_t room = object->bytes - lane;
    call->address = object->start + lane;
    call->count = room < call->type_size ? 0 : (room - call->type_size) / call->stride + 1;
    return 0;
}

static int check_memory(const struct array_call *call)
{
    size_t span;
    if (!call->count)
        return 0;
    if (__builtin_mul_overflow(call->count - 1, call->stride, &span) ||
        __builtin_add_overflow(span, call->type_size, &span) || call->address + span < span)
        return REFUSE(call, EINVAL, "%zu elements, %zu bytes apart, overflow the address space",
                      call->count, call->stride);

    /* Pages that lie wholly between elements need not be readable, and are not faulted in. */
    bool apart = call->stride > PAGE_BYTES;
    for (size_t i = 0; i < (apart ? call->count : 1); i++)
        if (!memory_is_readable(call->address + i * call->stride, apart ? call->type_size : span))
            return REFUSE(call, EFAULT, "the %zu bytes at %p are not all readable", span,
                          (void *)call->address);
    return 0;
}

/*
 * Usually a size in bytes was given for the count. It may be meant, as over neighbouring variables.
 */
static void warn_of_overrun(const struct array_call *call, struct object *object)
{
    uintptr_t end = call->address + (call->count - 1) * call->stride + call->type_size;
    if (!call->count || object->kind == OBJECT_UNKNOWN || end <= object->start + object->bytes)
        return;
    if (object->kind == OBJECT_HEAP)
        REFUSE(call, 0, "%zu elements run past the end of their heap block of %lu bytes",
               call->count, object->bytes);
    *object = (struct object){.kind = OBJECT_UNKNOWN};
}

static void give_result(struct redspy_result *result, const struct grouping *grouping)
{
    uint64_t elements = grouping->elements;
    struct redspy_result whole = {
        .size = result->size,
        .elements = elements,
        .distinct = grouping->distinct,
        .adjacent = grouping->adjacent,
        .largest_group = grouping->largest_group,
        .redundancy = elements ? (double)(elements - grouping->distinct) / (double)elements : 0,
    };
    memcpy(result, &whole, result_bytes(result));
}

enum {
    SCRATCHY_ELEMENTS = 32768
}; /* from here on, our scratch could pass for the program's peak */

static int analyze(struct array_call *call)
{
    int status;
    if ((status = check_name(call)) || (status = check_elements(call)) ||
        (status = check_result(call)))
        return status;
    struct analysed_array array = {
        .name = call->name, .object = object_at(call->address), .flags = call->flags};
    if ((call->whole_object && (status = cover_object(call, &array.object))) ||
        (status = check_memory(call)))
        return status;
    warn_of_overrun(call, &array.object);

    array.request = (struct grouping_request){
        .first = (const void *)call->address,
        .count = call->count,
        .type_size = call->type_size,
        .stride = call->stride,
        .approximate = call->flags & REDSPY_APPROX,
        .tolerance = settings.tolerance,
        .max_ranges = settings.max_ranges,
    };
    bool takes_scratch = call->count >= SCRATCHY_ELEMENTS;
    if (takes_scratch)
        usage_measure();
    if (!grouping_compute(&array.request, &machine_kernel_tools, &array.grouping))
        return REFUSE(call, ENOMEM, "out of memory for analysing %zu elements", call->count);
    if (profile_is_writable()) {
        array.context = context_capture(call->caller);
        array_record_write(&array);
        profile_note_news();
    }
    if (call->result)
        give_result(call->result, &array.grouping);
    grouping_release(&array.grouping, &machine_kernel_tools);
    if (takes_scratch)
        usage_discount();
    return 0;
}

struct attempt {
    struct array_call call;
    int status;
};

static void analyze_in_session(void *argument)
{
    struct attempt *attempt = argument;
    attempt->status = analyze(&attempt->call);
}

int array_analyze(struct array_call call)
{
    struct attempt attempt = {.call = call};
    if (!call.stride)
        attempt.call.stride = call.type_size;
    if (!session_run(LEDGER_DETECTION, analyze_in_session, &attempt))
        return session_is_possible() ? -ENOMEM : -EAGAIN;
    return attempt.status;
}

int array_analyze_object(const struct machine_frame *caller, const char *name, const void *address,
                         size_t type_size, size_t stride, unsigned flags)
{
    return array_analyze((struct array_call){caller, .whole_object = true, .name = name,
                                             .address = (uintptr_t)address, .type_size = type_size,
                                             .stride = stride, .flags = flags});
}
