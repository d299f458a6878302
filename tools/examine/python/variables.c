/*
 * Follows the user's variables to arrays, frames and lists, breadth first, so that each gets its
 * shortest name. Globals come before locals, and a caller's locals before its callee's.
 */
#include "examine/python/data.h"

enum {
    MOST_DEPTH = 5,
    MOST_OBJECTS = 20000,
    MOST_FRAMES = 1024,
    MOST_NAMED_KEYS = 32, /* the values of a larger dict are taken to be alike */
    MOST_ITEMS = 4096,
    MOST_PLAIN_ITEMS = 8, /* of a container's items, if none of these leads anywhere */
};

struct step {
    uintptr_t object;
    const char *name;
    unsigned depth;
};

struct walk {
    struct data *data;
    struct interpreter *python;
    LIST(struct step) steps;
    struct table seen;
};

#define AT(member) walk->python->layout.at[PYTHON_##member]

static bool may_lead_on(struct walk *walk, uintptr_t object)
{
    enum sort sort = objects_type_of(walk->python, object)->sort;
    return sort == SORT_OTHER || (sort >= SORT_DICT && sort != SORT_TYPE);
}

static bool is_array(struct walk *walk, uintptr_t object)
{
    enum sort sort = objects_type_of(walk->python, object)->sort;
    return sort >= SORT_NDARRAY && sort <= SORT_SERIES;
}

static void add(struct walk *walk, uintptr_t object, const char *name, unsigned depth)
{
    if (!name || depth > MOST_DEPTH || walk->steps.count >= MOST_OBJECTS)
        return;
    void **seen = table_slot(walk->python->pool, &walk->seen, &object, sizeof object);
    if (!*seen)
        *LIST_ADD(walk->python->pool, walk->steps) = (struct step){object, name, depth};
    *seen = walk;
}

static void add_attributes(struct walk *walk, entry_list entries, const char *owner, unsigned depth)
{
    LIST_EACH (entry, entries) {
        if (!may_lead_on(walk, entry->value))
            continue;
        const char *name = entry->key ? objects_text(walk->python, entry->key) : entry->name;
        if (name && strncmp(name, "__", 2) != 0)
            add(walk, entry->value,
                owner ? pool_format(walk->python->pool, "%s.%s", owner, name) : name, depth);
    }
}

/* ---- Roots */

static bool is_own_file(struct walk *walk, uintptr_t str)
{
    const char *file = objects_text(walk->python, str);
    return file && !python_is_installed(file);
}

static void add_frame(struct walk *walk, uintptr_t frame)
{
    struct interpreter *python = walk->python;
    uintptr_t code =
        objects_word(python, frame + AT(FRAME_CODE)) & ~(uintptr_t)PYTHON_REFERENCE_TAGS;
    if (!is_own_file(walk, objects_word(python, code + AT(CODE_FILE))))
        return;
    uintptr_t globals = objects_word(python, frame + AT(FRAME_GLOBALS));
    void **seen = table_slot(python->pool, &walk->seen, &globals, sizeof globals);
    if (!*seen)
        add_attributes(walk, objects_entries(python, globals), NULL, 0);
    *seen = walk;
    struct python_items names = objects_items(python, objects_word(python, code + AT(CODE_LOCALS)));
    for (uint64_t i = 0; i < names.count && i < MOST_ITEMS; i++) {
        uintptr_t value = objects_word(python, frame + AT(FRAME_LOCALS) + 8 * i) &
                          ~(uintptr_t)PYTHON_REFERENCE_TAGS;
        if (objects_type_of(python, value)->sort == SORT_CELL)
            value = objects_word(python, value + 16);
        const char *name = may_lead_on(walk, value)
                               ? objects_text(python, objects_word(python, names.start + 8 * i))
                               : NULL;
        add(walk, value, name && *name != '.' ? name : NULL, 0);
    }
}

static void add_thread(struct walk *walk, uintptr_t thread)
{
    struct interpreter *python = walk->python;
    uintptr_t frames[MOST_FRAMES];
    size_t count = 0;
    uintptr_t frame =
        objects_word(python, AT(THREAD_FRAME) ? thread + AT(THREAD_FRAME)
                                              : objects_word(python, thread + AT(THREAD_CFRAME)) +
                                                    AT(CFRAME_FRAME));
    for (; frame && count < MOST_FRAMES; frame = objects_word(python, frame + AT(FRAME_PREVIOUS)))
        frames[count++] = frame;
    while (count)
        add_frame(walk, frames[--count]);
}

