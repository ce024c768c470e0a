/* The fast path for CSV gives the records that libcsv gives. */
#include "stage/boundary.h"
#include "stage/chunker.h"
#include "stage/csv_records.h"
#include "tests/unit/unit.h"

enum { CASES = 4000, WIDTH = 4 };

static void add_field(GRand *random, GString *text)
{
    static const char *const PLAIN[] = {"a", " ", "12", "é", "0123456789012345678901234567890123456789"};
    static const char *const QUOTED[] = {
        "a", ",", "\"\"", "\n", "\r\n", " ", "0123456789012345678901234567890123456789"};
    bool quoted = g_rand_boolean(random);
    g_string_append(text, quoted ? "\"" : "");
    for (int count = g_rand_int_range(random, 0, 5); count > 0; count--)
        g_string_append(text, quoted ? PICK(random, QUOTED) : PICK(random, PLAIN));
    g_string_append(text, quoted ? "\"" : "");
}

static GString *random_csv(GRand *random)
{
    static const char *const ENDS[] = {"\n", "\r\n", "\r", "\n\n"};
    static const int WIDTHS[] = {WIDTH, WIDTH, WIDTH, 1, WIDTH - 1, WIDTH + 2};
    GString *text = g_string_new(NULL);
    for (int rows = g_rand_int_range(random, 1, 12); rows > 0; rows--) {
        for (int fields = PICK(random, WIDTHS); fields > 0; fields--) {
            add_field(random, text);
            g_string_append(text, fields > 1 ? "," : PICK(random, ENDS));
        }
    }
    return text;
}

static GString *describe_records(const struct chunk *chunk)
{
    const struct stage_options options = {0};
    struct csv_records *records = csv_records_new(&options);
    GString *out = g_string_new(NULL);
    csv_records_start(records, chunk);
    for (struct record record; csv_records_next(records, &record);) {
        g_string_append_printf(out, "\n%zu-%zu %s", record.start, record.end, record.fault ? record.fault : "");
        for (const struct cell *cell = record.cells; !record.fault && cell < record.cells + WIDTH; cell++)
            g_string_append_printf(out, "[%d %d %.*s]", cell->kind, cell->ordinal, (int)cell->size, cell->text);
    }
    csv_records_free(records);
    return out;
}

static void regular_chunks_split_as_libcsv_splits_them(void **state)
{
    (void)state;
    uint16_t fields[WIDTH] = {2, 0, 3, 1};
    struct member member = {.format = FORMAT_CSV,
                            .dialect = {',', '"', 0, false},
                            .header_fields = fields,
                            .width = WIDTH,
                            .named_width = WIDTH};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < CASES; i++) {
        g_autoptr(GString) text = random_csv(random);
        struct chunk chunk = {.member = &member,
                              .bytes = padded(text->str, text->len),
                              .size = text->len,
                              .line_ends = g_new(uint64_t, text->len + 2),
                              .marks = g_new(uint64_t, text->len + 2)};
        chunk.bytes[text->len] = '\0';
        bool closed = false;
        assert_int_equal(boundary_find(&chunk, text->len, &closed), text->len);
        assert_true(chunk.regular);
        g_autoptr(GString) fast = describe_records(&chunk);
        chunk.regular = false;
        g_autoptr(GString) by_library = describe_records(&chunk);
        assert_string_equal(fast->str, by_library->str);
        chunk_release(&chunk);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(regular_chunks_split_as_libcsv_splits_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
