#include "context/python.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/memory.h"
#include "state/thread.h"
#include "values/mixer.h"

enum { TESTED_PAGES = 1024, VIEW_BYTES = 160, LONGEST_RUN = 4096, STATUS_ACTIVE = 1 << 4 };

struct python python_found;
const struct module *python_module;
bool python_module_is_bare;

/* None of them takes a lock, allocates or uses thread-local storage of the loader's. */
static int (*is_initialized)(void);
static uintptr_t (*own_thread)(void);
static uintptr_t (*running_thread)(void); /* only before 3.12 */
static void *(*main_state)(void);         /* only in 3.10 */
static uintptr_t code_type;
static void *_Atomic freed_state;

#define AT(member) python_found.at[PYTHON_##member]

static uintptr_t word_at(const char *object, size_t offset)
{
    uintptr_t word;
    memcpy(&word, object + offset, sizeof word);
    return word;
}

/* ---- Start-up */

static bool find_layout(unsigned minor)
{
#define MEMBER_ROW(name, ...) {__VA_ARGS__},
    enum { VERSIONS = PYTHON_LAST_MINOR - PYTHON_FIRST_MINOR + 1, FREE_THREADED = 16 };
    static const uint16_t rows[][VERSIONS + 2] = {PYTHON_MEMBERS(MEMBER_ROW)};
    const char *runtime = dlsym(RTLD_DEFAULT, "_PyRuntime");
    bool publishes = minor >= PYTHON_FIRST_TO_PUBLISH;
    if (publishes &&
        (!runtime || memcmp(runtime, "xdebugpy", 8) != 0 || word_at(runtime, FREE_THREADED)))
        return false;
    for (enum python_member member = 0; member < PYTHON_MEMBER_COUNT; member++) {
        size_t place = publishes ? rows[member][VERSIONS + minor - PYTHON_FIRST_TO_PUBLISH] : 0;
        uintptr_t offset =
            place ? word_at(runtime, place) : rows[member][minor - PYTHON_FIRST_MINOR];
        /* What is read of a frame or of code must fit a view. */
        if (place && member != PYTHON_CODE_END && offset > VIEW_BYTES - sizeof(uintptr_t))
            return false;
        python_found.at[member] = (uint16_t)offset;
    }
    /* A build with larger object headers, or a fork of CPython, differs here. */
    return word_at((const char *)code_type, PYTHON_TYPE_BASIC_SIZE) == AT(CODE_END);
}

void python_start(void)
{
    const char *(*version_text)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    if (!version_text)
        return;
    const char *version = version_text();
    unsigned minor = strncmp(version, "3.", 2) ? 0 : (unsigned)strtoul(version + 2, NULL, 10);
    is_initialized = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    own_thread = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    running_thread = minor < 12 ? dlsym(RTLD_DEFAULT, "_PyThreadState_UncheckedGet") : NULL;
    main_state = minor == 10 ? dlsym(RTLD_DEFAULT, "PyInterpreterState_Main") : NULL;
    code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
    if (minor < PYTHON_FIRST_MINOR || minor > PYTHON_LAST_MINOR || !is_initialized || !own_thread ||
        (minor < 12 && !running_thread) || !code_type || !find_layout(minor))
        return;
    python_module = module_at((uintptr_t)is_initialized);
    if (!python_module)
        return;
    const char *name = basename(python_module->path);
    python_module_is_bare = !strncmp(name, "python", 6) || !strncmp(name, "libpython", 9);
    const struct module *program = module_executable();
    python_found.is_program = program && !strncmp(basename(program->path), "python", 6);
    python_found.minor = (uint16_t)minor;
}

/* ---- Reading */

/* Each page has two slots, or two busy ones that share theirs would cost a system call each time.
 */
