/* Takes off what terminals, mail, loggers and people put around a program's words. */
#ifndef KF_PASTED_LINES_H
#define KF_PASTED_LINES_H

#include "support/pool.h"

/* The size of the terminal's control sequence at `text`, raw or as a program spells it; 0 for none. */
size_t kf_control_size(const char *text);

/* Gives lines one kind of end and of space, and drops colours and the marks of quoting. Each line keeps its
 * number. */
void kf_text_undress(kf_text *text);

/* The lines as the program wrote them: undressed, out of their JSON records, joined where a terminal broke
 * them, and without the prefixes of loggers. */
const char *kf_plain_lines(kf_pool *pool, const char *text);

/* All on one line, with single spaces and one kind of quote, so that wrapping makes no difference. */
const char *kf_flowing(kf_pool *pool, const char *lines);

#endif
