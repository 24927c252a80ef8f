#include "pasted/lines.h"

#include "base/words.h"
#include "pasted/log_prefix.h"
#include "tree/named_files.h"

#include <string.h>

static bool skip(const char **text, const char *start) {
    const size_t size = strlen(start);
    const bool is_there = strncmp(*text, start, size) == 0;
    *text += is_there ? size : 0;
    return is_there;
}

size_t kf_control_size(const char *text) {
    const char *rest = text;
    const bool is_raw = skip(&rest, "\x1b");
    /* The last two are the picture of the escape character, and the sign for one that was lost. */
    const bool is_spelled =
        !is_raw && (skip(&rest, "\\u001b") || skip(&rest, "\\x1b") || skip(&rest, "\\033") ||
                    skip(&rest, "^[") || skip(&rest, "\xe2\x90\x9b") || skip(&rest, "\xef\xbf\xbd"));
    if (is_raw && *rest == ']') {
        rest += strcspn(rest, "\a\x1b\n");
        return (size_t)(rest - text) + (*rest == '\a');
    }
    if (is_raw && *rest == '(' && rest[1] == 'B')
        return 3;
    if (*rest != '[')
        return is_raw ? 1 + (*rest == '\\') : 0;
    const size_t size = strspn(++rest, "0123456789;?");
    const char last = kf_lower(rest[size]);
    /* Copying may lose the escape character, and leave the rest of a colour. */
    const bool is_whole = is_raw || is_spelled ? last >= 'a' && last <= 'z'
                                               : size && rest[size] == 'm' && rest[size + 1] != ']';
    return is_whole ? (size_t)(rest + size + 1 - text) : 0;
}

static const char *after_quoting(const char *line) {
    for (const char *rest; *(rest = line + strspn(line, " ")) == '>' && strncmp(rest, ">>> ", 4) != 0;)
        line = rest + 1 + (rest[1] == ' ');
    return line;
}

void kf_text_undress(kf_text *text) {
    kf_text_tidy(text);
    if (!text->data)
        return;
    char *out = text->data;
    for (const char *in = text->data; *in;) {
        const size_t plain = strcspn(in, "\x1b\\^[\xe2\xef");
        memmove(out, in, plain);
        in += plain;
        out += plain;
        const size_t size = *in ? kf_control_size(in) : 0;
        in += size;
        if (!size && *in)
            *out++ = *in++;
    }
    *out = '\0';
    out = text->data;
    for (const char *in = text->data; *(in = after_quoting(in));) {
        size_t size = strcspn(in, "\n");
        size += in[size] != '\0';
        memmove(out, in, size);
        in += size;
        out += size;
    }
    *out = '\0';
    text->size = (size_t)(out - text->data);
}

/* Adds the character that the escape after a backslash stands for, and gives what follows it. */
static const char *add_escaped(kf_text *out, const char *at) {
    static const char *const escapes[][2] = {
        {"n", "\n"},    {"r", ""},         {"t", " "},     {"\"", "\""},   {"'", "'"},     {"\\", "\\"},
        {"/", "/"},     {"u001b", "\x1b"}, {"u003c", "<"}, {"u003e", ">"}, {"u0026", "&"}, {"u0027", "'"},
        {"u003d", "="}, {"u2018", "'"},    {"u2019", "'"}, {"u00a0", " "}};
    for (size_t i = 0; i < KF_COUNT(escapes); i++)
        if (skip(&at, escapes[i][0])) {
            kf_text_add(out, "%s", escapes[i][1]);
            return at;
        }
    kf_text_add_bytes(out, "\\", 1);
    return at;
}

/* A record of JSON, or a line of a notebook's file. It need not be whole, so no parser would do. */
static bool is_record(const char *line, const char *end) {
    line += strspn(line, " \t[");
    const char *brace = memchr(line, '{', (size_t)(end - line));
    return (brace && brace[1] == '"' && (brace == line || end[-1] == '}')) ||
           (*line == '"' && end - line > 2 && (end[-1] == '"' || (end[-1] == ',' && end[-2] == '"')));
}

/* Each text of several words becomes a line. Keys, times and levels would only come between such lines. */
static void add_record(kf_text *out, const char *at, const char *end) {
    while ((at = memchr(at, '"', (size_t)(end - at)))) {
        const size_t start = out->size;
        for (at++; at < end && *at != '"';)
            if (*at == '\\')
                at = add_escaped(out, at + 1);
            else
                kf_text_add_bytes(out, at++, 1);
        at += at < end;
        const char *value = kf_text_string(out) + start;
        const bool is_time = !value[strspn(value, "0123456789-:.,+TZ ")];
        if (out->size > start && (*at == ':' || is_time || (!strpbrk(value, " =\n_") && strlen(value) < 16)))
            out->data[out->size = start] = '\0';
        else if (out->size > start && out->data[out->size - 1] != '\n')
            kf_text_add_bytes(out, "\n", 1);
    }
}

