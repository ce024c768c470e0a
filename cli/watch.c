/* `watch`: the loop that joins the watcher to the loader. Whatever wakes it, it scans the inbox and offers what it
 * finds. */
#include "cli/commands.h"
#include "cli/dispatch.h"
#include "common/stop.h"
#include "loader/inspect.h"
#include "watcher/events.h"
#include "watcher/journal.h"
#include "watcher/moves.h"
#include "watcher/settle.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <systemd/sd-daemon.h>

enum { USUAL_JOBS = 4, REMOTE_POLL_MS = 2000, LOCAL_POLL_MS = 30000, REST_PER_SCAN = 8 };

struct watch {
    const struct invocation *invocation;
    struct config *config;
    struct zone *zone;
    struct events events;
    struct settler *settler;
    struct dispatch *dispatch;
    struct tally *tally;
    int64_t look_again_us; /* when a drop will have settled, or been silent too long */
    int64_t settled_us;    /* when the last drop that is settling will have */
    int64_t tidy_us;
    char *last_error; /* so that one which lasts is logged once */
};

static int doorbell = -1;
static atomic_bool reload_requested;

static void ring(void *unused)
{
    (void)unused;
    eventfd_write(doorbell, 1);
}

static void on_signal(int number)
{
    if (number == SIGHUP)
        reload_requested = true;
    else
        stop_request();
    ring(NULL);
}

static struct file_rules rules_for(void *watch, const char *path)
{
    return config_rules_for(((struct watch *)watch)->config, path);
}

static void watch_folder(void *context, int fd)
{
    struct watch *watch = context;
    if (!watch->invocation->settings->once)
        events_watch(&watch->events, fd);
}

static void look_again_at(struct watch *watch, int64_t time_us)
{
    if (time_us > g_get_monotonic_time())
        watch->look_again_us = MIN(watch->look_again_us, time_us);
}

/* Order matters unless the feed is known to append. */
static bool must_keep_turn(const struct feed *feed, enum readiness readiness)
{
    bool replaces_rows = feed->mode == MODE_AUTO ? feed->key != NULL : feed->mode != MODE_APPEND;
    return replaces_rows || (readiness == SETTLING && feed->mode != MODE_APPEND);
}

static struct task *judge(struct watch *watch, struct arrival *arrival, bool trusts_clock)
{
    struct task *task = task_new(arrival, watch->config, watch->zone);
    const struct settings *settings = task->settings;
    struct settle_rules rules = {settings->settle_ms * 1000, settings->stall_timeout_ms * 1000};
    struct settling settling = settler_look(watch->settler, arrival, task->signature, rules, trusts_clock);
    if (settling.news)
        log_write(LOG_INFO, "%s waits: %s", arrival->drop->name, settling.news);
    if (settling.look_again_us)
        watch->look_again_us = MIN(watch->look_again_us, settling.look_again_us);
    if (settling.readiness == SETTLING)
        watch->settled_us = MAX(watch->settled_us, settling.look_again_us);
    if (settling.readiness == UNVOUCHED) {
        task_free(task);
        return NULL;
    }
    look_again_at(watch, settling.give_up_us);
    task->ready = settling.readiness <= READY_BUT_ABORTED;
    task->keeps_turn = must_keep_turn(&settings->feed, settling.readiness);
    task->first_seen_us = settling.first_seen_us;
    task->retry_us = settling.give_up_us;
    task->request.may_wait = g_get_monotonic_time() < settling.give_up_us;
    arrival->drop->watched = true;
    arrival->drop->aborted = settling.readiness == READY_BUT_ABORTED;
    arrival->drop->newly_landed = settings->after_load != AFTER_LOAD_KEEP;
    return task;
}

static struct zone *zone_for(const struct watch *watch, const struct config *config, struct error *err)
{
    const char *inbox = watch->invocation->operands[0] ? watch->invocation->operands[0] : config->program->inbox;
    if (!inbox) {
        error_set(err, ERROR_USAGE, "watch needs a folder, or the setting inbox");
        return NULL;
    }
    return zone_open(inbox, config->program->areas, config_moves_files(config) ? ZONE_WRITE_STATE : ZONE_PLAIN_FOLDER,
                     err);
}

