#include "packages/python_source.h"

#include <string.h>

enum { DEEPEST_BLOCK = 100 };

/* A statement on one line, without its comments and the contents of its strings. */
typedef struct statement {
    size_t indent;
    const char *text;
} statement;

typedef KF_ARRAY(statement) statements;

static const char *after_string(const char *at) {
    const char quote = *at;
    const size_t width = at[1] == quote && at[2] == quote ? 3 : 1;
    for (at += width; *at && (width == 3 || *at != '\n'); at++) {
        if (*at == quote && (width == 1 || (at[1] == quote && at[2] == quote)))
            return at + width;
        at += *at == '\\' && at[1];
    }
    return at;
}

/* Copies one statement to `*out`, and gives the start of the next line. */
static const char *copy_statement(const char *at, char **out) {
    for (int depth = 0; *at && (*at != '\n' || depth > 0);) {
        if (*at == '"' || *at == '\'') {
            at = after_string(at);
        } else if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (*at == '\\') {
            at += 1 + (at[1] == '\r');
            at += *at == '\n';
        } else {
            depth += (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
            *(*out)++ = (char)((unsigned char)*at < ' ' ? ' ' : *at);
            at++;
        }
    }
    *(*out)++ = '\0';
    return at + (*at == '\n');
}

static statements statements_in(kf_pool *pool, const char *source) {
    statements all = {0};
    char *out = kf_pool_allocate(pool, strlen(source) + 2);
    source += strncmp(source, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (*source) {
        const statement each = {strspn(source, " \t"), out};
        source = copy_statement(source + each.indent, &out);
        if (each.text[strspn(each.text, " ")])
            KF_APPEND(pool, all, each);
    }
    return all;
}

static bool starts_with(const statement *line, const char *keyword) {
    const size_t size = strlen(keyword);
    return strncmp(line->text, keyword, size) == 0 && strchr(" :(.", line->text[size]);
}

/* Many packages catch the failure of an import only to raise it again with advice. */
static bool raises_again(const statements *all, size_t opening) {
    const statement *line = &all->items[opening + 1];
    const statement *end = all->items + all->count;
    const size_t indent = all->items[opening].indent;
    while (line < end && line->indent > indent)
        line++;
    if (line == end || !starts_with(line, "except"))
        return true;
    for (const statement *body = ++line; line < end && line->indent > indent; line++)
        if (line->indent == body->indent && starts_with(line, "raise"))
            return true;
    return false;
}

static kf_certainty certainty_below(const statements *all, size_t opening) {
    const statement *line = &all->items[opening];
    if (starts_with(line, "def") || starts_with(line, "async") || strstr(line->text, "TYPE_CHECKING:") ||
        strstr(line->text, "__name__ =="))
        return KF_IMPORTED_LATER;
    const bool is_sure = starts_with(line, "class") ||
                         (starts_with(line, "with") && !strstr(line->text, "suppress")) ||
                         (starts_with(line, "try") && raises_again(all, opening));
    return is_sure ? KF_IMPORTED_SURELY : KF_IMPORTED_PERHAPS;
}

/* Each dot at the start, after the first, goes up one folder. */
static const char *path_of(kf_pool *pool, const char *dotted, const char *folder) {
    const size_t dots = strspn(dotted, ".");
    size_t size = dots ? strlen(folder) : 0;
    for (size_t up = 1; up < dots; up++)
        while (size && folder[--size] != '/') {
        }
    char *path = (char *)kf_compose(pool, "%.*s%s%s", (int)size, folder, size && dotted[dots] ? "/" : "",
                                    dotted + dots);
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '/';
    return path;
}

static void add_imports(kf_pool *pool, const statement *line, const char *folder, kf_certainty certainty,
                        kf_python_imports *found) {
    const bool is_from = starts_with(line, "from");
    const char *text = line->text + strlen(is_from ? "from" : "import");
    const kf_words words = kf_pool_split(pool, kf_pool_copy(pool, text, strcspn(text, ";")), " (),");
    const char *base = NULL;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "as") == 0) {
            i++;
        } else if (strcmp(word, "import") != 0 && *word != '*') {
            const char *path = base ? kf_pool_join(pool, base, word) : path_of(pool, word, folder);
            KF_APPEND(pool, *found, (kf_python_import){path, certainty});
            base = is_from && !base ? path : base;
        }
    }
}

kf_python_imports kf_imports_in(kf_pool *pool, const char *source, const char *folder) {
    const statements all = statements_in(pool, source);
    kf_python_imports found = {0};
    struct {
        size_t indent;
        kf_certainty certainty;
    } blocks[DEEPEST_BLOCK] = {{0, KF_IMPORTED_SURELY}};
    size_t depth = 0;
    for (size_t i = 0; i < all.count; i++) {
        const statement *line = &all.items[i];
        while (depth && line->indent <= blocks[depth].indent)
            depth--;
        const kf_certainty here = blocks[depth].certainty;
        if (starts_with(line, "import") || starts_with(line, "from")) {
            add_imports(pool, line, folder, here, &found);
        } else if (i + 1 < all.count && line[1].indent > line->indent && depth + 1 < DEEPEST_BLOCK) {
            const kf_certainty below = here == KF_IMPORTED_LATER ? here : certainty_below(&all, i);
            blocks[++depth].indent = line->indent;
            blocks[depth].certainty = KF_MIN(here, below);
        }
    }
    return found;
}
