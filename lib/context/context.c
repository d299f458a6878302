/* Walks a stack by the rules that unwind_rules.c has found, and names it by a node of the tree. */
#include "context/context.h"

#include "base/host.h"
#include "base/memory.h"
#include "context/points.h"
#include "context/tree.h"
#include "state/health.h"
#include "state/session.h"
#include "state/thread.h"

enum { FRAMES_IN_FULL_TREE = 4, LARGEST_TESTED_GAP = 1 << 20 };

struct path {
    uint32_t points[CONTEXT_MAX_DEPTH]; /* leaf first */
    size_t depth;
    uint32_t root;
};

/* Tests a word that lies outside the pages known to be this thread's stack, and widens those. */
static NOINLINE bool admit_stack_word(uintptr_t address)
{
    uintptr_t low = page_floor(address), high = page_ceiling(address + sizeof(uintptr_t));
    uintptr_t known_low = this_thread.stack_low, known_high = this_thread.stack_high;
    if (high <= low)
        return false;
    if (high > known_high && high - known_high <= LARGEST_TESTED_GAP &&
        memory_is_readable(known_high, high - known_high))
        low = known_low;
    else if (low < known_low && known_low - low <= LARGEST_TESTED_GAP &&
             memory_is_readable(low, known_low - low))
        high = known_high;
    else if (!memory_is_readable(low, high - low))
        return false;
    /* A signal handler that walks another stack meanwhile must not see one end of each. */
    this_thread.stack_high = 0;
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.stack_low = low;
    atomic_signal_fence(memory_order_seq_cst);
    this_thread.stack_high = high;
    return true;
}

/* Unwind tables can be wrong, in assembly above all, so no address that they give is trusted. */
ALWAYS_INLINE bool evaluate(struct place place, const struct machine_frame *frame,
                            uintptr_t caller_sp, uintptr_t *value)
{
    uintptr_t base = place.base == BASE_SP   ? frame->sp
                     : place.base == BASE_BP ? frame->bp
                                             : caller_sp;
    uintptr_t address = base + (uintptr_t)(intptr_t)place.offset;
    if (!place.load) {
        *value = address;
        return true;
    }
    bool known = address >= this_thread.stack_low && address < this_thread.stack_high;
    if (unlikely(address % sizeof(uintptr_t) || (!known && !admit_stack_word(address))))
        return false;
    *value = *(const uintptr_t *)address + (uintptr_t)(intptr_t)place.addend;
    return true;
}

ALWAYS_INLINE bool step(const struct unwind_rule *rule, struct machine_frame *frame)
{
    struct machine_frame caller = {0};
    if (!evaluate(rule->sp, frame, 0, &caller.sp) ||
        !evaluate(rule->ip, frame, caller.sp, &caller.ip) ||
        (rule->bp.base != BASE_UNKNOWN && !evaluate(rule->bp, frame, caller.sp, &caller.bp)))
        return false;
    if (caller.ip < PAGE_BYTES || (intptr_t)caller.ip < 0 ||
        (rule->kind == RULE_CALL && caller.sp <= frame->sp))
        return false;
    caller.ip -= rule->kind == RULE_CALL;
    *frame = caller;
    return true;
}

/* False at an instruction that has no point yet, unless `adding`, or if memory ran out. */
ALWAYS_INLINE bool walk(struct machine_frame frame, size_t limit, bool adding, struct path *path)
{
    const struct module *checked = NULL;
    path->depth = 0;
    path->root = TREE_PARTIAL_ROOT;
    for (size_t steps = 0; steps < CONTEXT_MAX_DEPTH; steps++) {
        const struct code_point *point = points_find(frame.ip);
        const struct module *module = point ? point->module : NULL;
        bool trusted = module && (module->permanent || module == checked);
        if (!trusted && !(point && point_is_current(point))) {
            point = adding ? points_intern(frame.ip) : NULL;
            if (!point)
                return false;
            module = point->module;
        }
        if (!trusted)
            checked = module;
        if (!module || !module->ours)
            path->points[path->depth++] = point->id;
        if (point->rule.kind == RULE_OUTERMOST)
            path->root = TREE_WHOLE_ROOT;
        if (point->rule.kind < RULE_CALL || path->depth == limit || !step(&point->rule, &frame))
            break;
    }
    return true;
}

ALWAYS_INLINE context_id descend(const struct path *path, bool adding)
{
    uint32_t node = path->root;
    for (size_t frame = path->depth; frame-- > 0;) {
        uint32_t point = path->points[frame];
        node = adding ? tree_intern(node, point) : tree_find(node, point);
        if (!node)
            break;
    }
    return path->depth ? node : 0;
}

/* Once the tree is full, a stack that it does not hold is known by its innermost frames alone. */
ALWAYS_INLINE context_id name_stack(const struct machine_frame *frame, size_t limit, bool adding)
{
    struct path path;
    if (!walk(*frame, limit, adding, &path))
        return 0;
    bool full = tree_is_full();
    context_id context = descend(&path, adding && !full);
    if (!context && full) {
        path.depth = path.depth < FRAMES_IN_FULL_TREE ? path.depth : FRAMES_IN_FULL_TREE;
        path.root = TREE_PARTIAL_ROOT;
        context = descend(&path, adding);
    }
    return context;
}

struct capture {
    const struct machine_frame *frame;
    size_t limit;
    context_id context;
};

static NOINLINE void capture_new(void *argument)
{
    struct capture *capture = argument;
    capture->context = name_stack(capture->frame, capture->limit, true);
    if (!capture->context && !host_is_our_address(capture->frame->ip))
        health_report_loss("out of memory for calling contexts");
}

static context_id capture(const struct machine_frame *frame, size_t limit)
{
    struct capture capture = {frame, limit, name_stack(frame, limit, false)};
    if (likely(capture.context))
        return capture.context;
    if (this_thread.inside)
        capture_new(&capture);
    else
        session_try(LEDGER_INSTRUMENTATION, capture_new, &capture);
    return capture.context;
}

context_id context_capture(const struct machine_frame *frame)
{
    return capture(frame, CONTEXT_MAX_DEPTH);
}

context_id context_of_instruction(uintptr_t address)
{
    return capture(&(struct machine_frame){.ip = address}, 1);
}
