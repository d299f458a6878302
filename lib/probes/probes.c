/* Chooses the clients, starts the engine if there are any, and has their records written. */
#include "probes/probes.h"

#include "probes/divisions.h"
#include "probes/fences.h"
#include "probes/loader.h"
#include "probes/meter.h"
#include "probes/stepping.h"
#include "probes/stubs.h"
#include "probes/traps.h"
#include "profile/profile.h"
#include "state/settings.h"

struct start {
    struct wishes wishes;
    const char *obstacle;
};

#define PROBE_CLIENT(number, name, module) &module##_client,
static const struct client *const clients[PROBE_KINDS] = {PROBE_ROWS(PROBE_CLIENT)};

static bool started;

static void find_stubs(void *wishes)
{
    stubs_find(wishes);
}

static void load_decoder(void *start)
{
    ((struct start *)start)->obstacle = decoder_load();
}

static void patch_modules(void *argument)
{
    const struct start *start = argument;
    if (start->obstacle) {
        profile_notice(NOTICE_PROBES, "no instruction is probed and no stub is hooked: %s",
                       start->obstacle);
        return;
    }
    loader_start(&start->wishes);
    stubs_check_hooked();
    started = true;
}

void probes_start(void)
{
    struct start start = {0};
    session_run(LEDGER_SETUP, find_stubs, &start.wishes);
    if (!settings.probes && !start.wishes.hook_count)
        return;
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        start.wishes.clients[kind] = settings.probes >> kind & 1 ? clients[kind] : NULL;
    if (!session_run(LEDGER_SETUP, load_decoder, &start))
        return;
    if (!start.obstacle)
        start.obstacle = traps_start();
    session_run(LEDGER_INSTRUMENTATION, patch_modules, &start);
}

void probes_restart_in_child(void)
{
    if (!started)
        return;
    meter_restart_in_child();
    probes_resume();
    stepping_restart_in_child();
}

void probes_finish(bool is_exit)
{
    if (!started)
        return;
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        clients[kind]->write();
    if (is_exit)
        stubs_check_called();
    if (profile_exists())
        loader_write_coverage();
}

void probes_resume(void)
{
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        if (clients[kind]->resume)
            clients[kind]->resume();
}

static void take_patches_out(void *unused)
{
    (void)unused;
    loader_stop();
}

void probes_stop(void)
{
    if (started)
        session_run(LEDGER_INSTRUMENTATION, take_patches_out, NULL);
}
