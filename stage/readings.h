/* How a CSV column's ambiguous values are read: 03/07/2021 and 1,234. A reading needs a setting or a proof. */
#pragma once

#include "stage/options.h"
#include "stage/value_class.h"

#include <glib.h>

/* These letters are stored in the ledger. */
enum {
    READING_NONE = 0,
    READING_DAY_FIRST = 'd',
    READING_MONTH_FIRST = 'm',
    READING_POINT = 'p',
    READING_COMMA = 'c',
    READING_CONFLICT = 'x', /* values prove both, so none is taken */
    READING_DOUBT = '?',    /* 1.234, in a file whose other columns have decimal commas */
};

struct readings {
    char date_order[DATE_SEPARATORS];
    char decimal_mark;
};

/* `remembered` maps FIELD:SPELLING to a reading, where the spelling is a date's separator, or ',' for numbers. */
struct readings readings_decide(const char *field, class_set seen, bool drop_has_decimal_commas,
                                const struct stage_options *options, GHashTable *remembered);
/* Adds what these signs prove. */
void readings_remember(const char *field, class_set seen, GHashTable *remembered);

/* As one line of text, and back. */
char *readings_format(GHashTable *remembered);
void readings_parse(const char *text, GHashTable *remembered);
