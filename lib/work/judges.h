/* The probes that look at a burst's steps: one file for each row of WORK_ROWS. */
#ifndef REDSPY_WORK_JUDGES_H
#define REDSPY_WORK_JUDGES_H

#include "state/settings.h"
#include "work/path.h"

/* A byte whose next access would settle one of a site's open operations. */
struct question {
    struct work_site *site; /* NULL if there is none */
    uintptr_t address;
    uintptr_t ip, next_ip; /* of the instruction that the thread has yet to run on it */
    uint8_t value;         /* which that leaves there */
};

struct judge {
    void (*begin)(void);
    void (*see)(const struct step *step); /* before path_follow */
    struct question (*ask)(void);         /* at the end of a burst; may be NULL */
};

#define WORK_JUDGE(number, name, module) extern HIDDEN const struct judge module##_judge;
WORK_ROWS(WORK_JUDGE)

/* Of its value. Up to eight bytes are their own hash. */
uint64_t judges_hash(const struct access *access);

/* Keeps one of `*seen` candidates, each as likely, with `count` new ones at a step's access. */
void judges_consider(struct question *question, uint64_t *seen, struct work_site *site,
                     const struct step *step, const struct access *access, uint64_t count);

#endif
