#include "watcher/archive.h"

#include "common/clock.h"
#include "watcher/journal.h"
#include "watcher/listing.h"
#include "watcher/moves.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

struct batch {
    const struct zone *zone;
    GString *moves;
    GHashTable *taken; /* the names that this batch has chosen, after their area's number */
};

static bool is_free(const struct batch *batch, enum area area, const char *path)
{
    struct stamp unused;
    g_autofree char *key = g_strdup_printf("%d%s", area, path);
    return !files_stamp_beneath(batch->zone->areas[area], path, &unused) && errno != ENOTDIR &&
           g_hash_table_add(batch->taken, g_steal_pointer(&key));
}

/* A file keeps its own path where that is free, and else keeps it under a folder named for the time. */
static char *free_path(const struct batch *batch, enum area area, const char *path)
{
    char *chosen = g_strdup(path);
    for (int64_t time_us = g_get_real_time(); !is_free(batch, area, chosen); time_us += G_TIME_SPAN_SECOND) {
        g_autofree char *time = g_strdelimit(clock_format(time_us), ":", '-');
        g_free(chosen);
        chosen = g_strdup_printf("again-%.19s/%s", time, path);
    }
    return chosen;
}

static void send_file(struct batch *batch, struct journal_entry *entry, bool deletes, int place, const char *path,
                      struct stamp stamp, const char *name, bool is_part)
{
    g_autofree char *to = deletes ? g_strdup("") : free_path(batch, entry->area, name);
    if (deletes)
        moves_add_delete(batch->moves, place, path, stamp);
    else
        moves_add_move(batch->moves, place, path, stamp, entry->area, to);
    journal_entry_add(entry, is_part ? name : "", entry->area, to);
}

static void write_reason(struct batch *batch, struct journal_entry *entry, const char *failure)
{
    const char *beside = g_array_index(entry->files, struct stored_file, entry->files->len - 1).path;
    size_t room = (size_t)(files_base_name(beside) - beside) + NAME_MAX - strlen(ARCHIVE_REASON_ENDING);
    g_autofree char *wanted = g_strdup_printf("%.*s" ARCHIVE_REASON_ENDING, (int)room, beside);
    g_autofree char *path = free_path(batch, AREA_FAILED, wanted);
    moves_add_write(batch->moves, AREA_FAILED, path, failure);
    journal_entry_add(entry, "", AREA_FAILED, path);
}

static void note_gone(struct batch *batch, const struct companion *companion, const struct drop *drop)
{
    g_autofree char *key = companion_key(companion->path, companion->stamp);
    g_autofree char *note = zone_note_path(GONE_NOTE, key);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < drop->parts->len; i++) {
        g_autofree char *word = zone_escape(drop_part(drop, i)->name);
        g_string_append_printf(lines, "%s\n", word);
    }
    moves_add_note(batch->moves, note, lines->str, true);
}

static void record(struct batch *batch, struct journal_entry *entry, bool journalled, bool may_get_late_parts)
{
    g_autoptr(GString) line = g_string_new(NULL);
    journal_format(entry, line);
    if (journalled)
        moves_add_note(batch->moves, JOURNAL_NAME, line->str, true);
    if (may_get_late_parts) {
        g_autofree char *note = zone_note_path("set", entry->name);
        moves_add_note(batch->moves, note, line->str, false);
    }
    journal_entry_free(entry);
}

static void plan_departure(struct batch *batch, const struct departure *departure)
{
    const struct zone *zone = batch->zone;
    const struct arrival *arrival = departure->arrival;
    const struct drop *drop = arrival->drop;
    bool deletes = !departure->failure && departure->after_load == AFTER_LOAD_DELETE;
    struct journal_entry *entry =
        journal_entry_new(drop->name, departure->failure ? AREA_FAILED : AREA_ARCHIVE, drop->landed_us, drop->is_set);
    for (size_t i = 0; i < drop->parts->len; i++) {
        const struct drop_part *part = drop_part(drop, i);
        if (part->root == zone->areas[AREA_ARCHIVE])
            journal_entry_add(entry, part->name, AREA_ARCHIVE, part->path);
        else
            send_file(batch, entry, deletes, part->root == zone->inbox ? PLACE_INBOX : AREA_FAILED, part->path,
                      part->stamp, part->name, true);
    }
    if (departure->failure)
        write_reason(batch, entry, departure->failure);
    for (size_t i = 0; i < arrival->companions->len; i++) {
        const struct companion *companion = &g_array_index(arrival->companions, struct companion, i);
        if (companion->shared)
            note_gone(batch, companion, drop);
        else if (arrival->from_failed)
            moves_add_delete(batch->moves, AREA_FAILED, companion->path, companion->stamp);
        else
            send_file(batch, entry, deletes, PLACE_INBOX, companion->path, companion->stamp, companion->path, false);
    }
    record(batch, entry, !deletes, arrival->marked_set);
}

/* Asked first, since a move that can never be done would stay on the list and stop all others. */
static bool check_movable(const struct drop *drop, struct error *err)
{
    for (size_t i = 0; i < drop->parts->len; i++) {
        const struct drop_part *part = drop_part(drop, i);
        auto_fd folder = files_open_parent(part->root, part->path, false);
        struct stat outer;
        struct stat file;
        if (folder < 0 || faccessat(folder, ".", W_OK, AT_EACCESS) != 0 || fstat(folder, &outer) != 0 ||
            fstatat(folder, files_base_name(part->path), &file, AT_SYMLINK_NOFOLLOW) != 0 ||
            ((outer.st_mode & S_ISVTX) && geteuid() && geteuid() != outer.st_uid && geteuid() != file.st_uid &&
             (errno = EPERM))) {
            error_from_errno(err, "cannot move %s out of the inbox", part->name);
            return error_hint(err, "give dropload write access to its folder, or set after_load = keep");
        }
    }
    return true;
}

bool archive_drops(const struct zone *zone, const struct departure *departures, size_t count, struct error *err)
{
    if (!count)
        return true;
    auto_fd lock = zone_lock(zone);
    if (lock < 0)
        return error_from_errno(err, "cannot lock %s/" ZONE_STATE_FOLDER, zone->path);
    if (!moves_recover(zone, err))
        return false;
    g_autoptr(GString) moves = g_string_new(NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        struct error changed = {0};
        const struct arrival *arrival = departures[i].arrival;
        if (drop_check_unchanged(arrival->drop, &changed) && check_movable(arrival->drop, &changed) &&
            !arrival_has_writer(arrival))
            plan_departure(&(struct batch){zone, moves, taken}, &departures[i]);
        if (changed.kind == ERROR_HOLD) {
            *err = changed;
            return false;
        }
    }
    return moves_perform(zone, moves, err);
}

bool archive_spent(const struct zone *zone, const GPtrArray *files, enum after_load after_load, struct error *err)
{
    g_autoptr(GString) moves = g_string_new(NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct batch batch = {zone, moves, taken};
    for (size_t i = 0; i < files->len; i++) {
        const struct listed_file *file = files->pdata[i];
        bool deletes = after_load == AFTER_LOAD_DELETE;
        struct journal_entry *entry = journal_entry_new(file->path, AREA_ARCHIVE, g_get_real_time(), false);
        send_file(&batch, entry, deletes, PLACE_INBOX, file->path, file->stamp, file->path, false);
        record(&batch, entry, !deletes, false);
        g_autofree char *key = companion_key(file->path, file->stamp);
        g_autofree char *note = zone_note_path(GONE_NOTE, key);
        moves_add_note(moves, note, NULL, false);
    }
    return moves_perform(zone, moves, err);
}
