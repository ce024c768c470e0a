#include "stage/formula_guard.h"

#include <string.h>

static bool needs_guard(const char *text, size_t size)
{
    while (size && *text == '\'')
        text++, size--;
    return size && *text && strchr("=+-@\t\r", *text);
}

static bool is_plain_number(const char *text, char delimiter)
{
    size_t digits = strspn(text + 1, "0123456789.");
    return *text == '-' && digits && (text[1 + digits] == delimiter || strchr("\r\n", text[1 + digits]));
}

void formula_guard_append(GString *out, const char *csv, char delimiter)
{
    bool quoted = false;
    bool was_quoted = false;
    for (bool at_start = true; *csv; csv++) {
        if (at_start && (quoted = was_quoted = *csv == '"'))
            g_string_append_c(out, *csv++);
        bool is_empty = !quoted && (*csv == delimiter || *csv == '\r');
        if (at_start && !is_empty && needs_guard(csv, SIZE_MAX) && !is_plain_number(csv, delimiter))
            g_string_append_c(out, '\'');
        if (!*csv)
            return;
        quoted ^= was_quoted && *csv == '"';
        at_start = !quoted && (*csv == delimiter || *csv == '\n' || *csv == '\r');
        g_string_append_c(out, *csv);
    }
}

void formula_guard_remove(struct cell *cell)
{
    if (cell->kind == CELL_CSV && cell->size && *cell->text == '\'' && needs_guard(cell->text, cell->size)) {
        cell->text++;
        cell->size--;
    }
}
