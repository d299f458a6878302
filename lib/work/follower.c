#include "work/follower.h"

#include <string.h>
#include <sys/mman.h>

#include "base/system.h"
#include "work/overlay.h"

enum { SLOT_BITS = 16, COPIES = 1 << 15, STUB_BYTES = 2 << 20, WORD = sizeof(uint64_t) };

/* About a second. A program may rewrite even code that is never unloaded. */
enum { TRUSTED_BURSTS = 64 };

/* Copies lie in the order in which they first ran: most of a burst's time goes to cold memory. */
static struct workshop {
    struct cpu cpu;
    uint16_t numbers[1 << SLOT_BITS]; /* by address; a newcomer takes the slot over */
    struct copy copies[COPIES];       /* from 1 */
    _Alignas(4096) uint8_t stubs[STUB_BYTES];
} * shop;
static struct cpu *cpu;
static size_t copies_used, stubs_used;
static uint32_t burst_number;

struct cpu *follower_start(size_t lines)
{
    shop = system_map(sizeof *shop);
    if (!shop || !overlay_start(lines) ||
        system_call(SYS_mprotect, shop->stubs, STUB_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC))
        return NULL;
    return cpu = &shop->cpu;
}

void follower_begin(void)
{
    overlay_clear();
    burst_number++;
}

static NOINLINE struct copy *look_at_memory(uint16_t *number)
{
    /* Code may have been generated anew, or another library loaded in its place. */
    uint8_t code[INSTRUCTION_MAX_BYTES] = {0};
    size_t available = overlay_read_code(code, cpu->ip, sizeof code);
    if (!available)
        return NULL;
    struct copy *copy = &shop->copies[*number];
    if (copy->address != cpu->ip || !copy->action || memcmp(code, copy->code, copy->length) != 0) {
        if (copies_used + 1 == COPIES || stubs_used + COPY_MAX_STUB_BYTES > STUB_BYTES) {
            memset(shop->numbers, 0, sizeof shop->numbers);
            copies_used = stubs_used = 0;
        }
        if (!*number || copy->address != cpu->ip)
            copy = &shop->copies[ *number = (uint16_t)++copies_used];
        copy->address = cpu->ip;
        memcpy(copy->code, code, sizeof code);
        stubs_used += copy_prepare(copy, available, shop->stubs + stubs_used, cpu);
    }
    copy->checked = burst_number;
    return copy;
}

struct copy *follower_look(void)
{
    /* Neighbours stay neighbours. */
    uint16_t *number = &shop->numbers[(uint16_t)(cpu->ip + (cpu->ip >> SLOT_BITS) * 0x9e3779b1)];
    struct copy *copy = &shop->copies[*number];
    if (likely(*number && copy->address == cpu->ip &&
               burst_number - copy->checked <= (copy->is_permanent ? TRUSTED_BURSTS : 0U)))
        return copy;
    return look_at_memory(number);
}

static bool load(struct step *step, uintptr_t address, size_t bytes)
{
    step->load.address = address;
    step->load.bytes = bytes;
    return overlay_read(step->load.value, address, bytes);
}

static bool store(struct step *step, uintptr_t address, const void *value, size_t bytes)
{
    if (!overlay_read(step->overwritten, address, bytes))
        return false;
    step->store.address = address;
    step->store.bytes = bytes;
    memmove(step->store.value, value, bytes);
    overlay_write(address, value, bytes);
    return true;
}

static bool push(struct step *step, uint64_t value)
{
    return store(step, cpu->general[RSP] -= WORD, &value, WORD);
}

static bool pop(struct step *step, uint64_t *value)
{
    if (!load(step, cpu->general[RSP], WORD))
        return false;
    cpu->general[RSP] += WORD;
    memcpy(value, step->load.value, WORD);
    return true;
}

/* The value of an instruction's only operand. */
static uint64_t operand_of(const struct step *step)
{
    const struct copy *copy = step->copy;
    uint64_t value = copy->operand == NO_REGISTER ? copy->constant : cpu->general[copy->operand];
    if (copy->loads)
        memcpy(&value, step->load.value, WORD);
    return copy->bytes == 4 ? (uint32_t)value : value;
}

