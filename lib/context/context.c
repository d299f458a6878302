/* Walks a stack by the rules that unwind_rules.c has found, and names it by a node of the tree. */
#include "context/context.h"

#include <string.h>

#include "base/host.h"
#include "base/memory.h"
#include "context/memo.h"
#include "context/points.h"
#include "context/python.h"
#include "context/trail.h"
#include "context/tree.h"
#include "state/health.h"
#include "state/session.h"
#include "state/thread.h"
#include "values/mixer.h"

enum { FRAMES_IN_FULL_TREE = 4, MOST_FOLDED_STEPS = 4096, LARGEST_TESTED_GAP = 1 << 20 };

struct path {
    uint32_t points[CONTEXT_MAX_DEPTH]; /* leaf first */
    size_t depth;
    uint32_t root;
    struct trail trail;
};

/* What a walk is to make of a stack. */
struct shape {
    size_t limit;
    struct functions *folded; /* room for folding it, or NULL */
    bool cuts_import;         /* at the user's statement; it needs `folded` */
};

/* The functions of a path's points, and a filter that most others do not pass. */
struct functions {
    uint32_t of_point[CONTEXT_MAX_DEPTH];
    uint64_t filter[4];
    size_t floor; /* the path is never cut back below this depth */
};

/* Adds a point, unless its function is on the path: that is then cut back to it. */
ALWAYS_INLINE void add_folded(struct path *path, struct functions *functions,
                              const struct code_point *point)
{
    uint32_t function =
        point->rule.function + (point->module ? point->module->id * 0x9e3779b1U : 0);
    uint32_t bit = function * 0x9e3779b1U >> 24;
    if (unlikely(functions->filter[bit / 64] >> bit % 64 & 1) && point->rule.kind == RULE_CALL)
        for (size_t frame = functions->floor; frame < path->depth; frame++)
            if (functions->of_point[frame] == function) {
                path->depth = frame + 1;
                return;
            }
    functions->filter[bit / 64] |= (uint64_t)1 << bit % 64;
    functions->of_point[path->depth] = function;
    path->points[path->depth++] = point->id;
}

ALWAYS_INLINE void empty(struct path *path, struct functions *functions)
{
    path->depth = 0;
    if (functions) {
        memset(functions->filter, 0, sizeof functions->filter);
        functions->floor = 0;
    }
}

static bool keeps_recursion;

void context_start(void)
{
    extern void *__libc_stack_end;
    this_thread.stack_low = this_thread.stack_high = page_ceiling((uintptr_t)__libc_stack_end);
}

/*
 * Tests a word outside the pages known to be the thread's own stack, and widens those if it joins
 * them. Any other stack, a coroutine's say, may be unmapped later, so its page is trusted only for
 * this walk.
 */
static NOINLINE bool admit_stack_word(uintptr_t address, uintptr_t *tested_page)
{
    uintptr_t page = page_floor(address);
    if (page == *tested_page)
        return true;
    /* glibc puts a thread's control block at the top of its stack. */
    if (!this_thread.stack_high) {
        this_thread.stack_low = (uintptr_t)__builtin_thread_pointer();
        atomic_signal_fence(memory_order_seq_cst);
        this_thread.stack_high = this_thread.stack_low;
    }
    uintptr_t low = this_thread.stack_low;
    /* The nearest page first: a guard page there ends the test at once. */
    if (page < low && low - page <= LARGEST_TESTED_GAP && !this_thread.stack_is_whole) {
        while (low > page && memory_is_readable(low - 1, 1))
            low = page_floor(low - 1);
        this_thread.stack_low = low;
        this_thread.stack_is_whole = low > page;
        if (low == page)
            return true;
    }
    if (!memory_is_readable(page, 1))
        return false;
    *tested_page = page;
    return true;
}

ALWAYS_INLINE uintptr_t address_of(struct place place, const struct machine_frame *frame,
                                   uintptr_t caller_sp)
{
    uintptr_t base = place.base == BASE_SP   ? frame->sp
                     : place.base == BASE_BP ? frame->bp
                                             : caller_sp;
    return base + (uintptr_t)(intptr_t)place.offset;
}

/* Unwind tables can be wrong, in assembly above all, so no address that they give is trusted. */
ALWAYS_INLINE bool evaluate(struct place place, const struct machine_frame *frame,
                            uintptr_t caller_sp, uintptr_t *tested_page, uintptr_t *value)
{
    uintptr_t address = address_of(place, frame, caller_sp);
    if (!place.load) {
        *value = address;
        return true;
    }
    bool known = address >= this_thread.stack_low && address < this_thread.stack_high;
    if (unlikely(address % sizeof(uintptr_t) ||
                 (!known && !admit_stack_word(address, tested_page))))
        return false;
    *value = *(const uintptr_t *)address + (uintptr_t)(intptr_t)place.addend;
    return true;
}

