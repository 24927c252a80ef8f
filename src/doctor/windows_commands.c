#include "doctor/windows_commands.h"

#include "packages/frameworks.h"

#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.:/\\"

typedef struct spelling {
    kf_pool *pool;
    const char *cmd;
    const char *powershell;
    bool is_unsafe;
} spelling;

/* Undoes kf_quoted. */
static kf_words split(kf_pool *pool, const char *command) {
    kf_words words = {0};
    while (*(command += strspn(command, " "))) {
        kf_text word = {0};
        for (bool quoted = false; *command && (quoted || *command != ' '); command++) {
            if (*command == '\'')
                quoted = !quoted;
            else
                kf_text_add_bytes(&word, command += !quoted && *command == '\\' && command[1], 1);
        }
        KF_APPEND(pool, words, kf_pool_take(pool, &word));
    }
    return words;
}

static const char *checked(spelling *out, const char *word) {
    out->is_unsafe |= !kf_can_quote_for_windows(word);
    return word;
}

static const char *quoted(spelling *out, const char *word) {
    return *word && !word[strspn(word, PLAIN)] ? word : kf_compose(out->pool, "\"%s\"", checked(out, word));
}

static const char *with_backslashes(kf_pool *pool, const char *path) {
    char *copy = (char *)kf_compose(pool, "%s", path);
    for (char *at = copy; (at = strchr(at, '/'));)
        *at = '\\';
    return copy;
}

/* PowerShell prints a word that starts with a quote instead of running it, so the quote comes later. */
static const char *program(spelling *out, const char *path) {
    if (!strchr(path, '/'))
        return quoted(out, path);
    const bool has_drive = path[1] == ':' && path[2] == '/' && strchr(PLAIN, *path);
    const size_t root = has_drive ? 3 : strncmp(path, "./", 2) == 0 ? 2 : strspn(path, "/");
    const char *start = root ? kf_pool_copy(out->pool, path, root) : "./";
    return with_backslashes(out->pool, kf_compose(out->pool, "%s%s", start, quoted(out, path + root)));
}

static void add_step(spelling *out, const char *cmd, const char *powershell) {
    out->cmd = kf_compose(out->pool, "%s%s%s", out->cmd, *out->cmd ? " && " : "", cmd);
    out->powershell =
        kf_compose(out->pool, "%s%s%s", out->powershell, *out->powershell ? "; " : "", powershell);
}

/* From NAME=value, or from a bare name, which is unset. Only PATH may end with its own earlier value. */
static void set_variable(spelling *out, const char *word) {
    kf_pool *pool = out->pool;
    const char *name = kf_pool_copy(pool, word, strcspn(word, "="));
    const char *value = word + strlen(name) + (word[strlen(name)] == '=');
    const bool extends = kf_list_matches("PATH=*;$PATH", word);
    if (extends)
        value = with_backslashes(pool, kf_pool_copy(pool, value, strlen(value) - strlen("$PATH")));
    add_step(out, kf_compose(pool, "set \"%s=%s%s\"", name, checked(out, value), extends ? "%PATH%" : ""),
             kf_compose(pool, "$env:%s = %s", name,
                        *value ? kf_compose(pool, "\"%s%s\"", value, extends ? "$env:PATH" : "") : "$null"));
}

static void add_command(spelling *out, const char *const *words, size_t count) {
    const bool only_sets = count && kf_list_matches("export unset", words[0]);
    size_t i = only_sets;
    for (; i < count &&
           (only_sets || (strchr(words[i], '=') && strcspn(words[i], "=") < strcspn(words[i], "/")));
         i++)
        set_variable(out, words[i]);
    if (i == count)
        return;
    const char *line = program(out, words[i]);
    while (++i < count)
        line = kf_compose(out->pool, "%s %s", line, quoted(out, words[i]));
    add_step(out, line, line);
}

static void spell(kf_pool *pool, kf_finding *finding) {
    const kf_words words = split(pool, finding->cure.command);
    spelling out = {pool, "", "", false};
    for (size_t start = 0, end = 0; start < words.count; start = ++end) {
        while (end < words.count && strcmp(words.items[end], "&&") != 0)
            end++;
        add_command(&out, words.items + start, end - start);
    }
    finding->cure.command = out.is_unsafe ? NULL : out.cmd;
    finding->powershell = out.is_unsafe || strcmp(out.cmd, out.powershell) == 0 ? NULL : out.powershell;
}

void kf_spell_for_windows(kf_pool *pool, kf_finding_list *findings) {
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].cure.command)
            spell(pool, &findings->items[i]);
}
