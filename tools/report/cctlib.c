/* The spelling and spacing here are that format's own. */
#include "report/cctlib.h"

#include <inttypes.h>

#include "profile/arrays.h"
#include "profile/registers.h"
#include "symbols/names.h"

#define RULE "\n----------------------------\n"

struct thread {
    uint64_t number;
    LIST(const struct array_call *) arrays;
    LIST(const struct register_site *) registers;
};

struct writer {
    FILE *out;
    const struct process *process;
    struct pool pool;
    struct table by_number;
    LIST(struct thread *) threads;
};

static struct thread *thread_of(struct writer *writer, uint64_t number)
{
    void **slot = table_slot(&writer->pool, &writer->by_number, &number, sizeof number);
    if (!*slot) {
        struct thread *thread = POOL_NEW(&writer->pool, struct thread);
        thread->number = number;
        *slot = *LIST_ADD(&writer->pool, writer->threads) = thread;
    }
    return *slot;
}

static int compare_threads(const void *left, const void *right)
{
    return ORDER((*(struct thread *const *)left)->number, (*(struct thread *const *)right)->number);
}

static uint64_t address_of(const struct process *process, const struct frame *frame)
{
    LIST_EACH (module, process->modules)
        if (module->binary == frame->binary)
            return module->bias + frame->offset;
    return frame->offset;
}

static void write_context(struct writer *writer, const struct context *context, uint64_t thread)
{
    FILE *out = writer->out;
    const struct context *level = context;
    for (size_t i = 0; context && i < context->stack.count; i++) {
        const struct frame *frame = &context->stack.items[i];
        while (level->parent && (level->location->binary != frame->binary ||
                                 level->location->offset != frame->offset))
            level = level->parent;
        fprintf(out, "%zu:0x%" PRIx64 "::", level->index + 1, address_of(writer->process, frame));
        phrase_write(out, names_of_frame(&writer->pool, frame));
        fputc(':', out);
        phrase_write(out, frame->file ? frame->file : "");
        fprintf(out, ":%u\n", frame->line);
        if (!frame->inlined && level->parent)
            level = level->parent;
    }
    fprintf(out, "0:0x0::THREAD[%" PRIu64 "]_ROOT_CTXT::0\n", thread);
}

static void write_ranges(FILE *out, const struct index_ranges *ranges)
{
    LIST_EACH (range, *ranges)
        fprintf(out, "%s[%" PRIu64 ",%" PRIu64 "]", range == ranges->items ? "" : ",", range->first,
                range->last);
    fputs(ranges->truncated ? ",...\n" : "\n", out);
}

static void write_array(struct writer *writer, const struct array_call *call)
{
    FILE *out = writer->out;
    fputs("\nVariable ", out);
    phrase_write(out, call->name);
    fputs(": \n\n", out);
    write_context(writer, call->context, call->thread);
    fprintf(out, "Red:%.2f, unique value large index group:\n", call->redundancy);
    for (size_t i = 0; i < call->groups.count; i++) {
        fprintf(out, "Group %zu: ", i);
        write_ranges(out, &call->groups.items[i].ranges);
    }
    fputs("redundant spatial indexes:", out);
    write_ranges(out, &call->adjacent_ranges);
}

static void write_registers(struct writer *writer, const struct register_site *site)
{
    fputc('\n', writer->out);
    write_context(writer, site->context, site->thread);
    fprintf(writer->out,
            " general registers redundancy: %.2f\n\n X87 registers redundancy: %.2f\n\n"
            " SIMD registers redundancy: %.2f\n",
            site->general, site->x87, site->simd);
}

static void write_thread(struct writer *writer, const struct thread *thread)
{
    fprintf(writer->out,
            "\n*************** Intra Array Redundancy of Thread %" PRIu64 " ***************\n"
            "========== Selected Dataobjecy Redundancy ==========\n",
            thread->number);
    LIST_EACH (call, thread->arrays)
        write_array(writer, *call);
    fprintf(writer->out,
            RULE "*************** Intra Registers Redundancy of Thread %" PRIu64
                 " ***************\n========== ==========\n",
            thread->number);
    LIST_EACH (site, thread->registers)
        write_registers(writer, *site);
    fputs(RULE, writer->out);
}

void cctlib_write_process(FILE *out, const struct process *process)
{
    struct writer writer = {.out = out, .process = process};
    thread_of(&writer, 0);
    LIST_EACH (call, process->arrays) {
        struct thread *thread = thread_of(&writer, (*call)->thread);
        if ((*call)->reported)
            *LIST_ADD(&writer.pool, thread->arrays) = *call;
    }
    LIST_EACH (site, process->registers) {
        struct thread *thread = thread_of(&writer, (*site)->thread);
        *LIST_ADD(&writer.pool, thread->registers) = *site;
    }
    LIST_SORT(writer.threads, compare_threads);

    fputc('\n', out);
    LIST_EACH (word, process->command) {
        fputs(word == process->command.items ? "" : " ", out);
        phrase_write(out, *word);
    }
    fputc('\n', out);
    LIST_EACH (thread, writer.threads)
        write_thread(&writer, *thread);
    pool_release(&writer.pool);
}

void cctlib_write(FILE *out, const struct report *report)
{
    LIST_EACH (process, report->model->processes)
        cctlib_write_process(out, *process);
}
