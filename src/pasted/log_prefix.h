/* What loggers, launchers and CI services put before each line. */
#ifndef KF_PASTED_LOG_PREFIX_H
#define KF_PASTED_LOG_PREFIX_H

/* Steps over times, levels, ranks and the names of processes and of source files. */
const char *kf_after_log_prefix(const char *line);

#endif
