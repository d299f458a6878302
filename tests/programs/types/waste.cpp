/* Containers that waste memory; argv[1] says how. */
#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "types.h"

struct Label {
#ifdef FIXED
    double weight;
    char first, last;
#else
    char first;
    double weight;
    char last;
#endif
};

struct Parcel {
    uint64_t key;
    Label label;
};

struct Catalogue {
    std::vector<Parcel> parcels;
    std::vector<std::vector<double>> rows;
    std::set<uint64_t> keys;
    std::vector<uint64_t> flat_keys;
    std::map<uint64_t, std::string> titles;
};

int main(int, char **argv)
{
    Catalogue catalogue;
    std::string kind = argv[1];
    for (int i = 0; i < 20000 && kind == "capacity"; i++) {
        std::vector<double> row(150, 1);
        row.resize(5 + random_bits() % 40);
        std::generate(row.begin(), row.end(), random_real);
#ifdef FIXED
        row.shrink_to_fit();
#endif
        catalogue.rows.push_back(std::move(row));
    }
#ifdef FIXED
    catalogue.flat_keys.resize(kind == "nodes" ? 400000 : 0, 1);
#else
    for (int i = 0; i < 400000 && kind == "nodes"; i++)
        catalogue.keys.insert(random_bits());
#endif
    for (int i = 0; i < 150000 && kind == "strings"; i++) {
        std::string &title = catalogue.titles[random_bits()];
#ifdef FIXED
        if (i >= 50000)
            continue;
#endif
        title = std::string(150, 't') + std::to_string(100000 + i % 50000);
    }
    catalogue.parcels.resize(kind == "nested" ? 500000 : 0);
    for (Parcel &parcel : catalogue.parcels) {
        parcel.key = random_bits();
        parcel.label.weight = random_real();
        parcel.label.first = char(random_bits());
        parcel.label.last = char(random_bits());
    }
    KEEP(&catalogue);
    finish();
    KEEP(&catalogue);
}