/* Most functions keep anything in bp, so a saved one is on the trail only once a rule needs it. */
ALWAYS_INLINE void trace_step(const struct unwind_rule *rule, const struct machine_frame *frame,
                              uintptr_t caller_sp, struct trail *trail)
{
    if (rule->kind != RULE_CALL || !rule->ip.load)
        trail_give_up(trail);
    if (rule->sp.base == BASE_BP || rule->ip.base == BASE_BP ||
        (rule->bp.base == BASE_BP && rule->bp.load))
        trail_add(trail, trail->bp_from);
    if (rule->sp.load)
        trail_add(trail, address_of(rule->sp, frame, 0));
    trail_add(trail, address_of(rule->ip, frame, caller_sp));
    if (rule->bp.load)
        trail->bp_from = address_of(rule->bp, frame, caller_sp);
}

ALWAYS_INLINE bool step(const struct unwind_rule *rule, struct machine_frame *frame,
                        uintptr_t *tested_page, struct trail *trail)
{
    struct machine_frame caller = {0};
    if (!evaluate(rule->sp, frame, 0, tested_page, &caller.sp) ||
        !evaluate(rule->ip, frame, caller.sp, tested_page, &caller.ip) ||
        (rule->bp.base != BASE_UNKNOWN &&
         !evaluate(rule->bp, frame, caller.sp, tested_page, &caller.bp)))
        return false;
    if (caller.ip < PAGE_BYTES || (intptr_t)caller.ip < 0 ||
        (rule->kind == RULE_CALL && caller.sp <= frame->sp))
        return false;
    if (trail->count <= TRAIL_MOST_WORDS)
        trace_step(rule, frame, caller.sp, trail);
    caller.ip -= rule->kind == RULE_CALL;
    *frame = caller;
    return true;
}

/* How far a walk has got with the thread's Python frames. */
struct python_frames {
    struct python_walk walk;
    size_t steps;
    const struct python_point *import; /* if the path was cut there */
    bool begun, any, interrupted;
};

/*
 * Adds the runs of Python frames that lie below `sp`. Only the user's own recursion folds away the
 * user's frames: a library's function often stands both inside and outside them.
 */
static NOINLINE bool add_python(struct python_frames *python, uintptr_t sp, struct shape shape,
                                bool adding, struct path *path)
{
    if (!python->begun) {
        python->walk = python_begin(python->interrupted);
        python->begun = true;
        this_thread.is_importing = false;
        python->any = python->walk.frame;
        if (shape.cuts_import && !python_skip_import(&python->walk, adding, &python->import))
            return false;
        if (python->import) {
            empty(path, shape.folded);
            add_folded(path, shape.folded, &python->import->point);
            path->root = TREE_WHOLE_ROOT;
        }
    }
    while (python->walk.frame && python->walk.anchor < sp && path->depth < shape.limit &&
           python->steps++ < MOST_FOLDED_STEPS) {
        struct python_place place;
        if (!python_step(&python->walk, &place))
            continue;
        struct python_point *line = python_point_at(&python_found, &place, adding);
        if (!line)
            return false;
        python_note_line(&python->walk, line, place.globals);
        if (line->point.id && !shape.folded) {
            path->points[path->depth++] = line->point.id;
        } else if (line->point.id) {
            shape.folded->floor = line->own ? 0 : shape.folded->floor;
            add_folded(path, shape.folded, &line->point);
            shape.folded->floor = line->own ? path->depth : shape.folded->floor;
        }
    }
    return true;
}

