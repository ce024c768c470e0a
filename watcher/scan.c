#include "watcher/scan.h"

#include "watcher/journal.h"
#include "watcher/manifest.h"

#include <string.h>

enum { LARGEST_CHECKSUM_FILE = 64 << 10, LARGEST_LIST = 32 << 20 };

/* A manifest, SHA256SUMS or _SUCCESS. */
struct list {
    struct listed_file *file;
    char *prefix; /* its folder, with the slash */
    struct manifest manifest;
    GHashTable *gone; /* the paths of its files that have left the inbox */
    char *lacks;
    GPtrArray *arrivals;
    size_t present;
};

struct listed_promise {
    struct list *list;
    const struct promise *promise;
};

struct scanner {
    struct scan *scan;
    const struct zone *zone;
    const struct scan_rules *rules;
    GPtrArray *lists;
    GHashTable *by_manifest, *by_checksums; /* a file's path to its struct listed_promise */
    GHashTable *set_lists;                  /* a folder's prefix to its _SUCCESS, or to a broken manifest */
    GHashTable *sets;                       /* a set's key to its arrival */
    GHashTable *earlier_sets;               /* a set's name to its struct journal_entry, or NULL */
};

static void free_list(void *data)
{
    struct list *list = data;
    manifest_release(&list->manifest);
    g_hash_table_unref(list->gone);
    g_ptr_array_unref(list->arrivals);
    g_free(list->prefix);
    g_free(list->lacks);
    g_free(list);
}

static char *prefix_of(const char *path)
{
    return g_strndup(path, (size_t)(files_base_name(path) - path));
}

static void read_gone(const struct zone *zone, struct list *list)
{
    g_autofree char *key = companion_key(list->file->path, list->file->stamp);
    g_autofree char *text = zone_read_note(zone, GONE_NOTE, key);
    for (char *rest = text, *line = NULL; (line = strsep(&rest, "\n"));)
        g_hash_table_add(list->gone, zone_unescape(line));
}

static void index_promises(struct scanner *scanner, struct list *list)
{
    bool is_manifest = list->file->role == FILE_SET_MANIFEST;
    size_t awaited = 0;
    for (size_t i = 0; i < list->manifest.promises->len; i++) {
        struct listed_promise listed = {list, &g_array_index(list->manifest.promises, struct promise, i)};
        g_autofree char *path = g_strconcat(list->prefix, listed.promise->path, NULL);
        const struct listed_file *file = listing_find(&scanner->scan->listing, path, "");
        if (file_name_role(path) != FILE_DATA || g_hash_table_contains(list->gone, path))
            continue;
        awaited++;
        if (is_manifest && !list->lacks &&
            (!file || (listed.promise->size >= 0 && file->stamp.size != listed.promise->size)))
            list->lacks = g_strdup_printf("%s lists %s, which %s", list->file->path, path,
                                          file ? "has another size" : "is missing");
        g_hash_table_insert(is_manifest ? scanner->by_manifest : scanner->by_checksums, g_steal_pointer(&path),
                            g_memdup2(&listed, sizeof listed));
    }
    list->present = awaited;
}

static void read_list(struct scanner *scanner, struct listed_file *file)
{
    struct list *list = g_new(struct list, 1);
    *list = (struct list){.file = file,
                          .prefix = prefix_of(file->path),
                          .gone = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .arrivals = g_ptr_array_new()};
    g_ptr_array_add(scanner->lists, list);
    read_gone(scanner->zone, list);
    if (file->role == FILE_SET_MARKER) {
        g_hash_table_insert(scanner->set_lists, list->prefix, list);
        return;
    }
    struct error fault = {0};
    g_autofree char *text = files_read_beneath(scanner->zone->inbox, file->path, LARGEST_LIST);
    if (file->role == FILE_CHECKSUMS) {
        manifest_parse_checksums(text, &list->manifest);
    } else if (manifest_parse(text, &list->manifest, &fault) == MANIFEST_BROKEN) {
        list->lacks = g_strdup_printf("%s cannot be used: %s", file->path, fault.message);
        g_array_set_size(list->manifest.promises, 0);
        g_hash_table_replace(scanner->set_lists, list->prefix, list);
    }
    if (list->manifest.promises->len && strcmp(files_base_name(file->path), MANIFEST_NAME) == 0)
        g_ptr_array_add(scanner->scan->manifested, g_strdup(list->prefix));
    index_promises(scanner, list);
    if (list->lacks)
        g_ptr_array_add(scanner->scan->faults, g_strdup(list->lacks));
}

