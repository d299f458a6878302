/*
 * libunwind's own stack walker is unfit for a preloaded library: it tests addresses through a pipe
 * whose descriptors the host may reuse, keeps a cache that outlives unloaded libraries, and takes
 * the loader's lock. Its remote interface does none of this, since every access goes through us.
 *
 * So we have it step once through an imaginary frame whose registers hold symbols, not addresses.
 * What comes back, say "the word at sp + 40", is a rule that holds for every visit of that
 * instruction, and context.c applies it without libunwind.
 *
 * It is loaded into a namespace of its own. There its _Unwind_* and backtrace cannot replace the
 * host's, it shares no state with a libunwind that the host uses, and its liblzma cannot be taken
 * for the one that a plug-in brings.
 */
#include "context/unwind_rules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "base/imports.h"
#include "base/loaded.h"
#include "base/own.h"
#include "base/system.h"

#define QUOTE(text) #text
#define NAME_OF(function) QUOTE(function)

/* Exported for programs that find unwind tables themselves, but not declared in the header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);

static struct {
    __typeof__(unw_create_addr_space) *create_space;
    __typeof__(unw_init_remote) *start;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_register;
    __typeof__(search_unwind_table) *search_table;
    unw_addr_space_t space;
} libunwind;

/* A symbol is a term plus an offset, packed into a word that can be no user-space address. */
enum { TERM_SP, TERM_BP, TERM_OTHER_REGISTER, FIRST_LOAD, MAX_TERMS = 32, TERM_SHIFT = 48 };
#define SYMBOL_ZERO (UINT64_C(0x4000) << TERM_SHIFT | UINT64_C(1) << (TERM_SHIFT - 1))

struct trial {
    uintptr_t ip, eh_frame_header;
    struct loaded last_read;
    bool has_table_entry;
    uintptr_t function;
    unsigned terms;
    unw_word_t loaded_from[MAX_TERMS];
};

static unw_word_t symbol_for(unsigned term)
{
    return SYMBOL_ZERO + ((unw_word_t)term << TERM_SHIFT);
}

/* MAX_TERMS or more for what is not a symbol. */
static unw_word_t term_of(unw_word_t value)
{
    return (value >> TERM_SHIFT) - (SYMBOL_ZERO >> TERM_SHIFT);
}

static int64_t offset_of(unw_word_t symbol)
{
    return (int64_t)(symbol - symbol_for((unsigned)term_of(symbol)));
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int writing, void *argument)
{
    (void)space;
    const struct trial *trial = argument;
    if (writing)
        return -UNW_EREADONLYREG;
    *value = number == UNW_X86_64_RIP   ? trial->ip
             : number == UNW_X86_64_RSP ? symbol_for(TERM_SP)
             : number == UNW_X86_64_RBP ? symbol_for(TERM_BP)
                                        : symbol_for(TERM_OTHER_REGISTER);
    return 0;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writing,
                         void *argument)
{
    (void)space;
    struct trial *trial = argument;
    if (writing)
        return -UNW_EINVAL;
    if (term_of(address) < trial->terms && trial->terms < MAX_TERMS) {
        trial->loaded_from[trial->terms] = address;
        *value = symbol_for(trial->terms++);
        return 0;
    }
    /* Otherwise it is reading the module's tables, in whole words that may overhang their end. */
    if (!loaded_holds(&trial->last_read, address) && !loaded_find(address, &trial->last_read))
        return -UNW_EINVAL;
    memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

/* .eh_frame_hdr as every linker writes it, with offsets from its start. */
struct table_header {
    uint8_t version, frame_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, frame;
    } entries[];
};

static bool is_usual(const struct table_header *header)
{
    enum { UDATA4 = 0x03, PCREL_SDATA4 = 0x1b, DATAREL_SDATA4 = 0x3b };
    return header && header->version == 1 && header->frame_encoding == PCREL_SDATA4 &&
           header->count_encoding == UDATA4 && header->table_encoding == DATAREL_SDATA4;
}

void unwind_own_tables(uintptr_t eh_frame_header)
{
    enum { FEWEST_FUNCTIONS = 4096 };
    const struct table_header *header = (const void *)eh_frame_header;
    if (!is_usual(header) || header->count < FEWEST_FUNCTIONS)
        return;
    /* The last function's entry is among the last, and no page is to be counted twice. */
    own_add(page_ceiling(eh_frame_header),
            page_floor((uintptr_t)(header->entries + header->count)));
    own_add(page_ceiling((uintptr_t)&header->frames + (uintptr_t)(intptr_t)header->frames),
            page_floor(eh_frame_header +
                       (uintptr_t)(intptr_t)header->entries[header->count - 1].frame));
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *procedure,
                          int wants_rules, void *argument)
{
    struct trial *trial = argument;
    const struct table_header *header = (const void *)trial->eh_frame_header;
    if (ip != trial->ip || !is_usual(header))
        return -UNW_ESTOPUNWIND;

    unw_dyn_info_t table = {
        .start_ip = ip,
        .end_ip = ip + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = trial->eh_frame_header,
                  .table_len = header->count,
                  .table_data = (unw_word_t)header->entries},
    };
    int result = libunwind.search_table(space, ip, &table, procedure, wants_rules, argument);
    trial->has_table_entry = result >= 0;
    trial->function = result >= 0 ? procedure->start_ip : 0;
    /* Told that there is no entry, it would guess from the frame pointer. */
    return result >= 0 ? result : -UNW_ESTOPUNWIND;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *procedure, void *argument)
{
    (void)space, (void)procedure, (void)argument;
}

