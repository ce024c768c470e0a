#include "cli/task.h"

#include "loader/inspect.h"

#define ORDER_BY(first, second)                                                                                        \
    if ((first) != (second))                                                                                           \
    return (first) < (second) ? -1 : 1

struct task *task_new(struct arrival *arrival, struct config *config, struct zone *zone)
{
    const struct settings *settings = arrival->feed;
    struct drop *drop = arrival->drop;
    struct task *task = g_new(struct task, 1);
    *task = (struct task){
        .request = {.drop = drop,
                    .feed = &settings->feed,
                    .table = arrival->table,
                    .table_named = config_names_table(settings, arrival->table)},
        .arrival = arrival,
        .settings = settings,
        .config = config_ref(config),
        .zone = zone_ref(zone),
        .signature = arrival_signature(arrival),
        .date = file_name_date(drop->name),
        .number = file_name_sequence(drop->name),
        .arrived_ns = drop_part(drop, drop->parts->len - 1)->stamp.changed_ns,
        .ready = true,
    };
    return task;
}

void task_free(void *task)
{
    struct task *self = task;
    if (!self)
        return;
    outcome_release(&self->request.outcome);
    arrival_free(self->arrival);
    zone_unref(self->zone);
    config_unref(self->config);
    g_free(self->signature);
    g_free(self);
}

int task_compare(const void *first, const void *second)
{
    const struct task *a = *(struct task *const *)first;
    const struct task *b = *(struct task *const *)second;
    const char *a_name = a->request.drop->name;
    const char *b_name = b->request.drop->name;
    ORDER_BY(a->request.drop->transfer, b->request.drop->transfer);
    ORDER_BY(a->number < 0, b->number < 0);
    ORDER_BY(a->date, b->date);
    if (a->number >= 0 && !a->date) { /* day1/part_2 goes before day2/part_1 */
        g_autofree char *a_folder = files_folder_name(a_name);
        g_autofree char *b_folder = files_folder_name(b_name);
        ORDER_BY(file_name_compare(a_folder, b_folder), 0);
    }
    ORDER_BY(a->number, b->number);
    if (a->number < 0)
        ORDER_BY(a->arrived_ns, b->arrived_ns);
    return file_name_compare(a_name, b_name);
}

char *task_table_key(const struct task *task)
{
    bool has_schemas = g_str_has_prefix(task->settings->destination.to, "mssql:");
    return inspect_table_key(has_schemas ? task->settings->feed.schema : NULL, task->request.table);
}
