/*
 * Changes code as Linux changes its own. First every instruction of a span becomes a breakpoint,
 * which one store does. Then nothing runs the other bytes, and they are written. The first bytes
 * come last. Between the steps, every processor drops what it has decoded.
 */
#include "probes/patch.h"

#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/lock.h"

enum step { STEP_BREAKPOINTS, STEP_TAILS, STEP_HEADS, STEPS };

/* One thread must not make a page read-only while another writes to it. */
static struct lock protection_lock;

/* Covers the patches of each segment with one call. */
static int protect(const struct patch *patches, size_t count, int extra)
{
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && patches[next].segment == patches[first].segment)
            next++;
        uintptr_t start = page_floor(patches[first].address);
        uintptr_t end = page_ceiling(patches[next - 1].address + patch_bytes(&patches[next - 1]));
        int writable = patches[first].segment->p_flags & PF_W ? PROT_WRITE : 0;
        long error =
            system_call(SYS_mprotect, start, end - start, PROT_READ | PROT_EXEC | writable | extra);
        if (error)
            return (int)error;
    }
    return 0;
}

static void synchronize_processors(void)
{
    if (__libc_single_threaded)
        return;
    system_call(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
    system_call(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}

static void write_step(const struct patch *patch, const uint8_t *bytes, enum step step)
{
    volatile uint8_t *code = (volatile uint8_t *)patch->address;
    const struct move *moves = patch->trampoline.moves;
    size_t count = patch->trampoline.count;
    /* The first byte is the first to trap and the last to stop: a jump there spans the others. */
    for (size_t i = 0; i < count; i++) {
        if (step == STEP_BREAKPOINTS)
            code[moves[i].original] = 0xcc;
        else if (step == STEP_HEADS)
            code[moves[count - 1 - i].original] = bytes[moves[count - 1 - i].original];
        for (size_t at = moves[i].original + 1U; step == STEP_TAILS && at < moves[i + 1].original;
             at++)
            code[at] = bytes[at];
    }
}

static int rewrite(const struct patch *patches, size_t count, bool undo, bool running)
{
    lock_acquire(&protection_lock);
    int error = protect(patches, count, PROT_WRITE);
    for (enum step step = 0; step < STEPS && !error; step++) {
        for (const struct patch *patch = patches; patch < patches + count; patch++)
            write_step(patch, undo ? patch->original : patch->code, step);
        if (running)
            synchronize_processors();
    }
    protect(patches, count, 0);
    lock_release(&protection_lock);
    return error;
}

int patch_apply(const struct patch *patches, size_t count, bool running)
{
    return rewrite(patches, count, false, running);
}

void patch_undo(const struct patch *patches, size_t count)
{
    rewrite(patches, count, true, true);
}
