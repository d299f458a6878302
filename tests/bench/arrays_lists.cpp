// arrays_lists exact|approximate|in-order FILE
// The method of CCTLib's Pin client, without Pin: a hash map from each value to a linked list of
// its indexes, and a list of the adjacent ones. Prints the seconds and the number of groups.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <list>
#include <string>
#include <unordered_map>
#include <vector>

using Indexes = std::list<uint32_t>;

static bool matches(double value, double other)
{
    return value == other || std::fabs(value - other) < 0.01 * std::fabs(value);
}

static size_t group_exactly(const std::vector<uint64_t> &array)
{
    std::unordered_map<uint64_t, Indexes> groups;
    Indexes adjacent;
    for (uint32_t i = 0; i < array.size(); i++) {
        if (i && array[i] == array[i - 1])
            adjacent.push_back(i);
        groups[array[i]].push_back(i);
    }
    return groups.size();
}

// Walks the founders up to the first match. A hash map's order is the client's, and a vector's is
// redspy's.
template <class Groups> static size_t group_approximately(const std::vector<double> &array)
{
    Groups groups;
    Indexes adjacent;
    for (uint32_t i = 0; i < array.size(); i++) {
        if (i && matches(array[i], array[i - 1]))
            adjacent.push_back(i);
        auto group = std::find_if(groups.begin(), groups.end(), [&](const auto &other) {
            return matches(array[i], other.first);
        });
        if (group == groups.end())
            group = groups.insert(groups.end(), {array[i], {}});
        group->second.push_back(i);
    }
    return groups.size();
}

template <class T> static int measure(size_t (*group)(const std::vector<T> &), const char *path)
{
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    std::vector<T> array(file ? static_cast<size_t>(file.tellg()) / sizeof(T) : 0);
    if (!file.seekg(0).read(reinterpret_cast<char *>(array.data()), array.size() * sizeof(T)))
        return 1;
    std::clock_t start = std::clock();
    size_t distinct = group(array);
    std::printf("%.6f %zu\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, distinct);
    return 0;
}

int main(int argc, char **argv)
{
    std::string method = argc == 3 ? argv[1] : "";
    if (method == "exact")
        return measure(group_exactly, argv[2]);
    if (method == "approximate")
        return measure(group_approximately<std::unordered_map<double, Indexes>>, argv[2]);
    if (method == "in-order")
        return measure(group_approximately<std::vector<std::pair<double, Indexes>>>, argv[2]);
    return 2;
}