static bool open_zone(struct watch *watch, struct error *err)
{
    if (watch->zone && zone_is_current(watch->zone))
        return true;
    g_clear_pointer(&watch->zone, zone_unref);
    events_close(&watch->events);
    if (!watch->invocation->settings->once)
        events_open(&watch->events);
    watch->zone = zone_for(watch, watch->config, err);
    return watch->zone;
}

static bool scan_zone(struct watch *watch, struct scan *scan, struct error *err)
{
    const struct settings *settings = watch->config->program;
    struct scan_rules rules = {rules_for, watch_folder, watch, g_get_real_time() - settings->stall_timeout_ms * 1000};
    auto_fd lock = zone_lock(watch->zone);
    if (lock < 0 && watch->zone->state >= 0)
        return error_from_errno(err, "cannot lock %s/" ZONE_STATE_FOLDER, watch->zone->path);
    return moves_recover(watch->zone, err) && scan_run(scan, watch->zone, &rules, err) &&
           archive_spent(watch->zone, scan->spent, settings->after_load, err);
}

/* Sets `any_new` if there is a drop to load that was not there before. */
static bool look(struct watch *watch, bool *any_new, struct error *err)
{
    struct scan scan = {0};
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(task_free);
    watch->look_again_us = INT64_MAX;
    watch->settled_us = 0;
    bool scanned = open_zone(watch, err) && scan_zone(watch, &scan, err);
    size_t found = scanned && scan.arrivals ? scan.arrivals->len : 0;
    bool trusts_clock = scanned && !zone_is_remote(watch->zone->inbox);
    for (size_t i = 0; i < found; i++) {
        struct task *task = judge(watch, g_steal_pointer(&scan.arrivals->pdata[i]), trusts_clock);
        if (task)
            g_ptr_array_add(tasks, task);
    }
    scan_release(&scan);
    settler_sweep(watch->settler);
    g_ptr_array_sort(tasks, task_compare);
    *any_new = dispatch_offer(watch->dispatch, tasks);
    return scanned;
}

static bool expire(struct watch *watch, struct error *err)
{
    const struct settings *settings = watch->config->program;
    if (g_get_monotonic_time() < watch->tidy_us)
        return true;
    watch->tidy_us = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
    bool done = !settings->keep_archive_ms ||
                journal_expire(watch->zone, g_get_real_time() - settings->keep_archive_ms * 1000, err);
    g_autoptr(GPtrArray) schemas = config_schemas(watch->config);
    struct loader *loader = loader_open(&settings->destination, false);
    for (size_t i = 0; done && settings->keep_rejects_ms && i < schemas->len; i++) {
        struct db *db = loader_connection(loader, schemas->pdata[i], err);
        done = db && inspect_expire_rejects(db, g_get_real_time() - settings->keep_rejects_ms * 1000, err);
    }
    loader_close(loader);
    return done;
}

static bool write_metrics(struct watch *watch, struct error *err)
{
    size_t waiting = 0;
    size_t held = 0;
    dispatch_count(watch->dispatch, &waiting, &held);
    const char *path = watch->config->program->metrics_file;
    return !path || tally_write_metrics(watch->tally, path, waiting, held, err);
}

static void reload(struct watch *watch)
{
    struct error err = {0};
    struct config *fresh = config_load(watch->invocation->flags, &err);
    struct zone *zone = fresh ? zone_for(watch, fresh, &err) : NULL;
    if (zone && db_check_destination(&fresh->program->destination, &err)) {
        config_unref(watch->config);
        watch->config = config_ref(fresh);
        g_clear_pointer(&watch->zone, zone_unref);
        configure_log(fresh->program, !g_getenv("JOURNAL_STREAM"));
        log_write(LOG_INFO, "the settings are reloaded");
    } else {
        error_prefix(&err, "the old settings stay in force");
        log_error(&err);
    }
    zone_unref(zone);
    config_unref(fresh);
}

static int64_t poll_interval_us(const struct watch *watch)
{
    int64_t set_ms = watch->config->program->poll_ms;
    bool deaf = !watch->zone || watch->last_error || watch->events.incomplete || zone_is_remote(watch->zone->inbox);
    return 1000 * (set_ms ? set_ms : deaf ? REMOTE_POLL_MS : LOCAL_POLL_MS);
}