/* False at an instruction that has no point yet, unless `adding`, or if memory ran out. */
ALWAYS_INLINE bool walk(struct machine_frame frame, struct shape shape, bool adding,
                        struct path *path)
{
    struct python_frames python = {0};
    const struct module *interpreter = shape.limit > 1 ? python_module : NULL;
    const struct module *checked = NULL;
    uintptr_t tested_page = UINTPTR_MAX;
    empty(path, shape.folded);
    path->root = TREE_PARTIAL_ROOT;
    path->trail.first_sp = frame.sp;
    path->trail.bp_from = path->trail.count = 0;
    if (!shape.folded || shape.cuts_import)
        trail_give_up(&path->trail);
    for (size_t steps = 0; steps < (shape.folded ? MOST_FOLDED_STEPS : CONTEXT_MAX_DEPTH);
         steps++) {
        const struct code_point *point = points_find(frame.ip);
        const struct module *module = point ? point->module : NULL;
        bool trusted = module && (module->permanent || module == checked);
        if (!trusted && !(point && point_is_current(point))) {
            point = adding ? points_intern(frame.ip) : NULL;
            if (!point)
                return false;
            module = point->module;
        }
        if (!trusted) {
            checked = module;
            trail_give_up(&path->trail);
        }
        bool shown = !module || !module->ours;
        if (unlikely(interpreter)) {
            python.interrupted |= point->rule.kind == RULE_SIGNAL;
            if ((python.begun ? python.walk.anchor < frame.sp : module == interpreter) &&
                !add_python(&python, frame.sp, shape, adding, path))
                return false;
            if (path->depth == shape.limit || python.import)
                break;
            shown &= !(python.any && module == interpreter && python_module_is_bare &&
                       point->rule.kind != RULE_OUTERMOST);
        }
        if (shown && shape.folded)
            add_folded(path, shape.folded, point);
        else if (shown)
            path->points[path->depth++] = point->id;
        if (point->rule.kind == RULE_OUTERMOST)
            path->root = TREE_WHOLE_ROOT;
        if (point->rule.kind < RULE_CALL || path->depth == shape.limit ||
            !step(&point->rule, &frame, &tested_page, &path->trail))
            break;
    }
    path->trail.has_python = python.begun;
    if (python.walk.careful || python.steps > PYTHON_MOST_HASHED_FRAMES)
        trail_give_up(&path->trail);
    /* Generated code, as numba's, may end the native frames early. */
    return !interpreter || path->root == TREE_WHOLE_ROOT ||
           add_python(&python, UINTPTR_MAX, shape, adding, path);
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

/* One look-up in place of one for each frame. */
ALWAYS_INLINE context_id descend_by_hash(const struct path *path, bool adding)
{
    uint64_t hash = path->root + 1;
    for (size_t frame = 0; frame < path->depth; frame++)
        hash = mixer_chain(hash, (uint64_t)path->points[frame] << 32);
    context_id context = memo_find(hash);
    if (!context && (context = descend(path, adding)))
        memo_add(hash, context);
    return context;
}

/* Once the tree is full, a stack that it does not hold is known by its innermost frames alone. */
ALWAYS_INLINE context_id name_stack(const struct machine_frame *frame, struct shape shape,
                                    bool adding)
{
    struct path path;
    if (!walk(*frame, shape, adding, &path))
        return 0;
    bool full = tree_is_full();
    context_id context = descend_by_hash(&path, adding && !full);
    if (context && path.root == TREE_WHOLE_ROOT && !this_thread.is_importing)
        trail_keep(&path.trail, frame, context);
    if (!context && full) {
        path.depth = path.depth < FRAMES_IN_FULL_TREE ? path.depth : FRAMES_IN_FULL_TREE;
        path.root = TREE_PARTIAL_ROOT;
        context = descend(&path, adding);
    }
    return context;
}

struct capture {
    const struct machine_frame *frame;
    struct shape shape;
    context_id context;
};

static NOINLINE void capture_new(void *argument)
{
    struct capture *capture = argument;
    capture->context = name_stack(capture->frame, capture->shape, true);
    if (!capture->context && !host_is_our_address(capture->frame->ip))
        health_report_loss("out of memory for calling contexts");
}

/* Not inlined, so that its path is off the host's stack before a session begins. */
static NOINLINE context_id capture_known(const struct machine_frame *frame, struct shape shape)
{
    return name_stack(frame, shape, false);
}

static context_id capture(const struct machine_frame *frame, struct shape shape)
{
    struct capture capture = {frame, shape, capture_known(frame, shape)};
    if (likely(capture.context))
        return capture.context;
    if (this_thread.inside)
        capture_new(&capture);
    else if (!session_try(LEDGER_INSTRUMENTATION, capture_new, &capture) && session_is_possible())
        health_report_loss("a calling context could not be recorded");
    return capture.context;
}

context_id context_capture(const struct machine_frame *frame)
{
    return capture(frame, (struct shape){.limit = CONTEXT_MAX_DEPTH});
}

context_id context_capture_folded(const struct machine_frame *frame, uint64_t bytes)
{
    context_id context = keeps_recursion || this_thread.is_importing ? 0 : trail_recall(frame);
    if (context)
        return context;
    struct functions functions;
    bool may_cut = bytes <= PYTHON_ARENA_BYTES && !keeps_recursion;
    struct shape shape = {CONTEXT_MAX_DEPTH, keeps_recursion ? NULL : &functions,
                          may_cut && this_thread.is_importing};
    context = capture(frame, shape);
    if (likely(!this_thread.is_importing) || !may_cut || shape.cuts_import)
        return context;
    shape.cuts_import = true;
    return capture(frame, shape);
}

void context_keep_recursion(void)
{
    keeps_recursion = true;
}

context_id context_innermost(context_id context, size_t frames)
{
    struct path path = {.root = TREE_PARTIAL_ROOT};
    while (path.depth < frames && context > TREE_PARTIAL_ROOT) {
        struct tree_node node = tree_get(context);
        path.points[path.depth++] = node.point;
        context = node.parent;
    }
    return descend(&path, true);
}

context_id context_of_instruction(uintptr_t address)
{
    return capture(&(struct machine_frame){.ip = address}, (struct shape){.limit = 1});
}
