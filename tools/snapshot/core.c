/*
 * The kernel leaves a hole for each page that was never written. Where a core has no holes, as
 * gcore's and copied ones do not, a long run of zeros is taken for pages that were never written.
 */
#include "snapshot/core.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/phrase.h"
#include "base/progress.h"

enum { MOST_SEGMENTS = 1 << 20, LEAST_DOUBTFUL_BYTES = 1 << 20, SCANNED_PAGES = 64 };
enum { LONG_RUN_BYTES = 128 << 10 }; /* from where glibc first gives a block pages of its own */

struct segment {
    uintptr_t start, end;
    uint64_t offset, stored_bytes; /* in the core */
    uint32_t flags;
    const char *path;
    uint64_t file_offset;
};

struct core {
    struct source source;
    struct subject *subject;
    int file;
    uint64_t bytes;
    uint8_t *written; /* a bit for each PAGE_BYTES of the file that a stored page starts in */
    LIST(struct segment) segments, files;
    uintptr_t stack; /* an address in the main thread's */
};

static int compare_segments(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start)
                                : ORDER(b->stored_bytes, a->stored_bytes);
}

static int compare_with_segment(const void *address, const void *item)
{
    const struct segment *segment = item;
    return *(const uintptr_t *)address < segment->start
               ? -1
               : *(const uintptr_t *)address >= segment->end;
}

static struct segment *segment_at(const struct core *core, uintptr_t address)
{
    return core->segments.count ? bsearch(&address, core->segments.items, core->segments.count,
                                          sizeof(struct segment), compare_with_segment)
                                : NULL;
}

/* ---- As a source */

static bool is_written(const struct core *core, const struct segment *segment, uintptr_t page)
{
    uint64_t place = (segment->offset + page - segment->start) / PAGE_BYTES;
    return page - segment->start < segment->stored_bytes &&
           core->written[place / 8] >> place % 8 & 1;
}

static void read_states(struct source *source, uintptr_t first_page,
                        uint8_t states[SOURCE_WINDOW_PAGES])
{
    const struct core *core = (struct core *)source;
    for (size_t i = 0; i < SOURCE_WINDOW_PAGES; i++) {
        uintptr_t page = (first_page + i) * PAGE_BYTES;
        const struct segment *segment = segment_at(core, page);
        states[i] = !segment                                                         ? PAGE_ABSENT
                    : is_written(core, segment, page)                                ? PAGE_OWN
                    : segment->path || page - segment->start < segment->stored_bytes ? PAGE_ABSENT
                                                                                     : PAGE_UNKNOWN;
    }
}

