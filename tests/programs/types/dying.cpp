/* dying KIND: a local container of half-empty vectors, whose peak shows only as it is destroyed. */
#include <deque>
#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

enum { ROWS = 100000, RESERVED = 100, USED = 10 };

static void fill(std::vector<int> &row, int seed)
{
    row.reserve(RESERVED);
    for (unsigned i = 1; i <= USED; i++)
        row.push_back((int)((seed * USED + i) * 2654435761U));
}

template <class Map> static __attribute__((noinline)) bool by_key()
{
    Map rows;
    for (int i = 0; i < ROWS; i++)
        fill(rows[i * 7], i);
    return rows.empty();
}

template <class Sequence> static __attribute__((noinline)) bool in_turn()
{
    Sequence rows;
    for (int i = 0; i < ROWS; i++)
        fill(rows.emplace_back(), i);
    return rows.empty();
}

int main(int, char **argv)
{
    using Row = std::vector<int>;
    std::string kind = argv[1];
    return kind == "unordered_map" ? by_key<std::unordered_map<int, Row>>()
           : kind == "map"         ? by_key<std::map<int, Row>>()
           : kind == "list"        ? in_turn<std::list<Row>>()
           : kind == "deque"       ? in_turn<std::deque<Row>>()
                                   : in_turn<std::vector<Row>>();
}
