/* Every container with an element type of its own, so that each count is known. */
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "types.h"

#define ELEMENT(name)                                                                              \
    struct name {                                                                                  \
        uint64_t first = random_bits(), second = random_bits();                                    \
    }
ELEMENT(InVector);
ELEMENT(InDeque);
ELEMENT(InList);
ELEMENT(InForwardList);
ELEMENT(InMap);
ELEMENT(InHashMap);
ELEMENT(MadeShared);
ELEMENT(Shared);
ELEMENT(Unique);
ELEMENT(InOptional);
ELEMENT(Torn);

struct Shape {
    virtual ~Shape() = default;
};
struct Label {
    virtual ~Label() = default;
    uint64_t code = random_bits();
};
struct Circle : Shape {
    double radius = random_real();
};
template <long Sides> struct Polygon : Label, Shape {
    double sides[Sides] = {random_real()};
};

struct Everything {
    std::vector<InVector> vector;
    std::deque<InDeque> deque;
    std::list<InList> list;
    std::forward_list<InForwardList> forward_list;
    std::map<int, InMap> map;
    std::set<short> set;
    std::unordered_map<int, InHashMap> hash_map;
    std::unordered_set<float> hash_set;
    std::vector<std::shared_ptr<MadeShared>> made_shared;
    std::vector<std::shared_ptr<Shared>> shared;
    std::vector<std::unique_ptr<Unique>> unique;
    std::vector<std::unique_ptr<Shape>> shapes;
    std::optional<std::vector<InOptional>> optional;
    std::vector<std::string> strings;
    std::vector<std::vector<Torn>> torn;
    std::list<Torn> looped;
    std::vector<uint64_t> ballast;
};

/* As another thread might leave them for a moment, and worse. */
static void tear(Everything &all)
{
    all.torn.resize(3000, std::vector<Torn>(1));
    for (size_t i = 0; i < all.torn.size(); i++) {
        uintptr_t words[3];
        memcpy(words, (void *)&all.torn[i], sizeof words);
        words[i % 3] = i % 2 ? random_bits() : words[i % 3] + (i << 20) + 4096;
        memcpy((void *)&all.torn[i], words, sizeof words);
    }
    all.looped.resize(10);
    void **links = (void **)&*std::next(all.looped.begin(), 5) - 2;
    links[0] = links[1] = links;
}

int main(int argc, char **)
{
    Everything all;
    all.optional.emplace(2000);
    for (int i = 0; i < 2000; i++) {
        all.vector.emplace_back();
        i % 2 ? all.deque.emplace_back() : all.deque.emplace_front();
        all.list.emplace_back();
        all.forward_list.emplace_front();
        all.map[i];
        all.set.insert((short)i);
        all.hash_map[i];
        all.hash_set.insert((float)i);
        all.made_shared.push_back(std::make_shared<MadeShared>());
        all.shared.emplace_back(new Shared);
        all.unique.push_back(std::make_unique<Unique>());
        all.shapes.push_back(std::make_unique<Circle>());
        all.shapes.push_back(std::make_unique<Polygon<3>>());
        all.strings.emplace_back(50, 'x');
        all.strings.emplace_back("short");
    }
    if (argc > 1)
        tear(all);
    all.ballast.resize(2 << 20);
    for (uint64_t &bits : all.ballast)
        bits = random_bits();
    KEEP(&all);
    finish();
    KEEP(&all);
}
