#ifndef KF_CLI_EXPLAIN_H
#define KF_CLI_EXPLAIN_H

int run_explain(int argc, char **argv);

#endif
