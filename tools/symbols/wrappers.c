#include "symbols/wrappers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { LONGEST_NAME = 256 };

/* What the words of a name say. */
struct name {
    bool is_allocator; /* malloc, srealloc, palloc: a word that only allocators go by */
    bool allocates;    /* alloc, new, create: so might a constructor */
    bool of_memory;    /* mem, memory */
    bool has_subject;  /* mesh, grid, sqlite: any word that is not of the trade */
    size_t words;
};

static bool matches(const char *text, const char *glob)
{
    return !fnmatch(glob, text, FNM_EXTMATCH);
}

static void add_word(struct name *name, const char *word)
{
    name->words++;
    if (matches(word, "@(*malloc|*calloc|*realloc|?(re)[pv]alloc|?alloc|*memalign|*strdup)?(n|"
                      "f|z|array)"))
        name->is_allocator = true;
    else if (matches(word, "?(my|mem|safe)@(alloc?(ate|ator)|reallocate|new|create|grow|mmap)"))
        name->allocates = true;
    else if (matches(word, "mem?(ory)"))
        name->of_memory = true;
    else if (
        !matches(
            word,
            "@(?|my|safe|checked|check|default|try|must|or|die|fail|raw|do|sys|os|impl|internal|"
            "align?(ed)|zero?(ed)|bytes|wrap?(per)|util?(s)|context|set|large|huge|extended|get)"))
        name->has_subject = true;
    name->of_memory |= matches(word, "@(my|mem|safe)??*") && name->allocates;
}

/* "Memory::create" of "double** ns::Memory::create<double>(double**&, int) [clone .cold]". */
static const char *last_two_parts(const char *function, char kept[LONGEST_NAME])
{
    size_t length = 0, depth = 0, starts[2] = {0};
    for (const char *next = function; *next && length < LONGEST_NAME - 1; next++) {
        if (!depth && (*next == '.' ||
                       (*next == '(' && strncmp(next, "(anonymous", strlen("(anonymous")) != 0)))
            break;
        if (*next == '<' || *next == '(') {
            depth++;
        } else if (depth) {
            depth -= *next == '>' || *next == ')';
        } else if (*next == ' ') {
            length = starts[0] = starts[1] = 0;
        } else {
            kept[length++] = *next;
            if (*next == ':' && next[1] != ':') {
                starts[0] = starts[1];
                starts[1] = length;
            }
        }
    }
    kept[length] = '\0';
    return kept + starts[0];
}

static struct name read_name(const char *function)
{
    struct name name = {0};
    char kept[LONGEST_NAME], word[LONGEST_NAME];
    size_t length = 0;
    for (const unsigned char *next = (const unsigned char *)last_two_parts(function, kept); *next;
         next++) {
        if (!isalpha(*next))
            continue;
        word[length++] = (char)tolower(*next);
        if (isalpha(next[1]) && !(islower(*next) && isupper(next[1])))
            continue;
        word[length] = '\0';
        add_word(&name, word);
        length = 0;
    }
    return name;
}

static bool may_wrap(struct name name)
{
    return name.is_allocator || name.allocates;
}

/* It names the type of what it allocates, or stores the block in a member. A header that is added
 * to the size is neither, nor is a template's parameter. */
static bool decides(const char *line)
{
    if (matches(line, "*@(->|.|%)+([[:alnum:]_])*( )=[!=]*"))
        return true;
    const char *size = strstr(line, "sizeof");
    if (!size)
        return matches(line, "*[ =]new *");
    return !matches(size, "sizeof*( )\\(@(T|TYPE|Type|value_type)\\)*") &&
           !matches(line, "*+*( )sizeof*") && !matches(size, "sizeof*( )\\(+([!)])\\)*( )+*");
}

/* It returns, or keeps without a type, a block of the size that it was given. */
static bool passes_on(const char *line)
{
    return matches(
        line,
        "*@(return |void*( )\\**=)*([!(])\\(?(*, )@(size|sz|bytes|nbytes|n|len|length|s)[,)]*");
}

bool wrappers_seem_one(const char *function, const char *line)
{
    struct name name = read_name(function);
    if (!may_wrap(name) || (line && decides(line)))
        return false;
    if (!name.has_subject)
        return name.is_allocator || name.words > 1 || name.of_memory;
    if (name.is_allocator)
        return !line || matches(line, "*\\(*@([Ss]ize|sz|[Bb]ytes|[Ll]en|[(, ][ns][,) ])*") ||
               passes_on(line);
    return line && passes_on(line);
}

bool wrappers_include(struct source_files *files, const struct frame *frame)
{
    if (!frame->function || !may_wrap(read_name(frame->function)))
        return false;
    return wrappers_seem_one(
        frame->function, frame->file ? source_files_line(files, frame->file, frame->line) : NULL);
}
