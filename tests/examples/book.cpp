// An order book, for redspy-tutorial(7).
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

struct Order {
    std::string venue;
    int64_t quantity;
    double price;
    int64_t side;
};

static std::vector<Order> orders;

static void load(int count)
{
    static const char *const venues[] = {"New York Stock Exchange", "London Stock Exchange",
                                         "Tokyo Stock Exchange"};
    orders.reserve(count);
    uint64_t state = 1;
    for (int i = 0; i < count; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        Order order{venues[(state >> 20) % 3], 1 + int((state >> 30) % 5000),
                    double(state >> 40) / 1e5, int(state >> 63)};
        orders.push_back(std::move(order));
    }
}

int main()
{
    load(400000);
    double bought = 0;
    for (const Order &order : orders)
        if (order.side && order.venue[0] == 'L')
            bought += order.price * double(order.quantity);
    std::printf("bought in London: %.0f\n", bought);
}
