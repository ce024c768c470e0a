/* Microsoft's native bcp format: each field is a little-endian length, all ones for NULL, and then the value.
 * Writers take a staged type (see type_staged), and return the end of what they wrote. */
#pragma once

#include "stage/moment.h"
#include "stage/number.h"
#include "stage/sql_type.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "dropload needs a little-endian processor"
#endif

enum { NATIVE_FORMAT_VERSION = 1, NATIVE_DECIMAL_BYTES = 19, NATIVE_WIDEST_FIXED = 20 };

/* Whole rows, back to back. */
struct segment {
    const unsigned char *bytes;
    size_t size;
    size_t rows;
};

/* One field of a row. `bytes` is NULL for NULL. */
struct native_field {
    const unsigned char *bytes;
    size_t size;
};

ALWAYS_INLINE size_t native_prefix_size(struct sql_type type)
{
    if (type.id != TYPE_NVARCHAR && type.id != TYPE_VARBINARY)
        return 1;
    return type.length == TYPE_MAX ? 8 : 2;
}

ALWAYS_INLINE unsigned char *native_put_null(unsigned char *out, size_t prefix_size)
{
    memset(out, 0xFF, 8);
    return out + prefix_size;
}

ALWAYS_INLINE unsigned char *native_put_fixed(unsigned char *out, const void *value, size_t size)
{
    *out = (unsigned char)size;
    memcpy(out + 1, value, size);
    return out + 1 + size;
}

/* Also writes a BIT, and a DATE's day. */
ALWAYS_INLINE unsigned char *native_put_integer(unsigned char *out, int64_t value, size_t size)
{
    native_put_fixed(out, &value, sizeof value);
    *out = (unsigned char)size;
    return out + 1 + size;
}

ALWAYS_INLINE unsigned char *native_put_decimal(unsigned char *out, uint128 scaled, int scale, bool negative)
{
    uint32_t head =
        NATIVE_DECIMAL_BYTES | NUMBER_MOST_DIGITS << 8 | (uint32_t)scale << 16 | (uint32_t)(!negative || !scaled) << 24;
    memcpy(out, &head, 4);
    memcpy(out + 4, &scaled, 16);
    return out + 1 + NATIVE_DECIMAL_BYTES;
}

ALWAYS_INLINE unsigned char *native_put_moment(unsigned char *out, enum type_id type, const struct moment *moment)
{
    if (type == TYPE_DATE || type == TYPE_TIME)
        return type == TYPE_DATE ? native_put_integer(out, moment->day, 3) : native_put_integer(out, moment->ticks, 5);
    uint64_t instant = (uint64_t)moment_instant(moment);
    uint64_t packed = instant % TICKS_PER_DAY | instant / TICKS_PER_DAY << 40;
    native_put_fixed(out, &packed, 8);
    memcpy(out + 9, &moment->offset_minutes, 2);
    *out = type == TYPE_DATETIMEOFFSET ? 10 : 8;
    return out + 1 + *out;
}

/* Sets the prefix at `out` for a value that was written after it, up to `end`. */
ALWAYS_INLINE unsigned char *native_close_variable(unsigned char *out, size_t prefix_size, unsigned char *end)
{
    uint64_t size = (uint64_t)(end - out) - prefix_size;
    if (prefix_size == 2)
        memcpy(out, &size, 2);
    else
        memcpy(out, &size, 8);
    return end;
}

/* Takes valid, padded UTF-8. The caller checks that it fits the column. */
ALWAYS_INLINE unsigned char *native_put_text(unsigned char *out, size_t prefix_size, const char *text, size_t size)
{
    return native_close_variable(out, prefix_size, vector.utf8_to_utf16(text, size, out + prefix_size));
}

/* Splits the row at `row` into `count` fields, and returns the next row. */
const unsigned char *native_read_row(const unsigned char *row, const struct sql_type *types, size_t count,
                                     struct native_field *fields);
int64_t native_get_integer(struct native_field field);
uint128 native_get_decimal(struct native_field field, bool *negative);
/* In local time; `day` is -1 for a TIME. */
struct moment native_get_moment(struct native_field field, enum type_id type);

/* The text of a .fmt file for these columns. The caller frees it. */
char *native_describe(const struct sql_type *types, const char *const *names, size_t count);
