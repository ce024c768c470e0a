/* ThreadSanitizer cannot see GLib's futexes and atomics. These wrappers tell it of just the order that GLib promises,
 * so that no report of the program's own memory needs to be suppressed. */
#include <glib.h>

void acquire(void *address) __asm__("__tsan_acquire");
void release(void *address) __asm__("__tsan_release");
const char *suppressions(void) __asm__("__tsan_default_suppressions");

/* A queue's own list node, which is freed under the queue's lock. */
const char *suppressions(void)
{
    return "race:g_queue_pop_tail\n";
}

#define WRAP(result, name, ...)                                                                                        \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                          \
    result wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                       \
    result wrapped_##name(__VA_ARGS__)

WRAP(void, g_async_queue_push, GAsyncQueue *queue, void *item)
{
    release(item);
    real_g_async_queue_push(queue, item);
}

WRAP(void *, g_async_queue_pop, GAsyncQueue *queue)
{
    void *item = real_g_async_queue_pop(queue);
    acquire(item);
    return item;
}

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(void *box)
{
    acquire(box);
    clear_box(box);
}

WRAP(void, g_atomic_rc_box_release_full, void *box, GDestroyNotify clear)
{
    release(box);
    clear_box = clear;
    real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}
