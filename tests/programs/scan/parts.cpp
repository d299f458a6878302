// Complex numbers and short arrays, of which one part is always zero.
#include <array>
#include <complex>
#include <cstdlib>
#include <vector>

#include "redspy.h"

struct body {
    double position[3];
    double weight;
};

int main()
{
    const size_t count = 100000;
    std::vector<std::complex<double>> waves(4 * count);
    std::vector<body> bodies(2 * count);
    std::vector<std::array<double, 3>> points(count);
    for (auto &wave : waves)
        wave = drand48();
    for (auto &each : bodies)
        each = {{drand48(), drand48(), 0}, drand48()};
    for (auto &point : points)
        point = {drand48(), 0, drand48()};
    __asm__ volatile("" : : "r"(waves.data()), "r"(bodies.data()), "r"(points.data()) : "memory");
    redspy_snapshot(nullptr);
}
