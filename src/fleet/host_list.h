/* Host names in the form of Slurm and pdsh: node[01-04,07]. */
#ifndef KF_FLEET_HOST_LIST_H
#define KF_FLEET_HOST_LIST_H

#include "survey/survey.h"

enum { KF_HOST_NAME_SIZE = 256 };

typedef kf_status (*kf_host_visitor)(void *context, const char *name, kf_error *error);

/* Fails for more than the limit. */
kf_status kf_require_few_machines(size_t count, kf_error *error);

/* Visits each host of a list such as a[1-2],r[1-2]n[01-02],login. */
kf_status kf_expand_hosts(const char *list, kf_host_visitor visit, void *context, kf_error *error);

/* Adds sorted names, made printable. Older Slurms take brackets only at the end of a name. */
void kf_text_add_host_list(kf_text *text, const kf_words *hosts, bool for_slurm);

#endif