/* A _SUCCESS also covers partition folders, such as day=1. A broken manifest might cover any folder below it. */
static struct list *set_list_of(const struct scanner *scanner, const char *path)
{
    g_autofree char *prefix = prefix_of(path);
    for (bool in_partitions = true;;) {
        struct list *list = g_hash_table_lookup(scanner->set_lists, prefix);
        if ((list && (in_partitions || list->lacks)) || !*prefix)
            return list && (in_partitions || list->lacks) ? list : NULL;
        prefix[strlen(prefix) - 1] = '\0';
        in_partitions &= strchr(files_base_name(prefix), '=') != NULL;
        prefix[files_base_name(prefix) - prefix] = '\0';
    }
}

static void set_lack(struct arrival *arrival, const char *lack)
{
    if (lack && !arrival->lacks)
        arrival->lacks = g_strdup(lack);
}

static struct arrival *add_arrival(struct scanner *scanner, const char *name, const struct file_rules *rules)
{
    struct arrival *arrival = arrival_new(name, rules->feed, rules->table);
    g_ptr_array_add(scanner->scan->arrivals, arrival);
    return arrival;
}

static char *set_name(const char *prefix, const struct file_rules *rules)
{
    return *prefix ? g_strndup(prefix, strlen(prefix) - 1) : g_strdup(rules->table);
}

/* The files of one table, in one folder, and under a manifest of one date too, are one drop. */
static struct arrival *join_set(struct scanner *scanner, struct list *list, const char *path,
                                const struct file_rules *rules)
{
    bool by_manifest = list && list->file->role == FILE_SET_MANIFEST;
    g_autofree char *prefix = list && !by_manifest ? g_strdup(list->prefix) : prefix_of(path);
    int64_t date = by_manifest ? file_name_date(files_base_name(path)) : 0;
    g_autofree char *key = g_strdup_printf("%p %p %s/%ld/%s", (void *)list, rules->feed, rules->table, date, prefix);
    struct arrival *arrival = g_hash_table_lookup(scanner->sets, key);
    if (arrival)
        return arrival;
    g_autofree char *name = date ? g_strdup(path) : set_name(prefix, rules);
    arrival = add_arrival(scanner, name, rules);
    arrival->drop->is_set = arrival->drop->vouched = true;
    arrival->marked_set = !by_manifest;
    g_hash_table_insert(scanner->sets, g_steal_pointer(&key), arrival);
    if (list) {
        arrival->drop->transfer = list->manifest.sequence;
        set_lack(arrival, list->lacks);
        g_ptr_array_add(list->arrivals, arrival);
    }
    return arrival;
}

static const struct journal_entry *earlier_set(struct scanner *scanner, const char *path,
                                               const struct file_rules *rules)
{
    g_autofree char *prefix = prefix_of(path);
    g_autofree char *name = set_name(prefix, rules);
    void *entry = NULL;
    if (scanner->zone->state >= 0 && !g_hash_table_lookup_extended(scanner->earlier_sets, name, NULL, &entry)) {
        g_autofree char *line = zone_read_note(scanner->zone, "set", name);
        g_hash_table_insert(scanner->earlier_sets, g_steal_pointer(&name), entry = journal_parse(line));
    }
    return entry;
}

/* Whether the file could be a part that came after its set had left, rather than the start of the next delivery. */
static bool is_late_part(const struct scanner *scanner, const struct journal_entry *set, const char *path)
{
    g_autofree char *pattern = file_name_without_part(path);
    bool alike = false;
    for (size_t i = 0; i < set->files->len; i++) {
        const struct stored_file *stored = &g_array_index(set->files, struct stored_file, i);
        if (!*stored->name)
            continue;
        if (!*stored->path || listing_find(&scanner->scan->listing, stored->name, ""))
            return false;
        g_autofree char *stored_pattern = alike ? NULL : file_name_without_part(stored->name);
        alike = alike || strcmp(pattern, stored_pattern) == 0;
    }
    return alike && set->area == AREA_ARCHIVE && set->landed_us >= scanner->rules->late_parts_since_us;
}

