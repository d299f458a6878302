/*
 * A burst runs ahead of its thread, so a watchpoint fires twice: at the access that the burst saw,
 * and at the one that answers the question. The kernel then turns it off, whatever becomes of the
 * signals. It cannot be turned on again on every kernel, so each question has its own.
 *
 * A mapping keeps each alive, since a program that lists its descriptors would see one. It takes
 * the place of a reserved page, and so never fills a hole that the program counts on.
 */
#include "work/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/memory.h"
#include "base/own.h"
#include "base/system.h"
#include "objects/tracking.h"
#include "probes/functions.h"
#include "state/ticks.h"

/* Two debug registers are left to others. */
enum { WATCHES = 2, PATIENCE_BURSTS = 8 };
_Static_assert((int)WORK_STORES < WATCHES && (int)WORK_LOADS < WATCHES,
               "a watch for each that asks");

static struct watch {
    bool is_mapped;
    long number; /* of the descriptor that it had, which its signals still bear */
    struct question question;
    bool was_reached;
    unsigned age;
    uint64_t serial; /* of the heap block that holds the byte, or 0 */
} watches[WATCHES];

static uintptr_t pages; /* one for each watch */
static pid_t owner;     /* a child has holes where its parent has watchpoints */

static bool was_refused; /* for good */
static bool has_tried, has_opened;

static struct perf_event_attr attributes_for(uintptr_t address)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof(struct perf_event_attr),
        .sample_period = 1,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .remove_on_exec = 1,
        .bp_type = HW_BREAKPOINT_RW,
        .bp_addr = address,
        .bp_len = HW_BREAKPOINT_LEN_1,
    };
}

void watch_start(void)
{
    if (pages)
        own_remove(pages, pages + WATCHES * PAGE_BYTES);
    memset(watches, 0, sizeof watches);
    pages = (uintptr_t)system_map(WATCHES * PAGE_BYTES);
    owner = system_process_id();
}

static bool map_page(const struct watch *watch, int flags, long number)
{
    return system_call(SYS_mmap, pages + (size_t)(watch - watches) * PAGE_BYTES, PAGE_BYTES,
                       PROT_READ, MAP_FIXED | flags, number, 0) >= 0;
}

