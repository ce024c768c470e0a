#include "watcher/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { VERSION, LANDED, AREA, NAME, IS_SET, FIRST_FILE, WORDS_PER_FILE = 3 };

static void clear_file(void *file)
{
    g_free(((struct stored_file *)file)->name);
    g_free(((struct stored_file *)file)->path);
}

struct journal_entry *journal_entry_new(const char *name, enum area area, int64_t landed_us, bool is_set)
{
    struct journal_entry *entry = g_new(struct journal_entry, 1);
    *entry = (struct journal_entry){landed_us, area, g_strdup(name), is_set,
                                    g_array_new(FALSE, FALSE, sizeof(struct stored_file))};
    g_array_set_clear_func(entry->files, clear_file);
    return entry;
}

void journal_entry_free(void *entry)
{
    struct journal_entry *self = entry;
    if (!self)
        return;
    g_array_unref(self->files);
    g_free(self->name);
    g_free(self);
}

void journal_entry_add(struct journal_entry *entry, const char *name, enum area area, const char *path)
{
    g_array_append_val(entry->files, ((struct stored_file){g_strdup(name), g_strdup(path), area}));
}

void journal_format(const struct journal_entry *entry, GString *out)
{
    g_autofree char *name = zone_escape(entry->name);
    g_string_append_printf(out, "%d\t%ld\t%s\t%s\t%s", JOURNAL_FORMAT_VERSION, entry->landed_us,
                           AREA_NAMES[entry->area], name, entry->is_set ? "set" : "file");
    for (size_t i = 0; i < entry->files->len; i++) {
        const struct stored_file *file = &g_array_index(entry->files, struct stored_file, i);
        g_autofree char *was = zone_escape(file->name);
        g_autofree char *is = zone_escape(file->path);
        g_string_append_printf(out, "\t%s\t%s\t%s", was, AREA_NAMES[file->area], is);
    }
    g_string_append(out, "\t.\n");
}

static enum area area_named(const char *name)
{
    return strcmp(name, AREA_NAMES[AREA_FAILED]) == 0 ? AREA_FAILED : AREA_ARCHIVE;
}

struct journal_entry *journal_parse(const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line ? line : "", "\t\n", -1);
    size_t count = g_strv_length(words);
    count -= count && !*words[count - 1];
    if (count <= FIRST_FILE || (count - FIRST_FILE) % WORDS_PER_FILE != 1 || strcmp(words[count - 1], ".") != 0 ||
        g_ascii_strtoll(words[VERSION], NULL, 10) != JOURNAL_FORMAT_VERSION)
        return NULL;
    g_autofree char *name = zone_unescape(words[NAME]);
    struct journal_entry *entry = journal_entry_new(name, area_named(words[AREA]),
                                                    g_ascii_strtoll(words[LANDED], NULL, 10), *words[IS_SET] == 's');
    for (size_t i = FIRST_FILE; i + 1 < count; i += WORDS_PER_FILE) {
        g_autofree char *was = zone_unescape(words[i]);
        g_autofree char *is = zone_unescape(words[i + 2]);
        journal_entry_add(entry, was, area_named(words[i + 1]), is);
    }
    return entry;
}

static int compare_landing(const void *first, const void *second)
{
    int64_t a = (*(struct journal_entry *const *)first)->landed_us;
    int64_t b = (*(struct journal_entry *const *)second)->landed_us;
    return (a > b) - (a < b);
}

GPtrArray *journal_read(const struct zone *zone, struct error *err)
{
    g_autofree char *text = zone_read_note(zone, JOURNAL_NAME, NULL);
    if (!text && errno != ENOENT) {
        error_from_errno(err, "cannot read the journal of %s", zone->path);
        return NULL;
    }
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(journal_entry_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal); /* a recovery may write a line again */
    for (char *rest = text, *line = NULL; (line = strsep(&rest, "\n"));) {
        if (g_ascii_strtoll(line, NULL, 10) > JOURNAL_FORMAT_VERSION) {
            error_set(err, ERROR_HOLD, "the journal of %s was written by a later dropload", zone->path);
            return NULL;
        }
        struct journal_entry *entry = g_hash_table_add(seen, line) ? journal_parse(line) : NULL;
        if (entry)
            g_ptr_array_add(entries, entry);
    }
    g_ptr_array_sort(entries, compare_landing);
    return g_steal_pointer(&entries);
}

static void remove_stored(const struct zone *zone, const struct stored_file *file)
{
    g_autofree char *path = g_strdup(file->path);
    for (int flags = 0; *path; flags = AT_REMOVEDIR) {
        auto_fd folder = files_open_parent(zone->areas[file->area], path, false);
        if (folder < 0 || unlinkat(folder, files_base_name(path), flags) != 0)
            return;
        path[files_base_name(path) - path - !!strchr(path, '/')] = '\0';
    }
}

bool journal_expire(const struct zone *zone, int64_t before_us, struct error *err)
{
    auto_fd lock = zone_lock(zone);
    g_autoptr(GPtrArray) entries = lock < 0 ? NULL : journal_read(zone, err);
    g_autoptr(GString) kept = g_string_new(NULL);
    g_autoptr(GHashTable) still_needed = g_hash_table_new(g_str_hash, g_str_equal);
    bool expired_any = false;
    for (size_t i = entries ? entries->len : 0; i-- > 0;) {
        struct journal_entry *entry = entries->pdata[i];
        bool expires = entry->area == AREA_ARCHIVE && entry->landed_us < before_us;
        for (size_t j = 0; j < entry->files->len; j++) {
            struct stored_file *file = &g_array_index(entry->files, struct stored_file, j);
            if (!expires && file->area == AREA_ARCHIVE)
                g_hash_table_add(still_needed, file->path);
            else if (expires && !g_hash_table_contains(still_needed, file->path))
                remove_stored(zone, file);
        }
        expired_any |= expires;
    }
    for (size_t i = 0; expired_any && i < entries->len; i++) {
        const struct journal_entry *entry = entries->pdata[i];
        if (entry->area != AREA_ARCHIVE || entry->landed_us >= before_us)
            journal_format(entry, kept);
    }
    return !err->kind && (!expired_any || files_replace_at(zone->state, JOURNAL_NAME, kept->str, 0600, err));
}