static void open_records(kf_text *text) {
    kf_text out = {0};
    for (const char *line = kf_text_string(text); *line;) {
        const char *end = line + strcspn(line, "\n");
        if (end > line && is_record(line, end))
            add_record(&out, line, end);
        else
            kf_text_add_bytes(&out, line, (size_t)(end - line) + (*end != '\0'));
        line = end + (*end != '\0');
    }
    kf_text_free(text);
    *text = out;
}

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static bool is_drawn(const char *line) {
    return strchr("|+=-", *line) != NULL;
}

/* Whether the next line cannot be the rest of this one. */
static bool stands_alone(const char *line, const char *next) {
    return (is_drawn(line) && is_drawn(next)) || kf_after_log_prefix(next) != next;
}

/* The column at which a terminal broke lines in the middle of words; 0 when none did. Wrapping between words
 * leaves more lines that are nearly full than full. */
static size_t breaking_width(const char *text) {
    size_t width = 0;
    for (const char *line = text; *line; line = next_line(line))
        width = KF_MAX(width, strcspn(line, "\n"));
    size_t full = 0;
    size_t nearly_full = 0;
    bool runs_on = false;
    for (const char *line = text, *next; *line && *(next = next_line(line)); line = next) {
        const size_t size = (size_t)(next - line) - 1;
        if (stands_alone(line, next))
            continue;
        full += size == width;
        nearly_full += size < width && size + 12 >= width && size + 1 + strcspn(next, " \n") > width;
        runs_on |= size == width && strcspn(next, "\n") == width && strncmp(line, next, 4) != 0;
    }
    const bool is_usual = width == 80 || width == 100 || width == 120 || width == 132;
    return full > nearly_full && (is_usual || (runs_on && width >= 60 && width <= 300)) ? width : 0;
}

static void join_broken(kf_text *text) {
    const size_t width = breaking_width(kf_text_string(text));
    if (!width)
        return;
    char *out = text->data;
    for (const char *line = text->data, *next; *line; line = next) {
        next = next_line(line);
        const bool is_broken = strcspn(line, "\n") == width && !stands_alone(line, next);
        const size_t size = is_broken ? width : (size_t)(next - line);
        memmove(out, line, size);
        out += size;
    }
    *out = '\0';
    text->size = (size_t)(out - text->data);
}

const char *kf_plain_lines(kf_pool *pool, const char *text) {
    kf_text dressed = {0};
    kf_text_add_bytes(&dressed, text, strlen(text));
    kf_text_undress(&dressed);
    join_broken(&dressed);
    open_records(&dressed);
    kf_text_undress(&dressed);
    kf_text plain = {0};
    for (const char *line = kf_text_string(&dressed); *line; line = next_line(line)) {
        line = kf_after_log_prefix(line);
        if (strncmp(line, "```", 3) != 0 || line[strcspn(line, " \n")] == ' ')
            kf_text_add_bytes(&plain, line, (size_t)(next_line(line) - line));
    }
    kf_text_free(&dressed);
    return kf_pool_take(pool, &plain);
}

/* What stands for the text at `*at`, which it steps over. Messages inside messages have escapes. */
static char plain_character(const char **at) {
    static const struct {
        const char *spelling;
        char plain;
    } others[] = {{"\xe2\x80\x98", '\''}, {"\xe2\x80\x99", '\''}, {"\xe2\x80\x9c", '\''},
                  {"\xe2\x80\x9d", '\''}, {"\xe2\x94\x82", ' '},  {"\\\"", '\''},
                  {"\\'", '\''},          {"&quot;", '\''},       {"&#39;", '\''},
                  {"&gt;", '>'},          {"&lt;", '<'},          {"**", ' '},
                  {"\\\\", '\\'}};
    const char *text = *at;
    for (size_t i = 0; strchr("\xe2\\&*", *text) && i < KF_COUNT(others); i++)
        if (skip(at, others[i].spelling))
            return others[i].plain;
    /* In a path of Windows, a backslash and an n are no line end. */
    if (text[0] == '\\' && text[1] == 'n' && (text[2] < 'a' || text[2] > 'z')) {
        *at += 2;
        return ' ';
    }
    ++*at;
    return (char)(strchr("\"`", *text) ? '\'' : strchr("\n\t", *text) ? ' ' : *text);
}

const char *kf_flowing(kf_pool *pool, const char *lines) {
    char *flow = kf_pool_allocate(pool, strlen(lines) + 1);
    size_t size = 0;
    while (*lines) {
        const char each = plain_character(&lines);
        if (each != ' ' || (size && flow[size - 1] != ' '))
            flow[size++] = each;
    }
    if (size && flow[size - 1] == ' ')
        flow[size - 1] = '\0';
    return flow;
}
