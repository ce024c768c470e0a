/* Preloaded, this injects one fault at the FAULT_AT-th event, and then makes the file FAULT_FIRED. FAULT is one of
 *   kill      SIGKILL before that call to the system
 *   fail      that call fails with EIO
 *   fill      that write, and every later one, fails with ENOSPC
 *   starve    that allocation fails */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum event { CALL, WRITE, ALLOCATION };
static enum { NONE, KILL, FAIL, FILL, STARVE, FAULTS } fault;
static long fault_at;
static atomic_long events;
static const char *fired_path;

__attribute__((constructor)) static void read_environment(void)
{
    static const char *const NAMES[FAULTS] = {"", "kill", "fail", "fill", "starve"};
    const char *name = getenv("FAULT");
    const char *at = getenv("FAULT_AT");
    fired_path = getenv("FAULT_FIRED");
    fault_at = at ? strtol(at, NULL, 10) : 0;
    for (int i = KILL; name && i < FAULTS; i++)
        if (strcmp(name, NAMES[i]) == 0)
            fault = i;
}

static bool strikes(enum event event)
{
    if (!fault || (fault == STARVE) != (event == ALLOCATION) || (fault == FILL && event != WRITE))
        return false;
    long number = ++events;
    if (fault == FILL ? number < fault_at : number != fault_at)
        return false;
    close((int)syscall(SYS_openat, AT_FDCWD, fired_path, O_WRONLY | O_CREAT, 0600));
    if (fault == KILL)
        kill(getpid(), SIGKILL);
    errno = fault == FILL ? ENOSPC : fault == STARVE ? ENOMEM : EIO;
    return true;
}

/* Each of these takes at most six integers or pointers, which all travel in registers. */
#define WRAP(name, event, failure)                                                                                     \
    long wrapped_##name(long a, long b, long c, long d, long e, long f) __asm__(#name);                                \
    long wrapped_##name(long a, long b, long c, long d, long e, long f)                                                \
    {                                                                                                                  \
        static long (*_Atomic real)(long, long, long, long, long, long);                                               \
        if (!real)                                                                                                     \
            real = dlsym(RTLD_NEXT, #name);                                                                            \
        return strikes(event) ? (failure) : real(a, b, c, d, e, f);                                                    \
    }

WRAP(open, CALL, -1)
WRAP(open64, CALL, -1)
WRAP(openat, c &O_CREAT ? WRITE : CALL, -1)
WRAP(memfd_create, CALL, -1)
WRAP(read, CALL, -1)
WRAP(pread, CALL, -1)
WRAP(pread64, CALL, -1)
WRAP(fread, CALL, 0)
WRAP(readdir, CALL, 0)
WRAP(fstat, CALL, -1)
WRAP(fstatat, CALL, -1)
WRAP(faccessat, CALL, -1)
WRAP(flock, CALL, -1)
WRAP(unlink, CALL, -1)
WRAP(unlinkat, CALL, -1)
WRAP(connect, CALL, -1)
WRAP(send, CALL, -1)
WRAP(recv, CALL, -1)
WRAP(write, WRITE, -1)
WRAP(pwrite64, WRITE, -1)
WRAP(ftruncate64, WRITE, -1)
WRAP(fsync, WRITE, -1)
WRAP(fdatasync, WRITE, -1)
WRAP(mkdirat, WRITE, -1)
WRAP(renameat, WRITE, -1)
WRAP(malloc, ALLOCATION, 0)
WRAP(calloc, ALLOCATION, 0)
WRAP(realloc, ALLOCATION, 0)
