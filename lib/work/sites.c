#include "work/sites.h"

#include <string.h>

#include "base/index.h"
#include "base/system.h"

enum { SLOT_BITS = 17, SLOTS = 1 << SLOT_BITS, MAX_SITES = UINT16_MAX };

/* A burst that ends sooner says too little of where its tick's time went. */
enum { FULL_BURST_STEPS = 256 };

static struct {
    uint16_t numbers[SLOTS];
    struct work_site sites[MAX_SITES + 1];
} * table;
static uint32_t count, burst = 1;
static struct work_site *met;

bool sites_start(void)
{
    table = system_map(sizeof *table);
    return table;
}

void sites_forget(void)
{
    if (count)
        memset(table->numbers, 0, sizeof table->numbers);
    count = 0;
}

struct work_site *sites_meet(enum waste kind, uintptr_t ip)
{
    size_t slot = index_home(ip * WASTES + kind, SLOT_BITS);
    struct work_site *site;
    for (;; slot = (slot + 1) % SLOTS) {
        if (!table->numbers[slot]) {
            if (count == MAX_SITES)
                return NULL;
            table->numbers[slot] = (uint16_t)++count;
            table->sites[count] = (struct work_site){.ip = ip, .kind = kind, .next_naming = 2};
        }
        site = &table->sites[table->numbers[slot]];
        if (likely(site->ip == ip && site->kind == kind))
            break;
    }
    if (unlikely(site->burst != burst)) {
        memset(&site->steps, 0, sizeof *site - offsetof(struct work_site, steps));
        site->burst = burst;
        site->next_met = met;
        met = site;
    }
    return site;
}

uint32_t sites_number(const struct work_site *site)
{
    return (uint32_t)(site - table->sites);
}

struct work_site *sites_at(uint32_t number)
{
    return &table->sites[number];
}

uint32_t sites_count(void)
{
    return count;
}

void sites_note_waste(struct work_site *site, uint64_t operations, uintptr_t other_ip)
{
    site->wasted += operations;
    site->samples += site->last_wasted_burst != burst;
    site->last_wasted_burst = burst;
    if (other_ip)
        site->other_ip = other_ip;
}

void sites_end_burst(uint64_t steps, unsigned ticks)
{
    double whole = (double)(steps > FULL_BURST_STEPS ? steps : FULL_BURST_STEPS);
    for (; met; met = met->next_met)
        met->ticks += (double)(met->steps * ticks) / whole;
    burst++;
}

double sites_fraction(const struct work_site *site)
{
    double far = site->watched ? (double)site->watched_wasted / site->watched : 0;
    double wasted = (double)site->wasted + (double)site->open * far;
    return wasted < (double)site->operations ? wasted / (double)site->operations : wasted > 0;
}
