/* --html: the report as a web page. */
#ifndef KF_CLI_PAGE_H
#define KF_CLI_PAGE_H

#include "base/text.h"

/* False, after a complaint, if `path` is something that a page should not replace. */
bool may_write_page(const char *path);

/* Frees `page`. False after a complaint. */
bool write_page(const char *path, kf_text *page);

#endif