/* Only single parts come here. */
static long read_part(struct source *source, void *into, size_t bytes, const struct iovec *part,
                      size_t count)
{
    (void)count;
    const struct core *core = (struct core *)source;
    size_t done = 0;
    for (const struct segment *segment;
         done < bytes && (segment = segment_at(core, (uintptr_t)part->iov_base + done));) {
        uint64_t within = (uintptr_t)part->iov_base + done - segment->start;
        uint64_t left = within < segment->stored_bytes ? segment->stored_bytes - within : 0;
        ssize_t got =
            pread(core->file, (char *)into + done, left < bytes - done ? left : bytes - done,
                  (off_t)(segment->offset + within));
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return (long)done;
}

/* ---- Notes */

static void read_files(struct core *core, const char *note, size_t bytes)
{
    struct pool *pool = &core->subject->pool;
    uint64_t header[2] = {0}, item[3];
    memcpy(header, note, bytes < sizeof header ? 0 : sizeof header);
    if (!header[0] || header[0] > (bytes - sizeof header) / sizeof item)
        return;
    const char *name = note + sizeof header + header[0] * sizeof item, *end = note + bytes;
    for (uint64_t i = 0; i < header[0] && memchr(name, '\0', (size_t)(end - name));
         i++, name += strlen(name) + 1) {
        memcpy(item, note + sizeof header + i * sizeof item, sizeof item);
        if (*name == '/' && !strchr(name, '\n'))
            *LIST_ADD(pool, core->files) =
                (struct segment){item[0], item[1], .flags = PF_R, .path = pool_copy(pool, name),
                                 .file_offset = item[2] * header[1]};
    }
}

static void read_note(struct core *core, uint32_t type, const char *note, size_t bytes)
{
    struct subject *subject = core->subject;
    prpsinfo_t process;
    Elf64_auxv_t item;
    if (type == NT_PRSTATUS && bytes >= sizeof(prstatus_t))
        *LIST_ADD(&subject->pool, subject->threads) =
            subject_registers(note + offsetof(prstatus_t, pr_reg));
    if (type == NT_FILE)
        read_files(core, note, bytes);
    if (type == NT_PRPSINFO && bytes >= sizeof process) {
        memcpy(&process, note, sizeof process);
        subject->pid = process.pr_pid & INT32_MAX;
        subject->parent_pid = process.pr_ppid & INT32_MAX;
        char *words = phrase_as_utf8(
            &subject->pool, pool_format(&subject->pool, "%.*s", ELF_PRARGSZ, process.pr_psargs));
        for (char *word; (word = strsep(&words, " "));)
            if (*word)
                *LIST_ADD(&subject->pool, subject->command) = word;
    }
    for (size_t at = 0; type == NT_AUXV && at + sizeof item <= bytes; at += sizeof item) {
        memcpy(&item, note + at, sizeof item);
        subject->entry = item.a_type == AT_ENTRY ? item.a_un.a_val : subject->entry;
        core->stack = item.a_type == AT_RANDOM ? item.a_un.a_val : core->stack;
    }
}

static void read_notes(struct core *core, Elf *elf, const GElf_Phdr *header)
{
    Elf_Data *notes =
        elf_getdata_rawchunk(elf, (int64_t)header->p_offset, header->p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    for (size_t at = 0, name, content;
         notes && (at = gelf_getnote(notes, at, &note, &name, &content));)
        if (note.n_namesz == sizeof "CORE" &&
            !memcmp((char *)notes->d_buf + name, "CORE", sizeof "CORE"))
            read_note(core, note.n_type, (char *)notes->d_buf + content, note.n_descsz);
}

/* ---- Segments */

static const char *read_headers(struct core *core, Elf *elf)
{
    struct pool *pool = &core->subject->pool;
    GElf_Ehdr header;
    size_t count = 0;
    if (!elf || !gelf_getehdr(elf, &header))
        return "is no core file; one that is compressed must be unpacked first, as 'coredumpctl "
               "dump' does";
    if (header.e_type != ET_CORE)
        return "is a binary and no core file; the core comes first, and then its executable";
    if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return "is not the core of an x86-64 process";
    uint64_t needed = header.e_phoff + (uint64_t)header.e_phnum * sizeof(Elf64_Phdr);
    if (needed <= core->bytes && (elf_getphdrnum(elf, &count) || count > MOST_SEGMENTS))
        return "is damaged, or has more than a million segments";
    for (size_t i = 0; i < count; i++) {
        GElf_Phdr part;
        if (!gelf_getphdr(elf, (int)i, &part) || (part.p_offset | part.p_filesz) >> ADDRESS_BITS)
            return "is damaged: a segment cannot be read";
        needed = part.p_filesz && part.p_offset + part.p_filesz > needed
                     ? part.p_offset + part.p_filesz
                     : needed;
        if (part.p_type == PT_NOTE && needed <= core->bytes)
            read_notes(core, elf, &part);
        if (part.p_type == PT_LOAD && part.p_filesz <= part.p_memsz)
            *LIST_ADD(pool, core->segments) =
                (struct segment){part.p_vaddr, part.p_vaddr + part.p_memsz, part.p_offset,
                                 part.p_filesz, .flags = part.p_flags};
    }
    if (needed > core->bytes)
        return pool_format(pool,
                           "is truncated: it has %s of at least %s; raise 'ulimit -c', or make "
                           "room on its disk, and take it again",
                           phrase_size(core->bytes).text, phrase_size(needed).text);
    return core->subject->threads.count ? NULL : "is damaged: it names no thread";
}

/* Leaves them in order, apart and whole pages; and stored no two in one place. */
static void put_in_order(struct core *core)
{
    LIST_SORT(core->segments, compare_segments);
    size_t kept = 0;
    uint64_t stored_bytes = 0;
    LIST_EACH (segment, core->segments)
        if (segment->start < segment->end && !(segment->end >> ADDRESS_BITS) &&
            !((segment->start | segment->end | segment->stored_bytes) % PAGE_BYTES) &&
            (!kept || core->segments.items[kept - 1].end <= segment->start) &&
            (stored_bytes += segment->stored_bytes) <= core->bytes)
            core->segments.items[kept++] = *segment;
    core->segments.count = kept;
}

/* gcore has no segment for a file that it left out. */
static void name_files(struct core *core)
{
    put_in_order(core);
    size_t missing = 0;
    LIST_EACH (file, core->files) {
        struct segment *segment = segment_at(core, file->start);
        if (segment && segment->start == file->start) {
            segment->path = file->path;
            segment->file_offset = file->file_offset;
        } else {
            core->files.items[missing++] = *file;
        }
    }
    for (size_t i = 0; i < missing; i++)
        *LIST_ADD(&core->subject->pool, core->segments) = core->files.items[i];
    put_in_order(core);
}

/* Returns its written bytes. */
static uint64_t find_written(struct core *core, const struct segment *segment, bool trusts_holes)
{
    static const char zeros[PAGE_BYTES];
    static char pages[SCANNED_PAGES][PAGE_BYTES];
    uint64_t written = 0, zeros_from = 0, end = segment->offset + segment->stored_bytes;
    for (uint64_t at = segment->offset, hole = 0; at < end;) {
        if (at >= hole) {
            off_t data = lseek(core->file, (off_t)at, SEEK_DATA);
            if (data < 0)
                break;
            at += ((uint64_t)data - at) / PAGE_BYTES * PAGE_BYTES;
            hole = (uint64_t)lseek(core->file, data, SEEK_HOLE);
        }
        size_t count = 0;
        while (count < SCANNED_PAGES && at + count * PAGE_BYTES < (hole < end ? hole : end))
            count++;
        if (!trusts_holes && pread(core->file, pages, count * PAGE_BYTES, (off_t)at) !=
                                 (ssize_t)(count * PAGE_BYTES))
            break;
        for (size_t i = 0; i < count; i++, at += PAGE_BYTES)
            if (trusts_holes || segment->path || memcmp(pages[i], zeros, PAGE_BYTES) != 0) {
                bool fills_in = !trusts_holes && zeros_from && at - zeros_from < LONG_RUN_BYTES;
                for (uint64_t page = fills_in ? zeros_from : at; page <= at;
                     page += PAGE_BYTES, written += PAGE_BYTES)
                    core->written[page / PAGE_BYTES / 8] |= (uint8_t)(1 << page / PAGE_BYTES % 8);
                zeros_from = at + PAGE_BYTES;
            }
        progress_step("MiB of the core searched", at >> 20, core->bytes >> 20);
    }
    return written;
}

static bool is_stack(const struct core *core, const struct segment *segment)
{
    LIST_EACH (thread, core->subject->threads)
        if (thread->values[REGISTER_SP] - segment->start < segment->end - segment->start)
            return true;
    return false;
}

/* As /proc/PID/smaps would have it. */
static const char *describe_segments(struct core *core, bool trusts_holes)
{
    struct subject *subject = core->subject;
    char *text = NULL;
    size_t length = 0;
    uint64_t doubtful_bytes = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    LIST_EACH (segment, core->segments) {
        uint64_t written = find_written(core, segment, trusts_holes);
        doubtful_bytes +=
            segment->flags & PF_W && !is_stack(core, segment) ? segment->stored_bytes - written : 0;
        fprintf(out, "%lx-%lx %c%c%cp %lx 0:0 0 %s\nRss: %lu kB\nAnonymous: %lu kB\n",
                segment->start, segment->end, segment->flags & PF_R ? 'r' : '-',
                segment->flags & PF_W ? 'w' : '-', segment->flags & PF_X ? 'x' : '-',
                segment->file_offset,
                segment->path                              ? segment->path
                : segment == segment_at(core, core->stack) ? "[stack]"
                                                           : "",
                written / 1024, written / 1024);
    }
    fclose(out);
    const char *smaps = pool_copy(&subject->pool, text);
    free(text);
    if (!trusts_holes && doubtful_bytes >= LEAST_DOUBTFUL_BYTES)
        subject->doubt = pool_format(&subject->pool,
                                     "%s of zeros are taken for pages that were never written, but "
                                     "this core cannot tell; the kernel's can",
                                     phrase_size(doubtful_bytes).text);
    return smaps;
}

const char *core_open(struct subject *subject, int file)
{
    struct stat status;
    if (fstat(file, &status) || !S_ISREG(status.st_mode))
        return "is not a regular file; save the core to one first";
    struct core *core = POOL_NEW(&subject->pool, struct core);
    *core = (struct core){{.read = read_part, .read_states = read_states},
                          subject,
                          file,
                          .bytes = (uint64_t)status.st_size};
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    const char *fault = read_headers(core, elf);
    elf_end(elf);
    if (fault)
        return fault;

    name_files(core);
    core->written = pool_allocate(&subject->pool, core->bytes / PAGE_BYTES / 8 + 1, 1);
    bool is_aligned = true; /* as only the kernel's segments are */
    LIST_EACH (segment, core->segments)
        is_aligned &= segment->offset % PAGE_BYTES == 0;
    subject->smaps =
        describe_segments(core, is_aligned && (uint64_t)lseek(file, 0, SEEK_HOLE) < core->bytes);
    if (!subject->smaps)
        return "is too large for the memory that there is";
    subject->memory = &core->source;
    subject->root = "";
    subject_begin(subject);
    return NULL;
}
