/* Sites whose values differ between moments, blocks or processes. The argument names a story. */
#include <redspy.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1 << 20, RECORDS = 200000 };

static struct record {
    int64_t id;
    double weight;
    uint64_t noise;
} records[RECORDS];

static int32_t *volatile blocks[2];
static volatile int two = 2; /* keeps loops rolled, and so their blocks at one site */

static uint64_t draw(void)
{
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static void look(void)
{
    __asm__ volatile("" : : "r"(records) : "memory");
    redspy_snapshot("now");
}

static void fill(int32_t *block, size_t count, int64_t least, int64_t most)
{
    for (size_t i = 0; i < count; i++)
        block[i] = (int32_t)(least + (int64_t)(draw() % (uint64_t)(most - least + 1)));
}

/* Two ranges of values, which come about as `how` says. */
static void two_ranges(const char *how, char **bounds)
{
    int in_child = !strcmp(how, "processes") && !fork();
    for (int turn = 0; turn < two; turn++, bounds += 2) {
        size_t count = !turn && !strcmp(how, "smaller") ? COUNT / 3 : COUNT;
        if (!strcmp(how, "processes") && turn != in_child)
            continue;
        blocks[turn] = blocks[0] && !strcmp(how, "moments") ? blocks[0] : malloc(4 * count);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): no story both frees and reuses a block */
        fill(blocks[turn], count, strtoll(bounds[0], NULL, 0), strtoll(bounds[1], NULL, 0));
        if (turn || strcmp(how, "siblings") != 0)
            look();
        if (!strcmp(how, "smaller")) {
            free(blocks[turn]);
            blocks[turn] = NULL;
        }
    }
    wait(NULL);
}

static struct record make_record(const char *story, int turn, int index)
{
    struct record record = {(int64_t)draw(), (double)draw() / 3.1, draw()};
    if (!strcmp(story, "swapped")) {
        record.id = turn ? record.id : 7;
        record.weight = turn ? 0.1 : record.weight;
    } else if (!strcmp(story, "two_constants")) {
        record.id = 7 + turn;
    } else if (!strcmp(story, "mixed_signs")) {
        record.id = index % 5 ? (int64_t)(uint32_t)draw() : -1;
    } else if (!strcmp(story, "negative")) {
        record.id = -1 - (int64_t)(draw() % 100);
    } else {
        record.weight = (double)(2 + draw() % 1000);
        if (!strcmp(story, "huge") && index == 777)
            record.weight = 0x1p300;
    }
    return record;
}

/* Two sites that are never live together. */
static void reserve_in_turn(void)
{
    blocks[0] = malloc((size_t)64 << 20);
    look();
    free(blocks[0]);
    blocks[1] = malloc((size_t)48 << 20);
    look();
}

int main(int count, char **arguments)
{
    if (count == 1)
        reserve_in_turn();
    if (count == 6)
        two_ranges(arguments[1], arguments + 2);
    for (int turn = 0; count == 2 && turn < 2; turn++) {
        for (int i = 0; i < RECORDS; i++)
            records[i] = make_record(arguments[1], turn, i);
        look();
    }
    return 0;
}
