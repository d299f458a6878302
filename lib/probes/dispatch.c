/* The way from hit.S to a site's client. */
#include <errno.h>

#include "probes/client.h"
#include "probes/meter.h"
#include "probes/stepping.h"

void hit_dispatch(struct hit *hit)
{
    int saved_errno = errno;
    struct site *site = site_at((uint32_t)hit->site_index);
    meter_stop_diverting();
    site->client->on_hit(site, hit);
    stepping_resume(site, hit);
    errno = saved_errno;
}
