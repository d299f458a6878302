/* What the private jemalloc calls in place of libc. lib/build.mk does the renaming. */
#include "base/private_jemalloc.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/system.h"

const char *private_malloc_conf = "narenas:1,tcache:false,background_thread:false,dss:disabled,"
                                  "retain:false,dirty_decay_ms:0,muzzy_decay_ms:0,abort:false,"
                                  "oversize_threshold:0,cache_oblivious:false";

char *private_secure_getenv(const char *name);
long private_syscall(void);
int private_pthread_atfork(void);
void *private_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);
int private_munmap(void *address, size_t bytes);
int private_pthread_key_create(pthread_key_t *key, void (*destructor)(void *));
int private_pthread_setspecific(pthread_key_t key, void *value);

/* MALLOC_CONF is for the host's allocator. */
char *private_secure_getenv(const char *name)
{
    (void)name;
    return NULL;
}

/* It reads no settings, opens and prints nothing, and keeps off brk. */
long private_syscall(void)
{
    errno = ENOSYS;
    return -1;
}

long private_readlink(void) __attribute__((alias("private_syscall")));
long private_sbrk(void) __attribute__((alias("private_syscall")));

/*
 * Only its heap profiler, which is off, calls these. They would load libgcc_s and libm into hosts.
 */
long private__Unwind_Backtrace(void) __attribute__((alias("private_syscall")));
long private__Unwind_GetIP(void) __attribute__((alias("private_syscall")));
long private_exp(void) __attribute__((alias("private_syscall")));
long private_log(void) __attribute__((alias("private_syscall")));
long private_round(void) __attribute__((alias("private_syscall")));

/* The heap is only used in sessions, which never overlap a fork. */
int private_pthread_atfork(void)
{
    return 0;
}

/* jemalloc crashes if a mapping fails while it starts, so those are cut from one made before. */
enum { RESERVE_BYTES = 8 << 20 };
static char *reserve, *reserve_end;

void *private_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (!address && bytes <= (size_t)(reserve_end - reserve)) {
        reserve += bytes;
        return reserve - bytes;
    }
    if (!address) {
        void *pages = system_map(bytes);
        return pages ? pages : MAP_FAILED;
    }
    long result = system_call(SYS_mmap, address, bytes, protection, flags, file, offset);
    return (void *)(result < 0 ? -1 : result);
}

int private_munmap(void *address, size_t bytes)
{
    system_unmap(address, bytes);
    return 0;
}

static void (*thread_destructor)(void *);
static __thread void *thread_data;

int private_pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    *key = 0;
    thread_destructor = destructor;
    return 0;
}

int private_pthread_setspecific(pthread_key_t key, void *value)
{
    (void)key;
    thread_data = value;
    return 0;
}

/*
 * jemalloc links each thread's TLS into a global list until its key's destructor runs. That would
 * be outside any session, and never for a thread that first comes here after its destructors. So
 * run it at once: jemalloc serves a thread that it has cleaned up without keeping anything for it.
 */
static void enter_first_time(void)
{
    void *first = private_mallocx(1, 0);
    if (first)
        private_dallocx(first, 0);
    if (thread_data)
        thread_destructor(thread_data);
}

bool private_jemalloc_start(void)
{
    reserve = system_map(RESERVE_BYTES);
    if (!reserve)
        return false;
    reserve_end = reserve + RESERVE_BYTES;
    enter_first_time();
    system_unmap(reserve, (size_t)(reserve_end - reserve));
    reserve = reserve_end;
    return true;
}

void private_jemalloc_enter(void)
{
    if (unlikely(!thread_data))
        enter_first_time();
}
