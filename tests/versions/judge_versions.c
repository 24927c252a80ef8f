/* Answers one question to a line, for tests/cli/test_versions.py. Tabs part the fields:
 *     valid VERSION | compare VERSION VERSION | meets VERSION CLAUSES | marker MARKER EXTRA NAME=VALUE... */
#include "packages/requirement.h"

#include <stdio.h>
#include <string.h>

enum { MOST_FIELDS = 16, FIRST_VARIABLE = 3 };

static int answer(const char **fields, size_t count) {
    if (strcmp(fields[0], "valid") == 0)
        return kf_is_version(fields[1]);
    if (strcmp(fields[0], "compare") == 0)
        return kf_version_compare(fields[1], fields[2]);
    if (strcmp(fields[0], "meets") == 0)
        return kf_version_meets(fields[1], fields[2]);
    const kf_words variables = {fields + FIRST_VARIABLE, count - FIRST_VARIABLE, 0};
    return (int)kf_marker_truth(fields[1], &variables, fields[2]);
}

int main(void) {
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        const char *fields[MOST_FIELDS] = {"", "", ""};
        size_t count = 0;
        line[strcspn(line, "\n")] = '\0';
        for (char *rest = line; rest && count < MOST_FIELDS;)
            fields[count++] = strsep(&rest, "\t");
        printf("%d\n", answer(fields, KF_MAX(count, FIRST_VARIABLE)));
    }
    return 0;
}