/* Rests in proportion to what the scan cost, so that a crowded inbox is not scanned over and over. */
static void wait_for_change(struct watch *watch, int64_t scan_us)
{
    int64_t now = g_get_monotonic_time();
    int64_t wake_us = MIN(watch->look_again_us, now + poll_interval_us(watch));
    uint64_t watchdog_us = 0;
    if (sd_watchdog_enabled(0, &watchdog_us) > 0)
        wake_us = MIN(wake_us, now + (int64_t)watchdog_us / 3);
    sd_notify(0, "WATCHDOG=1");
    stop_sleep(MIN(scan_us * REST_PER_SCAN, 5 * G_TIME_SPAN_SECOND));
    struct pollfd sources[] = {{doorbell, POLLIN, 0}, {watch->events.fd, POLLIN, 0}};
    poll(sources, G_N_ELEMENTS(sources), (int)CLAMP((wake_us - g_get_monotonic_time() + 999) / 1000, 0, G_MAXINT));
    eventfd_t unused = 0;
    eventfd_read(doorbell, &unused);
    events_drain(&watch->events);
}

static void run_for_ever(struct watch *watch)
{
    log_write(LOG_INFO, "watching %s", watch->zone->path);
    sd_notify(0, "READY=1");
    while (!stop_requested()) {
        if (atomic_exchange(&reload_requested, false))
            reload(watch);
        struct error err = {0};
        bool any_new = false;
        int64_t started_us = g_get_monotonic_time();
        bool sound = look(watch, &any_new, &err);
        int64_t scan_us = g_get_monotonic_time() - started_us;
        sound = sound && expire(watch, &err) && write_metrics(watch, &err);
        if (!sound && !stop_requested() && g_strcmp0(watch->last_error, err.message) != 0)
            log_error(&err);
        g_free(watch->last_error);
        watch->last_error = sound ? NULL : g_strdup(err.message);
        wait_for_change(watch, scan_us);
    }
    sd_notify(0, "STOPPING=1");
}

/* It waits once for what is still settling, but not for a sender that never stops. */
static bool run_once(struct watch *watch, struct error *err)
{
    for (bool any_new = true, waited = false; !stop_requested();) {
        if (!look(watch, &any_new, err))
            return stop_requested();
        dispatch_wait(watch->dispatch);
        if (!any_new && (waited || !watch->settled_us))
            break;
        waited |= !any_new;
        stop_sleep(any_new ? 0 : watch->settled_us - g_get_monotonic_time());
    }
    return stop_requested() || (expire(watch, err) && write_metrics(watch, err));
}

enum exit_status command_watch(const struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    struct error err = {0};
    struct watch watch = {.invocation = invocation, .config = config_ref(invocation->config), .events = {-1, false}};
    if (!open_zone(&watch, &err) ||
        ((doorbell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) < 0 && !error_from_errno(&err, "cannot start"))) {
        config_unref(watch.config);
        log_error(&err);
        return EXIT_USAGE;
    }
    for (const int *number = (const int[]){SIGHUP, SIGTERM, SIGINT, 0}; *number; number++)
        sigaction(*number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    configure_log(settings, !settings->once && !g_getenv("JOURNAL_STREAM"));
    watch.settler = settler_new();
    watch.tally = tally_new(false, false);
    watch.dispatch = dispatch_open(&(struct dispatch_options){.jobs = settings->jobs   ? settings->jobs
                                                                      : settings->once ? 1
                                                                                       : USUAL_JOBS,
                                                              .persistent = !settings->once,
                                                              .settle = depart,
                                                              .on_batch_end = ring,
                                                              .tally = watch.tally});
    bool sound = true;
    if (settings->once)
        sound = run_once(&watch, &err);
    else
        run_for_ever(&watch);
    dispatch_close(watch.dispatch);
    enum exit_status status = !sound ? exit_with(&err) : stop_requested() ? EXIT_OK : tally_exit_status(watch.tally);
    tally_free(watch.tally);
    settler_free(watch.settler);
    events_close(&watch.events);
    zone_unref(watch.zone);
    config_unref(watch.config);
    g_free(watch.last_error);
    return status;
}
