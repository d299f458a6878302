/* C structs in an array, a list, a pool and behind a wrapper; argv[1] says which. */
#include "types.h"

enum { COUNT = 200000, SLAB_BYTES = 1 << 18, TEMPLATES = 20 };

#ifdef FIXED
struct reading {
    double value;
    uint64_t serial;
    float gain;
    uint8_t channel;
};
struct loose {
    double weight, height, depth;
    char first, second, third;
};
struct link {
    struct link *next;
    uint64_t key;
    uint8_t colour;
};
#else
struct reading {
    int64_t channel;
    double value, gain;
    uint64_t serial, serial_again;
    int64_t version, spare;
    void *unused;
};
struct loose {
    char first;
    double weight;
    char second;
    double height;
    char third;
    double depth;
};
struct link {
    struct link *next;
    uint64_t key;
    int64_t colour, marks[6];
};
#endif

/* Only its top half tells `wide` from a narrow member. */
struct dense {
    uint64_t wide, bits[7];
    double real;
};

struct message {
    struct message *older;
    uint64_t stamp;
#ifdef FIXED
    const char *text;
#else
    char text[200];
#endif
};

struct store {
    size_t count;
    struct reading *readings;
    struct loose *boxes;
    struct dense *dense;
    struct link *links;
    struct message *latest;
    char **words;
};

__attribute__((noinline)) static void *get_memory(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

__attribute__((noinline)) static void make_readings(struct store *store)
{
    store->readings = get_memory(2 * COUNT * sizeof *store->readings);
    for (struct reading *each = store->readings; each < store->readings + 2 * COUNT; each++) {
        *each = (struct reading){.channel = (uint8_t)(random_bits() & 15),
                                 .value = random_real(),
                                 .gain = (float)random_real(),
                                 .serial = random_bits()};
#ifndef FIXED
        each->serial_again = each->serial;
        each->version = 7;
#endif
    }
}

static void make_boxes(struct store *store)
{
    store->boxes = get_memory(2 * COUNT * sizeof *store->boxes);
    for (struct loose *each = store->boxes; each < store->boxes + 2 * COUNT; each++)
        *each = (struct loose){.first = (char)random_bits(),
                               .second = (char)random_bits(),
                               .third = (char)random_bits(),
                               .weight = random_real(),
                               .height = random_real(),
                               .depth = random_real()};
}

static void make_dense(struct store *store)
{
    store->dense = get_memory(COUNT * sizeof *store->dense);
    for (struct dense *each = store->dense; each < store->dense + COUNT; each++) {
        *each = (struct dense){.wide = random_bits() & 3, .real = random_real()};
        for (int i = 0; i < 7; i++)
            each->bits[i] = random_bits();
    }
    store->dense[COUNT / 3].wide = (uint64_t)1 << 40;
}

static void make_links(struct store *store)
{
    for (int i = 0; i < COUNT; i++) {
        struct link *link = get_memory(sizeof *link);
        *link = (struct link){
            .next = store->links, .key = random_bits(), .colour = (uint8_t)(random_bits() & 3)};
        store->links = link;
    }
}

static void make_messages(struct store *store)
{
    static char templates[TEMPLATES][200];
    char *room = NULL;
    for (size_t i = 0, left = 0; i < COUNT / 2; i++, left -= sizeof(struct message)) {
        if (left < sizeof(struct message))
            room = get_memory(left = SLAB_BYTES);
        struct message *message = (struct message *)(room + SLAB_BYTES - left);
        char *text = templates[i % TEMPLATES];
        snprintf(text, sizeof *templates, "form letter %zu", i % TEMPLATES);
        *message = (struct message){.older = store->latest, .stamp = random_bits()};
#ifdef FIXED
        message->text = text;
#else
        memcpy(message->text, text, sizeof message->text);
#endif
        store->latest = message;
    }
}

static void make_words(struct store *store)
{
    store->words = get_memory(COUNT * sizeof *store->words);
    for (int i = 0; i < COUNT; i++) {
        char word[80];
        snprintf(word, sizeof word, "a rather long word, of which there are a thousand kinds: %03d",
                 i % 1000);
#ifdef FIXED
        store->words[i] = i < 1000 ? strdup(word) : store->words[i % 1000];
#else
        store->words[i] = strdup(word);
#endif
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*make)(struct store *store);
    } kinds[] = {{"readings", make_readings}, {"boxes", make_boxes},       {"dense", make_dense},
                 {"links", make_links},       {"messages", make_messages}, {"words", make_words}};
    struct store store = {0};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && argc > 1; i++)
        if (!strcmp(argv[1], kinds[i].name) || !strcmp(argv[1], "all"))
            kinds[i].make(&store);
    KEEP(&store);
    finish();
    KEEP(&store);
}
