// Blocks that standard containers allocate, analysed from functions with mangled names.
#include <array>
#include <string>
#include <vector>

#include "redspy.h"

namespace mesh
{
struct base {
    int id;
};

struct cell : base {
    double volume;
};

std::array<float, 64> lookup;

template <class T> struct field {
    std::vector<T> values;

    __attribute__((noinline)) void inspect(int) const
    {
        REDSPY_ARRAY(values.data()); // in inspect
    }
};
} // namespace mesh

__attribute__((noinline)) static void local_function(const double *volume)
{
    REDSPY_ARRAY(volume);
}

int main()
{
    mesh::field<double> field;
    field.values.resize(1000); // main resizes
    field.inspect(1);
    std::vector<mesh::cell> cells(1000);
    local_function(&cells[0].volume);
    std::vector<std::string> names;
    names.emplace_back(5000, 'x');
    const char *letters = names[0].data();
    REDSPY_ARRAY(letters);
    const float *lookup = mesh::lookup.data();
    [=]() __attribute__((noinline))
    {
        REDSPY_ARRAY(lookup);
    }
    (); // in a lambda
    return 0;
}
