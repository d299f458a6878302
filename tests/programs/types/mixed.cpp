/* Containers that are filled at several sites, and an array of one of the system's structs. */
#include <optional>
#include <string>
#include <sys/stat.h>
#include <vector>

#include "types.h"

#define APART __attribute__((noinline))

std::vector<std::string> texts;
std::vector<std::vector<uint64_t>> rows;
struct stat *statuses;

struct Town {
    char name[64];
    uint64_t key;
    char *flags, *code;
    std::string motto, mayor;
    std::optional<double> debt, toll;
    std::vector<int> twins;
} * towns;

APART void add_twins()
{
    for (int i = 0; i < 200000; i++)
        texts.emplace_back(48, 't').replace(0, 6, std::to_string(100000 + i / 2));
}

APART void add_singles()
{
    for (int i = 0; i < 60000; i++)
        texts.emplace_back(48, 's').replace(0, 6, std::to_string(100000 + i));
}

APART void add_essays()
{
    for (int i = 0; i < 30; i++)
        for (char &letter : texts.emplace_back(100000, 'e'))
            letter = char('a' + random_bits() % 26);
}

APART void add_full_rows()
{
    for (int i = 0; i < 10000; i++)
        for (uint64_t &value : rows.emplace_back(60))
            value = random_bits();
}

APART void add_roomy_rows()
{
    for (int i = 0; i < 10000; i++) {
        for (uint64_t &value : rows.emplace_back(60))
            value = random_bits();
        rows.back().resize(6);
    }
}

APART void add_flags()
{
    for (int i = 0; i < 40000; i++) {
        uint64_t words[] = {uint64_t(16) << i % 3 << i % 8 * 8, 0, random_bits(), random_bits()};
        towns[i].flags = static_cast<char *>(memcpy(malloc(sizeof words), words, sizeof words));
    }
}

APART void add_codes()
{
    static const char *volatile codes[] = {"NL", "SE"}; /* or each gets a call of its own */
    for (int i = 0; i < 100000; i++)
        towns[i].code = strdup(codes[i % 2]);
}

int main()
{
    texts.reserve(260030);
    rows.reserve(20000);
    add_twins();
    add_singles();
    add_essays();
    add_full_rows();
    add_roomy_rows();
    towns = new Town[100000]();
    for (int i = 0; i < 100000; i++) {
        snprintf(towns[i].name, sizeof towns->name, "town %d", i);
        towns[i].key = random_bits();
    }
    towns[77777].mayor = "x";
    towns[99999].toll = 0;
    add_flags();
    add_codes();
    statuses = new struct stat[30000]();
    for (int i = 0; i < 30000; i++)
        statuses[i].st_ino = random_bits();
    finish();
}
