// Complex numbers and short arrays, of which one part is always zero; and parts that must stay.
#include <array>
#include <complex>
#include <cstdlib>
#include <mutex>
#include <string>
#include <vector>

#include "redspy.h"

struct body {
    double position[3];
    double weight;
};

struct bucket {
    std::mutex lock;
    double value;
    int indexes[2]; // one element of an array cannot be narrowed
};

pthread_mutex_t locks[50000];

int main()
{
    const size_t count = 100000;
    std::vector<std::complex<double>> waves(4 * count);
    std::vector<body> bodies(2 * count);
    std::vector<std::array<double, 3>> points(count);
    std::vector<bucket> buckets(count);
    std::vector<std::string> words(count);
    for (size_t i = 0; i < count; i++) {
        buckets[i].value = drand48();
        buckets[i].indexes[0] = static_cast<int>(lrand48() % 200);
        buckets[i].indexes[1] = static_cast<int>(lrand48());
        words[i] = std::to_string(lrand48());
        pthread_mutex_lock(&locks[i / 2]);
        pthread_mutex_unlock(&locks[i / 2]);
    }
    for (auto &wave : waves)
        wave = drand48();
    for (auto &each : bodies)
        each = {{drand48(), drand48(), 0}, drand48()};
    for (auto &point : points)
        point = {drand48(), 0, drand48()};
    __asm__ volatile(""
                     :
                     : "r"(waves.data()), "r"(bodies.data()), "r"(points.data()),
                       "r"(buckets.data()), "r"(words.data())
                     : "memory");
    redspy_snapshot(nullptr);
}
