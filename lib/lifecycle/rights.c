#include "lifecycle/rights.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/system.h"
#include "context/modules.h"
#include "profile/folder.h"
#include "profile/profile.h"
#include "scan/scan.h"
#include "state/session.h"
#include "state/settings.h"

static uint32_t prepared_edition;

static void prepare(void *unused)
{
    (void)unused;
    if (!profile_is_writable())
        return;
    profile_create();
    profile_keep_open();
    proc_keep_all();
    if (prepared_edition != profile_edition() && settings.scan)
        scan_prepare();
    prepared_edition = profile_edition();
}

void rights_before_loss(void)
{
    session_run(LEDGER_SETUP, prepare, NULL);
}

static void prepare_for_user(void *argument)
{
    uid_t user = *(uid_t *)argument;
    if (user == (uid_t)system_call(SYS_geteuid))
        return;
    prepare(NULL);
    descriptors_lock();
    if (profile_exists())
        folder_prepare_for_user(user);
    descriptors_unlock();
}

void rights_before_user(uid_t user)
{
    if (user && user != (uid_t)-1)
        session_run(LEDGER_SETUP, prepare_for_user, &user);
}

static void prepare_for_new_root(void *unused)
{
    prepare(unused);
    descriptors_lock();
    folder_close();
    descriptors_unlock();
}

void rights_before_new_root(void)
{
    session_run(LEDGER_SETUP, prepare_for_new_root, NULL);
}

void rights_before_namespace(int type)
{
    if (!type || type & CLONE_NEWNS)
        rights_before_new_root();
}

const char *rights_obstacle_to_exec(void)
{
    if (!prepared_edition || !profile_is_writable())
        return NULL;
    const struct module *library = module_at((uintptr_t)rights_obstacle_to_exec);
    if (library && system_call(SYS_faccessat, AT_FDCWD, library->path, R_OK))
        return "libredspy.so is out of its reach";
    descriptors_lock();
    int error = folder_check_for_exec();
    descriptors_unlock();
    return error ? "the output folder is out of its reach" : NULL;
}
