/* How a feed's files are read and typed. Strings and lists are borrowed; NULL means "not set". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum format { FORMAT_AUTO, FORMAT_CSV, FORMAT_JSONL };
enum short_rows { SHORT_ROWS_REJECT, SHORT_ROWS_PAD };
enum nested_arrays { NESTED_ARRAYS_REJECT, NESTED_ARRAYS_KEEP };
enum decimal_mark { DECIMAL_MARK_AUTO, DECIMAL_MARK_POINT, DECIMAL_MARK_COMMA };
enum new_columns { NEW_COLUMNS_AUTO, NEW_COLUMNS_ADD, NEW_COLUMNS_IGNORE, NEW_COLUMNS_FAIL };

enum { QUOTE_NONE = -1 };

struct stage_options {
    char **filter;
    enum format format;
    char *encoding;

    int64_t delimiter; /* 0: found from the file */
    int64_t quote;
    int64_t escape;     /* 0: quotes are doubled */
    int64_t skip_lines; /* -1: title lines are found from the file */
    int64_t skip_footer;
    char **header;
    enum short_rows short_rows;
    enum nested_arrays nested_arrays;

    char **rename; /* OLD:NEW */
    char **column; /* NAME:TYPE */
    enum new_columns new_columns;
    char **null_values;
    char *date_format;
    enum decimal_mark decimal_mark;
    bool round;

    int64_t max_record_bytes;
    int64_t max_depth;
    int64_t max_expansion;
    int64_t threads; /* 0: by the number of cores */
};
