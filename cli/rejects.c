/* `rejects`: lists rejected records, or exports them as files that can be corrected and dropped again. */
#include "cli/commands.h"
#include "common/json.h"
#include "common/text.h"
#include "loader/inspect.h"
#include "stage/formula_guard.h"
#include "stage/names.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>

enum { LONGEST_STEM = 180 };

struct listing_state {
    const struct settings *settings;
    int folder, file; /* of an export */
    char *source;     /* the load and file whose rejects go to `file` */
    int64_t count;
    struct error error;
};

static bool is_wanted(const struct settings *settings, const struct stored_reject *reject)
{
    return (!settings->reason || strcasestr(reject->reason, settings->reason)) &&
           (!settings->file || fnmatch(settings->file, reject->file, 0) == 0 ||
            fnmatch(settings->file, files_base_name(reject->file), 0) == 0);
}

static void print(const struct settings *settings, const struct stored_reject *reject)
{
    if (settings->json) {
        g_autoptr(json_writer) json = json_begin(false);
        g_autofree char *time = g_strdelimit(g_strdup(reject->rejected_at), " ", 'T');
        json_put_text(json, "table", reject->table);
        json_put_number(json, "load_id", reject->load_id);
        json_put_text(json, "rejected_at", time);
        json_put_text(json, "file", reject->file);
        json_put_number(json, "line", reject->line);
        json_put_text(json, "reason", reject->reason);
        json_put_text(json, "record", reject->record);
        log_output(json_end(json));
        return;
    }
    g_autofree char *record = text_excerpt(reject->record, strlen(reject->record));
    log_output_line("%s, load %ld: %s:%ld: %s", reject->table, reject->load_id, reject->file, reject->line,
                    reject->reason);
    log_output_line("    %s", record);
}

/* TABLE/NAME.rejects.csv. NAME keeps the source's date, so that an old correction is still known to be old. */
static int create_export(const struct listing_state *state, const struct stored_reject *reject)
{
    const char *base = files_base_name(reject->file);
    g_autofree char *stem = g_strcanon(g_strndup(base, MIN(strcspn(base, "."), LONGEST_STEM)),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
    g_autofree char *date = file_name_date(stem) || !file_name_date(reject->file)
                                ? g_strdup("")
                                : g_strdup_printf("_%ld", file_name_date(reject->file));
    g_autoptr(GString) letters = g_string_new(NULL); /* not digits, which would be taken for its place in the order */
    for (unsigned attempt = 0;; attempt++) {
        g_string_truncate(letters, 0);
        for (unsigned rest = attempt; rest; rest /= 26)
            g_string_append_c(letters, (char)('a' + rest % 26));
        g_autofree char *path = g_strdup_printf("%s/%s%s%s%s" FORMULA_GUARD_MARK "%s",
                                                *reject->table ? reject->table : "_", *stem ? stem : "_", date,
                                                attempt ? "_" : "", letters->str, reject->heading ? "csv" : "jsonl");
        auto_fd folder = files_open_parent(state->folder, path, true);
        int fd = folder < 0 ? -1 : files_open_beneath(folder, files_base_name(path), O_WRONLY | O_CREAT | O_EXCL);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

static void export(struct listing_state *state, const struct stored_reject *reject)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *source = g_strdup_printf("%ld %s", reject->load_id, reject->file);
    size_t separator_line = reject->heading && g_str_has_prefix(reject->heading, "sep=") ? strlen("sep=;\n") : 0;
    char delimiter = (char)(separator_line ? reject->heading[strlen("sep=")] : ',');
    if (g_strcmp0(source, state->source) != 0) {
        g_free(state->source);
        state->source = g_steal_pointer(&source);
        files_close(&state->file);
        state->file = create_export(state, reject);
        if (reject->heading)
            formula_guard_append(g_string_append_len(text, reject->heading, (gssize)separator_line),
                                 reject->heading + separator_line, delimiter);
    }
    g_autofree char *one_line = reject->heading ? NULL : g_strdelimit(g_strdup(reject->record), "\r\n", ' ');
    if (one_line)
        g_string_append(text, one_line);
    else
        formula_guard_append(text, reject->record, delimiter);
    g_string_append_c(text, '\n');
    if (state->file < 0 || !files_write_all(state->file, text->str, text->len))
        error_from_errno(&state->error, "cannot write to %s", state->settings->out);
}

static void take(void *context, const struct stored_reject *reject)
{
    struct listing_state *state = context;
    if (state->error.kind || !is_wanted(state->settings, reject) || (state->settings->out && !reject->is_record))
        return;
    state->count++;
    if (state->settings->out)
        export(state, reject);
    else
        print(state->settings, reject);
}

enum exit_status command_rejects(const struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    struct listing_state state = {.settings = settings, .folder = -1, .file = -1};
    struct error err = {0};
    if (settings->out && (g_mkdir_with_parents(settings->out, 0700) != 0 ||
                          (state.folder = open(settings->out, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0))
        error_from_errno(&state.error, "cannot write to %s", settings->out);
    g_autofree char *table = settings->table ? name_clean(settings->table, strlen(settings->table)) : NULL;
    g_autoptr(GPtrArray) schemas = config_schemas(invocation->config);
    struct loader *loader = loader_open(&settings->destination, true);
    for (size_t i = 0; i < schemas->len && !err.kind; i++) {
        struct db *db = loader_connection(loader, schemas->pdata[i], &err);
        if (db && inspect_rejects(db, table, settings->load_id, take, &state, &err))
            err = state.error;
    }
    loader_close(loader);
    files_close(&state.file);
    files_close(&state.folder);
    g_free(state.source);
    if (!err.kind && (settings->out || !state.count))
        log_write(LOG_INFO, "%ld rejects%s%s", state.count, settings->out ? " are exported to " : "",
                  settings->out ? settings->out : "");
    return err.kind ? exit_with(&err) : EXIT_OK;
}
