#include "base/usage.h"

#include "base/lock.h"
#include "base/own.h"
#include "base/proc.h"
#include "base/self.h"
#include "base/system.h"
#include "measure/pages.h"

static struct lock lock;
static uint64_t peak_bytes;      /* the program's */
static uint64_t explained_bytes; /* the kernel's mark, as far as it has been looked into */

static uint64_t less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

static uint64_t count_own_bytes(void)
{
    static struct source self;
    static struct pages pages;
    uint64_t bytes = 0;
    self_open(&self);
    pages_open(&pages, &self);
    for (uint32_t slot = 0; slot < own_range_count; slot++) {
        own_range range = own_ranges[slot];
        bytes += pages_present_bytes(&pages, own_range_start(range), own_range_end(range));
    }
    self_close(&self);
    return bytes;
}

struct rusage usage_ask_kernel(void)
{
    struct rusage usage = {0};
    system_call(SYS_getrusage, RUSAGE_SELF, &usage);
    return usage;
}

static struct usage measure(bool trusts_mark)
{
    struct proc_status status = proc_read_status(PROC_STATUS);
    if (status.known && !status.rss_bytes)
        status = proc_read_status(PROC_THREAD_STATUS);
    /* Second best, since this peak is carried over from the image before an exec. */
    if (!status.peak_rss_bytes)
        status.peak_rss_bytes = (uint64_t)usage_ask_kernel().ru_maxrss * 1024;

    lock_acquire(&lock);
    uint64_t own_bytes = count_own_bytes(), rss_bytes = less(status.rss_bytes, own_bytes);
    uint64_t highest = trusts_mark && status.peak_rss_bytes > explained_bytes
                           ? less(status.peak_rss_bytes, own_bytes)
                           : rss_bytes;
    peak_bytes = highest > peak_bytes ? highest : peak_bytes;
    explained_bytes = status.peak_rss_bytes;
    struct usage usage = {rss_bytes, peak_bytes};
    lock_release(&lock);
    return usage;
}

struct usage usage_measure(void)
{
    return measure(true);
}

void usage_discount(void)
{
    measure(false);
}

void usage_restart_in_child(void)
{
    peak_bytes = explained_bytes = 0;
}