static struct arrival *rejoin_set(struct scanner *scanner, const struct journal_entry *set, const char *path,
                                  const struct file_rules *rules)
{
    struct arrival *arrival = join_set(scanner, NULL, path, rules);
    for (size_t i = arrival->drop->parts->len ? set->files->len : 0; i < set->files->len; i++) {
        const struct stored_file *stored = &g_array_index(set->files, struct stored_file, i);
        struct stamp stamp;
        if (*stored->name && files_stamp_beneath(scanner->zone->areas[stored->area], stored->path, &stamp))
            drop_add_part(arrival->drop, stored->name, scanner->zone->areas[stored->area], stored->path, stamp);
        else if (*stored->name)
            set_lack(arrival, "it is a late part, and the rest of its set is no longer in the archive");
    }
    return arrival;
}

bool scan_read_checksum(struct drop_part *part, const char *checksum_name, const char *text)
{
    bool is_md5 = g_ascii_strcasecmp(strrchr(checksum_name, '.'), ".md5") == 0;
    return manifest_find_hash(text, is_md5 ? 32 : 64, is_md5 ? part->promised_md5 : part->promised_sha256);
}

static struct listed_file *claim_companion(struct scanner *scanner, struct arrival *arrival, const char *stem,
                                           const char *ending)
{
    struct listed_file *file = listing_find(&scanner->scan->listing, stem, ending);
    if (file) {
        file->claimed = arrival->drop->vouched = true;
        arrival_add_companion(arrival, file->path, file->stamp, false);
    }
    return file;
}

/* The marker of a.csv.gz is named after that, after a.csv, or after a. */
static bool claim_marker(struct scanner *scanner, struct arrival *arrival, const char *path)
{
    g_autofree char *stem = g_strdup(path);
    for (char *end = stem + strlen(stem); end; end = strrchr(files_base_name(stem), '.')) {
        *end = '\0';
        for (const char *const *ending = (const char *const[]){".done", ".ok", ".DONE", ".OK", NULL}; *ending; ending++)
            if (claim_companion(scanner, arrival, stem, *ending))
                return true;
    }
    return false;
}

static void take_promises(struct scanner *scanner, struct arrival *arrival, struct drop_part *part)
{
    const struct listed_promise *const listed[] = {g_hash_table_lookup(scanner->by_checksums, part->path),
                                                   g_hash_table_lookup(scanner->by_manifest, part->path)};
    for (const char *const *ending = (const char *const[]){".sha256", ".md5", NULL}; *ending; ending++) {
        const struct listed_file *file = claim_companion(scanner, arrival, part->path, *ending);
        g_autofree char *text =
            file ? files_read_beneath(scanner->zone->inbox, file->path, LARGEST_CHECKSUM_FILE) : NULL;
        if (file && !scan_read_checksum(part, file->path, text))
            set_lack(arrival, "its checksum file holds no hash");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(listed); i++)
        if (listed[i] && !promise_bind(listed[i]->promise, part))
            set_lack(arrival, "its checksums disagree with each other");
    if (listed[0]) {
        listed[0]->list->file->claimed = arrival->drop->vouched = true;
        arrival_add_companion(arrival, listed[0]->list->file->path, listed[0]->list->file->stamp, true);
    }
}

static void place_file(struct scanner *scanner, struct listed_file *file, const struct file_rules *rules)
{
    const struct listed_promise *listed = g_hash_table_lookup(scanner->by_manifest, file->path);
    struct list *list = listed ? listed->list : set_list_of(scanner, file->path);
    const struct journal_entry *set = list ? NULL : earlier_set(scanner, file->path, rules);
    bool is_late = set && is_late_part(scanner, set, file->path);
    struct arrival *arrival = list      ? join_set(scanner, list, file->path, rules)
                              : is_late ? rejoin_set(scanner, set, file->path, rules)
                                        : add_arrival(scanner, file->path, rules);
    struct drop_part *part = drop_add_part(arrival->drop, file->path, scanner->zone->inbox, file->path, file->stamp);
    file->claimed = true;
    arrival->listed = listed;
    take_promises(scanner, arrival, part);
    bool marked = claim_marker(scanner, arrival, file->path) || arrival->marked_set;
    if (rules->complete == COMPLETE_MARKER && !marked)
        set_lack(arrival, "it has no .done, .ok or _SUCCESS marker");
    if (rules->complete == COMPLETE_CHECKSUM && !part->promised_sha256[0] && !part->promised_md5[0])
        set_lack(arrival, "it has no checksum");
    if (rules->complete == COMPLETE_MANIFEST && !listed)
        set_lack(arrival, "no manifest lists it");
    if (rules->overwrites && !arrival->drop->is_set && (set || file_name_is_part(file->path)))
        set_lack(arrival, "it is a part of a snapshot, and no _SUCCESS or manifest groups the parts");
}

