/* With an auditor, glibc sizes each thread's static storage before it has seen the program's libraries. One
 * that needs much of it, as jemalloc does, would then stop the program from starting. */
#ifndef KF_WATCH_RECORDER_STATIC_TLS_H
#define KF_WATCH_RECORDER_STATIC_TLS_H

#include <link.h>
#include <stdbool.h>

/* For each library that a program starts with. None of its code has run yet, so where room is lacking, it is
 * started again: with more room, or else without the watch. */
void kf_make_room_for_tls(const struct link_map *library, bool has_log);

#endif