static void close_one(struct watch *watch)
{
    if (watch->is_mapped && owner == system_process_id())
        map_page(watch, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    *watch = (struct watch){0};
}

void watch_close(void)
{
    for (struct watch *watch = watches; watch < watches + WATCHES; watch++)
        close_one(watch);
}

static bool arm(struct watch *watch, long number)
{
    struct f_owner_ex thread = {F_OWNER_TID, (pid_t)system_call(SYS_gettid)};
    watch->number = number;
    watch->is_mapped = true; /* a mapping that fails may still remove the reserved page */
    return map_page(watch, MAP_SHARED, number) &&
           !system_call(SYS_fcntl, number, F_SETOWN_EX, &thread) &&
           !system_call(SYS_fcntl, number, F_SETSIG, TICKS_SIGNAL) &&
           !system_call(SYS_fcntl, number, F_SETFL, O_ASYNC) &&
           !system_call(SYS_ioctl, number, PERF_EVENT_IOC_REFRESH, 2);
}

/* A signal that cannot be queued would arrive as SIGIO. */
static bool open_one(struct watch *watch, uintptr_t address)
{
    enum { PLENTY_OF_SIGNALS = 1024 };
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    if (limit.rlim_cur < PLENTY_OF_SIGNALS || !pages || owner != system_process_id())
        return false;
    struct perf_event_attr attributes = attributes_for(address);
    long low = system_call(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (low < 0) { /* a debugger may have the debug registers for now */
        was_refused =
            low != -ENOSPC && low != -EBUSY && low != -ENFILE && low != -EMFILE && low != -ENOMEM;
        return false;
    }
    const struct watch *other = &watches[watch == watches];
    long number = other->is_mapped && other->number == low
                      ? system_call(SYS_fcntl, low, F_DUPFD_CLOEXEC, 0)
                      : low;
    bool is_open = number >= 0 && arm(watch, number);
    if (number >= 0 && number != low)
        system_call(SYS_close, number);
    system_call(SYS_close, low);
    return is_open;
}

bool watch_was_refused(void)
{
    return was_refused || (has_tried && !has_opened);
}

static uint64_t serial_at(uintptr_t address)
{
    struct block block;
    return tracking_find_holder(address, &block) ? block.serial : 0;
}

static void answer(struct watch *watch, bool is_wasted, uintptr_t other_ip)
{
    struct work_site *site = watch->question.site;
    close_one(watch);
    site->watched++;
    site->watched_wasted += is_wasted;
    if (is_wasted)
        sites_note_waste(site, 0, other_ip);
}

void watch_offer(enum work_kind kind, const struct question *question)
{
    if ((size_t)kind >= WATCHES)
        return;
    struct watch *watch = &watches[kind];
    if (watch->was_reached && ++watch->age < PATIENCE_BURSTS)
        return;
    if (watch->was_reached) /* by a block that has been freed since? */
        answer(watch,
               kind == WORK_STORES && watch->serial &&
                   serial_at(watch->question.address) != watch->serial && ticks_is_alone(),
               0);
    close_one(watch);
    if (!question->site || was_refused || !ticks_is_alone())
        return;
    bool is_open = open_one(watch, question->address);
    has_tried = true;
    has_opened |= is_open;
    watch->question = *question;
    if (!is_open)
        close_one(watch);
}

/* The signal comes after the access, and x86 cannot be decoded backwards. */
static uintptr_t instruction_before(uintptr_t ip)
{
    enum { MAX_SEARCHED_BYTES = 8192 };
    const struct module *module = module_at(ip - 1);
    struct functions functions;
    struct function function;
    struct instruction instruction;
    if (!module ||
        !functions_open(&functions, module->bias, module->segments, module->segment_count) ||
        !functions_find(&functions, ip - 1, &function) || ip - function.start > MAX_SEARCHED_BYTES)
        return 0;
    for (uintptr_t at = function.start; at < ip && decoder_decode(at, ip - at, &instruction);
         at += instruction.length)
        if (at + instruction.length == ip)
            return at;
    return 0;
}

static struct copy copy_at(uintptr_t address)
{
    struct copy copy = {.address = address};
    if (address && memory_read(copy.code, address, sizeof copy.code))
        copy_prepare(&copy, sizeof copy.code, NULL, NULL);
    return copy;
}

/* The program's instruction that has just overwritten the byte without reading it, or 0. */
static uintptr_t overwriter_of(uintptr_t address, const greg_t *registers)
{
    uintptr_t ip = (uintptr_t)registers[REG_RIP];
    uintptr_t past_target = (uintptr_t)registers[REG_RDI] - address - 1;
    uintptr_t past_source = (uintptr_t)registers[REG_RSI] - address - 1;
    struct copy copy = copy_at(ip);
    if (!(copy.repeats && copy.action >= ACTION_FILL && (intptr_t)past_target >= 0))
        copy = copy_at(instruction_before(ip));
    bool overwrites = copy.action == ACTION_MOVE ? past_target < past_source
                                                 : copy.action == ACTION_FILL ||
                                                       (copy.action == ACTION_RUN && copy.stores &&
                                                        !copy.loads && !copy.masked);
    if (!overwrites)
        return 0;
    path_begin(ip, (uintptr_t)registers[REG_RSP], (uintptr_t)registers[REG_RBP], true);
    return path_blame(copy.address, owner_of(copy.address));
}

static void judge_access(struct watch *watch, const greg_t *registers)
{
    enum { LOOP_BYTES = 256 };
    const struct question *question = &watch->question;
    if (question->site->kind == DEAD_STORE) {
        /* A buffer that is cleared again may have been written out, and another thread's loads
         * are not seen. */
        uintptr_t ip = overwriter_of(question->address, registers);
        answer(watch, ip && ip != question->site->ip && ticks_is_alone(), ip);
        return;
    }
    uint8_t value;
    uintptr_t distance = (uintptr_t)registers[REG_RIP] - question->next_ip + LOOP_BYTES;
    bool is_wasted = distance < 2 * LOOP_BYTES && memory_read(&value, question->address, 1) &&
                     value == question->value;
    if (is_wasted && distance != LOOP_BYTES) { /* another copy of an unrolled loop? */
        struct copy copy = copy_at(instruction_before((uintptr_t)registers[REG_RIP]));
        struct copy first = copy_at(question->ip);
        is_wasted = copy.loads && !copy.stores && copy.mnemonic == first.mnemonic &&
                    copy.bytes == first.bytes;
    }
    answer(watch, is_wasted, question->site->ip);
}

void watch_on_signal(const siginfo_t *info, const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t ip = (uintptr_t)registers[REG_RIP];
    for (struct watch *watch = watches; watch < watches + WATCHES; watch++) {
        struct question *question = &watch->question;
        if (!question->site || watch->number != info->si_fd)
            continue;
        if (watch->was_reached) {
            judge_access(watch, registers);
        } else if (ip == question->next_ip || ip == question->ip) {
            watch->was_reached = true;
            watch->serial = serial_at(question->address);
        } else {
            close_one(watch);
        }
    }
}
