// A vector, and one field of a vector of records.
//
//     c++ -g particles.cpp $(pkg-config --cflags --libs redspy) && ./a.out
#include <vector>

#include <redspy.h>

struct Particle {
    double position, velocity, mass;
};

int main()
{
    std::vector<Particle> particles;
    std::vector<float> charges(10000);
    for (int i = 0; i < 10000; i++)
        particles.push_back({i * 0.1, i * -0.2, 1.5});
    charges[42] = -1;

    REDSPY_RANGE(charges.data(), charges.size());
    REDSPY_FIELD(particles, particles.size(), mass);
}
