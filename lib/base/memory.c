#include "base/memory.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>

#include "base/system.h"

long memory_gather(void *destination, size_t bytes, const struct iovec *sources, size_t count)
{
    /*
     * Written to ourselves, not read from ourselves: the kernel pins the remote side's pages, which
     * would copy every page that the host shares with a forked child. And by thread, since the
     * process id stops working once the main thread has exited. The id is never remembered: after
     * a fork that we did not see, it would name another process.
     */
    struct iovec into = {destination, bytes};
    long copied =
        system_call(SYS_process_vm_writev, system_call(SYS_gettid), sources, count, &into, 1, 0);
    return copied == -EFAULT ? 0 : copied;
}

long memory_copy(void *destination, uintptr_t source, size_t bytes)
{
    struct iovec from = {(void *)source, bytes};
    return memory_gather(destination, bytes, &from, 1);
}

/* The kernel reads the new mask before it finds that -1 is no way to apply one. */
static bool page_is_readable(uintptr_t page)
{
    return page && system_call(SYS_rt_sigprocmask, -1, page, NULL, sizeof(signal_mask)) == -EINVAL;
}

bool memory_is_readable(uintptr_t start, size_t bytes)
{
    if (!bytes)
        return true;
    uintptr_t end = start + bytes, first = page_floor(start);
    if (end < start)
        return false;
    /* One call for many pages. It also fails before Linux 5.14 and on devices, so is no verdict. */
    if (bytes > 4 * PAGE_BYTES &&
        system_call(SYS_madvise, first, end - first, MADV_POPULATE_READ) == 0)
        return true;
    for (uintptr_t page = first; page < end; page += PAGE_BYTES)
        if (!page_is_readable(page))
            return false;
    return true;
}

bool memory_is_writable(uintptr_t start, size_t bytes)
{
    /* Has the kernel add 0 to a word of each page, atomically. */
    uint32_t nobody_waits = 0;
    for (uintptr_t word = start & ~(uintptr_t)3; word < start + bytes;
         word = page_floor(word) + PAGE_BYTES)
        if (system_call(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                        FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0x7ff)) == -EFAULT)
            return false;
    return start + bytes >= start;
}

bool memory_read(void *destination, uintptr_t source, size_t bytes)
{
    long copied = memory_copy(destination, source, bytes);
    if (copied >= 0)
        return (size_t)copied == bytes;
    if (!memory_is_readable(source, bytes))
        return false;
    memcpy(destination, (const void *)source, bytes);
    return true;
}

bool memory_read_text(char *destination, uintptr_t source, size_t capacity)
{
    for (size_t done = 0; done < capacity - 1;) {
        size_t piece = PAGE_BYTES - (source + done) % PAGE_BYTES;
        if (piece > capacity - 1 - done)
            piece = capacity - 1 - done;
        if (!memory_read(destination + done, source + done, piece))
            return false;
        if (memchr(destination + done, '\0', piece))
            return true;
        done += piece;
    }
    destination[capacity - 1] = '\0';
    return true;
}
