#include "loader/sqlite/values.h"

#include <float.h>
#include <stdio.h>

static char *room(GString *buffer, size_t size)
{
    return buffer->allocated_len > size ? buffer->str : g_string_set_size(buffer, size)->str;
}

static int bind_text(sqlite3_stmt *statement, int parameter, const char *text, size_t size)
{
    return sqlite3_bind_text64(statement, parameter, text, size, SQLITE_STATIC, SQLITE_UTF8);
}

static bool is_shortest_double(struct number number, double *value)
{
    for (; number.scale && number.digits >= POWERS_OF_TEN[DBL_DIG] && number.digits % 10 == 0; number.scale--)
        number.digits /= 10;
    if (!number_to_double(&number, false, value))
        return false;
    if (number.digits < POWERS_OF_TEN[DBL_DIG])
        return true;
    char shorter[NUMBER_TEXT_SIZE];
    snprintf(shorter, sizeof shorter, "%.*e", number.digits < POWERS_OF_TEN[DBL_DIG + 1] ? DBL_DIG - 1 : DBL_DIG,
             *value);
    return g_ascii_strtod(shorter, NULL) != *value;
}

static int bind_decimal(sqlite3_stmt *statement, int parameter, int scale, struct native_field field, GString *buffer)
{
    struct number number = {.scale = scale};
    number.digits = native_get_decimal(field, &number.negative);
    uint128 unit = number_power_of_ten(scale);
    uint128 whole = number.digits / unit;
    bool is_whole = whole * unit == number.digits;
    double value = 0;
    if (is_whole && whole <= (uint128)INT64_MAX + number.negative)
        return sqlite3_bind_int64(statement, parameter,
                                  (int64_t)(number.negative ? -(uint64_t)whole : (uint64_t)whole));
    if (!is_whole && is_shortest_double(number, &value))
        return sqlite3_bind_double(statement, parameter, value);
    char *text = room(buffer, NUMBER_TEXT_SIZE);
    return bind_text(statement, parameter, text, number_format(number.digits, scale, number.negative, text));
}

/* SQLite's own conversion would take a leading U+FEFF for a byte-order mark, and drop it. */
static int bind_utf16(sqlite3_stmt *statement, int parameter, struct native_field field, GString *buffer)
{
    char *text = room(buffer, field.size / 2 * 3 + 8);
    char *out = text;
    for (const unsigned char *at = field.bytes, *end = at + field.size; at < end; at += 2) {
        gunichar character = at[0] | (gunichar)at[1] << 8;
        if (character < 0x80) {
            *out++ = (char)character;
            continue;
        }
        if (character >> 10 == 0xD800 >> 10) {
            at += 2;
            character = 0x10000 + ((character & 0x3FF) << 10 | (gunichar)(at[1] & 3) << 8 | at[0]);
        }
        out += g_unichar_to_utf8(character, out);
    }
    return bind_text(statement, parameter, text, (size_t)(out - text));
}

static int bind_guid(sqlite3_stmt *statement, int parameter, const unsigned char *b, GString *buffer)
{
    g_string_printf(buffer, "%02x%02x%02x%02x-%02x%02x-%02x%02x-%02x%02x-%02x%02x%02x%02x%02x%02x", b[3], b[2], b[1],
                    b[0], b[5], b[4], b[7], b[6], b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15]);
    return bind_text(statement, parameter, buffer->str, buffer->len);
}

int sqlite_bind_field(sqlite3_stmt *statement, int parameter, struct sql_type type, struct native_field field,
                      GString *buffer)
{
    double real = 0;
    if (!field.bytes)
        return sqlite3_bind_null(statement, parameter);
    switch (type.id) {
    case TYPE_BIT:
    case TYPE_INT:
    case TYPE_BIGINT:
        return sqlite3_bind_int64(statement, parameter, native_get_integer(field));
    case TYPE_DECIMAL:
        return bind_decimal(statement, parameter, type.scale, field, buffer);
    case TYPE_FLOAT:
        memcpy(&real, field.bytes, sizeof real);
        return sqlite3_bind_double(statement, parameter, real);
    case TYPE_NVARCHAR:
        return bind_utf16(statement, parameter, field, buffer);
    case TYPE_UNIQUEIDENTIFIER:
        return bind_guid(statement, parameter, field.bytes, buffer);
    case TYPE_VARBINARY:
        return sqlite3_bind_blob64(statement, parameter, field.bytes, field.size, SQLITE_STATIC);
    default: {
        struct moment moment = native_get_moment(field, type.id);
        char *text = room(buffer, MOMENT_TEXT_SIZE);
        return bind_text(statement, parameter, text, moment_format(&moment, text));
    }
    }
}