static void add_roots(struct walk *walk)
{
    struct interpreter *python = walk->python;
    uintptr_t globals = python->layout.globals, thread = python->layout.thread, next;
    *table_slot(python->pool, &walk->seen, &globals, sizeof globals) = walk;
    add_attributes(walk, objects_entries(python, globals), NULL, 0);
    /* Thread states start with their links, and the oldest is last. */
    for (size_t i = 0; i < MOST_FRAMES && (next = objects_word(python, thread + 8)); i++)
        thread = next;
    for (size_t i = 0; i < MOST_FRAMES && thread; i++, thread = objects_word(python, thread))
        add_thread(walk, thread);
}

/* ---- Steps */

/* Of many items that are no arrays, a few stand for the rest. */
static bool add_item(struct walk *walk, uintptr_t item, uint64_t index, const char *name,
                     unsigned depth)
{
    if (index >= MOST_PLAIN_ITEMS && !is_array(walk, item))
        return false;
    if (may_lead_on(walk, item))
        add(walk, item, name, depth);
    return true;
}

static void add_references(struct walk *walk, struct python_items items, const char *name)
{
    struct ndarray array = {items.start,      {"object", 'O', 8}, 1,
                            {items.count},    items.count,        {(int64_t)items.stride},
                            items.stride == 8};
    numpy_add_view(walk->data, (struct view){PYTHON_LIST, name, .array = array});
}

static void follow_dict(struct walk *walk, struct step step)
{
    struct pool *pool = walk->python->pool;
    entry_list entries = objects_entries(walk->python, step.object);
    const char *any = pool_format(pool, "%s[...]", step.name);
    if (entries.count > MOST_NAMED_KEYS)
        add_references(walk, objects_values(walk->python, step.object),
                       pool_format(pool, "%s.values()", step.name));
    for (size_t i = 0; i < entries.count; i++) {
        uintptr_t value = entries.items[i].value;
        const char *key = entries.count <= MOST_NAMED_KEYS && may_lead_on(walk, value)
                              ? objects_literal(walk->python, entries.items[i].key)
                              : NULL;
        if (!add_item(walk, value, entries.count <= MOST_NAMED_KEYS ? 0 : i,
                      key ? pool_format(pool, "%s[%s]", step.name, key) : any, step.depth + 1))
            break;
    }
}

static void follow_items(struct walk *walk, struct step step, enum sort sort)
{
    struct interpreter *python = walk->python;
    struct python_items items = objects_items(python, step.object);
    enum sort first =
        objects_type_of(python, items.count ? objects_word(python, items.start) : 0)->sort;
    if (first == SORT_STR || first == SORT_BYTES)
        add_references(walk, items, step.name);
    bool is_record = sort == SORT_TUPLE && items.count <= MOST_PLAIN_ITEMS;
    const char *any = pool_format(python->pool, "%s[...]", step.name);
    for (size_t i = 0; i < items.count && i < MOST_ITEMS; i++)
        if (!add_item(walk, objects_word(python, items.start + 8 * i), i,
                      is_record ? pool_format(python->pool, "%s[%zu]", step.name, i) : any,
                      step.depth + 1))
            break;
}

static void follow(struct walk *walk, struct step step)
{
    struct interpreter *python = walk->python;
    enum sort sort = objects_type_of(python, step.object)->sort;
    if ((sort == SORT_DATA_FRAME || sort == SORT_SERIES) &&
        pandas_add(walk->data, step.object, step.name))
        return;
    if (sort == SORT_NDARRAY) {
        numpy_add_view(walk->data, (struct view){PYTHON_ARRAY, step.name,
                                                 .array = numpy_array(python, step.object)});
    } else if (sort == SORT_DICT) {
        follow_dict(walk, step);
    } else if (sort == SORT_LIST || sort == SORT_TUPLE) {
        follow_items(walk, step, sort);
    } else {
        entry_list attributes = objects_attributes(python, step.object);
        if (sort != SORT_MODULE || is_own_file(walk, objects_find(python, attributes, "__file__")))
            add_attributes(walk, attributes, step.name, step.depth + 1);
    }
}

void variables_add(struct data *data)
{
    struct walk walk = {.data = data, .python = data->python};
    add_roots(&walk);
    for (size_t i = 0; i < walk.steps.count && !examination_is_overdue(data->python->examination);
         i++)
        follow(&walk, walk.steps.items[i]);
}
