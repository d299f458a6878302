#include "scan/demand.h"

#include <errno.h>

#include "analysis/refusal.h"
#include "base/memory.h"
#include "scan/scan.h"
#include "state/session.h"

enum { LABEL_BYTES = 256 };

struct demand {
    const struct machine_frame *caller;
    const char *label;
    int status;
};

static void serve(void *argument)
{
    struct demand *demand = argument;
    char label[LABEL_BYTES] = "snapshot";
    if (demand->label && !memory_read_text(label, (uintptr_t)demand->label, sizeof label)) {
        demand->status = refusal_explain(demand->caller, EFAULT, "redspy_snapshot", NULL,
                                         "the label at %p is not readable", demand->label);
        return;
    }
    demand->status = scan_take_demanded(label);
}

int demand_snapshot(const struct machine_frame *caller, const char *label)
{
    struct demand demand = {caller, label, 0};
    if (!session_run(LEDGER_DETECTION, serve, &demand))
        return session_is_possible() ? -ENOMEM : -EAGAIN;
    return demand.status;
}
