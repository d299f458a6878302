// Blocks that only an unusual way leads to. Each has a type of its own, and is allocated through a
// table of functions, so that its site tells nothing.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <new>

#include "types.h"

enum { COUNT = 1000 };

struct Tagged {
    Tagged *next;
    uint64_t key[2];
};

struct HighTagged {
    HighTagged *next;
    uint64_t key[4];
};

struct InThread {
    uint64_t key[5];
};

struct OnOtherStack {
    uint64_t key[7];
};

struct Behind {
    uint64_t key[9];
};

struct Plain {
    Behind *behind;
    uint64_t key;
};

struct BehindStack {
    uint64_t key[11];
};

struct Local {
    BehindStack *behind;
};

struct Left {
    uint64_t key[13];
};

struct Right {
    double key[13];
};

union Either {
    Left *left;
    Right *right;
};

Tagged *tagged;
HighTagged *high_tagged;
void *untyped;
Local *local;
Either either;
uint64_t *ballast;
thread_local InThread *in_thread;
static pthread_barrier_t barrier;

static void store_block(void *where, size_t bytes)
{
    void *block = calloc(1, bytes);
    memcpy(where, &block, sizeof block);
}

static void (*volatile allocate)(void *, size_t) = store_block;

template <class Node> static void push(Node *&list, uintptr_t tag)
{
    uintptr_t address;
    allocate(&address, sizeof(Node));
    reinterpret_cast<Node *>(address)->next = list;
    list = reinterpret_cast<Node *>(address | tag);
}

static void *sleep_with_blocks(void *)
{
    OnOtherStack *held;
    allocate(&held, sizeof *held);
    allocate(&in_thread, sizeof *in_thread);
    pthread_barrier_wait(&barrier);
    while (pause())
        KEEP(&held);
    return nullptr;
}

int main()
{
    pthread_t thread;
    pthread_barrier_init(&barrier, nullptr, 3);
    for (int i = 0; i < 2; i++)
        pthread_create(&thread, nullptr, sleep_with_blocks, nullptr);
    pthread_barrier_wait(&barrier);
    allocate(&in_thread, sizeof *in_thread);
    for (uintptr_t i = 0; i < COUNT; i++) {
        push(tagged, 1 + i % 7);
        push(high_tagged, (1 + i) << 48);
    }
    Plain *volatile plain = static_cast<Plain *>(calloc(100000, sizeof *plain));
    for (size_t i = 0; i < 100000; i++)
        plain[i].key = random_bits();
    allocate(&plain->behind, sizeof(Behind));
    untyped = plain;
    plain = nullptr;

    alignas(Local) char room[sizeof(Local)];
    local = new (room) Local;
    allocate(&local->behind, sizeof(BehindStack));
    allocate(&either, std::max(sizeof(Left), sizeof(Right)));

    ballast = static_cast<uint64_t *>(malloc(16 << 20));
    for (size_t i = 0; i < (16 << 20) / sizeof *ballast; i++)
        ballast[i] = random_bits();
    finish();
}
