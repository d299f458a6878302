/* The calls of libc by which a program gives up rights. confinement.c has prctl and syscall. */
#include "lifecycle/rights.h"

#include "entry/hooks.h"

#define RIGHTS_HOOK(name, parameters, arguments, preparation)                                      \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        hook_needs_host();                                                                         \
        preparation;                                                                               \
        return host.name arguments;                                                                \
    }

RIGHTS_HOOK(setuid, (uid_t user), (user), rights_before_user(user))
RIGHTS_HOOK(seteuid, (uid_t user), (user), rights_before_user(user))
RIGHTS_HOOK(setfsuid, (uid_t user), (user), rights_before_user(user))
RIGHTS_HOOK(setreuid, (uid_t real, uid_t user), (real, user), rights_before_user(user))
RIGHTS_HOOK(setresuid, (uid_t real, uid_t user, uid_t saved), (real, user, saved),
            rights_before_user(user))
RIGHTS_HOOK(chroot, (const char *path), (path), rights_before_new_root())
RIGHTS_HOOK(pivot_root, (const char *root, const char *old), (root, old), rights_before_new_root())
RIGHTS_HOOK(setns, (int file, int type), (file, type), rights_before_namespace(type))