static int find_no_jit_list(unw_addr_space_t space, unw_word_t *address, void *argument)
{
    (void)space, (void)address, (void)argument;
    return -UNW_ENOINFO;
}

static struct place place_at(unw_word_t symbol, unw_word_t caller_sp)
{
    int64_t offset = offset_of(symbol);
    enum place_base base = term_of(symbol) == TERM_SP   ? BASE_SP
                           : term_of(symbol) == TERM_BP ? BASE_BP
                                                        : BASE_UNKNOWN;
    if (base == BASE_UNKNOWN && caller_sp && term_of(symbol) == term_of(caller_sp)) {
        base = BASE_CALLER_SP;
        offset -= offset_of(caller_sp);
    }
    if (offset != (int32_t)offset)
        base = BASE_UNKNOWN;
    return (struct place){.offset = (int32_t)offset, .base = (uint8_t)base};
}

static struct place place_of(const struct trial *trial, unw_word_t value, unw_word_t caller_sp)
{
    unw_word_t term = term_of(value);
    if (term >= trial->terms)
        return (struct place){.base = BASE_UNKNOWN};
    if (term < FIRST_LOAD)
        return place_at(value, 0);
    struct place place = place_at(trial->loaded_from[term], caller_sp);
    place.load = true;
    place.addend = (int16_t)offset_of(value);
    if (place.addend != offset_of(value))
        place.base = BASE_UNKNOWN;
    return place;
}

struct unwind_rule unwind_rule_at(uintptr_t ip, uintptr_t eh_frame_header)
{
    struct unwind_rule rule = {.kind = RULE_NONE};
    struct trial trial = {.ip = ip, .eh_frame_header = eh_frame_header, .terms = FIRST_LOAD};
    unw_cursor_t cursor;
    if (!libunwind.space || !eh_frame_header ||
        libunwind.start(&cursor, libunwind.space, &trial) != 0)
        return rule;
    int stepped = libunwind.step(&cursor);
    if (stepped < 0 || !trial.has_table_entry)
        return rule;
    if (stepped == 0)
        return (struct unwind_rule){.kind = RULE_OUTERMOST};

    unw_word_t sp = 0, return_address = 0, bp = 0;
    libunwind.get_register(&cursor, UNW_X86_64_RSP, &sp);
    libunwind.get_register(&cursor, UNW_X86_64_RIP, &return_address);
    libunwind.get_register(&cursor, UNW_X86_64_RBP, &bp);
    rule.function = (uint32_t)trial.function;
    rule.sp = place_of(&trial, sp, 0);
    rule.ip = place_of(&trial, return_address, sp);
    rule.bp = place_of(&trial, bp, sp);
    /* Only a signal frame keeps the return address elsewhere than just below the caller's stack. */
    if (rule.sp.base != BASE_UNKNOWN && rule.ip.base != BASE_UNKNOWN)
        rule.kind = rule.sp.load && rule.ip.base == BASE_SP ? RULE_SIGNAL : RULE_CALL;
    return rule;
}

/*
 * Version 1.6 opens its pipe on first use even though our copy never needs it. It lands on the two
 * lowest free descriptors, which a pipe of our own has just shown us.
 */
static void initialize_without_pipe(void)
{
    int ends[2] = {-1, -1};
    system_call(SYS_pipe2, ends, O_CLOEXEC);
    for (int end = 0; end < 2; end++)
        system_call(SYS_close, ends[end]);

    unw_cursor_t cursor;
    libunwind.start(&cursor, libunwind.space, &(struct trial){.terms = FIRST_LOAD});

    for (int end = 0; end < 2; end++) {
        struct stat status = {0};
        if (system_call(SYS_fstat, ends[end], &status) == 0 && S_ISFIFO(status.st_mode))
            system_call(SYS_close, ends[end]);
    }
}

/*
 * libunwind blocks signals around its locks, which a session has done already. libc's sigprocmask
 * would unblock those that glibc reserves, and let a tick into the session.
 */
static int keep_signal_mask(void)
{
    return 0;
}

const char *unwind_rules_start(void)
{
    void *library = dlmopen(LM_ID_NEWLM, "libunwind-x86_64.so.8", RTLD_LAZY | RTLD_LOCAL);
    if (!library || !(libunwind.create_space = dlsym(library, NAME_OF(unw_create_addr_space))) ||
        !(libunwind.start = dlsym(library, NAME_OF(unw_init_remote))) ||
        !(libunwind.step = dlsym(library, NAME_OF(unw_step))) ||
        !(libunwind.get_register = dlsym(library, NAME_OF(unw_get_reg))) ||
        !(libunwind.search_table = dlsym(library, NAME_OF(search_unwind_table))))
        return dlerror();

    own_add_namespace(library);
    for (const struct link_map *link = library; link; link = link->l_next) {
        imports_replace(link->l_ld, "sigprocmask", 0, (uintptr_t)keep_signal_mask);
        imports_replace(link->l_ld, "pthread_sigmask", 0,
                        (uintptr_t)keep_signal_mask); /* from 1.8 on */
    }
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_no_jit_list,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    /* That namespace has a malloc of its own, whose heap would pass for the program's memory. */
    __typeof__(mallopt) *set_option = dlsym(library, "mallopt");
    if (set_option)
        set_option(M_MMAP_THRESHOLD, 0);
    /* A new address space caches nothing. */
    libunwind.space = libunwind.create_space(&accessors, 0);
    if (!libunwind.space)
        return "out of memory";
    initialize_without_pipe();
    return NULL;
}
