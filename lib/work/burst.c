#include "work/burst.h"

#include "base/system.h"
#include "state/thread.h"
#include "work/overlay.h"

/* A burst on a busy machine still sees something. */
enum { MIN_STEPS = 512, STEPS_PER_CLOCK = 64 };

#define WORK_ADDRESS(number, name, module) &module##_judge,
static const struct judge *const judges[WORK_KINDS] = {WORK_ROWS(WORK_ADDRESS)};

bool burst_start(size_t lines)
{
    path.cpu = follower_start(lines);
    return path.cpu && sites_start();
}

static bool take_step(struct step *step, const struct judge *const *chosen)
{
    struct copy *copy = step->copy = follower_look();
    if (!copy || !follower_step(step))
        return false;
    if (unlikely(!copy->owner))
        copy->owner = (uint8_t)path_owner(copy->address);
    path.step++;
    for (; *chosen; chosen++)
        (*chosen)->see(step);
    return path_follow(step);
}

void burst_run(struct burst *burst)
{
    uint64_t deadline = burst->time_ns ? system_now_ns() + burst->time_ns : UINT64_MAX;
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

    struct step step;
    while (take_step(&step, chosen)) {
        if (path.step % STEPS_PER_CLOCK || path.step < MIN_STEPS)
            continue;
        uint64_t time = system_now_ns();
        if (time > deadline && path.is_late)
            break;
        path.is_late = time > deadline - burst->time_ns * 2 / 3;
    }

    burst->steps = path.step;
    for (enum work_kind kind = 0; kind < WORK_KINDS; kind++)
        if (settings.work >> kind & 1 && judges[kind]->ask)
            burst->questions[kind] = judges[kind]->ask();
    sites_end_burst(path.step);
    cpu_set_rounding(0);
}
