#include "explain/messages.h"

#include "explain/consultation.h"
#include "explain/deductions.h"

#include <string.h>

typedef struct message {
    const char *patterns, *codes, *when;
    kf_finding_kind kind;
    kf_bearing role;
    const char *package, *meaning, *fix, *steps, *others, *decides;
    bool matches_torch;
    const char *source;
} message;

static const message messages[] = {
#include "messages.rows"
};

typedef struct reading {
    kf_pool *pool;
    const kf_reported *report;
    kf_map occurs;  /* the patterns of conditions that have been sought */
    bool *is_taken; /* for each byte of the flow, whether an earlier row has answered it */
    kf_answers answers;
} reading;

static bool occurs(reading *read, const char *pattern) {
    void **known = kf_map_at(read->pool, &read->occurs, pattern);
    if (!*known)
        *known = kf_occurs(&read->report->text, pattern) ? "yes" : "";
    return *(const char *)*known;
}

static bool conditions_hold(reading *read, const message *row, const kf_facts *facts) {
    const kf_words conditions = kf_pool_split(read->pool, row->when, "\n");
    for (size_t i = 0; i < conditions.count; i++) {
        const bool is_denied = *conditions.items[i] == '!';
        const kf_words tests = kf_pool_split(read->pool, conditions.items[i] + is_denied, "|");
        bool holds = false;
        for (size_t t = 0; t < tests.count && !holds; t++)
            holds = *tests.items[t] == '+' ? kf_facts_meet(facts, tests.items[t] + 1)
                                           : occurs(read, tests.items[t]);
        if (holds == is_denied)
            return false;
    }
    return true;
}