/* A signed division passes only in the form that compilers give it, and not by -1. */
static bool quotient_fits(const struct copy *copy, uint64_t divisor)
{
    uint64_t ones = UINT64_MAX >> (64 - 8 * copy->bytes), high = cpu->general[RDX] & ones;
    if (!copy->is_signed)
        return high < divisor;
    bool negative = cpu->general[RAX] >> (8 * copy->bytes - 1) & 1;
    return divisor && divisor != ones && high == (negative ? ones : 0);
}

static bool run(struct step *step, uintptr_t address)
{
    const struct copy *copy = step->copy;
    if (copy->loads)
        memcpy(cpu->operand, step->load.value, VECTOR_BYTES);
    else if (copy->masked && !overlay_read(cpu->operand, address, copy->bytes))
        return false;
    copy->stub();
    if (copy->zeroed_from)
        for (size_t at = copy->zeroed_from; at < VECTOR_BYTES; at += 16)
            memset(cpu->vectors[copy->zeroed_vector] + at, 0, 16);
    return !copy->stores || store(step, address, cpu->operand, copy->bytes);
}

static bool run_string(struct step *step)
{
    const struct copy *copy = step->copy;
    uint64_t *general = cpu->general, count = copy->repeats ? general[RCX] : 1;
    bool moves = copy->action == ACTION_MOVE;
    size_t most = moves && general[RDI] - general[RSI] < VECTOR_BYTES
                      ? 1 /* it reads what it has just written */
                      : (size_t)VECTOR_BYTES / copy->bytes;
    count = count < most ? count : most;
    size_t bytes = count * copy->bytes;
    for (size_t at = 0; at < bytes && !moves; at++)
        cpu->operand[at] = (uint8_t)(general[RAX] >> 8 * (at & (copy->bytes - 1U)));
    if ((moves && !load(step, general[RSI], bytes)) ||
        !store(step, general[RDI], moves ? step->load.value : cpu->operand, bytes))
        return false;
    general[RSI] += moves ? bytes : 0;
    general[RDI] += bytes;
    if (copy->repeats && (general[RCX] -= count))
        cpu->ip = copy->address;
    return true;
}

bool follower_step(struct step *step)
{
    const struct copy *copy = step->copy;
    uint64_t *general = cpu->general;
    uintptr_t address =
        copy->displacement + general[copy->base] + general[copy->index] * copy->scale;
    if (copy->is_thread_local)
        address += (uintptr_t)__builtin_thread_pointer();
    step->load.bytes = step->store.bytes = 0;
    if (copy->action < ACTION_NOTHING || (copy->loads && !load(step, address, copy->bytes)))
        return false;
    uintptr_t next = cpu->ip += copy->length;
    switch ((enum action)copy->action) {
    case ACTION_DIVIDE:
        return quotient_fits(copy, operand_of(step)) && run(step, address);
    case ACTION_RUN:
        return run(step, address);
    case ACTION_ADDRESS:
        general[copy->operand] = copy->bytes == 4 ? (uint32_t)address : address;
        return true;
    case ACTION_BRANCH:
        cpu->ip = cpu_meets(cpu, copy->condition) ? copy->constant : next;
        return true;
    case ACTION_JUMP:
    case ACTION_CALL:
        cpu->ip = operand_of(step);
        return copy->action == ACTION_JUMP || push(step, next);
    case ACTION_RETURN:
        return pop(step, &cpu->ip);
    case ACTION_PUSH:
        return push(step, operand_of(step));
    case ACTION_POP:
        return pop(step, &general[copy->operand]);
    case ACTION_LEAVE:
        general[RSP] = general[RBP];
        return pop(step, &general[RBP]);
    case ACTION_FILL:
    case ACTION_MOVE:
        return run_string(step);
    case ACTION_ZERO_UPPER:
        for (size_t i = 0; i < 16; i++)
            memset(cpu->vectors[i] + 16, 0, VECTOR_BYTES - 16);
        return true;
    case ACTION_SET_ROUNDING:
        cpu_set_rounding((uint32_t)operand_of(step));
        return true;
    default:
        return true;
    }
}
