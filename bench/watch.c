// watch COMMAND... runs the command once for each line of input, after the untimed shell command in $BEFORE. It answers
// as bench/worker does, and adds the peak memory in KiB. A child starts with its parent's peak, so the parent must be as small
// as this one.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

static double seconds(struct timeval t) { return t.tv_sec + t.tv_usec / 1e6; }

int main(int argc, char **argv) {
  while (argc > 1 && getchar() == '\n') {
    if (getenv("BEFORE") && system(getenv("BEFORE")) != 0) return 1;
    double start = now();
    pid_t child = fork();
    if (child == 0) {
      dup2(STDERR_FILENO, STDOUT_FILENO);
      execvp(argv[1], argv + 1);
      perror(argv[1]);
      _exit(1);
    }
    int status;
    struct rusage used;
    if (wait4(child, &status, 0, &used) < 0 || status != 0) return 1;
    printf("%.6f %.6f %ld\n", now() - start, seconds(used.ru_utime) + seconds(used.ru_stime), used.ru_maxrss);
    fflush(stdout);
  }
  return 0;
}