/* NULL when a fact is lacking. Words are filled one by one, so that a value stays one word. */
static const kf_step *step_of(const kf_facts *facts, const char *line) {
    static const struct {
        const char *verb;
        kf_step_kind kind;
    } verbs[] = {
        {"install", KF_STEP_INSTALL},     {"upgrade", KF_STEP_UPGRADE}, {"reinstall", KF_STEP_REINSTALL},
        {"uninstall", KF_STEP_UNINSTALL}, {"rebuild", KF_STEP_REBUILD}, {"extend", KF_STEP_REBUILD},
        {"conda", KF_STEP_CONDA_INSTALL}, {"set", KF_STEP_SET},         {"unset", KF_STEP_UNSET},
        {"prepend", KF_STEP_PREPEND},     {"run", KF_STEP_RUN}};
    const kf_words words = kf_pool_split(facts->pool, line, " ");
    kf_step step = {.builds_in_place = strcmp(words.items[0], "extend") == 0};
    for (size_t i = 0; i < KF_COUNT(verbs); i++)
        step.kind = strcmp(verbs[i].verb, words.items[0]) == 0 ? verbs[i].kind : step.kind;
    for (size_t i = 1; i < words.count; i++) {
        const char *word = kf_facts_fill(facts, words.items[i]);
        const size_t size = strspn(words.items[i], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        if (!word)
            return NULL;
        if (i == 1 && size && words.items[i][size] == '=') {
            step.variable = kf_pool_copy(facts->pool, word, size);
            step.value = word += size + 1;
        }
        if (word != step.value || step.kind == KF_STEP_PREPEND)
            KF_APPEND(facts->pool, step.words, word);
    }
    step.shunned_wheel = step.kind == KF_STEP_REBUILD ? step.words.items[0] : NULL;
    return kf_step_new(facts->pool, step);
}

static const kf_step *steps_of(const kf_facts *facts, const char *text) {
    const kf_words lines = kf_pool_split(facts->pool, text, "\n");
    const kf_step *steps = NULL;
    for (size_t i = 0; i < lines.count; i++) {
        const kf_step *step = step_of(facts, lines.items[i]);
        if (!step)
            return NULL;
        steps = kf_then(facts->pool, steps, step);
    }
    return steps;
}

/* False when the row does not apply, as when its meaning needs a fact that the text lacks. */
static bool add_answer(reading *read, const message *row, const kf_facts *facts, const char *title) {
    const char *meaning = conditions_hold(read, row, facts) ? kf_facts_fill(facts, row->meaning) : NULL;
    if (!meaning)
        return false;
    kf_answer answer = {title ? KF_BEARING_CODE : row->role,
                        {row->kind,
                         row->role < KF_BEARING_WARNING,
                         title ? kf_compose(read->pool, "%s: %s", title, meaning) : meaning,
                         {row->fix ? kf_facts_fill(facts, row->fix) : NULL, steps_of(facts, row->steps)},
                         .package = row->package ? row->package : kf_fact(facts, "package")},
                        .decides = row->decides ? kf_facts_fill(facts, row->decides) : NULL};
    if (row->matches_torch)
        answer.finding.cure.steps = kf_step_to_match_torch(read->pool, read->report, answer.finding.package);
    const kf_words others = kf_pool_split(read->pool, row->others, "\n");
    for (size_t i = 0; i < others.count; i++) {
        const char *arrow = strstr(others.items[i], " => ");
        const char *cause = kf_facts_fill(
            facts, kf_pool_copy(read->pool, others.items[i], (size_t)(arrow - others.items[i])));
        if (cause)
            KF_APPEND(read->pool, answer.others,
                      (kf_finding){row->kind, true, cause, .cure.fix = kf_facts_fill(facts, arrow + 4)});
    }
    KF_APPEND(read->pool, read->answers, answer);
    return true;
}

/* A row answers once, and takes every place that it fits, so that no later and more general row does. */
static void read_row(reading *read, const message *row) {
    enum { MOST_PLACES = 48 };
    const kf_searched *text = &read->report->text;
    const kf_words patterns = kf_pool_split(read->pool, row->patterns, "\n");
    const size_t count = read->answers.count;
    for (size_t i = 0; i < patterns.count; i++) {
        kf_match match = {0};
        for (int place = 0; place < MOST_PLACES && kf_find_next(text, patterns.items[i], &match); place++) {
            if (memchr(read->is_taken + match.start, true, match.end - match.start))
                continue;
            kf_facts facts = {read->pool, .outer = &read->report->facts};
            kf_facts_capture(&facts, text, &match);
            kf_deduce(&facts, &read->report->setups);
            if (add_answer(read, row, &facts, NULL))
                memset(read->is_taken + match.start, true, match.end - match.start);
        }
    }
    read->answers.count = KF_MIN(read->answers.count, count + 1);
}

kf_answers kf_answer_messages(kf_pool *pool, const kf_reported *report, const kf_found_code *code) {
    reading read = {pool, report, .is_taken = kf_pool_allocate(pool, strlen(report->text.flow) + 1)};
    bool code_is_open = code->finding.message != NULL;
    for (size_t i = 0; i < KF_COUNT(messages); i++) {
        read_row(&read, &messages[i]);
        if (code_is_open && code->id && kf_list_matches(messages[i].codes, code->id))
            code_is_open = !add_answer(&read, &messages[i], &report->facts, code->title);
    }
    if (code_is_open)
        KF_APPEND(pool, read.answers, (kf_answer){KF_BEARING_CODE, .finding = code->finding});
    return read.answers;
}

kf_words kf_message_patterns(kf_pool *pool) {
    kf_words all = {0};
    kf_add_sign_patterns(pool, &all);
    for (size_t i = 0; i < KF_COUNT(messages); i++) {
        const kf_words patterns = kf_pool_split(pool, messages[i].patterns, "\n");
        const kf_words tests = kf_pool_split(pool, messages[i].when, "\n|!");
        for (size_t p = 0; p < patterns.count; p++)
            KF_APPEND(pool, all, patterns.items[p]);
        for (size_t t = 0; t < tests.count; t++)
            if (*tests.items[t] != '+')
                KF_APPEND(pool, all, tests.items[t]);
    }
    return all;
}
