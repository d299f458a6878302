#include "profile/profile.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/lock.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/system.h"
#include "base/usage.h"
#include "profile/file.h"
#include "profile/header.h"
#include "profile/overhead.h"
#include "state/health.h"
#include "state/ledger.h"
#include "state/settings.h"

enum { LEDGER_PERIOD_NS = 1000 * 1000 * 1000 };

static struct lock lock;
static _Atomic bool exists, stopped;
static _Atomic uint64_t news;
static uint32_t edition = 1;
static uint64_t ledger_written_ns;

void profile_start(int argument_count, char *const *arguments)
{
    header_remember_command(argument_count, arguments);
    header_note_start();
    stopped = !*settings.output;
}

void profile_restart_in_child(void)
{
    file_restart_in_child();
    header_note_start();
    usage_restart_in_child();
    exists = false;
    edition++;
}

uint32_t profile_edition(void)
{
    return edition;
}

bool profile_exists(void)
{
    return exists;
}

bool profile_is_writable(void)
{
    return !stopped;
}

void profile_note_news(void)
{
    news++;
}

uint64_t profile_count_news(void)
{
    return news;
}

/* Later records may name what a lost one defined, so the first failure is final. */
static void stop(int error)
{
    stopped = true;
    log_warn("cannot write %s: %s; recording stops here and the program goes on", file_path(),
             system_error_text(-error));
}

static void append(struct record *record)
{
    record_end_line(record);
    int error = record->failed ? -ENOMEM : file_append(record->text, record->length);
    if (error)
        stop(error);
    record_discard(record);
}

static void add_ledger(struct record *record)
{
    record_begin_next(record, "ledger");
    overhead_describe(record);
    ledger_written_ns = ledger_elapsed_ns();
}

static void tell_ancestor(int error)
{
    char message[PATH_MAX + 512];
    snprintf(message, sizeof message, "%.200s (pid %d) could not record: cannot write in %s: %s",
             header_program_name(), system_process_id(), settings.output,
             system_error_text(-error));
    struct record record;
    record_begin(&record, "notice");
    record_text(&record, "topic", "unrecorded");
    record_text(&record, "message", message);
    record_end_line(&record);
    if (!record.failed)
        file_append_to_ancestor(record.text, record.length);
    record_discard(&record);
}

static void create(void)
{
    int error = file_create(header_host_name());
    if (error) {
        stop(error);
        tell_ancestor(error);
        return;
    }
    proc_keep_open(PROC_STATUS);
    if (settings.scan)
        proc_keep_open(PROC_PAGEMAP);
    struct record header;
    header_begin(&header);
    add_ledger(&header);
    append(&header);
    exists = !stopped;
    if (!exists)
        file_remove(); /* an empty file would only trouble whoever reads the folder */
}

/* Creates the file if need be, and appends the record if there is one. */
static bool commit(struct record *record)
{
    enum ledger_account previous = ledger_switch(LEDGER_CHANNEL);
    lock_acquire(&lock);
    if (!exists && !stopped)
        create();
    if (record && !stopped) {
        /* So that a killed run has a recent ledger too. */
        if (ledger_elapsed_ns() - ledger_written_ns >= LEDGER_PERIOD_NS)
            add_ledger(record);
        append(record);
    }
    bool written = !stopped;
    lock_release(&lock);
    ledger_switch(previous);
    return written;
}

void profile_create(void)
{
    commit(NULL);
}

void profile_keep_open(void)
{
    lock_acquire(&lock);
    if (exists)
        file_keep_open();
    lock_release(&lock);
}

bool record_commit(struct record *record)
{
    bool written = commit(record);
    record_discard(record);
    return written;
}

void profile_notice(enum notice_topic topic, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct record record;
    record_begin(&record, "notice");
    record_text(&record, "topic",
                topic == NOTICE_PROBES   ? "probes"
                : topic == NOTICE_PACING ? "pacing"
                : topic == NOTICE_TYPES  ? "types"
                                         : "general");
    record_text(&record, "message", message);
    record_commit(&record);
}

void profile_end(enum ending ending, int signal_number, const char *obstacle)
{
    static const char *const reasons[] = {"exit", "exec", "signal"};
    if (obstacle)
        profile_create();
    if (!exists)
        return;
    const char *loss = health_first_loss();
    if (loss)
        profile_notice(NOTICE_GENERAL, "%s", loss);

    enum ledger_account previous = ledger_switch(LEDGER_CHANNEL);
    lock_acquire(&lock);
    if (!stopped) {
        struct record record;
        record_begin(&record, "ledger");
        overhead_describe(&record);
        record_begin_next(&record, "end");
        record_text(&record, "reason", reasons[ending]);
        record_id(&record, "signal", (uint64_t)signal_number);
        record_bool(&record, "complete", !loss);
        if (obstacle)
            record_text(&record, "obstacle", obstacle);
        append(&record);
    }
    lock_release(&lock);
    ledger_switch(previous);
}

void profile_resume(void)
{
    if (!exists)
        return;
    struct record record;
    record_begin(&record, "resume");
    record_commit(&record);
}