static void finish_list(struct scanner *scanner, struct list *list)
{
    for (size_t i = 0; i < list->arrivals->len; i++) {
        struct arrival *arrival = list->arrivals->pdata[i];
        struct drop *drop = arrival->drop;
        bool takes_all = list->arrivals->len == 1 && (arrival->marked_set || list->present == drop->parts->len);
        list->file->claimed = true;
        arrival_add_companion(arrival, list->file->path, list->file->stamp, !takes_all);
        if (!arrival->marked_set && drop->parts->len == 1) {
            g_free(drop->name);
            drop->name = g_strdup(drop_part(drop, 0)->name);
            drop->is_set = false;
        }
    }
    if (!list->present && !list->arrivals->len && g_hash_table_size(list->gone)) {
        list->file->claimed = true;
        g_ptr_array_add(scanner->scan->spent, list->file);
    }
}

/* A marker can arrive before the last part has its final name. */
static void note_uploads_beside_sets(struct scanner *scanner)
{
    const GPtrArray *files = scanner->scan->listing.files;
    for (size_t i = 0; i < files->len; i++) {
        const struct listed_file *file = files->pdata[i];
        const struct list *list = file->role == FILE_TEMPORARY ? set_list_of(scanner, file->path) : NULL;
        for (size_t j = 0; list && !g_str_has_suffix(file->path, ".crc") && j < list->arrivals->len; j++) {
            struct arrival *arrival = list->arrivals->pdata[j];
            arrival->newest_neighbour_ns = MAX(arrival->newest_neighbour_ns, file->stamp.changed_ns);
        }
    }
}

bool scan_run(struct scan *scan, const struct zone *zone, const struct scan_rules *rules, struct error *err)
{
    *scan = (struct scan){.arrivals = g_ptr_array_new_with_free_func(arrival_free),
                          .spent = g_ptr_array_new(),
                          .manifested = g_ptr_array_new_with_free_func(g_free),
                          .faults = g_ptr_array_new_with_free_func(g_free)};
    if (!listing_read(&scan->listing, zone, rules->on_folder, rules->context, err))
        return false;
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(free_list);
    g_autoptr(GHashTable) by_manifest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) by_checksums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) set_lists = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) earlier_sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, journal_entry_free);
    struct scanner scanner = {scan, zone, rules, lists, by_manifest, by_checksums, set_lists, sets, earlier_sets};
    const GPtrArray *files = scan->listing.files;
    for (size_t i = 0; i < files->len; i++)
        if (((struct listed_file *)files->pdata[i])->role >= FILE_CHECKSUMS)
            read_list(&scanner, files->pdata[i]);
    for (size_t i = 0; i < files->len; i++) {
        struct listed_file *file = files->pdata[i];
        struct file_rules found =
            file->role == FILE_DATA ? rules->rules_for(rules->context, file->path) : (struct file_rules){0};
        if (found.feed)
            place_file(&scanner, file, &found);
        g_free(found.table);
    }
    for (size_t i = 0; i < lists->len; i++)
        finish_list(&scanner, lists->pdata[i]);
    note_uploads_beside_sets(&scanner);
    return true;
}

void scan_release(struct scan *scan)
{
    g_clear_pointer(&scan->arrivals, g_ptr_array_unref);
    g_clear_pointer(&scan->spent, g_ptr_array_unref);
    g_clear_pointer(&scan->manifested, g_ptr_array_unref);
    g_clear_pointer(&scan->faults, g_ptr_array_unref);
    listing_release(&scan->listing);
}

const char *scan_stray_reason(const struct listed_file *file)
{
    if (file->claimed)
        return NULL;
    if (file->role == FILE_TEMPORARY)
        return "a hidden file, or an upload that has not finished";
    return file->role == FILE_DATA ? "it matches no feed" : "a marker, checksum or manifest with no file";
}
