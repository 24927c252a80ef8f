#include "fleet/prefix.h"

#include "base/words.h"

#include <string.h>

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@"

enum { SHORTEST_RULE = 15 };

typedef struct banner {
    const char *hosts, *end; /* `end` is NULL for no banner */
    size_t size;             /* of `hosts` */
} banner;

/* Steps over "WORD: ", and copies the word. */
static bool skip_label(const char **text, bool may_be_list, char word[KF_HOST_NAME_SIZE]) {
    const char *start = *text + strspn(*text, " \t");
    size_t size = 0;
    for (bool in_range = false; size < KF_HOST_NAME_SIZE - 1 && start[size]; size++) {
        const char c = kf_lower(start[size]);
        in_range = c == '[' || (in_range && c != ']');
        if (!kf_is_digit(c) && !(c >= 'a' && c <= 'z') && !strchr("._-@[]", c) &&
            !((in_range || may_be_list) && c == ','))
            break;
    }
    if (!size || *start == '[' || start[size] != ':' || !strchr(" \t\n{", start[size + 1]))
        return false;
    memcpy(word, start, size);
    word[size] = '\0';
    *text = start + size + 1;
    *text += strspn(*text, " ");
    return true;
}

static bool is_slurm(const char *word) {
    return strcmp(word, "srun") == 0 || strcmp(word, "salloc") == 0 || strncmp(word, "slurmstepd", 10) == 0;
}

static bool is_record_or_nothing(const char *rest) {
    return strchr("{\n", *rest) || rest[strcspn(rest, ",\n")] == ',';
}

const char *kf_read_prefix(const char *line, bool may_be_list, kf_prefix *prefix) {
    char *word = prefix->host;
    *prefix = (kf_prefix){0};
    if (!skip_label(&line, may_be_list, word))
        return line;
    const size_t digits = strspn(word, "0123456789");
    if (!word[digits] && digits < sizeof prefix->task) {
        const size_t zeros = KF_MIN(strspn(word, "0"), digits - 1);
        memcpy(prefix->task, word + zeros, digits - zeros);
        *word = '\0';
        const char *rest = line;
        /* After a task's number, "bash: " or "Warning: " is no host: a host stands before a record. */
        if (skip_label(&rest, false, word) && (is_slurm(word) || is_record_or_nothing(rest)))
            line = rest;
        else
            *word = '\0';
    }
    const bool slurm = is_slurm(word);
    if (!slurm && strncmp(word, "pdsh@", 5) != 0 && strcmp(word, "clush") != 0)
        return line;
    prefix->from_launcher = true;
    kf_skip_word(&line, "error: ");
    /* Of Slurm's messages, only "node01: task 0: ..." is about a host. */
    if (!skip_label(&line, true, word) || (slurm && strncmp(line, "task", 4) != 0))
        *word = '\0';
    return line;
}

/* The hosts between two rules. */
static banner banner_of_clush(const char *line) {
    const size_t rule = strspn(line, "-");
    if (rule < SHORTEST_RULE || line[rule] != '\n')
        return (banner){0};
    const char *list = line + rule + 1;
    const size_t size = strcspn(list, " \n");
    const char *end = list + size + strspn(list + size, " (0123456789)");
    return *end == '\n' && strspn(end + 1, "-") == rule ? (banner){list, end + 1 + rule, size} : (banner){0};
}

/* "node01 | CHANGED | rc=0 >>". After "node01 | UNREACHABLE! => {" comes JSON that is no record. */
static banner banner_of_ansible(const char *line) {
    const size_t size = strspn(line, HOST_CHARACTERS);
    const char *rest = line + size;
    if (!kf_skip_word(&rest, " | "))
        return (banner){0};
    rest += strspn(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ!");
    const char *end = rest + strcspn(rest, "\n");
    if (kf_skip_word(&rest, " => {\n")) {
        while (*end && end[1] == ' ')
            end += 1 + strcspn(end + 1, "\n");
        return (banner){line, end + 2 * (*end && end[1] == '}'), size};
    }
    return kf_skip_word(&rest, " | rc=") ? (banner){line, end, size} : (banner){0};
}

/* "[2] 10:00:00 [FAILURE] node01 Exited with error code 255" */
static banner banner_of_pssh(const char *line) {
    if (!kf_skip_word(&line, "["))
        return (banner){0};
    line += strspn(line, "0123456789]: ");
    return kf_skip_word(&line, "[success] ") || kf_skip_word(&line, "[failure] ")
               ? (banner){line, line + strcspn(line, "\n"), strspn(line, HOST_CHARACTERS)}
               : (banner){0};
}

/* Only a word with a digit is taken for a host, since "=== nvidia-smi ===" is a heading. */
static banner banner_of_loop(const char *line) {
    const char mark[] = {*line, '\0'};
    const size_t rule = *line && strchr("=-", *line) ? strspn(line, mark) : 0;
    if (rule < 2 || line[rule] != ' ')
        return (banner){0};
    const char *host = line + rule + 1;
    const size_t size = strspn(host, HOST_CHARACTERS);
    if (kf_is_digit(*host) || strcspn(host, "0123456789 \n") >= size || host[size] != ' ' ||
        strspn(host + size + 1, mark) != rule)
        return (banner){0};
    const char *end = host + size + 1 + rule;
    end += strspn(end, " ");
    return strchr("\n", *end) ? (banner){host, end, size} : (banner){0};
}

const char *kf_read_banner(const char *line, kf_text *hosts) {
    static banner (*const readers[])(const char *) = {banner_of_clush, banner_of_ansible, banner_of_pssh,
                                                      banner_of_loop};
    for (size_t i = 0; i < KF_COUNT(readers); i++) {
        const banner found = readers[i](line);
        if (found.end && found.size) {
            hosts->size = 0;
            kf_text_add_bytes(hosts, found.hosts, found.size);
            return found.end;
        }
    }
    return NULL;
}
