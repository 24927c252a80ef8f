#ifndef KF_CLI_REWRITE_H
#define KF_CLI_REWRITE_H

int run_slim(int argc, char **argv);
int run_repair(int argc, char **argv);

#endif
