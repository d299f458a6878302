/*
 * The pool of images. This runs before the vector registers are saved, so it is compiled not to
 * use them, and calls nothing.
 *
 * The list only grows, to the most that were ever in use at once. A signal handler that jumps out
 * of our code leaves one in use for good.
 */
#include "analysis/machine_image.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "analysis/machine.h"
#include "base/system.h"
#include "state/session.h"

struct area {
    _Atomic bool in_use;
    struct area *next;
    /* XRSTOR faults on stray bits in the header. It starts as zeros, and XSAVE sets none. */
    _Alignas(IMAGE_HEAD_BYTES) uint8_t image[];
};

_Static_assert(offsetof(struct area, image) == IMAGE_HEAD_BYTES, "see LOAD_IMAGE");

static struct area *_Atomic areas;
static __thread struct area *last_used; /* tried first, so that threads share no cache line */
static _Atomic bool refused;

static bool claim(struct area *area)
{
    return !area->in_use && !atomic_exchange(&area->in_use, true);
}

static struct area *add_area(void)
{
    long pages = system_call(SYS_mmap, NULL, sizeof(struct area) + machine_register_layout.bytes,
                             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages < 0) {
        refused = true;
        return NULL;
    }
    struct area *area = (struct area *)pages;
    area->in_use = true;
    area->next = areas;
    while (!atomic_compare_exchange_weak(&areas, &area->next, area))
        continue;
    return area;
}

uint8_t *machine_image_take(void)
{
    if (!machine_register_layout.bytes || session_is_stopped())
        return NULL;
    struct area *area = last_used;
    if (unlikely(!area || !claim(area))) {
        for (area = areas; area && !claim(area);)
            area = area->next;
        last_used = area = area ? area : add_area();
    }
    return area ? area->image : NULL;
}

bool machine_image_was_refused(void)
{
    return refused;
}
