/* Fuzzes headers, record boundaries, numbers and dates, and holds the CSV fast path equal to libcsv. */
#include "stage/csv_records.h"
#include "tests/faults/fuzzing.h"

static void compare_parsers(const struct chunk *chunk, struct fields *fields)
{
    bool is_utf8 = vector.utf8_valid(chunk->bytes, chunk->size);
    REQUIRE(is_utf8 == VECTOR_PLAIN.utf8_valid(chunk->bytes, chunk->size));
    if (!is_utf8)
        return;
    struct chunk irregular = *chunk;
    irregular.regular = false;
    struct csv_records *fast = csv_records_new(fields->options);
    struct csv_records *library = csv_records_new(fields->options);
    csv_records_start(fast, chunk);
    csv_records_start(library, &irregular);
    struct record ours;
    struct record theirs;
    while (csv_records_next(fast, &ours)) {
        REQUIRE(csv_records_next(library, &theirs));
        REQUIRE(ours.start == theirs.start && ours.end == theirs.end && g_strcmp0(ours.fault, theirs.fault) == 0);
        const uint16_t *field = chunk->member->header_fields;
        for (size_t i = 0; !ours.fault && i < chunk->member->width; i++)
            fuzzing_compare_cells(&ours.cells[field[i]], &theirs.cells[field[i]]);
    }
    REQUIRE(!csv_records_next(library, &theirs));
    csv_records_free(fast);
    csv_records_free(library);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *declared[] = {"a:decimal(9,2)", "b:datetime", "c:varchar(5)",       "d:real",
                               "e:time(3)",      "f:tinyint",  "g:uniqueidentifier", NULL};
    if (!size)
        return 0;
    struct stage_options options = fuzzing_options(FORMAT_CSV);
    options.escape = data[0] & 1 ? '\\' : 0;
    options.short_rows = data[0] & 2 ? SHORT_ROWS_PAD : SHORT_ROWS_REJECT;
    options.skip_footer = !!(data[0] & 4);
    options.column = data[0] & 8 ? declared : NULL;
    options.round = data[0] & 16;
    options.date_format = data[0] & 32 ? "%d/%m/%Y" : NULL;
    options.quote = data[0] & 128 ? QUOTE_NONE : '"';
    fuzzing_read(data + 1, size - 1, &options, compare_parsers);
    return 0;
}
