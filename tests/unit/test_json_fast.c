/* Whatever the fast path for JSON takes, yajl takes too, and reads the same. */
#include "stage/json_object.h"
#include "tests/unit/unit.h"

enum { CASES = 40000 };

static const char *const SPACES[] = {"", "", "", " ", "\t "};

static void add_object(GRand *random, GString *text, int depth);

static void add_value(GRand *random, GString *text, int depth)
{
    static const char *const SCALARS[] = {"null",
                                          "true",
                                          "false",
                                          "0",
                                          "-12",
                                          "1.50",
                                          "123456789012345678",
                                          "1e-5",
                                          "2E+10",
                                          "\"\"",
                                          "\"plain\"",
                                          "\"é😀\"",
                                          "\"a\\n\\\"b\\\\\"",
                                          "\"\\u00e9\\ud83d\\ude00\\u0000\"",
                                          "\"a long string, with \\t an escape past thirty-two bytes\""};
    int kind = depth < 3 ? g_rand_int_range(random, 0, 8) : 2;
    if (kind == 0) {
        add_object(random, text, depth + 1);
    } else if (kind == 1) {
        g_string_append_c(text, '[');
        for (int count = g_rand_int_range(random, 0, 3); count > 0; count--) {
            add_value(random, text, depth + 1);
            g_string_append(text, count > 1 ? "," : PICK(random, SPACES));
        }
        g_string_append_c(text, ']');
    } else {
        g_string_append(text, PICK(random, SCALARS));
    }
}

static void add_object(GRand *random, GString *text, int depth)
{
    static const char *const KEYS[] = {"a",
                                       "b",
                                       "ab",
                                       "A",
                                       "id",
                                       "x\\\"y",
                                       "\\u0063",
                                       "",
                                       "fifteen_letters",
                                       "sixteen_letters_",
                                       "a key of more than sixteen"};
    g_string_append_c(text, '{');
    for (int count = g_rand_int_range(random, 0, 4); count > 0; count--) {
        g_string_append_printf(text, "%s\"%s\"%s:%s", PICK(random, SPACES), PICK(random, KEYS), PICK(random, SPACES),
                               PICK(random, SPACES));
        add_value(random, text, depth);
        g_string_append(text, count > 1 ? "," : PICK(random, SPACES));
    }
    g_string_append_c(text, '}');
}

static GString *describe(const struct json_object *object)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < object->count; i++) {
        const struct cell *cell = &object->cells[object->used[i]];
        g_string_append_printf(out, "[%d %d %d ", object->used[i], cell->kind, cell->ordinal);
        g_string_append_len(out, cell->text, cell->kind == CELL_NULL ? 0 : cell->size);
    }
    return out;
}

static void the_fast_path_agrees_with_yajl(void **state)
{
    (void)state;
    static const char DAMAGE[] = "\"\\,:{}[]0e.-u \f";
    const struct stage_options options = {.max_depth = 4};
    struct table *table = table_new();
    struct fields *fields = fields_new(table, &options);
    struct json_object *object = json_object_new(fields);
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int taken = 0;
    for (int i = 0; i < CASES; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        add_object(random, text, 0);
        if (g_rand_boolean(random))
            text->str[g_rand_int_range(random, 0, (int)text->len)] = PICK(random, DAMAGE);
        g_autofree char *bytes = padded(text->str, text->len);
        json_object_reserve(object, text->len);
        if (!vector.utf8_valid(bytes, text->len) || !json_parse_fast(object, bytes, bytes + text->len))
            continue;
        taken++;
        g_autoptr(GString) fast = describe(object);
        struct record record = {0};
        json_parse_by_library(object, bytes, bytes + text->len, &record);
        g_autoptr(GString) by_library = describe(object);
        if (record.fault || !g_string_equal(fast, by_library))
            fail_msg("they differ on %s", text->str);
    }
    assert_in_range(taken, CASES / 4, CASES);
    json_object_free(object);
    fields_free(fields);
    table_free(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_fast_path_agrees_with_yajl)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
