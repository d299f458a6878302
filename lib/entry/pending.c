/* Lets the library link until the scan and the probes define these. */
#include <errno.h>
#define PENDING(name) __attribute__((weak)) int name(void); int name(void) { return -ENOSYS; }
PENDING(scan_start) PENDING(scan_restart_in_child) PENDING(scan_finish) PENDING(scan_snapshot)
PENDING(scan_after_allocation) PENDING(scan_before_release)
PENDING(probes_start) PENDING(probes_restart_in_child) PENDING(probes_finish)