ALWAYS_INLINE bool was_ever_readable(uintptr_t address)
{
    static _Atomic uintptr_t tested[TESTED_PAGES][2];
    uintptr_t page = page_floor(address);
    _Atomic uintptr_t *slots = tested[page / PAGE_BYTES % TESTED_PAGES];
    uintptr_t newer = atomic_load_explicit(&slots[0], memory_order_relaxed);
    if (likely(page &&
               (newer == page || atomic_load_explicit(&slots[1], memory_order_relaxed) == page)))
        return true;
    if (!memory_is_readable(page, 1))
        return false;
    atomic_store_explicit(&slots[1], newer, memory_order_relaxed);
    atomic_store_explicit(&slots[0], page, memory_order_relaxed);
    return true;
}

/*
 * The first bytes of a structure, in place or in `copy`; or NULL. Frames that no other thread can
 * free are whole whenever the interpreter allocates, as tracemalloc needs them to be. The test of
 * their pages is against extensions that switch stacks.
 */
ALWAYS_INLINE const char *view(const struct python_walk *walk, uintptr_t address, size_t bytes,
                               char copy[VIEW_BYTES])
{
    if (!address || address % sizeof(uintptr_t))
        return NULL;
    if (walk->careful)
        return memory_read(copy, address, bytes) ? copy : NULL;
    return was_ever_readable(address) && (address % PAGE_BYTES + bytes <= PAGE_BYTES ||
                                          was_ever_readable(address + bytes - 1))
               ? (const char *)address
               : NULL;
}

static uintptr_t load(const struct python_walk *walk, uintptr_t object, size_t offset)
{
    char copy[VIEW_BYTES];
    const char *word = object ? view(walk, object + offset, sizeof(uintptr_t), copy) : NULL;
    return word ? word_at(word, 0) : 0;
}

static const char *view_frame(const struct python_walk *walk, uintptr_t frame,
                              char copy[VIEW_BYTES])
{
    return view(walk, frame,
                python_found.minor == 10 ? AT(FRAME_INSTRUCTION) + sizeof(uintptr_t)
                                         : AT(FRAME_LOCALS),
                copy);
}

/* ---- Walking */

/* From 3.12 on, a run ends in an entry frame, which is its anchor. */
static uintptr_t find_entry(const struct python_walk *walk)
{
    char copy[VIEW_BYTES];
    uintptr_t address = walk->frame;
    for (size_t depth = 0; depth < LONGEST_RUN; depth++) {
        const char *frame = view_frame(walk, address, copy);
        if (!frame || frame[AT(FRAME_ENTRY)] >= PYTHON_OWNED_BY_INTERPRETER)
            return address;
        address = word_at(frame, AT(FRAME_PREVIOUS));
    }
    return 0;
}

static bool holds_gil(uintptr_t thread)
{
    static const struct python_walk careful = {.careful = true};
    return running_thread ? running_thread() == thread
                          : load(&careful, thread, AT(THREAD_STATUS)) & STATUS_ACTIVE;
}

struct python_walk python_begin(bool interrupted)
{
    uintptr_t thread = python_module && is_initialized() ? own_thread() : 0;
    if (!thread)
        return (struct python_walk){0};
    __atomic_store_n(&python_found.thread, thread, __ATOMIC_RELAXED);
    if (main_state && !freed_state && python_found.is_program)
        freed_state = main_state();
    /* Finalizing frees the frames of every other thread, even of one that runs C code meanwhile. */
    bool is_main = this_thread.number_plus_one == 1;
    struct python_walk walk = {.careful = interrupted || !(is_main || holds_gil(thread))};
    uintptr_t cframe = AT(THREAD_CFRAME) ? load(&walk, thread, AT(THREAD_CFRAME)) : 0;
    walk.frame = AT(THREAD_FRAME) ? load(&walk, thread, AT(THREAD_FRAME))
                                  : load(&walk, cframe, AT(CFRAME_FRAME));
    walk.anchor = python_found.minor < 12 ? cframe : find_entry(&walk);
    return walk;
}

