/*
 * Heat spreads from a chip through a copper plate with insulating slots, by explicit finite
 * differences. `make demo` profiles it, and then builds it with -DMATERIAL_ID=uint8_t.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "redspy.h"

#ifndef MATERIAL_ID
#define MATERIAL_ID int
#endif

enum { SIDE = 1536, STEPS = 12 };
enum material { COPPER, OXIDE, AIR, SILICON, MATERIALS };

/* Diffusivity times dt / dx^2, which must stay below 1/4. */
static const float diffusion[MATERIALS] = {0.24F, 0.02F, 0.04F, 0.19F};
static const float heating[MATERIALS] = {[SILICON] = 0.8F};

struct plate {
    MATERIAL_ID *material;
    float *temperature, *next;
};

static void *xmalloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block) {
        perror("heat");
        exit(1);
    }
    return block;
}

static uint32_t noise(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(state >> 40);
}

static enum material material_at(int x, int y)
{
    if (abs(x - SIDE / 2) < SIDE / 10 && abs(y - SIDE / 2) < SIDE / 10)
        return SILICON;
    if (x % 48 < 8 && y % 256 > 32)
        return AIR;
    return noise() % 6 ? COPPER : OXIDE;
}

__attribute__((noinline)) static void plate_init(struct plate *plate)
{
    size_t cells = (size_t)SIDE * SIDE;
    plate->material = xmalloc(cells * sizeof *plate->material);
    plate->temperature = xmalloc(cells * sizeof *plate->temperature);
    plate->next = xmalloc(cells * sizeof *plate->next);
    for (int cell = 0; cell < SIDE * SIDE; cell++) {
        plate->material[cell] = material_at(cell % SIDE, cell / SIDE);
        plate->temperature[cell] = plate->next[cell] = 15 + (float)noise() * 0x1p-24F * 20;
    }
}

static void plate_step(struct plate *plate)
{
    float *now = plate->temperature, *next = plate->next;
    for (int y = 1; y < SIDE - 1; y++)
        for (int cell = y * SIDE + 1; cell < (y + 1) * SIDE - 1; cell++) {
            float around = now[cell - 1] + now[cell + 1] + now[cell - SIDE] + now[cell + SIDE];
            int material = plate->material[cell];
            next[cell] =
                now[cell] + diffusion[material] * (around - 4 * now[cell]) + heating[material];
        }
    plate->temperature = next;
    plate->next = now;
}

int main(void)
{
    struct plate plate;
    plate_init(&plate);
    for (int step = 0; step < STEPS; step++)
        plate_step(&plate);
    REDSPY_ARRAY(plate.temperature);
    printf("the chip is at %.3f degrees\n", plate.temperature[SIDE / 2 * SIDE + SIDE / 2]);
    free(plate.material);
    free(plate.temperature);
    free(plate.next);
    return 0;
}
