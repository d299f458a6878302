#include "work/burst.h"

#include "base/system.h"
#include "state/thread.h"
#include "work/overlay.h"

/* A burst on a busy machine, or through cold code, still sees something. */
enum { MIN_STEPS = 384, STEPS_PER_CLOCK = 32 };

static uint64_t usual_steps = MIN_STEPS; /* that the time has allowed of late */

#define WORK_ADDRESS(number, name, module) &module##_judge,
static const struct judge *const judges[WORK_KINDS] = {WORK_ROWS(WORK_ADDRESS)};

bool burst_start(size_t lines)
{
    owner_start();
    path.cpu = follower_start(lines);
    return path.cpu && sites_start();
}

static bool take_step(struct step *step, const struct judge *const *chosen)
{
    struct copy *copy = step->copy = follower_look();
    if (!copy || !follower_step(step))
        return false;
    if (unlikely(!copy->owner)) {
        copy->is_permanent = owner_is_permanent(copy->address);
        copy->owner = (uint8_t)owner_of(copy->address);
    }
    path.step++;
    for (; *chosen; chosen++)
        (*chosen)->see(step);
    return path_follow(step);
}

/*
 * Stores are counted in the first part of a burst, and the rest shows their fate. That part is set
 * beforehand, in steps: the clock would end it where following is slow, such as in the allocator,
 * and so count the end of each loop more often than its start.
 */
static void take_steps(uint64_t began, uint64_t time_ns, const struct judge *const *chosen)
{
    uint64_t counted = time_ns ? usual_steps / 3 + MIN_STEPS / 4 : UINT64_MAX;
    for (struct step step; take_step(&step, chosen);) {
        path.is_late = path.step >= counted;
        if (!time_ns || path.step % STEPS_PER_CLOCK || path.step < MIN_STEPS)
            continue;
        uint64_t spent = system_now_ns() - began;
        if (spent > (path.step < 2 * counted ? 2 * time_ns : time_ns)) {
            usual_steps = (3 * usual_steps + path.step * time_ns / spent) / 4;
            return;
        }
    }
}

void burst_run(struct burst *burst)
{
    uint64_t began = system_now_ns();
    struct cpu *cpu = path.cpu;
    if (!cpu_load(cpu, burst->context))
        return;
    follower_begin();
    /* When the thread gets to a hook, this session will be over. */
    bool inside;
    if (overlay_read(&inside, (uintptr_t)&this_thread.inside, sizeof inside))
        overlay_write((uintptr_t)&this_thread.inside, &(bool){false}, sizeof inside);
    path_begin(cpu->ip, cpu->general[RSP], cpu->general[RBP], burst->names);
    const struct judge *chosen[WORK_KINDS + 1] = {NULL}, **end = chosen;
    for (enum work_kind kind = 0; kind < WORK_KINDS; kind++)
        if (settings.work >> kind & 1)
            (*end++ = judges[kind])->begin();

    take_steps(began, burst->time_ns, chosen);

    burst->steps = path.step;
    for (enum work_kind kind = 0; kind < WORK_KINDS; kind++)
        if (settings.work >> kind & 1 && judges[kind]->ask)
            burst->questions[kind] = judges[kind]->ask();
    burst->ticks = burst->time_ns && system_now_ns() - began > burst->time_ns * 4 / 3 ? 2 : 1;
    sites_end_burst(path.step, burst->ticks);
    cpu_set_rounding(0);
}