bool python_step(struct python_walk *walk, struct python_place *place)
{
    char copy[VIEW_BYTES];
    const char *frame = view_frame(walk, walk->frame, copy);
    walk->frame = frame ? word_at(frame, AT(FRAME_PREVIOUS)) : 0;
    if (!frame)
        return false;
    unsigned minor = python_found.minor;
    if (minor >= 12 && frame[AT(FRAME_ENTRY)] >= PYTHON_OWNED_BY_INTERPRETER) {
        walk->anchor = walk->anchor ? find_entry(walk) : 0;
        return false;
    }
    if (minor == 10 || (minor == 11 && frame[AT(FRAME_ENTRY)]))
        walk->anchor = load(walk, walk->anchor, AT(CFRAME_PREVIOUS));

    uintptr_t address = word_at(frame, AT(FRAME_CODE)) & ~(uintptr_t)PYTHON_REFERENCE_TAGS;
    uintptr_t instruction = word_at(frame, AT(FRAME_INSTRUCTION));
    uintptr_t globals = word_at(frame, AT(FRAME_GLOBALS));
    const char *code = view(walk, address, AT(CODE_LINES) + sizeof(uintptr_t), copy);
    if (!code || word_at(code, PYTHON_OBJECT_TYPE) != code_type)
        return false;
    *place = (struct python_place){
        .code = address,
        .file = word_at(code, AT(CODE_FILE)),
        .name = word_at(code, AT(CODE_NAME)),
        .lines = word_at(code, AT(CODE_LINES)),
        .size = word_at(code, PYTHON_OBJECT_SIZE),
        .globals = globals,
        .first_line = (int32_t)word_at(code, AT(CODE_FIRST_LINE)),
        .offset = (int32_t)(minor == 10 ? 2 * instruction : instruction - address - AT(CODE_END)),
        .is_held = !walk->careful,
    };
    return true;
}

uint64_t python_hash_frames(void)
{
    struct python_walk walk = python_begin(false);
    uint64_t hash = __atomic_load_n(&python_found.globals, __ATOMIC_RELAXED) | 1;
    for (size_t depth = 0; walk.frame; depth++) {
        struct python_place place;
        if (walk.careful || depth == PYTHON_MOST_HASHED_FRAMES)
            return 0;
        hash = mixer_chain(hash, walk.anchor);
        if (python_step(&walk, &place))
            hash = mixer_chain(hash, python_place_key(&place, place.offset) + place.globals);
    }
    return hash;
}

bool python_skip_import(struct python_walk *walk, bool adding, const struct python_point **import)
{
    struct python_walk ahead = {walk->frame, .careful = walk->careful};
    const struct python_point *importer = NULL;
    uintptr_t importer_files[2] = {0}; /* most frames are in these, and need no look-up */
    for (size_t depth = 0; ahead.frame && depth < LONGEST_RUN; depth++) {
        struct python_place place;
        struct python_walk here = ahead;
        if (!python_step(&ahead, &place))
            continue;
        if (place.file == importer_files[0] || place.file == importer_files[1])
            continue;
        const struct python_point *owner = python_owner_at(&python_found, &place, adding);
        if (!owner)
            return false;
        if (owner->imports) {
            importer = owner;
            importer_files[1] = importer_files[0];
            importer_files[0] = place.file;
        }
        if (owner->own && importer) {
            *walk = here;
            *import = importer;
            this_thread.is_importing = true;
        }
        if (owner->own)
            break;
    }
    return true;
}

void python_note_line(struct python_walk *walk, struct python_point *line, uintptr_t globals)
{
    if (!walk->has_met_own_line) {
        this_thread.is_importing |= line->imports;
        if (line->own && !this_thread.is_importing && !line->has_allocated) {
            line->has_allocated = true;
            this_thread.is_at_new_line = true;
        }
    }
    walk->has_met_own_line |= line->own;
    if (line->own)
        __atomic_store_n(&python_found.globals, globals, __ATOMIC_RELAXED);
}

bool python_has_finalized(void)
{
    return python_found.is_program && python_found.thread && !is_initialized();
}

bool python_uses_after_free(const void *block)
{
    return block == freed_state;
}

bool python_is_at_rest(void)
{
    return python_found.thread && this_thread.number_plus_one == 1 && !python_begin(false).frame;
}
