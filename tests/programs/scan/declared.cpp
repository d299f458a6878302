// Objects whose element types the source declares, and arrays given to the API.
#include <cstdint>
#include <vector>

#include "redspy.h"
#include "unit/tap.h"

struct cell {
    double energy;
    int32_t kind;
    int32_t version;
    int64_t owner;
};

enum { COUNT = 200000 };

uint32_t alternating[2 * COUNT]; // by its contents alone, an array of int64_t
cell cells[COUNT];

int main()
{
    uint64_t seed = 1;
    auto *owners = new std::vector<long>(COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t bits = next_random(&seed);
        alternating[2 * i] = static_cast<uint32_t>(bits % 250);
        cells[i] = {static_cast<double>(bits >> 11) * 1e-16, static_cast<int32_t>(bits % 5), 7,
                    static_cast<int64_t>(bits % 999)};
        (*owners)[i] = static_cast<long>(bits % 40000);
    }
    redspy_analyze_array("kind", &cells[0].kind, sizeof(int32_t), sizeof(cell), false);
    redspy_analyze_array("energy", &cells[0].energy, sizeof(double), sizeof(cell), false);
    redspy_analyze_array("version", &cells[0].version, sizeof(int32_t), sizeof(cell), false);
    redspy_snapshot(nullptr);
    delete owners;
}
