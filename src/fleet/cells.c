#include "fleet/cells.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

static const char *add_quoted(kf_cells *cells, const char *at) {
    for (const char *quote; (quote = strchr(++at, '"')); at = quote + 1) {
        const bool doubled = quote[1] == '"';
        kf_text_add_bytes(&cells->text, at, (size_t)(quote - at) + doubled);
        if (!doubled)
            return quote + 1;
    }
    cells->unclosed = true;
    return at;
}

/* The commas of a range of hosts, as in node[1,3], part no cells. */
static size_t size_of_plain(const char *cell, char separator) {
    const char ends[] = {separator, '\n', '[', '\0'};
    const char *at = cell;
    while (*(at += strcspn(at, ends)) == '[') {
        const size_t range = strspn(++at, "0123456789,-");
        at += at[range] == ']' ? range : 0;
    }
    return (size_t)(at - cell);
}

void kf_cells_split(kf_cells *cells, const char *row, char separator) {
    kf_text *text = &cells->text;
    text->size = cells->starts.count = cells->filled = cells->width = 0;
    cells->unclosed = false;
    do {
        size_t start = text->size;
        row += strspn(row, " ");
        if (*row == '"' && separator != ' ')
            row = add_quoted(cells, row);
        const size_t size = size_of_plain(row, separator);
        kf_text_add_bytes(text, row, size);
        row += size;
        start += strspn(text->data + start, " \t\n");
        while (text->size > start && strchr(" \t\n", text->data[text->size - 1]))
            text->size--;
        if (text->size > start) {
            cells->filled++;
            cells->width = cells->starts.count + 1;
        }
        kf_text_add_bytes(text, "", 1);
        KF_HEAP_APPEND(cells->starts, start);
    } while (*row++ == separator);
    cells->end = row - 1;
}

const char *kf_cell(const kf_cells *cells, size_t column) {
    return column < cells->starts.count ? cells->text.data + cells->starts.items[column] : "";
}

void kf_cells_free(kf_cells *cells) {
    kf_text_free(&cells->text);
    free(cells->starts.items);
}
